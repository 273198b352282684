//! Finds the matches in one holding.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use model::Result;

use super::query::{AROUND, Query};
use super::said::{Quoted, is_text, line_of_kind};
use crate::disk::name_of;
use crate::holdings::{At, Form, Holding, Holdings, Owner, Piece};
use crate::json::{Json, decode};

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
        let is_json = matches!(holding.form, Form::Values(_))
            || name_of(&holding.path).split('.').skip(1).any(|end| end == "json" || end == "jsonl");
        let read = holding.read(buffer, |piece| {
            let is_json = match piece.at {
                At::Cell { .. } => matches!(piece.bytes, [b'{' | b'[', b'"' | b'{', ..]),
                _ => is_json,
            };
            let joined;
            let piece = if query.reach > 0 && !is_json && holding.owner != Owner::EachRecord {
                joined = [&seam, piece.bytes].concat();
                seam = joined[joined.len().saturating_sub(query.reach)..].to_vec();
                Piece { bytes: &joined, ..piece }
            } else {
                piece
            };
            let mut from = 0;
            while let Some(found) = next(query, holding, &piece, is_json, from) {
                let chat = holdings.chat_at(holding, &piece, found.start);
                if chat.is_some_and(|chat| settled(chat)) || matches.contains_key(&chat.cloned()) {
                    let rest = memchr::memchr(b'\n', &piece.bytes[found.end..]);
                    from = rest.map_or(piece.bytes.len(), |newline| found.end + newline);
                    continue;
                }
                let (snippet, end) = snippet(query, piece.bytes, found, is_json);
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
    is_json: bool,
    mut from: usize,
) -> Option<Range<usize>> {
    let bytes = piece.bytes;
    if query.is_distinctive || !is_json {
        let found = query.anyhow.find_at(bytes, from)?.range();
        let is_text = || match piece.at {
            At::Cell { column, .. } => is_text(column.as_bytes(), bytes),
            _ => memchr::memchr(0, bytes).is_none(),
        };
        return (query.is_distinctive || is_text()).then_some(found);
    }
    loop {
        let found = query.escaped.find_at(bytes, from)?.range();
        if bytes[found.end..].starts_with(b"\":") && bytes[found.end - 1].is_ascii_alphanumeric() {
            // The end of a key, which is most of what is passed over.
            from = found.end;
            continue;
        }
        let quoted = Quoted::around(bytes, found.start);
        from = quoted.span.end.max(found.start + 1);
        let boilerplate = holding.agent.boilerplate();
        if quoted.is_said(bytes) && !quoted.opens_with_tag(bytes, boilerplate) {
            match line_of_kind(bytes, found.start, boilerplate) {
                Some(line) => from = line.end,
                None => return Some(found),
            }
        }
    }
}

/// The text around a match, unless it was only part of an escape, and where to search on from.
fn snippet(
    query: &Query,
    bytes: &[u8],
    found: Range<usize>,
    is_json: bool,
) -> (Option<String>, usize) {
    let in_text = |text: &str| query.snippet(text);
    let as_it_lies = || {
        let around = found.start.saturating_sub(AROUND)..bytes.len().min(found.end + AROUND);
        let text = String::from_utf8_lossy(&bytes[around]);
        in_text(&text).or_else(|| in_text(&unescaped(&text)))
    };
    if !is_json {
        return (as_it_lies(), found.end);
    }
    let quoted = Quoted::around(bytes, found.start);
    let is_arguments = quoted.key(bytes) == Some(b"arguments");
    if !(query.is_distinctive || is_arguments)
        && let Some(near) = quoted.text_near(bytes, &found).and_then(|text| in_text(&text))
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

/// Text that may have JSON in it, as a log does, with the commonest escapes undone.
fn unescaped(text: &str) -> String {
    let escapes = [("\\n", "\n"), ("\\t", "\t"), ("\\\"", "\""), ("\\/", "/")];
    let undo = |part: &str| escapes.iter().fold(part.to_owned(), |part, (a, b)| part.replace(a, b));
    text.split("\\\\").map(undo).collect::<Vec<_>>().join("\\")
}
