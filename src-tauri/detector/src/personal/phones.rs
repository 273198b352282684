//! Phone numbers. Bare digits could be any id, so most count only where something near says so.

use std::ops::Range;
use std::sync::LazyLock;

use super::digits::{Digits, Group};
use super::{begins, is_labelled};

#[rustfmt::skip]
const LABELS: &[&str] = &[
    "phone", "phones", "phonenumber", "telephone", "cellphone", "tel", "telefon", "telefono",
    "mobile", "mobil", "cell", "fax", "msisdn", "sms", "whatsapp", "call", "caller", "reach",
];

/// By country code: a bit for each length that the rest can have.
static LENGTHS: LazyLock<Vec<u32>> =
    LazyLock::new(|| env!("PHONE_LENGTHS").split(',').flat_map(str::parse).collect());

/// With its country code, after `+` or `00`.
pub fn international(text: &[u8], number: &Digits) -> Option<Range<usize>> {
    let (sign, zeros) = match text[..number.start] {
        [.., b'(', b'+'] if number.groups().get(1).is_some_and(|it| it.gap == b')') => (2, 0),
        [.., b'+'] => (1, 0),
        [.., b'%', b'2', b'B'] => (3, 0),
        [.., b'\\', b'u', b'0', b'0', b'2', b'B' | b'b'] => (6, 0),
        _ if text[number.start..].starts_with(b"00") && !number.is_a_tail(text) => (0, 2),
        _ => return None,
    };
    let start = number.start - sign;
    let fits = |digits: &[u8], groups: &[Group]| {
        let is_fraction = matches!(groups, [first, second] if second.gap == b'.' && first.len > 3);
        let is_dump = zeros > 0 && !(groups[0].len > 2 && groups[0].len < 6 && is_spaced(groups));
        !is_fraction && !is_dump && is_possible(&digits[zeros..])
    };
    begins(text, start).then(|| number.longest(text, fits)).flatten().map(|span| start..span.end)
}

fn is_possible(digits: &[u8]) -> bool {
    let mut code = 0;
    digits[0] != b'0'
        && digits.len() >= 8
        && (1..=3).any(|width| {
            code = 10 * code + usize::from(digits[width - 1] - b'0');
            let has = |length: usize| LENGTHS[code] >> length & 1 == 1;
            // As in +44 (0)20.
            has(digits.len() - width) || digits[width] == b'0' && has(digits.len() - width - 1)
        })
}

pub fn national(text: &[u8], number: &Digits) -> Option<Range<usize>> {
    if number.is_a_tail(text) {
        return None;
    }
    let before = &text[..number.start];
    let closes = number.groups().get(1).is_some_and(|group| group.gap == b')');
    let opens = before.ends_with(b"(") && closes;
    let start = number.start - usize::from(opens || before.ends_with(b"+"));
    // In a table of numbers, any few could pass for one.
    let stands_alone = !matches!(before, [.., b'0'..=b'9', b' ']) && begins(text, start);
    let span = number.longest(text, |digits, groups| {
        let is_all = groups.len() == number.groups().len();
        digits.len() <= 15
            && (opens || !closes)
            && !is_date(groups)
            && (is_american(digits, groups) && (groups[1].gap != b' ' || stands_alone && is_all)
                || stands_alone && is_all && has_area_code(digits, groups, opens)
                || stands_alone && is_all && is_in_a_record(text, start, digits, groups)
                || is_labelled(text, start, LABELS))
    })?;
    Some(start..span.end)
}

fn is_date(groups: &[Group]) -> bool {
    match groups {
        [year, month, day, ..] if year.len == 4 => {
            month.len == 2 && day.len == 2 && month.gap != b' ' && day.gap == month.gap
        }
        [day, month, year, ..] => {
            day.len <= 2 && month.len <= 2 && year.len == 4 && month.gap != b' '
        }
        _ => false,
    }
}

fn is_american(digits: &[u8], groups: &[Group]) -> bool {
    let (digits, groups) = match groups {
        [Group { len: 1, .. }, rest @ ..] if digits[0] == b'1' => (&digits[1..], rest),
        _ => (digits, groups),
    };
    matches!(groups, [Group { len: 3, .. }, Group { len: 3, .. }, Group { len: 4, .. }])
        && digits[0] >= b'2'
}

/// As most other countries write it: 020 7946 0958, 06 12 34 56 78 or (11) 91234-5678.
fn has_area_code(digits: &[u8], groups: &[Group], in_brackets: bool) -> bool {
    let has_zero = digits[0] == b'0' && digits[1] != b'0';
    let is_pairs = groups.iter().all(|group| group.len == 2);
    if groups.len() == 1 {
        return has_zero
            && matches!(digits.len(), 10 | 11)
            && !digits.is_sorted()
            && digits.iter().any(|digit| *digit > b'1');
    }
    (9..=12).contains(&digits.len())
        && (has_zero || in_brackets)
        && (2..=5).contains(&groups[0].len)
        && (!is_pairs || digits.len() == 10)
        && is_spaced(groups)
}

/// A whole field, in a row that has an email address too. A Unix time starts with a 1.
fn is_in_a_record(text: &[u8], start: usize, digits: &[u8], groups: &[Group]) -> bool {
    const REACH: usize = 120;
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| b",;|\t'\"\r\n".contains(byte));
    let has_email = |near: &mut dyn Iterator<Item = &u8>| {
        near.take(REACH).take_while(|byte| **byte != b'\n').any(|byte| *byte == b'@')
    };
    (9..=12).contains(&digits.len())
        && (is_spaced(groups) || groups.len() == 1 && digits[0] != b'1')
        && !groups.iter().any(|group| group.gap == b'.')
        && is_edge(text[..start].last())
        && is_edge(groups.last().and_then(|last| text.get(last.end)))
        && (has_email(&mut text[..start].iter().rev()) || has_email(&mut text[start..].iter()))
}

fn is_spaced(groups: &[Group]) -> bool {
    let is_fraction = matches!(groups, [_, Group { gap: b'.', .. }]);
    groups.len() > 1 && !is_fraction && groups[2..].iter().all(|group| group.len > 1)
}
