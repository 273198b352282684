//! Tells text in JSON from the keys, ids and settings around it, by looking only near a match.
//! A word like "type" is on every line, and parsing them all would take twenty times as long.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use crate::json::{Json, decode};
use crate::lines::line_at;

/// A record says what it is within this many bytes.
const HEAD: usize = 512;
/// Enough on each side of a match for its snippet, however it is escaped.
const NEAR: usize = 1 << 10;

/// What lies between the two quotes around a byte.
pub struct Quoted {
    pub span: Range<usize>,
}

impl Quoted {
    pub fn around(json: &[u8], at: usize) -> Self {
        let is_bound = |at: &usize| {
            let escapes = json[..*at].iter().rev().take_while(|byte| **byte == b'\\');
            json[*at] == b'\n' || escapes.count() % 2 == 0
        };
        let start = memchr::memrchr2_iter(b'"', b'\n', &json[..at]).find(is_bound);
        let end = memchr::memchr2_iter(b'"', b'\n', &json[at..]).map(|n| at + n).find(is_bound);
        Self { span: start.map_or(0, |quote| quote + 1)..end.unwrap_or(json.len()) }
    }

    /// The key of which it is the value.
    pub fn key<'a>(&self, json: &'a [u8]) -> Option<&'a [u8]> {
        let before = json[..self.span.start].strip_suffix(b"\"")?.trim_ascii_end();
        let key = before.strip_suffix(b":")?.trim_ascii_end().strip_suffix(b"\"")?;
        key.rsplit(|byte| *byte == b'"').next()
    }

    /// The words around `found`, decoded, if that saves decoding a long output whole.
    pub fn text_near(&self, json: &[u8], found: &Range<usize>) -> Option<String> {
        // No escape and no letter has a space in it.
        let before = json.get(self.span.start..found.start.saturating_sub(NEAR));
        let after = json.get(found.end + NEAR..self.span.end);
        let start = before.and_then(|text| memchr::memrchr(b' ', text));
        let end = after.and_then(|text| memchr::memchr(b' ', text));
        start.or(end)?;
        let start = self.span.start + start.unwrap_or(0);
        let end = end.map_or(self.span.end, |end| found.end + NEAR + end);
        let string = format!("\"{}\"", decode(&json[start..end]));
        Json::parse(&string).map(|string| string.text().into_owned())
    }

    /// Whether it starts with one of the `marks` that are tags.
    pub fn opens_with_tag(&self, json: &[u8], marks: &[&str]) -> bool {
        let inside = &json[self.span.clone()];
        inside.starts_with(b"<") && marks.iter().any(|mark| inside.starts_with(mark.as_bytes()))
    }

    /// Whether it is something that a person, a model or a tool wrote.
    pub fn is_said(&self, json: &[u8]) -> bool {
        let (inside, after) = (&json[self.span.clone()], &json[self.span.end..]);
        if after.starts_with(b"\":") || is_between_strings(inside) {
            return false;
        }
        match self.key(json) {
            Some(key) if is_bookkeeping(key) => false,
            Some(key) if is_text(key, inside) => true,
            None if inside.contains(&b' ') => true,
            _ => {
                static ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| {
                    let keys = "input|args|arguments|action|command|structuredPatch";
                    Regex::new(&format!(r#""({keys})": ?[{{\[]"#)).expect("a valid pattern")
                });
                let line = memchr::memrchr(b'\n', &json[..self.span.start]).unwrap_or(0);
                // A document has a line for each value, which then says too little.
                json[line..].starts_with(b"\n ") || ARGUMENTS.is_match(&json[line..self.span.start])
            }
        }
    }
}

/// Whether the value of a field or a column is text, and not one of a program's own words.
pub fn is_text(key: &[u8], value: &[u8]) -> bool {
    const TEXTS: [&str; 19] = [
        "text",
        "content",
        "message",
        "display",
        "description",
        "subject",
        "thinking",
        "summary",
        "title",
        "prompt",
        "input",
        "arguments",
        "command",
        "output",
        "result",
        "stdout",
        "stderr",
        "error",
        "filename",
    ];
    let ends = |word: &str| {
        let start = key.len().checked_sub(word.len());
        start.is_some_and(|start| key[start..].eq_ignore_ascii_case(word.as_bytes()))
    };
    !is_bookkeeping(key)
        && (memchr::memchr2(b' ', b'\\', value).is_some() || TEXTS.into_iter().any(ends))
        && key != b"encrypted_content"
}

fn is_bookkeeping(key: &[u8]) -> bool {
    matches!(
        key,
        b"id"
            | b"uuid"
            | b"type"
            | b"role"
            | b"timestamp"
            | b"cwd"
            | b"project"
            | b"model"
            | b"status"
    ) || matches!(
        key,
        [.., b'I', b'd' | b'D'] | [.., b'_', b'i', b'd'] | [.., b'U', b'u', b'i', b'd']
    )
}

/// Punctuation, numbers, `true`, `false` and `null`, from the end of one string to the next.
fn is_between_strings(bytes: &[u8]) -> bool {
    matches!(bytes.first(), Some(b':' | b',' | b']' | b'}'))
        && bytes.iter().all(|byte| b" :,[]{}0123456789.+-Etruefalsn\r".contains(byte))
}

/// The line around `at`, if its `type`, `subtype` or `role`, at any depth, is one of `kinds`.
pub fn line_of_kind(json: &[u8], at: usize, kinds: &[&str]) -> Option<Range<usize>> {
    let line = line_at(json, at);
    let head = &json[line.start..line.end.min(line.start + HEAD)];
    let words: Vec<_> = head.split(|byte| *byte == b'"').collect();
    let is_of_kind = |field: &[&[u8]]| {
        matches!(field, [b"type" | b"subtype" | b"role", b":" | b": ", kind]
            if kinds.iter().any(|known| known.as_bytes() == *kind))
    };
    words.windows(3).any(is_of_kind).then_some(line)
}
