//! Reads a file in pieces that cut no secret in two.

use std::ops::ControlFlow;
use std::path::Path;

use model::Result;

use crate::holdings::{At, Form, Piece};

/// So that a file of nothing but unfinished keys is still read in flat memory.
const MOST_HELD: usize = 4 << 20;

/// Pieces are whole lines, and some secrets have several. One for which `goes_on` holds is joined
/// to the next.
pub fn read(
    path: &Path,
    form: Form,
    buffer: &mut Vec<u8>,
    goes_on: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(&Piece) -> ControlFlow<()>,
) -> Result<()> {
    let is_in_lines = !matches!(form, Form::Values(_) | Form::Database(_));
    let (mut held, mut held_at) = (Vec::new(), At::Unpacked);
    form.read(path, buffer, |piece| {
        if held.is_empty() {
            if !(is_in_lines && goes_on(piece.bytes)) {
                return visit(&piece);
            }
            held_at = if let At::Offset(at) = piece.at { At::Offset(at) } else { At::Unpacked };
        }
        held.extend_from_slice(piece.bytes);
        if goes_on(&held) && held.len() < MOST_HELD {
            return ControlFlow::Continue(());
        }
        visit(&Piece { bytes: &std::mem::take(&mut held), at: held_at })
    })?;
    if !held.is_empty() {
        let _ = visit(&Piece { bytes: &held, at: held_at });
    }
    Ok(())
}
