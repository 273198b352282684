//! Finds the matches in one holding.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use model::Result;

use super::query::{AROUND, Query};
use crate::holdings::{Holding, Holdings, Owner, Piece};
use crate::json::{Json, decode, unescaped};
use crate::lines::line_at;
use crate::said::{Part, Quoted, Reader, Shape};

/// A record says what it is within this many bytes.
const HEAD: usize = 512;
/// Enough on each side of a match for its snippet, however it is escaped.
const NEAR: usize = 1 << 10;

/// The snippet of each chat's first match. `None` stands for what is no known chat's.
pub type Matches = HashMap<Option<Arc<str>>, String>;

/// A thread's own query and buffer.
pub struct Scanner<'a> {
    holdings: &'a Holdings,
    query: Query,
    buffer: Vec<u8>,
}

impl<'a> Scanner<'a> {
    pub fn new(holdings: &'a Holdings, query: &Query) -> Self {
        Self { holdings, query: query.clone(), buffer: Vec::new() }
    }

    /// Passes over the chats that are `settled`. What was found before a failure still counts.
    pub fn scan(
        &mut self,
        holding: &Holding,
        settled: impl Fn(&str) -> bool,
    ) -> (Matches, Result<()>) {
        let Self { holdings, query, buffer } = self;
        let (mut matches, mut seam) = (Matches::new(), Vec::new());
        let read = holding.read(buffer, |piece| {
            if piece.shape == Shape::Binary {
                return ControlFlow::Continue(());
            }
            let is_json = piece.shape.is_json();
            let joined;
            let piece = if query.reach > 0 && !is_json && holding.owner != Owner::EachRecord {
                joined = [&seam, piece.bytes].concat();
                seam = joined[joined.len().saturating_sub(query.reach)..].to_vec();
                Piece { bytes: &joined, ..piece }
            } else {
                piece
            };
            let (mut from, mut reader) = (0, piece.reader());
            while let Some(found) = next(query, holding, &piece, &mut reader, from) {
                let chat = holdings.chat_at(holding, &piece, found.start);
                if chat.is_some_and(|chat| settled(chat)) || matches.contains_key(&chat.cloned()) {
                    let rest = memchr::memchr(b'\n', &piece.bytes[found.end..]);
                    from = rest.map_or(piece.bytes.len(), |newline| found.end + newline);
                    continue;
                }
                let string = reader.string_at(found.start);
                let (snippet, end) = snippet(query, piece.bytes, found, string);
                matches.extend(snippet.map(|snippet| (chat.cloned(), snippet)));
                if !matches.is_empty() && holding.owner != Owner::EachRecord {
                    return ControlFlow::Break(());
                }
                from = end;
            }
            ControlFlow::Continue(())
        });
        (matches, read)
    }
}

/// The next match that is worth decoding.
fn next(
    query: &Query,
    holding: &Holding,
    piece: &Piece,
    reader: &mut Reader,
    mut from: usize,
) -> Option<Range<usize>> {
    let (bytes, is_json) = (piece.bytes, piece.shape.is_json());
    let pattern = if query.is_distinctive || !is_json { &query.anyhow } else { &query.escaped };
    let boilerplate = holding.agent().map_or(&[][..], |agent| agent.boilerplate());
    loop {
        let found = pattern.find_at(bytes, from)?.range();
        from = found.start + 1;
        // The end of a field's name is most of what is passed over.
        let ends_a_name = is_json
            && bytes[found.end..].starts_with(b"\":")
            && bytes[found.end - 1].is_ascii_alphanumeric();
        if ends_a_name && !query.is_distinctive || query.is_whole_words && runs_on(bytes, &found) {
            continue;
        }
        if !query.is_distinctive
            && let Some(end) = reader.end_of_unsaid(found.start)
        {
            from = end;
            continue;
        }
        match reader.part_at(&found) {
            Part::Chance | Part::Encoded => {}
            _ if query.is_distinctive => return Some(found),
            Part::Value | Part::Frame => {}
            Part::Said => {
                let Some(Quoted { span, .. }) = reader.string_at(found.start) else {
                    return Some(found);
                };
                let opens = |mark: &&str| bytes[span.start..].starts_with(mark.as_bytes());
                from = match line_of_kind(bytes, found.start, boilerplate) {
                    Some(line) => line.end,
                    None if bytes[span.start] == b'<' && boilerplate.iter().any(opens) => span.end,
                    None => return Some(found),
                };
            }
        }
    }
}

/// Whether it is plainly part of a longer word. After an escape, only the decoded text can tell.
fn runs_on(bytes: &[u8], found: &Range<usize>) -> bool {
    let splits = |at: usize| {
        let pair = at.checked_sub(1).and_then(|before| bytes.get(before..=at));
        pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    };
    let before = &bytes[found.start.saturating_sub(24)..found.start];
    splits(found.end) || splits(found.start) && memchr::memchr2(b'\\', 0x1b, before).is_none()
}

/// The line around `at`, if its `type`, `subtype` or `role`, at any depth, is one of `kinds`.
fn line_of_kind(json: &[u8], at: usize, kinds: &[&str]) -> Option<Range<usize>> {
    let line = line_at(json, at);
    let head = &json[line.start..line.end.min(line.start + HEAD)];
    let words: Vec<_> = head.split(|byte| *byte == b'"').collect();
    let is_of_kind = |field: &[&[u8]]| {
        matches!(field, [b"type" | b"subtype" | b"role", b":" | b": ", kind]
            if kinds.iter().any(|known| known.as_bytes() == *kind))
    };
    words.windows(3).any(is_of_kind).then_some(line)
}

/// The words around `found`, decoded, if that saves decoding a long `string` whole.
fn text_near(json: &[u8], string: &Range<usize>, found: &Range<usize>) -> Option<String> {
    // No escape and no letter has a space in it.
    let before = json.get(string.start..found.start.saturating_sub(NEAR));
    let after = json.get(found.end + NEAR..string.end);
    let start = before.and_then(|text| memchr::memrchr(b' ', text));
    let end = after.and_then(|text| memchr::memchr(b' ', text));
    start.or(end)?;
    let start = string.start + start.unwrap_or(0);
    let end = end.map_or(string.end, |end| found.end + NEAR + end);
    let string = format!("\"{}\"", decode(&json[start..end]));
    Json::parse(&string).map(|string| string.text().into_owned())
}

/// The text around a match, unless it was only part of an escape, and where to search on from.
fn snippet(
    query: &Query,
    bytes: &[u8],
    found: Range<usize>,
    string: Option<Quoted>,
) -> (Option<String>, usize) {
    let in_text = |text: &str| query.snippet(text);
    let as_it_lies = || {
        let around = found.start.saturating_sub(AROUND)..bytes.len().min(found.end + AROUND);
        let text = String::from_utf8_lossy(&bytes[around]);
        in_text(&text).or_else(|| in_text(&unescaped(&text)))
    };
    let Some(quoted) = string else { return (as_it_lies(), found.end) };
    let is_arguments = &bytes[quoted.key] == b"arguments";
    if !(query.is_distinctive || is_arguments)
        && let Some(near) = text_near(bytes, &quoted.span, &found).and_then(|text| in_text(&text))
    {
        return (Some(near), quoted.span.end.max(found.start + 1));
    }
    let string =
        decode(&bytes[quoted.span.start.saturating_sub(1)..bytes.len().min(quoted.span.end + 1)]);
    let Some(string) = Json::parse(&string) else { return (as_it_lies(), found.end) };
    let text = string.text();
    let inner = || Json::parse(&text).map(Json::strings);
    let in_any = |texts: Vec<Cow<str>>| texts.iter().find_map(|text| in_text(text));
    let arguments = is_arguments.then(inner).flatten();
    let said = arguments.map_or_else(|| in_text(&text).or_else(|| in_any(inner()?)), in_any);
    if query.is_distinctive {
        (said.or_else(|| in_text(&text)).or_else(as_it_lies), found.end)
    } else {
        (said, quoted.span.end.max(found.start + 1))
    }
}
