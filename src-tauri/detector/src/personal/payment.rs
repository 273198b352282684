//! Card numbers and IBANs, which have checksums.

use std::ops::Range;

use super::digits::{Digits, Group};
use super::{begins, is_labelled, is_word};

const LABELS: &[&str] = &["card", "creditcard", "cardnumber", "cc", "pan", "visa", "maestro"];

pub fn card(text: &[u8], number: &Digits) -> Option<Range<usize>> {
    if number.is_a_tail(text) {
        return None;
    }
    number.longest(text, |digits, groups| {
        digits.len() >= 12
            && is_grouped_as_a_card(groups)
            && luhn3::decimal::valid(digits)
            // One number in ten passes the checksum.
            && (has_issuer(digits) || digits[0] != b'0' && is_labelled(text, number.start, LABELS))
    })
}

fn is_grouped_as_a_card(groups: &[Group]) -> bool {
    let [first, second, ..] = groups else { return true };
    first.len == 4
        && matches!(second.len, 4 | 6)
        && !matches!(second.gap, b'.' | b'/' | b'(' | b')')
        && groups[1..].iter().all(|group| group.gap == second.gap)
}

fn has_issuer(digits: &[u8]) -> bool {
    let start = digits[..4].iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
    matches!(
        (digits.len(), start),
        (16, 2200..=2204 | 2221..=2720 | 3500..=3599 | 4000..=5899 | 6000..=6799)
            | (15, 3400..=3499 | 3700..=3799 | 1800 | 2131)
            | (14, 3000..=3059 | 3600..=3699 | 3800..=3999)
            | (13 | 19, 4000..=4999)
            | (_, 604 | 5018 | 5020 | 5038 | 5893 | 6304 | 6390 | 6759 | 6761..=6763)
    )
}

/// `start` is two bytes before a digit.
pub fn iban(text: &[u8], start: usize) -> Option<Range<usize>> {
    let [a, b, _, b'0'..=b'9', ..] = text[start..] else { return None };
    if !a.is_ascii_alphabetic() || !b.is_ascii_alphabetic() || !begins(text, start) {
        return None;
    }
    let (mut letters, mut count, mut at) = ([0; 34], 0, start);
    while count < letters.len() && text.get(at)?.is_ascii_alphanumeric() {
        letters[count] = text[at].to_ascii_uppercase();
        (count, at) = (count + 1, at + 1);
        if text.get(at).is_some_and(|next| is_word(*next)) {
            continue;
        }
        if count >= 15 && str::from_utf8(&letters[..count]).ok()?.parse::<iban::Iban>().is_ok() {
            return Some(start..at);
        }
        at += match text[at..] {
            _ if count % 4 != 0 => return None,
            [b' ' | b'-', ..] => 1,
            [0xc2, 0xa0, ..] => 2,
            _ => return None,
        };
    }
    None
}
