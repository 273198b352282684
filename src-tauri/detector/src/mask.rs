//! Text with something else in place of its secrets.

use std::borrow::Cow;

use crate::found::Found;
use crate::scan::find_begun;

/// For a title or a list. Mask a text before cutting it, since a secret's end is not recognised.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, find_begun(text.as_bytes()), |found| found.secret(text.as_bytes()).masked())
}

/// `found` is what was found in `text`.
pub fn replace(
    text: &str,
    found: impl IntoIterator<Item = Found>,
    mut with: impl FnMut(&Found) -> String,
) -> Cow<'_, str> {
    let (mut new, mut done) = (String::new(), 0);
    for found in found {
        // A span holds whole characters.
        new += &text[done..found.span.start];
        new += &with(&found);
        done = found.span.end;
    }
    if done == 0 { text.into() } else { (new + &text[done..]).into() }
}
