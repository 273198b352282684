//! Finds known secrets wherever they stand: whole or cut off, plain or escaped for JSON.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use crate::found::Secret;
use crate::judge;
use crate::scan::find_all;
use crate::shapes::{WEB_TOKEN, key_at};
use crate::text::{follows_escape, is_url64, starts_word};

/// Anything shorter would be found by chance.
pub const SHORTEST: usize = 6;
/// A secret is looked for by pieces of this size, and each match is then followed both ways.
const PIECE: usize = 8;
/// The least that counts of its middle or its end.
const LONG_PART: usize = 2 * PIECE;
/// The first line of every OpenSSH key begins so, and holds nothing of the key.
const OPENSSH: &str = "b3BlbnNzaC1rZXktdjE";
const WORD: &[u8] = b"REDACTED";

#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    pub span: Range<usize>,
    /// No id or name could be this by chance.
    pub is_shaped: bool,
}

/// One way in which a secret, or a line of a private key, is written.
struct Spelling {
    text: String,
    /// The least that counts of its start.
    least: usize,
    is_shaped: bool,
    /// It is a provider's token, whose end no other text shares.
    is_token: bool,
}

pub struct Traces {
    /// The values that count only where they are recognised.
    words: HashSet<String>,
    spellings: Vec<Spelling>,
    pieces: AhoCorasick,
    /// Most texts hold none, and only a search for the first match uses vector instructions.
    first_piece: AhoCorasick,
    /// For each piece: the spellings that hold it, and where.
    owners: Vec<Vec<(usize, usize)>>,
}

impl Traces {
    pub fn of(secrets: &[Secret]) -> Self {
        let (words, others): (Vec<_>, Vec<_>) = secrets.iter().partition(|one| one.could_be_word);
        let words = words.into_iter().map(|word| word.value.clone()).collect();
        let spellings: Vec<_> = others.into_iter().flat_map(spellings).collect();
        let mut owners = BTreeMap::<_, Vec<_>>::new();
        for (index, Spelling { text, least, .. }) in spellings.iter().enumerate() {
            let size = PIECE.min(text.len());
            for start in (least - size..=text.len() - size).step_by(PIECE) {
                let piece = &text.as_bytes()[start..start + size];
                let owners = owners.entry(piece).or_default();
                // A text that repeats itself is still found by its first piece.
                if owners.last().is_none_or(|(last, _)| *last != index) {
                    owners.push((index, start));
                }
            }
        }
        let [pieces, first_piece] = [MatchKind::Standard, MatchKind::LeftmostFirst].map(|kind| {
            AhoCorasick::builder().match_kind(kind).build(owners.keys()).expect("the pieces fit")
        });
        let owners = owners.into_values().collect();
        Self { words, spellings, pieces, first_piece, owners }
    }

    /// Whether `text` ends with the first lines of a secret that has more.
    pub fn may_go_on(&self, text: &[u8]) -> bool {
        self.spellings.iter().map(|spelling| spelling.text.as_bytes()).any(|own| {
            memchr::memchr_iter(b'\n', own).any(|newline| text.ends_with(&own[..=newline]))
        })
    }

    /// In order. None overlaps another.
    pub fn find(&self, text: &[u8]) -> Vec<Trace> {
        let mut found: Vec<Trace> = Vec::new();
        if !self.words.is_empty() {
            let ours = find_all(text).filter(|one| self.words.contains(&one.secret(text).value));
            found.extend(ours.map(|one| Trace { span: one.span, is_shaped: false }));
        }
        let first = self.first_piece.find(text).map_or(text.len(), |first| first.start());
        for hit in self.pieces.find_overlapping_iter(Input::new(text).range(first..)) {
            for (index, offset) in &self.owners[hit.pattern()] {
                let spelling = &self.spellings[*index];
                let trace = spelling.around(text, hit.start(), *offset);
                let trace = trace.map(|span| Trace { span, is_shaped: spelling.is_shaped });
                found.extend(trace.filter(|trace| found.last() != Some(trace)));
            }
        }
        found.sort_by_key(|trace| trace.span.start);
        found.dedup_by(|next, last| {
            let overlaps = next.span.start < last.span.end;
            if overlaps {
                last.span.end = last.span.end.max(next.span.end);
            }
            overlaps
        });
        found
    }
}

impl Spelling {
    /// As much of it as surrounds `at`, where its byte `offset` is, if that is enough to be it.
    fn around(&self, text: &[u8], at: usize, offset: usize) -> Option<Range<usize>> {
        let own = self.text.as_bytes();
        let same = |(ours, theirs): &(&u8, &u8)| ours == theirs;
        let before =
            own[..offset].iter().rev().zip(text[..at].iter().rev()).take_while(same).count();
        let after = own[offset..].iter().zip(&text[at..]).take_while(same).count();
        let first = self.text.ceil_char_boundary(offset - before);
        let last = self.text.floor_char_boundary(offset + after);
        let (mut start, end) = (at + first - offset, (at + last).checked_sub(offset)?);
        // The letter of an escape can be the byte before by chance.
        start += usize::from(first > 0 && start < end && follows_escape(text, start + 1));

        // Another key that begins alike goes on, where one that was cut off stops.
        let goes_on = text.get(end).is_some_and(|next| is_url64(*next) || b"+/".contains(next));
        let stands_alone = starts_word(text, start) && !goes_on;
        let part = text.get(start..end)?;
        let counts = if part.len() == own.len() {
            own.len() >= PIECE || stands_alone
        } else if first == 0 {
            let is_marked =
                ["…", "..."].iter().any(|mark| text[end..].starts_with(mark.as_bytes()));
            let is_telling = self.is_shaped || is_marked || is_unlikely(part);
            // A tool's stderr can land in a key. What still reads as a whole key is listed as one.
            let is_interrupted = self.is_token
                && part.len() >= self.least + PIECE
                && key_at(text, start, false).is_none();
            is_interrupted || stands_alone && part.len() >= self.least && is_telling
        } else {
            let ends_a_token = self.is_token && last == own.len();
            part.len() >= LONG_PART && (ends_a_token || stands_alone && is_unlikely(part))
        };
        counts.then_some(start..end)
    }
}

/// Whether it could only have come from the secret, as a date or a word of a password need not.
fn is_unlikely(part: &[u8]) -> bool {
    part.iter().any(u8::is_ascii_alphabetic) && !part.contains(&b' ') && judge::is_random(part)
}

fn spellings(secret: &Secret) -> Vec<Spelling> {
    let value = secret.value.as_str();
    let mut texts = if secret.kind == Secret::PRIVATE_KEY {
        let lines = value.lines().filter(|line| !line.starts_with(OPENSSH) || line.len() > 80);
        lines.filter(|line| line.len() >= LONG_PART).map(str::to_owned).collect()
    } else {
        // A tool's arguments are JSON inside JSON.
        vec![value.to_owned(), escaped(value), escaped(&escaped(value))]
    };
    texts.dedup();
    // Most web tokens have the same header, and begin their claims alike.
    let common = match value.split_once('.') {
        Some((header, _)) if header.starts_with(WEB_TOKEN) => header.len() + LONG_PART,
        _ => secret.prefix,
    };
    let spelling = |text: String| {
        let least = (common + 4).max(PIECE).min(text.len());
        Spelling { text, least, is_shaped: secret.is_shaped(), is_token: secret.prefix > 0 }
    };
    texts.into_iter().filter(|text| text.len() >= SHORTEST).map(spelling).collect()
}

fn escaped(text: &str) -> String {
    let text = text.replace('\\', r"\\").replace('"', "\\\"");
    text.replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t")
}

/// Overwrites `old`. Line breaks and escapes stay, so that JSON is valid however little of the
/// change has been written.
pub fn placeholder(old: &mut [u8]) {
    let mut at = 0;
    while at < old.len() {
        at += match old[at..] {
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => 6,
            [b'\\', b'b' | b'f' | b'n' | b'r' | b't' | b'/', ..] => 2,
            [b'\\' | b'"' | b'\n' | b'\r', ..] => 1,
            _ => {
                old[at] = WORD.get(at).copied().unwrap_or(b'_');
                1
            }
        };
    }
}
