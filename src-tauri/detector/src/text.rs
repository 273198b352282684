//! Where words begin and end, in text that may be escaped for JSON, more than once, or coloured.

use crate::plain::number;

/// How the escape character is written: itself, in JSON, and in source code.
const ESCAPES: [&[u8]; 5] = [b"\x1b", b"\\u001b", b"\\u001B", b"\\x1b", b"\\033"];

pub fn is_url64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Where the bytes that `belongs` accepts end, or `at + most`.
pub fn run_end(text: &[u8], at: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    at + text[at..].iter().take(most).take_while(|byte| belongs(**byte)).count()
}

/// Where those before `at` begin, leaving out the end of any escape.
pub fn run_start(text: &[u8], at: usize, most: usize, belongs: impl Fn(u8) -> bool) -> usize {
    let start = at - text[..at].iter().rev().take(most).take_while(|byte| belongs(**byte)).count();
    (start + 1..=at.min(start + 5)).find(|at| follows_escape(text, *at)).unwrap_or(start)
}

/// Whether what comes just before `at` only looks like a letter or a digit.
pub fn follows_escape(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [.., b'\\', b'u', _, _, _, _] => true,
        [.., b'%', b'0' | b'2' | b'3', digit] => digit.is_ascii_hexdigit(),
        [ref code @ .., b'm' | b'K'] => {
            let numbers = code.iter().rev().take(24).take_while(|byte| is_colour_number(**byte));
            code[..code.len() - numbers.count()].ends_with(b"[")
        }
        _ => false,
    }
}

pub fn starts_word(text: &[u8], at: usize) -> bool {
    let after_gap = |at: usize| at == 0 || !is_url64(text[at - 1]) || follows_escape(text, at);
    // A diff puts a dash before a line, and a shell before a default.
    after_gap(at) || text[at - 1] == b'-' && after_gap(at - 1)
}

/// Whether `at` is in the middle of an image, a signature or the like.
pub fn is_in_blob(text: &[u8], at: usize) -> bool {
    const LONG: usize = 80;
    at >= LONG && text[at - LONG..at].iter().all(|byte| is_base64(*byte) && *byte != b'=')
}

/// Steps over spaces and colour codes.
pub fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    loop {
        at = run_end(text, at, 40, |byte| matches!(byte, b' ' | b'\t'));
        if !matches!(text.get(at), Some(b'\\' | 0x1b)) {
            return at;
        }
        // Each further round of JSON doubles the backslashes.
        let last_slash = run_end(text, at, 8, |byte| byte == b'\\').saturating_sub(1).max(at);
        let rest = &text[last_slash..];
        let code = ESCAPES.iter().find_map(|escape| rest.strip_prefix(*escape)?.strip_prefix(b"["));
        let Some(code) = code else { return at };
        at = text.len().min(run_end(text, text.len() - code.len(), 24, is_colour_number) + 1);
    }
}

/// Steps over line breaks too.
pub fn skip_lines(text: &[u8], mut at: usize) -> usize {
    for _ in 0..4 {
        at = skip_blanks(text, at);
        let Some(end) = break_at(text, at) else { break };
        at = end;
    }
    at
}

/// Where the line break or the tab at `at` ends.
fn break_at(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 8, |byte| byte == b'\\');
    let breaks: &[u8] = if end > at { b"nrt" } else { b"\n\r" };
    breaks.contains(text.get(end)?).then_some(end + 1)
}

/// Whether only an indent, a list's mark or a line's number is before `at`. A string is a line too.
pub fn starts_line(text: &[u8], at: usize) -> bool {
    let is_margin = |byte: u8| b" \t-+".contains(&byte) || byte.is_ascii_digit() || byte >= 0x80;
    let margin = text[..at].iter().rev().take(60).take_while(|byte| is_margin(**byte)).count();
    matches!(text[..at - margin], [] | [.., b'\n' | b'"'] | [.., b'\\', b'n' | b't'])
}

pub fn ends_line(text: &[u8], at: usize) -> bool {
    let at = skip_blanks(text, run_end(text, at, 2, |byte| b".,;)}".contains(&byte)));
    matches!(text.get(at), None | Some(b'#'))
        || break_at(text, at).or(quote_at(text, at).map(|q| q.1)).is_some()
}

/// `text` up to its first line break.
pub fn line_from(text: &[u8]) -> &[u8] {
    let mut breaks = memchr::memchr2_iter(b'\n', b'\\', text);
    &text[..breaks.find(|at| break_at(text, *at).is_some()).unwrap_or(text.len())]
}

/// The command that leads up to `at`. An indented line goes on with the one before.
pub fn command_before(text: &[u8], at: usize) -> &[u8] {
    let text = &text[at.saturating_sub(300)..at];
    let starts = |at: &usize| match text[..*at] {
        [.., b'\n'] | [.., b'\\', b'n'] => text.get(*at).is_some_and(|next| *next != b' '),
        [.., b'&', b'&'] | [.., b' ', b'|'] => true,
        _ => false,
    };
    &text[(0..=text.len()).rfind(starts).unwrap_or(0)..]
}

/// The character at `at`, which JSON may have escaped, and where it ends.
pub fn char_at(text: &[u8], at: usize) -> Option<(char, usize)> {
    let after = run_end(text, at, 8, |byte| byte == b'\\');
    let escaped = match text[after..] {
        _ if after == at => None,
        [b'/', ..] => Some(('/', after + 1)),
        [b'u', a, b, c, d, ..] => {
            number(&[a, b, c, d], 16).and_then(char::from_u32).zip(Some(after + 5))
        }
        _ => None,
    };
    escaped.or_else(|| {
        let length = text.get(at)?.leading_ones().max(1) as usize;
        let char = str::from_utf8(text.get(at..at + length)?).ok()?.chars().next()?;
        Some((char, at + length))
    })
}

/// A row of backslashes counts as one, since each round of JSON doubles it.
pub fn unescaped(text: &[u8]) -> String {
    let next = |at: usize| match (quote_at(text, at), char_at(text, at)?) {
        (Some((quote, end)), _) => Some((char::from(quote), end)),
        (_, ('\\', end)) => Some(('\\', run_end(text, end, text.len(), |byte| byte == b'\\'))),
        (_, other) => Some(other),
    };
    std::iter::successors(next(0), |(_, end)| next(*end)).map(|(char, _)| char).collect()
}

/// The quotation mark at `at`, escaped or not, and where it ends.
pub fn quote_at(text: &[u8], at: usize) -> Option<(u8, usize)> {
    let at = run_end(text, at, 8, |byte| byte == b'\\');
    text.get(at).filter(|byte| b"\"'`".contains(byte)).map(|quote| (*quote, at + 1))
}

pub fn has_at(text: &[u8], at: usize, word: &str) -> bool {
    let is_same = |(a, b): (&u8, u8)| a.eq_ignore_ascii_case(&b);
    text.get(at..at + word.len()).is_some_and(|there| there.iter().zip(word.bytes()).all(is_same))
}

/// Where the first of `words` that stands at `at` ends.
pub fn after_any(text: &[u8], at: usize, words: &[&str]) -> Option<usize> {
    words.iter().find(|word| has_at(text, at, word)).map(|word| at + word.len())
}

/// `list` has a space between its words.
pub fn listed(list: &str, word: &[u8]) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

pub fn contains(text: &[u8], word: &str) -> bool {
    (0..text.len()).any(|at| has_at(text, at, word))
}

fn is_colour_number(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b';'
}

pub fn belongs(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
}
