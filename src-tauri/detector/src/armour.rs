//! Private keys: lines of base64 between `BEGIN` and `END`.

use std::ops::Range;

use memchr::memmem;

use crate::found::{Found, Secret};
use crate::judge;
use crate::shapes::BEGUN;
use crate::text::{contains, follows_escape, is_base64, run_end};

pub const BEGIN: &str = "-----BEGIN ";
const END: &[u8] = b"-----END ";
const DASHES: usize = 5;
const LONGEST: usize = 16 << 10;
/// No tool wraps a key narrower than this.
const NARROWEST: usize = 40;
/// Between two lines there may be an escaped newline, an indent, a line number or a diff's mark.
const GAP: usize = 32;
/// Before the first there may be headers, which say how it is encrypted.
const HEADERS: usize = 160;

/// Whether a reader that stopped after `text` might cut a key in two.
pub fn ends_inside_key(text: &[u8]) -> bool {
    let tail = &text[text.len().saturating_sub(LONGEST)..];
    let last = memmem::find_iter(tail, BEGIN).last();
    last.is_some_and(|last| memmem::find(&tail[last..], END).is_none())
}

pub fn key_at(text: &[u8], at: usize, begun: bool) -> Option<Found> {
    let title_end = end_of_title(text, at + BEGIN.len())?;
    memmem::find(&text[at..title_end], b"PRIVATE KEY")?;
    let is_added = text[..at].ends_with(b"+");
    let next_line = |from, reach, least| {
        let line = runs(text, from, reach).find(|run| run.len() >= least)?;
        Some(line.start + usize::from(is_added && text[line.start] == b'+')..line.end)
    };
    let first = next_line(title_end, HEADERS, NARROWEST)
        .or_else(|| next_line(title_end, GAP, BEGUN).filter(|_| begun))
        .filter(|line| judge::is_random(&text[line.clone()]))?;

    let (width, mut end, mut parts) = (first.len(), first.end, vec![first]);
    while let Some(line) = next_line(end, GAP, width).filter(|line| line.len() == width) {
        end = line.end;
        parts.push(line);
    }
    let reach = &text[end..text.len().min(end + width + 3 * GAP)];
    let closing = memmem::find(reach, END).map(|offset| end + offset);
    let last = match closing {
        // The longest thing before the end that is no line number.
        Some(closing) => runs(text, end, closing - end)
            .map(|run| run.start + usize::from(is_added && text[run.start] == b'+')..run.end)
            .filter(|run| run.len() >= 2 && !text[run.clone()].iter().all(u8::is_ascii_digit))
            .max_by_key(Range::len),
        // It is cut off. Past a quotation mark would be the record's next field.
        None => next_line(end, GAP, BEGUN).filter(|line| {
            !text[end..line.start].contains(&b'"') && judge::is_random(&text[line.clone()])
        }),
    };
    parts.extend(last);
    let closed = closing.and_then(|closing| end_of_title(text, closing + END.len()));
    let span = at..closed.unwrap_or(parts[parts.len() - 1].end);
    // Someone has taken a line out already.
    let is_doubtful = parts.iter().any(|line| contains(&text[line.clone()], "redacted"));
    Some(Found { parts, is_doubtful, ..Found::new(Secret::PRIVATE_KEY, span) })
}

fn end_of_title(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 40, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    text[end..].starts_with(&END[..DASHES]).then_some(end + DASHES)
}

/// The stretches of base64 that begin within `reach` of `from`, and before any further title.
fn runs(text: &[u8], from: usize, reach: usize) -> impl Iterator<Item = Range<usize>> {
    let mut at = from;
    std::iter::from_fn(move || {
        let stop = text.len().min(from + reach);
        let is_start = |at: usize| is_base64(text[at]) && !follows_escape(text, at + 1);
        let is_title = |at: usize| text[at..].starts_with(&END[..DASHES]);
        let start = (at..stop).take_while(|at| !is_title(*at)).find(|at| is_start(*at))?;
        at = run_end(text, start, LONGEST, is_base64);
        Some(start..at)
    })
}
