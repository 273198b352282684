//! Text with something else in place of its secrets.

use std::borrow::Cow;

use crate::found::Found;
use crate::scan::find_begun;

/// For a title or a list. Mask a text before cutting it, since a secret's end is not recognised.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, find_begun(text.as_bytes()), |found| found.secret(text.as_bytes()).masked())
}

/// The line on which `found` stands in `text`, cut to fit a list, with every secret on it masked.
pub fn masked_line(text: &[u8], found: &Found) -> String {
    /// A secret is known by what comes before it, so more is masked than is shown.
    const READ: usize = 2048;
    const SHOWN: usize = 60;
    let side = |bytes: &[u8]| {
        let masked = mask(&String::from_utf8_lossy(bytes)).into_owned();
        masked.replace("\\n", "\n").replace("\\t", " ").replace('\\', "")
    };
    let before = side(&text[found.span.start.saturating_sub(READ)..found.span.start]);
    let after = side(&text[found.span.end..text.len().min(found.span.end + READ)]);
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(SHOWN))..];
    let after = &after[..after.floor_char_boundary(SHOWN)];
    let (before, after) = (before.rsplit('\n').next(), after.split('\n').next());
    let secret = found.secret(text);
    let line = [before.unwrap_or_default(), &secret.masked(), after.unwrap_or_default()].concat();
    line.replace(&secret.value, &secret.masked()).replace(char::is_control, " ").trim().to_owned()
}

/// `found` is what was found in `text`.
pub fn replace(
    text: &str,
    found: impl IntoIterator<Item = Found>,
    mut with: impl FnMut(&Found) -> String,
) -> Cow<'_, str> {
    let (mut new, mut done) = (String::new(), 0);
    for found in found {
        // A span begins and ends with ASCII.
        new += &text[done..found.span.start];
        new += &with(&found);
        done = found.span.end;
    }
    if done == 0 { text.into() } else { (new + &text[done..]).into() }
}
