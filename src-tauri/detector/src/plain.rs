//! A text with its escapes undone, its capitals lowered and its lines' numbers left out.
//!
//! Nobody can tell how often a text was escaped, so escapes are undone until none is left. That
//! mangles some, but it mangles a secret and each of its copies alike.

use std::ops::Range;

const ENTITIES: [(&str, char); 5] =
    [("&amp;", '&'), ("&lt;", '<'), ("&gt;", '>'), ("&quot;", '"'), ("&apos;", '\'')];
/// What `cat -n`, `grep -n` and agents' tools put after a line's number.
const AFTER_NUMBER: [&str; 4] = ["\t", ":", "|", "→"];
/// No escape is longer.
const REACH: usize = 12;

#[derive(Default)]
pub struct Plain {
    pub bytes: Vec<u8>,
    /// Where each character that was rewritten ends: here, and in the source.
    ends: Vec<(usize, usize)>,
}

impl Plain {
    pub fn of(source: &[u8]) -> Self {
        let mut plain = Self { bytes: Vec::with_capacity(source.len()), ..Self::default() };
        // Most bytes can only end an escape if one has just begun, which `alert` keeps in mind.
        let (mut at, mut alert) = (0, 0);
        let is_calm = |byte: &&u8| {
            byte.is_ascii() & b"\\%;\n".iter().fold(true, |all, sign| all & (sign != *byte))
        };
        loop {
            if at >= alert {
                let rest = &source[at..];
                let blocks = rest.as_chunks::<16>().0.iter();
                // With no early exit, a block is tested in a few vector instructions.
                let far = 16
                    * blocks
                        .take_while(|block| {
                            block.iter().fold(true, |all, byte| all & is_calm(&byte))
                        })
                        .count();
                let calm = &rest[..far + rest[far..].iter().take_while(is_calm).count()];
                plain.bytes.extend(calm.iter().map(|byte| lower(*byte)));
                at += calm.len();
            }
            let Some(byte) = source.get(at) else { break };
            plain.bytes.push(lower(*byte));
            at += 1;
            while let Some(rewritten) = plain.escape_at_end() {
                plain.rewrite(rewritten, at);
            }
            match plain.bytes[..] {
                [.., b'\\' | b'%' | b'\n'] | [.., b'\\', b'u' | b'x'] => alert = at + 5,
                [.., b'0'..=b'9'] if at <= alert => alert = at + 5,
                _ => {}
            }
        }
        plain
    }

    pub fn in_source(&self, span: Range<usize>) -> Range<usize> {
        let place = |at: usize| {
            let before = &self.ends[..self.ends.partition_point(|(end, _)| *end <= at)];
            before.last().map_or(at, |(end, source)| source + at - end)
        };
        place(span.start)..place(span.end)
    }

    fn rewrite(&mut self, (length, meaning): (usize, Meaning), source_end: usize) {
        self.bytes.truncate(self.bytes.len() - length);
        while self.ends.pop_if(|(end, _)| *end > self.bytes.len()).is_some() {}
        match meaning {
            Meaning::Byte(byte) => self.bytes.push(lower(byte)),
            Meaning::Char(char) => {
                self.bytes.extend(char.encode_utf8(&mut [0; 4]).bytes().map(lower))
            }
        }
        self.ends.push((self.bytes.len(), source_end));
    }

    /// Its length, and what it stands for.
    fn escape_at_end(&self) -> Option<(usize, Meaning)> {
        use Meaning::{Byte, Char};
        let text = &self.bytes[self.bytes.len().saturating_sub(REACH)..];
        match *text {
            [.., b'\\', b'n'] | [.., b'\r', b'\n'] | [.., b'\n', b' ' | b'\t'] => {
                Some((2, Byte(b'\n')))
            }
            [.., b'\\', b'r'] => Some((2, Byte(b'\r'))),
            [.., b'\\', b't'] => Some((2, Byte(b'\t'))),
            [.., b'\\', sign] if !sign.is_ascii_alphanumeric() => Some((2, Byte(sign))),
            [.., b'%', a, b] | [.., b'\\', b'x', a, b] if number(&[a, b], 16).is_some() => {
                let length = if text[text.len() - 3] == b'%' { 3 } else { 4 };
                Some((length, Byte(number(&[a, b], 16)? as u8)))
            }
            [b'\\', b'u', b'd', a, b, c, b'\\', b'u', b'd', x, y, z] => {
                let units = [number(&[b'd', a, b, c], 16)?, number(&[b'd', x, y, z], 16)?];
                Some((12, Char(char::decode_utf16(units.map(|unit| unit as u16)).next()?.ok()?)))
            }
            [.., b'\\', b'u', a, b, c, d] if d.is_ascii_hexdigit() => {
                Some((6, Char(char::from_u32(number(&[a, b, c, d], 16)?)?)))
            }
            [.., b';'] => entity(&text[memchr::memrchr(b'&', text)?..]),
            [.., b'\t' | b':' | b'|' | 0x80..] => line_number(text).or_else(|| capital(text)),
            _ => None,
        }
    }
}

enum Meaning {
    Byte(u8),
    Char(char),
}

fn lower(byte: u8) -> u8 {
    // A form writes a space as a plus.
    if byte == b'+' { b' ' } else { byte.to_ascii_lowercase() }
}

fn entity(text: &[u8]) -> Option<(usize, Meaning)> {
    let char = match text {
        [b'&', b'#', b'x', digits @ .., b';'] => char::from_u32(number(digits, 16)?)?,
        [b'&', b'#', digits @ .., b';'] => char::from_u32(number(digits, 10)?)?,
        _ => ENTITIES.iter().find(|(name, _)| name.as_bytes() == text)?.1,
    };
    Some((text.len(), Meaning::Char(char)))
}

fn line_number(text: &[u8]) -> Option<(usize, Meaning)> {
    let numbered = AFTER_NUMBER.iter().find_map(|mark| text.strip_suffix(mark.as_bytes()))?;
    let newline = numbered.iter().rposition(|byte| !byte.is_ascii_digit())?;
    let is_number = numbered[newline] == b'\n' && (2..=7).contains(&(numbered.len() - newline));
    is_number.then_some((text.len() - newline, Meaning::Byte(b'\n')))
}

fn capital(text: &[u8]) -> Option<(usize, Meaning)> {
    let last = &text[text.iter().rposition(|byte| !matches!(byte, 0x80..0xc0))?..];
    let char = str::from_utf8(last).ok()?.chars().next()?;
    let lower = char.to_lowercase().next().filter(|lower| *lower != char)?;
    Some((last.len(), Meaning::Char(lower)))
}

pub fn number(digits: &[u8], radix: u32) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
