//! Text with something else in place of its secrets.

use std::borrow::Cow;
use std::fmt::{Display, Write};
use std::ops::Range;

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
    splice(text, found.into_iter().map(|found| (with(&found), found.span)))
}

/// Puts each part in place of its span. The spans are in order, and hold whole characters.
pub fn splice(
    text: &str,
    parts: impl Iterator<Item = (impl Display, Range<usize>)>,
) -> Cow<'_, str> {
    let (mut new, mut done) = (String::new(), 0);
    for (part, span) in parts {
        new += &text[done..span.start];
        write!(new, "{part}").expect("a string takes any text");
        done = span.end;
    }
    if done == 0 { text.into() } else { (new + &text[done..]).into() }
}
