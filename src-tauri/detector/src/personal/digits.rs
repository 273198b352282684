//! A number as people write it: groups of digits, with a space or a sign between them.

use std::ops::Range;

const MOST_DIGITS: usize = 19;
const MOST_GROUPS: usize = 8;
const FEWEST_DIGITS: usize = 7;

#[derive(Clone, Copy, Default)]
pub struct Group {
    /// Where it ends in the text.
    pub end: usize,
    pub len: usize,
    /// The digits up to its end.
    pub total: usize,
    /// The first byte of what parts it from the group before.
    pub gap: u8,
}

pub struct Digits {
    pub start: usize,
    digits: [u8; MOST_DIGITS],
    groups: [Group; MOST_GROUPS],
    count: usize,
}

impl Digits {
    /// `None` if it is too short to be anyone's.
    #[inline]
    pub fn at(text: &[u8], start: usize) -> Option<Self> {
        let is_part = |byte: &u8| matches!(byte, b' ' | b'(' | b')' | b'-'..=b'9' | 0x80..);
        let could_be = text.get(start..start + FEWEST_DIGITS)?.iter().all(is_part);
        could_be.then(|| Self::read(text, start))?
    }

    fn read(text: &[u8], start: usize) -> Option<Self> {
        let (digits, groups) = ([0; MOST_DIGITS], [Group::default(); MOST_GROUPS]);
        let mut number = Self { start, digits, groups, count: 0 };
        let (mut at, mut total, mut gap) = (start, 0, 0);
        while number.count < MOST_GROUPS {
            let len = text[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            if len == 0 || total + len > MOST_DIGITS {
                break;
            }
            number.digits[total..total + len].copy_from_slice(&text[at..at + len]);
            (at, total) = (at + len, total + len);
            number.groups[number.count] = Group { end: at, len, total, gap };
            number.count += 1;
            let width = match text[at..] {
                [b' ', b'-' | b'/', b' ', ..] | [0xe2, 0x80, 0x91 | 0x93 | 0xaf, ..] => 3,
                [b' ' | b'-', b'(', ..] | [b')', b' ' | b'-', ..] | [0xc2, 0xa0, ..] => 2,
                [b' ' | b'-' | b'.' | b'/' | b'(' | b')', ..] => 1,
                _ => break,
            };
            (gap, at) = (text[at], at + width);
        }
        (total >= FEWEST_DIGITS).then_some(number)
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups[..self.count]
    }

    /// Its longest start that is a whole number and that `fits`, since another may follow it.
    pub fn longest(
        &self,
        text: &[u8],
        fits: impl Fn(&[u8], &[Group]) -> bool,
    ) -> Option<Range<usize>> {
        (1..=self.count).rev().find_map(|count| {
            let Group { end, total, .. } = self.groups[count - 1];
            let has_extension = matches!(text[end..], [b'x', b'0'..=b'9', ..]);
            let is_whole = super::ends(text, end) || has_extension;
            (total >= FEWEST_DIGITS
                && is_whole
                && fits(&self.digits[..total], &self.groups[..count]))
            .then_some(self.start..end)
        })
    }

    /// Whether it is the end of a fraction, a date or an id.
    pub fn is_a_tail(&self, text: &[u8]) -> bool {
        match text[..self.start] {
            [.., b'0'..=b'9', b'.' | b'-' | b':'] | [.., b'_', b'-'] => true,
            [.., a, b, b'-'] => a.is_ascii_hexdigit() && b.is_ascii_hexdigit(),
            _ => false,
        }
    }
}
