//! The ways in which a value is given to a name.

use crate::claim::Claim;
use crate::found::Found;
use crate::names::{claim_of, words};
use crate::text::{
    after_any, has_at, is_url64, listed, quote_at, run_end, run_start, skip_blanks, skip_lines,
    starts_line, starts_word,
};
use crate::value;

/// Of two that begin alike, the longer comes first.
const SIGNS: [&str; 18] = [
    ":::=", "::=", ":=", ":-", ":**", ":", "：", "===", "==", "=>", "=", "?=", ".=", "+=", "??=",
    "??", "||=", "||",
];
const STRING_MARKS: [&str; 10] =
    ["b", "r", "u", "l", "n", "@", "[]byte(", "Buffer.from(", "String::from(", "SecretStr("];
const VERBS: [&str; 6] = ["is: ", "is now ", "is ", "was ", "to ", "or "];
const LOOSE_VERBS: [&str; 2] = [" to ", " or "];
/// How a test types into the field that it has just named.
const TYPING: [&str; 5] = [".fill(", ".type(", ".send_keys(", ".sendKeys(", ".setValue("];
/// In a pair such as `name: DB_PASSWORD, value: …`.
const VALUE_FIELDS: [&str; 4] = ["value", "default", "body", "string"];
const SCHEMES: [&str; 7] = ["bearer ", "basic ", "token ", "bot ", "apikey ", "api-key ", "ssws "];

/// How a name leads to its value, which decides what else the text could be.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Sign,
    Tag,
    /// As in "is".
    Verb,
    Space,
}

/// The value that is given to the name of which a word ends at `at`.
pub fn assigned(text: &[u8], at: usize, begun: bool) -> Option<Found> {
    if text.get(at)?.is_ascii_lowercase() {
        return None;
    }
    let end = run_end(text, at, 60, is_url64);
    if b".;/".contains(text.get(end)?) {
        return None;
    }
    let mut links = links(text, at, end)
        .filter(|(start, _)| value::may_start(text, after_scheme(text, *start)));
    let first = links.next()?;
    // Settings are named like `spring.mail.password`.
    let start = run_start(text, at, 60, |byte| is_url64(byte) || byte == b'.');
    let name = &text[start..end];
    let own = name.rsplit(|byte| *byte == b'.').next()?;
    // A key is told from a map's by the word before, as in "API key".
    let wider = run_start(text, start - usize::from(text[..start].ends_with(b" ")), 20, is_url64);
    let claim = claim_of(if listed("key", own) { &text[wider..end] } else { own })?;

    let before = start.checked_sub(1).map_or(b'\n', |at| text[at]);
    // A minifier's names are in capitals too.
    let is_variable = own.len() > 2 && !own.iter().any(u8::is_ascii_lowercase);
    let is_option = name.starts_with(b"-");
    let ends_in_pass = listed("pass", own.rsplit(|byte| *byte == b'-').next()?);
    std::iter::once(first).chain(links).find_map(|(at, link)| {
        let is_prose = matches!(link, Link::Verb | Link::Space);
        let is_tight = at == end + 1 && text[end] == b'=';
        let is_setting = is_tight && b"?&;=".contains(&before);
        // "Pass to", and a test's "PASS:".
        let is_verb = ends_in_pass && (is_prose || is_variable && !is_tight);
        if is_verb && !is_option || !claim.is_firm && is_prose {
            return None;
        }
        let is_clear = is_option || is_variable || claim.is_password || listed("bearer", name);
        let claim = Claim {
            is_firm: claim.is_firm && (link != Link::Space || is_clear || words(own).len() > 1),
            is_literal: is_option
                || is_setting
                || link == Link::Tag
                || is_variable && is_tight && !b",({".contains(&before),
            is_prose: is_prose && !is_option,
            is_asserted: link != Link::Space
                && !LOOSE_VERBS.iter().any(|verb| text[..at].ends_with(verb.as_bytes())),
            is_setting: is_variable || is_option || is_setting,
            follows_no_code: link == Link::Verb || starts_line(text, start),
            stops: match before {
                _ if link == Link::Tag => b"<",
                b'?' | b'&' if is_tight && claim.is_password => b"&",
                b'?' | b'&' if is_tight => b"&#)<",
                b';' if is_tight => b";",
                _ => b"",
            },
            ..claim
        };
        let at = quote_at(text, at).map_or(at, |(_, end)| end);
        let at = after_scheme(text, at);
        let label = (!listed("bearer", name)).then_some(end - own.len()..end);
        Some(value::read(text, at, claim, begun)?.labelled(label))
    })
}

/// Where the value may begin, for the name that holds `within` and ends at `end`.
fn links(text: &[u8], within: usize, end: usize) -> impl Iterator<Item = (usize, Link)> {
    let quoted = quote_at(text, skip_blanks(text, end)).map(|(_, end)| end);
    let quoted = quoted.filter(|_| text[end] != b' ');
    let closed = run_end(text, quoted.unwrap_or(end), 2, |byte| b"[])*".contains(&byte));
    // As in "Key 1:".
    let is_numbered = matches!(text[closed..], [b' ', b'0'..=b'9', b':', ..]);
    let next = skip_blanks(text, closed + 2 * usize::from(is_numbered));
    let is_quoted = |at: &usize| quote_at(text, *at).is_some();
    let opener =
        || run_start(text, within, 60, |byte| is_url64(byte) || b".#\\\"'".contains(&byte));

    let starts_tag = || text[..opener()].ends_with(b"<") && starts_word(text, opener() - 1);

    let is_header = || after_any(text, opener(), &["X-"]).is_some();
    // As in an image's name and tag.
    let is_qualified = |at: &usize| {
        *at == end + 1 && text[end] == b':' && !is_header() && !text[..opener()].ends_with(b"${")
    };
    let is_given = |at: &usize| is_quoted(at) || !is_qualified(at) && !has_at(text, next, "==");
    let may_be_sign = text.get(next).is_some_and(|byte| !byte.is_ascii_alphanumeric());
    let signed = may_be_sign
        .then(|| after_any(text, next, &SIGNS))
        .flatten()
        .map(|at| after_string_mark(text, skip_blanks(text, at)));
    let contracted = after_any(text, end, &["'s ", "’s "]);
    let direct = match text.get(next) {
        _ if contracted.is_some() => contracted.map(|at| (at, Link::Verb)),
        _ if signed.is_some() => signed.filter(is_given).map(|at| (at, Link::Sign)),
        Some(b'>') if quoted.is_some() || starts_tag() => {
            Some((skip_lines(text, next + 1), Link::Tag))
        }
        Some(b',') if quoted.is_some() && text[..opener()].trim_ascii_end().ends_with(b"(") => {
            Some(skip_blanks(text, next + 1)).filter(is_quoted).map(|at| (at, Link::Sign))
        }
        Some(b'.') => after_any(text, next, &TYPING).filter(is_quoted).map(|at| (at, Link::Sign)),
        Some(b'(') => Some(next + 1).filter(is_quoted).map(|at| (at, Link::Sign)),
        Some(b'|') if next > closed => Some((skip_blanks(text, next + 1), Link::Space)),
        _ if next > closed => {
            Some(after_verb(text, next).map_or((next, Link::Space), |at| (at, Link::Verb)))
        }
        _ => None,
    };
    // YAML's value can stand on the next line.
    let folded = signed.filter(|at| matches!(text.get(*at), Some(b'|' | b'>'))).map(|at| {
        (skip_lines(text, run_end(text, at, 2, |byte| b"|>-".contains(&byte))), Link::Sign)
    });
    let typed = after_type(text, signed.unwrap_or(next)).filter(is_quoted);
    let others = typed.into_iter().chain(after_value_field(text, closed));
    direct.into_iter().chain(folded).chain(others.map(|at| (at, Link::Sign)))
}

/// As in `b"…"`, and `[]byte("…")`.
fn after_string_mark(text: &[u8], at: usize) -> usize {
    let mut ends =
        STRING_MARKS.iter().filter(|mark| has_at(text, at, mark)).map(|mark| at + mark.len());
    ends.find(|end| quote_at(text, *end).is_some()).unwrap_or(at)
}

fn after_scheme(text: &[u8], at: usize) -> usize {
    after_any(text, at, &SCHEMES).unwrap_or(at)
}

/// As in "the password for staging is".
fn after_verb(text: &[u8], at: usize) -> Option<usize> {
    let word_end = |at| run_end(text, at, 40, |byte| is_url64(byte) || b".@".contains(&byte));
    let owner = after_any(text, at, &["for the ", "for ", "of "]).and_then(|at| {
        let mut ends = std::iter::successors(Some(word_end(at)), |at| {
            has_at(text, *at, " ").then(|| word_end(at + 1))
        });
        ends.by_ref().take(3).find_map(|at| after_any(text, at, &[" is ", ": "]))
    });
    owner.or_else(|| after_any(text, at, &VERBS))
}

/// As in `: &str =`.
fn after_type(text: &[u8], at: usize) -> Option<usize> {
    let end = run_end(text, at, 24, |byte| is_url64(byte) || b"&[]<>?'| ".contains(&byte));
    let is_one_type = !text[at..end].trim_ascii().contains(&b' ') || text[at] == b'&';
    (end > at && has_at(text, end, "=") && is_one_type).then(|| skip_blanks(text, end + 1))
}

fn after_value_field(text: &[u8], mut at: usize) -> Option<usize> {
    // Out of the name's own field or tag, and into the next.
    for _ in 0..4 {
        if text.get(at)?.is_ascii_alphabetic() {
            break;
        }
        at = skip_lines(text, at);
        at = after_any(text, at, &["</key>", "</name>"]).unwrap_or(at);
        at = quote_at(text, at).map_or(at, |(_, end)| end);
        at = run_end(text, at, 2, |byte| b",:{<-".contains(&byte));
    }
    let end = after_any(text, at, &VALUE_FIELDS)?;
    let sign = skip_blanks(text, quote_at(text, end).map_or(end, |(_, end)| end));
    let start = after_any(text, sign, &["=", ":", ">"]).or((sign > end).then_some(sign))?;
    Some(skip_blanks(text, start))
}
