//! Reads a file in pieces that cut no secret in two, and shows the line that one is on.

use std::ops::{ControlFlow, Range};

use model::Result;
use model::text::{one_line, without_colours};

use crate::holdings::{At, Form, Holding, Piece};
use crate::json::unescaped;
use crate::said::{Quoted, Shape};

/// So that a file of nothing but unfinished keys is still read in flat memory.
const MOST_PENDING: usize = 4 << 20;

/// Pieces are whole lines, and some secrets have several. One for which `goes_on` holds is joined
/// to the next.
pub fn read(
    holding: &Holding,
    buffer: &mut Vec<u8>,
    goes_on: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(&Piece) -> ControlFlow<()>,
) -> Result<()> {
    let is_in_lines = !matches!(holding.form, Form::Values(_)) && !holding.is_database();
    let (mut pending, mut pending_at, mut shape) = (Vec::new(), At::Unpacked, Shape::Text);
    holding.read(buffer, |piece| {
        if pending.is_empty() {
            if !(is_in_lines && goes_on(piece.bytes)) {
                return visit(&piece);
            }
            shape = piece.shape;
            pending_at = if let At::Offset(at) = piece.at { At::Offset(at) } else { At::Unpacked };
        }
        pending.extend_from_slice(piece.bytes);
        if goes_on(&pending) && pending.len() < MOST_PENDING {
            return ControlFlow::Continue(());
        }
        visit(&Piece { bytes: &std::mem::take(&mut pending), at: pending_at, shape })
    })?;
    if !pending.is_empty() {
        let _ = visit(&Piece { bytes: &pending, at: pending_at, shape });
    }
    Ok(())
}

/// What stands around `span` on its line, with `masked` in its place. `hide` masks the secrets
/// that are known without being recognised.
pub fn line_around(
    bytes: &[u8],
    span: &Range<usize>,
    string: Option<Quoted>,
    masked: &str,
    hide: impl Fn(&[u8]) -> String,
) -> String {
    /// A secret is known by what comes before it, so more is masked than is shown.
    const READ: usize = 2 << 10;
    const SHOWN: (usize, usize) = (40, 60);
    // A value that is all of its string is known by the name of its field.
    let string = string.map(|string| string.span).filter(|string| string != span);
    let within = string.unwrap_or(0..bytes.len());
    let side = |part: Range<usize>| {
        let text = unescaped(&hide(bytes.get(part).unwrap_or_default())).replace(r"\u001b", "\x1b");
        detector::mask(&without_colours(&text)).into_owned()
    };
    let before = side(span.start.saturating_sub(READ).max(within.start)..span.start);
    let after = side(span.end..(span.end + READ).min(within.end));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let after = after.lines().next().unwrap_or_default();
    let start = before.ceil_char_boundary(before.len().saturating_sub(SHOWN.0));
    let end = after.floor_char_boundary(SHOWN.1);
    let more = |is_cut: bool| if is_cut { "…" } else { "" };
    one_line(
        &[more(start > 0), &before[start..], masked, &after[..end], more(end < after.len())]
            .concat(),
    )
}
