//! How far a password goes, when it holds what would end any other value.

use crate::judge;
use crate::text::{belongs, char_at, quote_at, run_end, run_start, skip_blanks};

const LONGEST: usize = 200;

/// Where the closing quotation mark is, for the value that begins at `start`, after its opening one.
pub fn quoted(text: &[u8], start: usize) -> Option<usize> {
    let own = text[start - 1];
    // Each round of JSON escapes both marks alike, and a mark between them further.
    let depth = start - 1 - run_start(text, start - 1, 8, |byte| byte == b'\\');
    let mut at = start;
    while at < start + LONGEST {
        at = match quote_at(text, at) {
            Some((quote, end)) if quote == own && end - 1 - at <= depth => {
                let ends_word = !text.get(end).is_some_and(u8::is_ascii_alphanumeric);
                return (end - 1 - at == depth && ends_word).then_some(at);
            }
            // The JSON string that it stands in may end here.
            Some((b'"', end)) if text.get(end).is_none_or(|next| b",:]}".contains(next)) => {
                return None;
            }
            Some((_, end)) => end,
            None => match char_at(text, at)? {
                ('\\', _) => after_backslash(text, at)?,
                // A sentence in a script that has no spaces would pass for one word.
                (char, _) if char.len_utf8() > 2 && char.is_alphabetic() => return None,
                (char, end) => (!char.is_control()).then_some(end)?,
            },
        };
    }
    None
}

/// Where a value with no quotation marks goes on, if a backslash or a mark at `at` is part of it.
pub fn after_joint(text: &[u8], at: usize) -> Option<usize> {
    match quote_at(text, at) {
        Some((_, end)) => is_noise(text, end).then_some(end),
        None => after_backslash(text, at),
    }
}

/// Nothing says how often a text was escaped, so a row of backslashes is judged by what follows.
fn after_backslash(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 8, |byte| byte == b'\\');
    let is_own = match text.get(end).filter(|_| end > at)? {
        b'n' | b'r' => false,
        b't' => is_noise(text, end + 1),
        // Source code's way to write any byte.
        b'x' if run_end(text, end + 1, 2, |byte| byte.is_ascii_hexdigit()) == end + 3 => false,
        // A colour code.
        _ if skip_blanks(text, at) > at => false,
        next => belongs(*next) && char_at(text, at)?.0 == '\\',
    };
    is_own.then_some(end)
}

/// Whether the letters at `at` are no word, name or number that could follow a value.
fn is_noise(text: &[u8], at: usize) -> bool {
    let run = &text[at..run_end(text, at, 40, |byte| byte.is_ascii_alphanumeric())];
    judge::pieces(run).count() > 1 && !judge::is_wordy(run)
}
