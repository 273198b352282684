//! Tells what was said, run or attached from the record around it, and from encoded data.
//!
//! Only what is known to be text counts. A field that is new to us may be one by which an agent
//! finds or loads a chat, so it is neither searched for a word nor overwritten.

use std::ops::Range;

/// The last word of the name of a field that holds text, as in `lastPrompt` or `error_message`.
const TEXTS: &[&str] = &[
    "answer",
    "args",
    "arguments",
    "attachments",
    "body",
    "cmd",
    "command",
    "content",
    "description",
    "diff",
    "input",
    "intent",
    "lines",
    "message",
    "output",
    "patch",
    "preview",
    "prompt",
    "purpose",
    "query",
    "question",
    "queued",
    "response",
    "snippet",
    "stderr",
    "stdout",
    "string",
    "subject",
    "text",
    "thinking",
    "title",
];
const WHOLE_NAMES: &[&str] = &["filename", "originalFile", "resultDisplay", "thread_name"];
/// These also hold a program's own words, such as `"summary": "concise"`, which have no space.
const TEXTS_OR_SETTINGS: &[&str] =
    &["detail", "display", "error", "name", "result", "summary", "value"];
/// Every value in such an object is a tool's argument or its result.
const ARGUMENTS: &[&str] = &["args", "arguments", "function_args", "input", "structuredContent"];
/// Under any name, a value with this many spaces is prose.
const PROSE_SPACES: usize = 4;

/// Longer than any key, and shorter than any picture.
const ENCODED_RUN: usize = 240;
/// A match of this length is not in encoded data by chance.
const NO_CHANCE: usize = 16;

/// How some bytes are to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// An agent's records in JSON, with text in some of their fields.
    Records,
    /// The same, of one of Sennight's saved chats.
    OwnRows,
    /// JSON in which every value was given to a chat, or made by it.
    Data,
    Text,
    /// A cell that is not known to hold text.
    Field,
    /// A picture, or another format that is not text.
    Binary,
}

impl Shape {
    pub fn is_json(self) -> bool {
        matches!(self, Self::Records | Self::OwnRows | Self::Data)
    }

    /// `self`, unless a file that starts so is not text. A command's output can have a zero byte.
    pub fn unless_binary(self, start: &[u8]) -> Self {
        let start = &start[..start.len().min(512)];
        let is_broken = || str::from_utf8(start).is_err_and(|error| error.error_len().is_some());
        if !self.is_json() && start.contains(&0) && is_broken() { Self::Binary } else { self }
    }

    pub fn of_cell(column: &str, value: &[u8]) -> Self {
        // A first prompt can itself be JSON.
        let is_typed = ["message", "name", "preview", "title"].iter().any(|e| column.ends_with(e));
        match value {
            [b'{' | b'[', b'"' | b'{', .., b'}' | b']'] if !is_typed => Self::Records,
            _ if is_typed || is_text(column.as_bytes(), value) => Self::Text.unless_binary(value),
            _ => Self::Field.unless_binary(value),
        }
    }
}

/// What a match is part of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Said,
    /// The value of some other field.
    Value,
    /// A field's name, a number, punctuation or an escape.
    Frame,
    /// It is in base64 or the like, by chance.
    Chance,
    /// It is in encoded data, and too long to be there by chance.
    Encoded,
}

/// A string in JSON.
#[derive(Clone)]
pub struct Quoted {
    /// What lies between its quotes.
    pub span: Range<usize>,
    /// The name of its field, or of its list's.
    pub key: Range<usize>,
    /// Worked out when it is first asked for.
    part: Option<Part>,
}

/// An object or a list that has begun.
struct Open {
    /// A list's own name. An object's members have theirs.
    list: Option<Range<usize>>,
    is_arguments: bool,
}

/// Goes through some bytes once, so ask about them in order.
pub struct Reader<'a> {
    bytes: &'a [u8],
    shape: Shape,
    at: usize,
    open: Vec<Open>,
    key: Range<usize>,
    last: Option<Quoted>,
}

impl<'a> Reader<'a> {
    /// JSON must begin with a record.
    pub fn new(bytes: &'a [u8], shape: Shape) -> Self {
        Self { bytes, shape, at: 0, open: Vec::new(), key: 0..0, last: None }
    }

    pub fn part_at(&mut self, span: &Range<usize>) -> Part {
        let part = match self.shape {
            Shape::Text => Part::Said,
            Shape::Field => Part::Value,
            Shape::Binary if span.len() < NO_CHANCE / 2 => return Part::Chance,
            Shape::Binary => return Part::Encoded,
            _ => match self.string_at(span.start).filter(|string| span.end <= string.span.end) {
                Some(string) if !self.cuts_into_frame(&string, span) => self.part_of_last(),
                _ => Part::Frame,
            },
        };
        match part {
            Part::Said if span.len() >= NO_CHANCE => part,
            _ if !is_encoded(self.bytes, span) => part,
            _ if span.len() >= NO_CHANCE => Part::Encoded,
            _ => Part::Chance,
        }
    }

    /// Where to look on from, if the byte `at` is in JSON and in nothing that was said.
    pub fn end_of_unsaid(&mut self, at: usize) -> Option<usize> {
        match self.string_at(at) {
            Some(string) => (self.part_of_last() != Part::Said).then_some(string.span.end),
            None if self.shape.is_json() => {
                Some(self.last.as_ref().map_or(at, |it| it.span.start).max(at + 1))
            }
            None => None,
        }
    }

    fn part_of_last(&mut self) -> Part {
        let Some(Quoted { span, key, part }) = self.last.clone() else { return Part::Frame };
        let is_said = || self.is_said(&self.bytes[key], &self.bytes[span]);
        let part = part.unwrap_or_else(|| if is_said() { Part::Said } else { Part::Value });
        self.last.iter_mut().for_each(|last| last.part = Some(part));
        part
    }

    /// The string that the byte `at` is in.
    pub fn string_at(&mut self, at: usize) -> Option<Quoted> {
        if !self.shape.is_json() {
            return None;
        }
        // Most records hold no match, and are passed over unread.
        if let Some(newline) = self.bytes.get(self.at..at).and_then(|b| memchr::memrchr(b'\n', b))
            && self.bytes.get(self.at + newline + 1) == Some(&b'{')
        {
            self.at += newline;
        }
        while self.last.as_ref().is_none_or(|last| last.span.end < at) {
            self.last = Some(self.next_string()?);
        }
        self.last.clone().filter(|last| last.span.contains(&at))
    }

    fn next_string(&mut self) -> Option<Quoted> {
        let bytes = self.bytes;
        loop {
            let byte = *bytes.get(self.at)?;
            self.at += 1;
            match byte {
                b'"' => break,
                b'\n' if bytes.get(self.at) == Some(&b'{') => self.open.clear(),
                b'{' | b'[' => {
                    let key = self.current_key();
                    let begins = byte == b'{'
                        && self.open.last().is_some_and(|outer| outer.list.is_none())
                        && ARGUMENTS.iter().any(|name| name.as_bytes() == &bytes[key.clone()]);
                    let is_arguments = begins || self.is_in_arguments();
                    self.open.push(Open { list: (byte == b'[').then_some(key), is_arguments });
                }
                b'}' | b']' => drop(self.open.pop()),
                _ => {}
            }
        }
        let span = self.at..end_of_string(bytes, self.at);
        self.at = span.end + usize::from(bytes.get(span.end) == Some(&b'"'));
        let key = self.current_key();
        let is_a_name = bytes[self.at..].trim_ascii_start().starts_with(b":");
        if is_a_name {
            self.key = span.clone();
        }
        Some(Quoted { span, key, part: is_a_name.then_some(Part::Frame) })
    }

    fn current_key(&self) -> Range<usize> {
        self.open.last().map_or(0..0, |open| open.list.as_ref().unwrap_or(&self.key).clone())
    }

    fn is_in_arguments(&self) -> bool {
        self.open.last().is_some_and(|open| open.is_arguments)
    }

    fn is_said(&self, key: &[u8], value: &[u8]) -> bool {
        self.shape == Shape::Data
            || self.is_in_arguments()
            || self.open.is_empty()
            || self.open.len() == 1 && matches!(key, b"display" | b"summary")
            || self.shape == Shape::OwnRows && matches!(key, b"name" | b"path" | b"paths")
            || key == b"url" && value.starts_with(b"http")
            || is_text(key, value)
    }

    /// Whether it begins within an escape, or is a name or a number in arguments that are JSON
    /// inside a string.
    fn cuts_into_frame(&self, string: &Quoted, span: &Range<usize>) -> bool {
        let before = &self.bytes[string.span.start..span.start];
        let is_escaped =
            |at: usize| before[..at].iter().rev().take_while(|b| **b == b'\\').count() % 2 == 1;
        let mut digits = before.len().saturating_sub(4)..before.len();
        if is_escaped(before.len()) || digits.any(|at| before[at] == b'u' && is_escaped(at)) {
            return true;
        }
        if &self.bytes[string.key.clone()] != b"arguments" || !before.starts_with(b"{") {
            return false;
        }
        let is_word = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let after = &self.bytes[span.end..];
        let after = &after[after.iter().take_while(is_word).count()..];
        let before = &before[..before.len() - before.iter().rev().take_while(is_word).count()];
        let before = before.trim_ascii_end();
        after.starts_with(br#"\":"#) || before.ends_with(br#"\":"#) && !before.ends_with(br#"\\":"#)
    }
}

/// A half-written line ends its string too.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(next) = memchr::memchr2(b'"', b'\n', &json[at..]) {
        at += next;
        let escapes = json[..at].iter().rev().take_while(|byte| **byte == b'\\');
        if json[at] == b'\n' || escapes.count() % 2 == 0 {
            return at;
        }
        at += 1;
    }
    json.len()
}

/// Whether the value of a field or a column is text, and not one of a program's own words.
fn is_text(key: &[u8], value: &[u8]) -> bool {
    let start = key.iter().rposition(|byte| !byte.is_ascii_lowercase());
    let word = &key[start.map_or(0, |at| at + usize::from(!key[at].is_ascii_uppercase()))..];
    let is_among = |names: &[&str], name: &[u8]| {
        names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name))
    };
    if is_among(TEXTS, word) || is_among(WHOLE_NAMES, key) {
        return !key.starts_with(b"encrypted");
    }
    let is_path = matches!(value, [b'/' | b'~' | b'\\', ..] | [_, b':', b'\\' | b'/', ..]);
    let spaces = if is_among(TEXTS_OR_SETTINGS, word) { 1 } else { PROSE_SPACES };
    !is_path
        && (memchr::memchr_iter(b' ', value).nth(spaces - 1).is_some()
            || value.contains(&b'\n')
            || memchr::memmem::find(value, br"\n").is_some())
}

/// Whether `span` is a few letters of encoded data, which spell something only by chance.
pub fn is_chance(bytes: &[u8], span: &Range<usize>) -> bool {
    span.len() < NO_CHANCE && is_encoded(bytes, span)
}

/// Whether `span` is in a long run of base64, which may be wrapped or escaped.
fn is_encoded(bytes: &[u8], span: &Range<usize>) -> bool {
    let fits = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/=_-\\\r\n".contains(byte);
    let before = bytes[..span.start].iter().rev().take(ENCODED_RUN).take_while(fits).count();
    let after = bytes[span.end..].iter().take(ENCODED_RUN).take_while(fits).count();
    if before + after < ENCODED_RUN || !bytes[span.clone()].iter().all(|byte| fits(&byte)) {
        return false;
    }
    let run = &bytes[span.start - before..span.end + after];
    let share = |kind: fn(&u8) -> bool| 100 * run.iter().filter(|b| kind(b)).count() / run.len();
    // A list of names or paths has few capitals, and one of ids or hashes has letters of one case.
    share(u8::is_ascii_uppercase) >= 25
        && share(u8::is_ascii_lowercase) >= 10
        && share(u8::is_ascii_punctuation) < 25
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_known_to_be_text_is_said() {
        for (record, expected) in [
            (r#"{"message":{"content":[{"type":"text","text":"globex"}]}}"#, Part::Said),
            (r#"{"lastPrompt":"globex"}"#, Part::Said),
            (r#"{"display":"globex"}"#, Part::Said),
            (r#"{"input":{"anything":[{"id":"globex"}]}}"#, Part::Said),
            (r#"{"command":["sh","globex"]}"#, Part::Said),
            (r#"{"new_field":"what we wrote to globex"}"#, Part::Said),
            (r#"{"arguments":"{\"to\":\"globex\"}"}"#, Part::Said),
            (r#"{"payload":{"model_provider":"globex"}}"#, Part::Value),
            (r#"{"new_field":"globex gateway"}"#, Part::Value),
            (r#"{"payload":{"summary":"globex"}}"#, Part::Value),
            (r#"{"context":"globex"}"#, Part::Value),
            (r#"{"cwd":"/home/a b/our work for the globex group"}"#, Part::Value),
            (r#"{"input":{"a":1},"model":"globex"}"#, Part::Value),
            (r#"{"input":[{"role":"globex"}]}"#, Part::Value),
            ("{\"input\":{\"cut\":\"off\n{\"model\":\"globex\"}", Part::Value),
            (r#"{"input":{"globex":1}}"#, Part::Frame),
            (r#"{"arguments":"{\"globex_id\":1}"}"#, Part::Frame),
            (r#"{"text":"a \globex"}"#, Part::Frame),
        ] {
            let at = record.find("globex").unwrap();
            let mut reader = Reader::new(record.as_bytes(), Shape::Records);
            assert_eq!(reader.part_at(&(at..at + 6)), expected, "{record}");
        }
    }

    #[test]
    fn base64_is_encoded_and_a_list_of_files_is_not() {
        let around = |filler: &str| {
            let text = format!("{0}/acme/{0}", filler.repeat(20));
            let at = text.find("acme").unwrap();
            is_encoded(text.as_bytes(), &(at..at + 4))
        };
        assert!(around("iVBORw0KGgoAAAANSUhEUg") && around("q7Zk2+Lm9XwT0bRc\\n"));
        assert!(!around("src/Main/Client\n") && !around("9a1b2c3d4e5f6071\n"));
    }
}
