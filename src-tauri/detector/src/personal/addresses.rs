//! Email addresses, and IP addresses on the public internet.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::ops::Range;

use memchr::{memchr_iter, memmem};

use super::{is_labelled, is_word};
use crate::text::{run_end, run_start};

/// What follows an `@` in the name of a picture, a unit or a patch.
#[rustfmt::skip]
const FILE_TYPES: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "svg", "webp", "js", "mjs", "ts", "css", "json", "html", "txt",
    "service", "socket", "slice", "timer", "patch", "tgz", "gz",
];
const VERSIONS: &[&str] = &["v", "version", "ver", "section", "oid", "rfc"];

pub fn emails(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let plain = memchr_iter(b'@', bytes).map(|at| at..at + 1);
    let in_urls = memmem::find_iter(bytes, "%40").map(|at| at..at + 3);
    plain.chain(in_urls).filter_map(|sign| email(text, sign))
}

fn email(text: &str, sign: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    // Chinese or Japanese may run into an address with no space.
    let is_letter = |it: char| it.is_alphanumeric() && it.len_utf8() < 3;
    let after = text[sign.end..].chars().take(255);
    let width = after.take_while(|it| is_letter(*it) || ".-".contains(*it)).map(char::len_utf8);
    let domain = text[sign.end..][..width.sum()].trim_end_matches(['.', '-']);
    let (name, top) = domain.rsplit_once('.')?;
    let end = sign.end + domain.len();

    let before = text[..sign.start].chars().rev().take(128);
    let width = before.take_while(|it| is_letter(*it) || "._+-'".contains(*it)).map(char::len_utf8);
    let start = run_start(bytes, sign.start, width.sum(), |_| true);
    let user = text.get(start..sign.start)?.trim_start_matches(['.', '-', '+', '\'']);
    let start = sign.start - user.len();

    let is_top = top.len() >= 2 && top.chars().all(char::is_alphabetic) || top.starts_with("xn--");
    let word =
        &bytes[run_start(bytes, start, 64, |byte| is_word(byte) || b":/.-".contains(&byte))..start];
    let is_login = word
        .windows(3)
        .position(|it| it == b"://")
        .is_some_and(|at| !word[at + 3..].contains(&b'/'));
    let is_code =
        matches!(bytes.get(end), Some(b'(' | b'_')) || user == "git" || domain == "openssh.com";
    let is_address = is_top && !user.is_empty() && name.starts_with(is_letter);
    (is_address && !is_login && !is_code && !FILE_TYPES.contains(&top)).then_some(start..end)
}

/// `at` begins a word, with a digit.
pub fn ip(text: &[u8], at: usize) -> Option<Range<usize>> {
    match text[at..] {
        [_, b'.', ..] | [_, _, b'.', ..] | [_, _, _, b'.', ..] => version_4(text, at),
        [b'2', _, _, _, b':', ..] => version_6(text, at),
        _ => None,
    }
}

fn version_4(text: &[u8], at: usize) -> Option<Range<usize>> {
    let run = &text[at..run_end(text, at, 22, |byte| byte.is_ascii_digit() || byte == b'.')];
    if run.len() < 7 {
        return None;
    }
    let mut parts = run.split(|byte| *byte == b'.');
    let end = at + parts.by_ref().take(4).map(|part| part.len() + 1).sum::<usize>() - 1;
    let address: Ipv4Addr = str::from_utf8(&text[at..end]).ok()?.parse().ok()?;
    // tcpdump and netstat put the port after a fifth dot.
    let port = parts.next().unwrap_or_default();
    let is_longer = port.len() == 1
        || parts.any(|part| !part.is_empty())
        || text.get(end).is_some_and(|byte| byte.is_ascii_alphabetic())
        || matches!(text[..at], [.., b'0'..=b'9', b'.']);
    let octets = address.octets();
    let is_version = octets.iter().all(|octet| *octet < 32)
        || matches!(octets, [1 | 2, ..6, ..32, _])
        || octets[2..] == [0, 0]
        || is_product(text, at)
        || octets[0] < 32 && is_labelled(text, at, VERSIONS);
    let is_local = address.is_private()
        || address.is_link_local()
        || matches!(octets, [0 | 127 | 224.., ..] | [100, 64..128, ..]);
    (!is_longer && !is_version && !is_local).then_some(at..end)
}

/// As in Chrome/120.0.60.71.
fn is_product(text: &[u8], at: usize) -> bool {
    text[..at].ends_with(b"/") && {
        let name = run_start(text, at - 1, 24, |byte| byte.is_ascii_alphabetic());
        text[name].is_ascii_uppercase() && text[..name].ends_with(b" ")
    }
}

fn version_6(text: &[u8], at: usize) -> Option<Range<usize>> {
    let run = &text[at..run_end(text, at, 46, |byte| byte.is_ascii_hexdigit() || byte == b':')];
    let run = str::from_utf8(run).ok()?;
    // A port or a colon may follow.
    let (written, address) = [run, run.rsplit_once(':')?.0]
        .into_iter()
        .find_map(|written| Some((written, written.parse::<Ipv6Addr>().ok()?)))?;
    let is_host = address.segments()[2..] != [0; 6];
    is_host.then_some(at..at + written.len())
}
