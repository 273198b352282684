//! Finds known secrets wherever they stand: whole or cut off, as they are or escaped.

use std::collections::HashSet;
use std::ops::Range;

use crate::found::Secret;
use crate::judge::{self, SHORTEST};
use crate::pieces::{Pieces, Shared};
use crate::plain::Plain;
use crate::scan::find_all;
use crate::shapes::{WEB_TOKEN, key_at};
use crate::text::{follows_escape, is_url64, starts_word};

/// The least that counts of a secret's start, or of a whole one inside a longer word.
const SHORT_PART: usize = 8;
/// The least that counts of its middle or its end.
const LONG_PART: usize = 16;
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
    text: Vec<u8>,
    /// The least that counts of its start.
    least: usize,
    is_shaped: bool,
    /// It is a provider's token, whose end no other text shares.
    is_token: bool,
}

struct Spellings(Vec<Spelling>, Pieces);

pub struct Traces {
    /// The values that count only where they are recognised.
    words: HashSet<String>,
    exact: Spellings,
    /// Those that can be written in other ways, as `Plain` has them.
    plain: Spellings,
    /// Those of them that have several lines.
    multiline: Vec<Vec<u8>>,
}

impl Traces {
    pub fn of(secrets: &[Secret]) -> Self {
        let (mut words, mut exact, mut plain) = (HashSet::new(), Vec::new(), Vec::new());
        for secret in secrets {
            if secret.could_be_word {
                words.insert(secret.value.clone());
                continue;
            }
            for line in lines(secret) {
                exact.push(Spelling::of(secret, line.into()));
                if has_other_spellings(secret) {
                    plain.push(Spelling::of(secret, Plain::of(line.as_bytes()).bytes));
                }
                // At the start of a line, its own indent or number is left out too.
                if line.contains('\n') {
                    let Plain { bytes, .. } = Plain::of(format!("\n{line}").as_bytes());
                    plain.push(Spelling::of(secret, bytes[1..].into()));
                }
            }
        }
        let texts = plain.iter().map(|spelling| &spelling.text);
        let multiline = texts.filter(|text| text.contains(&b'\n')).cloned().collect();
        Self { words, exact: Spellings::of(exact), plain: Spellings::of(plain), multiline }
    }

    /// Whether `text` ends with the first lines of a secret that has more.
    pub fn may_go_on(&self, text: &[u8]) -> bool {
        // An escape, or a line's number, takes more room than what it stands for.
        const GROWTH: usize = 16;
        self.multiline.iter().any(|own| {
            let tail = Plain::of(&text[text.len().saturating_sub(GROWTH * own.len())..]).bytes;
            memchr::memchr_iter(b'\n', own).any(|newline| tail.ends_with(&own[..=newline]))
        })
    }

    /// In order. None overlaps another.
    pub fn find(&self, text: &[u8]) -> Vec<Trace> {
        let mut found = Vec::new();
        if !self.words.is_empty() {
            let ours = find_all(text).filter(|one| self.words.contains(&one.secret(text).value));
            found.extend(ours.map(|one| Trace { span: one.span, is_shaped: false }));
        }
        if !self.exact.0.is_empty() {
            self.exact.find(text, text, |span| span, &mut found);
        }
        if !self.plain.0.is_empty() {
            let plain = Plain::of(text);
            self.plain.find(&plain.bytes, text, |span| plain.in_source(span), &mut found);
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

impl Spellings {
    fn of(mut all: Vec<Spelling>) -> Self {
        all.retain(|spelling| spelling.text.len() >= SHORTEST);
        let pieces = Pieces::of(all.iter().map(|one| (one.text.clone(), one.least)));
        Self(all, pieces)
    }

    fn find(
        &self,
        view: &[u8],
        source: &[u8],
        in_source: impl Fn(Range<usize>) -> Range<usize>,
        found: &mut Vec<Trace>,
    ) {
        self.1.search(view, |shared| {
            let spelling = &self.0[shared.index];
            let span = whole_characters(view, &shared);
            let trace = spelling.trace(source, in_source(span), &shared);
            trace.map(|trace| found.push(trace)).is_some()
        });
    }
}

impl Spelling {
    fn of(secret: &Secret, text: Vec<u8>) -> Self {
        // Most web tokens have the same header, and begin their claims alike.
        let common = match secret.value.split_once('.') {
            Some((header, _)) if header.starts_with(WEB_TOKEN) => header.len() + LONG_PART,
            _ => secret.prefix,
        };
        let least = (common + 4).max(SHORT_PART).min(text.len());
        Self { text, least, is_shaped: secret.is_shaped(), is_token: secret.prefix > 0 }
    }

    /// `span` of `text` is what it shares with this, which may not be enough to be it.
    fn trace(&self, text: &[u8], span: Range<usize>, shared: &Shared) -> Option<Trace> {
        let (Range { mut start, end }, length) = (span, shared.span.len());
        // The letter of an escape can be the byte before by chance.
        let is_escape = !shared.starts_it && start < end && follows_escape(text, start + 1);
        start += usize::from(is_escape);

        // Another key that begins alike goes on, where one that was cut off stops.
        let goes_on = text.get(end).is_some_and(|next| is_url64(*next) || b"+/".contains(next));
        let stands_alone = starts_word(text, start) && !goes_on;
        let part = text.get(start..end)?;
        let counts = if shared.starts_it && shared.ends_it {
            length >= SHORT_PART || stands_alone
        } else if shared.starts_it {
            let is_marked =
                ["…", "..."].iter().any(|mark| text[end..].starts_with(mark.as_bytes()));
            let is_telling = || self.is_shaped || is_marked || is_unlikely(part);
            // A tool's stderr can land in a key. What still reads as a whole key is listed as one.
            let is_interrupted = self.is_token
                && length >= self.least + SHORT_PART
                && key_at(text, start, false).is_none();
            is_interrupted || stands_alone && length >= self.least && is_telling()
        } else {
            let ends_a_token = self.is_token && shared.ends_it;
            length >= LONG_PART + usize::from(is_escape)
                && (ends_a_token || stands_alone && is_unlikely(part))
        };
        counts.then_some(Trace { span: start..end, is_shaped: self.is_shaped })
    }
}

/// Two characters can begin or end with the same byte.
fn whole_characters(text: &[u8], shared: &Shared) -> Range<usize> {
    let is_edge = |at: &usize| !matches!(text.get(*at), Some(0x80..0xc0));
    let Range { start, end } = shared.span;
    let start = (start..end).find(is_edge).unwrap_or(end);
    start..if shared.ends_it { end } else { (start..=end).rfind(is_edge).unwrap_or(start) }
}

/// Whether it could only have come from the secret, as a date or a word of a password need not.
fn is_unlikely(part: &[u8]) -> bool {
    let is_broken = part.iter().any(|byte| b" \\\n".contains(byte));
    part.iter().any(u8::is_ascii_alphabetic) && !is_broken && judge::is_random(part)
}

fn lines(secret: &Secret) -> Vec<&str> {
    if secret.kind != Secret::PRIVATE_KEY {
        return vec![&secret.value];
    }
    let lines = secret.value.lines().filter(|line| !line.starts_with(OPENSSH) || line.len() > 80);
    lines.filter(|line| line.len() >= LONG_PART).collect()
}

/// A name, and a number in hex, are the same in capitals. Nothing escapes a token's usual letters.
fn has_other_spellings(secret: &Secret) -> bool {
    let mut bytes = secret.value.trim_start_matches("0x").bytes();
    secret.kind == Secret::TEXT
        || bytes.clone().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        || bytes.any(|byte| !is_url64(byte) && byte != b'.')
}

/// Overwrites `old`. Line breaks and the form of each escape stay, so that JSON is valid however
/// little of the change has been written.
pub fn placeholder(old: &mut [u8]) {
    let mut at = 0;
    while at < old.len() {
        at += match old[at..] {
            [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(u8::is_ascii_hexdigit) => {
                old[at + 2..at + 6].copy_from_slice(b"005f");
                6
            }
            [b'\\', b'b' | b'f' | b'n' | b'r' | b't' | b'/', ..] => 2,
            [b'\\' | b'"' | b'\n' | b'\r', ..] => 1,
            _ => {
                old[at] = WORD.get(at).copied().unwrap_or(b'_');
                1
            }
        };
    }
}
