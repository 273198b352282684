//! Keeps a password or a user's text from being overwritten where the same bytes are part of a
//! record's frame: a field's name, a number, an id or a role. The chat would no longer load.

use std::ops::Range;

use detector::Trace;

const FRAME: [&str; 15] = [
    "cwd",
    "directory",
    "folder",
    "id",
    "kind",
    "model",
    "origin",
    "role",
    "rollout_path",
    "session",
    "status",
    "subtype",
    "timestamp",
    "type",
    "uuid",
];

/// Whether a field or a column of this name is one by which an agent finds or reads a chat.
pub fn is_frame(name: &str) -> bool {
    FRAME.contains(&name) || ["Id", "ID", "_id", "Uuid"].iter().any(|end| name.ends_with(end))
}

/// Keeps only the traces that lie in what was said. `json` starts at the start of a line.
pub fn spare(json: &[u8], traces: &mut Vec<Trace>) {
    if traces.iter().all(|trace| trace.is_shaped) {
        return;
    }
    let mut said = said_in(json).peekable();
    traces.retain(|Trace { span, is_shaped }| {
        while said.next_if(|text| text.end <= span.start).is_some() {}
        let is_said = |text: &Range<usize>| text.start <= span.start && span.end <= text.end;
        *is_shaped || said.peek().is_some_and(is_said) && !is_in_escape(json, span.start)
    });
}

/// The insides of the strings that are neither a field's name nor part of the frame.
fn said_in(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut at, mut name) = (0, 0..0);
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr(b'"', json.get(at..)?)? + 1;
            let is_value = json[at..start - 1].trim_ascii() == b":";
            let end = end_of_string(json, start);
            at = end + 1;
            if json.get(at..).is_some_and(|rest| rest.trim_ascii_start().starts_with(b":")) {
                name = start..end;
            } else if !(is_value && str::from_utf8(&json[name.clone()]).is_ok_and(is_frame)) {
                return Some(start..end);
            }
        }
    })
}

/// A half-written line ends its string too.
fn end_of_string(json: &[u8], mut at: usize) -> usize {
    while let Some(next) = json.get(at..).and_then(|rest| memchr::memchr3(b'"', b'\\', b'\n', rest))
    {
        at += next;
        if json[at] != b'\\' {
            return at;
        }
        at += 2;
    }
    json.len()
}

fn is_in_escape(json: &[u8], at: usize) -> bool {
    let is_escaped =
        |at: usize| json[..at].iter().rev().take_while(|b| **b == b'\\').count() % 2 == 1;
    is_escaped(at) || (at.saturating_sub(4)..at).any(|at| json[at] == b'u' && is_escaped(at))
}
