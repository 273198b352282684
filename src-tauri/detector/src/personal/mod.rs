//! Personal details that have a form of their own. Names and street addresses have none.

mod addresses;
mod cookies;
mod digits;
mod payment;
mod phones;

use std::ops::Range;

use crate::text::follows_escape;
use digits::Digits;

/// Where two findings overlap, the earlier class stands for both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    Secret,
    Cookie,
    Email,
    Iban,
    Card,
    Phone,
    Ip,
    Term,
}

impl Class {
    pub(crate) const ALL: [Self; 8] = {
        use Class::*;
        [Secret, Cookie, Email, Iban, Card, Phone, Ip, Term]
    };

    /// As a placeholder has it.
    pub(crate) fn tag(self) -> &'static str {
        ["SECRET", "COOKIE", "EMAIL", "IBAN", "CARD", "PHONE", "IP", "TERM"][self as usize]
    }

    /// Its plural takes an s.
    pub fn noun(self) -> &'static str {
        ["secret", "cookie", "email", "IBAN", "card number", "phone number", "public IP", "term"]
            [self as usize]
    }

    /// Whoever has the value can act as its owner.
    pub fn is_secret(self) -> bool {
        matches!(self, Self::Secret | Self::Cookie)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Detail {
    pub class: Class,
    pub span: Range<usize>,
}

/// In no order, and they may overlap.
pub fn find(text: &str) -> Vec<Detail> {
    let of = |class| move |span| Detail { class, span };
    let mut found: Vec<_> = addresses::emails(text).map(of(Class::Email)).collect();
    let text = text.as_bytes();
    found.extend(cookies::values(text).map(of(Class::Cookie)));
    let mut from = 0;
    while let Some(far) = text[from..].iter().position(u8::is_ascii_digit) {
        let at = from + far;
        let detail = numeric(text, at);
        from = detail.as_ref().map_or_else(|| next_word(text, at), |detail| detail.span.end);
        found.extend(detail);
    }
    found
}

/// `at` is the first digit of a word.
fn numeric(text: &[u8], at: usize) -> Option<Detail> {
    let of = |class| move |span| Detail { class, span };
    if !begins(text, at) {
        return payment::iban(text, at.checked_sub(2)?).map(of(Class::Iban));
    }
    if let Some(span) = addresses::ip(text, at) {
        return Some(of(Class::Ip)(span));
    }
    let digits = Digits::at(text, at)?;
    (phones::international(text, &digits).map(of(Class::Phone)))
        .or_else(|| payment::card(text, &digits).map(of(Class::Card)))
        .or_else(|| phones::national(text, &digits).map(of(Class::Phone)))
}

fn next_word(text: &[u8], at: usize) -> usize {
    let escape = match text[..at] {
        [.., b'%'] => Some(2),
        [.., b'\\', b'u'] => Some(4),
        [.., b'['] => text[at..].iter().take(3).position(|byte| *byte == b'm').map(|far| far + 1),
        [.., b';'] if text[at..].get(2) == Some(&b'm') => Some(3),
        _ => None,
    };
    let word = || text[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    text.len().min(at + escape.unwrap_or_else(word))
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// Whether no word runs into `at`.
fn begins(text: &[u8], at: usize) -> bool {
    at == 0 || !is_word(text[at - 1]) || follows_escape(text, at)
}

/// Whether a number is over at `end`, and is not the start of a longer one.
fn ends(text: &[u8], end: usize) -> bool {
    match text[end..] {
        [b'.' | b'-', next, ..] => !next.is_ascii_digit(),
        [next, ..] => !is_word(next),
        [] => true,
    }
}

/// Whether one of the last words before `at`, on its line, is one of these. `homePhone` is two.
fn is_labelled(text: &[u8], at: usize, labels: &[&str]) -> bool {
    const REACH: usize = 28;
    let near = &text[at.saturating_sub(REACH)..at];
    let since = near.iter().rposition(|byte| *byte == b'\n' || byte.is_ascii_digit());
    let near = &near[since.map_or(0, |since| since + 1)..];
    let same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic()
            && (b.is_ascii_lowercase() || a.is_ascii_uppercase() && b.is_ascii_uppercase())
    };
    let words = near.chunk_by(same_word).filter(|word| word[0].is_ascii_alphabetic());
    let is_label = |word: &[u8]| labels.iter().any(|it| word.eq_ignore_ascii_case(it.as_bytes()));
    words.rev().take(3).any(is_label)
}
