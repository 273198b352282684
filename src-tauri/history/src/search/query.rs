//! Text to find, both as it was said and as JSON can spell it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use model::text::{Needle, snippet, texts_in, without_colours};
use model::{Entry, Error, Result};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use crate::json::escaped;
use crate::said::is_chance;

/// The length from which a word is unlikely to be anywhere by chance: with letters and digits, and
/// with anything.
const DISTINCTIVE: (usize, usize) = (8, 16);

/// How much text on each side of a match is looked at for its snippet.
pub(super) const AROUND: usize = 4 << 10;

/// One search. Each thread takes a clone.
#[derive(Clone)]
pub struct Query {
    in_text: Needle,
    /// As it would be within a JSON string.
    pub(super) escaped: Regex,
    /// That, or as it is.
    pub(super) anyhow: Regex,
    /// It could be a key or a password, so it is looked for in every byte. A common word would be
    /// found in each chat's JSON, system prompt and logs.
    pub(crate) is_distinctive: bool,
    /// The most bytes that a match of several lines could have. Zero for one line.
    pub(super) reach: usize,
    pub(super) is_whole_words: bool,
}

impl Query {
    /// The `found_in` of a match by [`Self::snippet_in_folder`].
    pub const FOLDER: &str = "its folder's name";

    /// `None` for text that is blank.
    pub fn new(text: &str) -> Result<Option<Self>> {
        let text = text.trim();
        if text.is_empty() {
            return Ok(None);
        }
        let in_text = Needle::new(text)?;
        let pattern = |raw| {
            let pattern: String = text.chars().map(|letter| spellings(letter, raw)).collect();
            let built = RegexBuilder::new(&pattern).case_insensitive(true).build();
            built.map_err(|_| Error::invalid("This search is too long."))
        };
        let is_distinctive = text.split_whitespace().any(|word| {
            let mixed = word.contains(char::is_alphabetic) && word.contains(char::is_numeric);
            word.chars().count() >= if mixed { DISTINCTIVE.0 } else { DISTINCTIVE.1 }
        });
        let reach = if text.contains('\n') { 4 * text.len() } else { 0 };
        let (escaped, anyhow) = (pattern(false)?, pattern(true)?);
        Ok(Some(Self { in_text, escaped, anyhow, is_distinctive, reach, is_whole_words: false }))
    }

    /// "Ann" then finds `Ann's` and `ann_lease.pdf`, and not "cannot".
    pub fn whole_words(self, is_whole_words: bool) -> Self {
        Self { is_whole_words, ..self }
    }

    /// Only the part below `home` counts, or the user's own name would match every chat.
    pub fn snippet_in_folder(&self, folder: &Path, home: &Path) -> Option<String> {
        let below = folder.strip_prefix(home).map(|below| Path::new("~").join(below));
        let shown = below.as_deref().unwrap_or(folder).to_string_lossy();
        // Every path has a slash.
        shown[self.find(&shown)?].contains(char::is_alphanumeric).then(|| self.snippet(&shown))?
    }

    fn find(&self, text: &str) -> Option<Range<usize>> {
        let mut from = 0;
        loop {
            let found = self.in_text.find(&text[from..])?;
            let found = from + found.start..from + found.end;
            let is_whole = || !splits_word(text, found.start) && !splits_word(text, found.end);
            if (!self.is_whole_words || is_whole()) && !is_chance(text.as_bytes(), &found) {
                return Some(found);
            }
            from = text.ceil_char_boundary(found.start + 1);
        }
    }

    /// The text around the first match, with any secret in it masked.
    pub fn snippet(&self, text: &str) -> Option<String> {
        let found = self.find(text)?;
        // A secret is known by its start, which may lie before the snippet's.
        let around = if self.is_distinctive { AROUND } else { AROUND / 16 };
        let start = text.floor_char_boundary(found.start.saturating_sub(around));
        let text = &text[start..text.ceil_char_boundary(found.end + around)];
        let (mut shown, mut growth) = (found.start - start..found.end - start, 0);
        let found = shown.clone();
        let masked = detector::replace(text, detector::find_begun(text.as_bytes()), |secret| {
            let (mask, span) = (secret.secret(text.as_bytes()).masked(), &secret.span);
            let at = span.start.saturating_add_signed(growth);
            growth += mask.len() as isize - span.len() as isize;
            if span.end <= found.start {
                shown = found.start.saturating_add_signed(growth)
                    ..found.end.saturating_add_signed(growth);
            } else if span.start < found.end {
                shown = shown.start.min(at)..at + mask.len();
            }
            mask
        });
        Some(snippet(&masked, shown))
    }

    pub fn snippet_in(&self, entry: &Entry) -> Option<String> {
        texts_in(entry).into_iter().find_map(|text| self.snippet(&without_colours(text)))
    }
}

/// Whether one word goes on across `at`. A title can end in a part of one, and an ellipsis.
fn splits_word(text: &str, at: usize) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        // These scripts put no space between words.
        let unspaced = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}";
        let letter = format!(r"[\p{{L}}\p{{M}}\p{{N}}--[{unspaced}]]");
        [format!(r"^{letter}(?:{letter}|…)$"), r"\x1b\[[0-9;]*[mK]$".to_owned()]
            .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
    });
    let [letters, colour] = &*PATTERNS;
    let pair = text.floor_char_boundary(at.saturating_sub(1))..text.ceil_char_boundary(at + 1);
    let bytes = text.as_bytes();
    letters.is_match(&bytes[pair]) && !colour.is_match(&bytes[at.saturating_sub(24)..at])
}

/// A pattern for the ways that JSON can spell `letter`, and with `raw` for the letter itself.
fn spellings(letter: char, raw: bool) -> String {
    // No writer escapes these, and leaving them literal keeps the search on its fastest path.
    if letter.is_ascii_alphanumeric() || " -_.,:".contains(letter) {
        return regex::escape(&letter.to_string());
    }
    let mut forms = vec![escaped(&letter.to_string())];
    forms.extend((letter == '/').then(|| r"\/".to_owned()));
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
    cases.case_fold_simple();
    for case in cases.iter().flat_map(|range| range.start()..=range.end()) {
        let mut units = [0; 2];
        forms.push(case.encode_utf16(&mut units).iter().map(|u| format!(r"\u{u:04x}")).collect());
    }
    // A tool call's arguments can be JSON inside a JSON string, and so escaped twice.
    let both = forms.iter().flat_map(|form| [form.clone(), escaped(form)]);
    let all = both.chain(raw.then(|| letter.to_string()));
    let patterns: BTreeSet<_> = all.map(|form| regex::escape(&form)).collect();
    format!("(?:{})", Vec::from_iter(patterns).join("|"))
}
