//! Where words begin and end, in text that may be escaped for JSON, more than once, or coloured.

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
        // Each further round of JSON doubles the backslashes.
        let last_slash = run_end(text, at, 8, |byte| byte == b'\\').saturating_sub(1).max(at);
        let rest = &text[last_slash..];
        let code = ESCAPES.iter().find_map(|escape| rest.strip_prefix(*escape)?.strip_prefix(b"["));
        let Some(code) = code else { return at };
        at = text.len().min(run_end(text, text.len() - code.len(), 24, is_colour_number) + 1);
    }
}

/// The quotation mark at `at`, escaped or not, and where it ends.
pub fn quote_at(text: &[u8], at: usize) -> Option<(u8, usize)> {
    let at = run_end(text, at, 8, |byte| byte == b'\\');
    text.get(at).filter(|byte| b"\"'`".contains(byte)).map(|quote| (*quote, at + 1))
}

pub fn has_at(text: &[u8], at: usize, word: &str) -> bool {
    text.get(at..at + word.len()).is_some_and(|there| there.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn contains(text: &[u8], word: &str) -> bool {
    text.windows(word.len()).any(|there| there.eq_ignore_ascii_case(word.as_bytes()))
}

fn is_colour_number(byte: u8) -> bool {
    byte.is_ascii_digit() || byte == b';'
}
