//! Text to find, both as it was said and as JSON can spell it.

use std::collections::BTreeSet;

use model::text::{Needle, snippet, texts_in, without_colours};
use model::{Entry, Error, Result};
use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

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
}

impl Query {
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
        Ok(Some(Self { in_text, escaped, anyhow, is_distinctive, reach }))
    }

    /// The text around the first match, with any secret in it masked.
    pub fn snippet(&self, text: &str) -> Option<String> {
        let found = self.in_text.find(text)?;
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

/// A pattern for the ways that JSON can spell `letter`, and with `raw` for the letter itself.
fn spellings(letter: char, raw: bool) -> String {
    // No writer escapes these, and leaving them literal keeps the search on its fastest path.
    if letter.is_ascii_alphanumeric() || " -_.,:".contains(letter) {
        return regex::escape(&letter.to_string());
    }
    let escaped = |text: &str| {
        let quoted = serde_json::json!(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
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
