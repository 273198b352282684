//! The values in a `Cookie` or `Set-Cookie` header, however it was logged. Their names stay.

use std::ops::Range;

use memchr::memmem::find_iter;

use crate::text::run_end;

const ATTRIBUTES: &[&str] = &["path", "domain", "expires", "max-age", "samesite"];
/// A shorter value is a setting, such as a language.
const SHORTEST: usize = 8;

pub fn values(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let headers = find_iter(text, "ookie").chain(find_iter(text, "OOKIE")).map(|at| at + 5);
    // As a browser copies a request for curl.
    let options = find_iter(text, " -b ").map(|at| at + 3);
    let mut done = 0..0;
    headers.chain(options).flat_map(move |at| {
        let found = if done.contains(&at) { Vec::new() } else { after(text, at) };
        done = found.last().map_or(done.clone(), |last| at..last.end);
        found
    })
}

fn after(text: &[u8], header: usize) -> Vec<Range<usize>> {
    let header = header + usize::from(text.get(header) == Some(&b's'));
    let mut at = run_end(text, header, 12, |byte| b" \t:=>\"'\\[],".contains(&byte));
    let mut found = Vec::new();
    while at > header {
        let sign =
            run_end(text, at, 128, |byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte));
        if sign == at || text.get(sign) != Some(&b'=') {
            break;
        }
        let start = run_end(text, sign + 1, 2, |byte| b"\\\"".contains(&byte));
        let end = run_end(text, start, 4096, |byte| {
            byte.is_ascii_graphic() && !b"\"',;\\<>()[]{}`".contains(&byte)
        });
        let value = &text[start..end];
        let is_attribute =
            ATTRIBUTES.iter().any(|it| text[at..sign].eq_ignore_ascii_case(it.as_bytes()));
        let is_random = value.iter().any(u8::is_ascii_digit) || value.len() >= 2 * SHORTEST;
        if value.len() >= SHORTEST && is_random && !is_attribute && value[0] != b'$' {
            found.push(start..end);
        }
        // Past the rest of a value that is a date or some JSON.
        let gap = run_end(text, end, 200, |byte| !b";\n".contains(&byte));
        if text.get(gap) != Some(&b';') {
            break;
        }
        at = run_end(text, gap + 1, 2, |byte| byte == b' ');
    }
    found
}
