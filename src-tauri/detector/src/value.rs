//! Where a value ends, and whether it is what its surroundings claim.

use std::ops::Range;

use crate::claim::Claim;
use crate::found::{Found, Kind};
use crate::judge::{self, SHORTEST};
use crate::plain::number;
use crate::shapes::{self, BEGUN};
use crate::text::{
    after_any, belongs, char_at, contains, ends_line, is_url64, quote_at, run_end, starts_word,
    unescaped,
};
use crate::{extent, phrase};

pub const PASSWORD: Kind = Kind::plain("Password");
const SHORTEST_TOKEN: usize = 16;
const LONGEST: usize = 4096;
/// Only a call or a regular expression has these.
const PATTERNS: [&str; 5] = ["()", "===", "[a-z", "[0-9", "a-zA-Z"];
/// Keys that are made to be put in a web page.
const PUBLISHABLE: [&str; 5] = ["pk_live_", "pk_test_", "pk.eyJ", "phc_", "sb_publishable_"];

/// A quick test, which spares most names any closer look.
pub fn may_start(text: &[u8], at: usize) -> bool {
    let run = &text[at..run_end(text, at, 64, belongs)];
    let is_in_call = |byte: &u8| byte.is_ascii_alphabetic() || b"._(),;:".contains(byte);
    let is_call = || run.iter().any(|byte| b".(".contains(byte)) && run.iter().all(is_in_call);
    let is_word = || {
        !text[..at].ends_with(b"=")
            && !run[1..].iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
    };
    match () {
        _ if run.is_empty() && quote_at(text, at).is_some() => true,
        // It goes on with an accent, or with an escape.
        _ if char_at(text, at + run.len()).is_some_and(|(_, end)| end > at + run.len() + 1) => true,
        _ if !run.is_empty() && extent::after_joint(text, at + run.len()).is_some() => true,
        _ => run.len() >= SHORTEST && !is_word() && !is_call(),
    }
}

/// The value that begins at `start`, which is after its quotation mark if it has one.
pub fn read(text: &[u8], start: usize, claim: Claim, begun: bool) -> Option<Found> {
    // Laravel says how its key is encoded.
    let start = after_any(text, start, &["base64:"]).unwrap_or(start);
    let quote = text[..start].last().copied().filter(|byte| b"\"'`".contains(byte));
    if run_end(text, start, LONGEST, |byte| belongs(byte) && !claim.stops.contains(&byte))
        == start + LONGEST
    {
        return None;
    }
    let is_inside = |char: char| match u8::try_from(char) {
        Ok(byte @ (b'\'' | b'`')) => quote == Some(b'"') && !claim.stops.contains(&byte),
        Ok(byte) if byte.is_ascii() => belongs(byte) && !claim.stops.contains(&byte),
        // Scripts that have no spaces would run on into the sentence.
        _ => char.len_utf8() == 2 && (char.is_alphabetic() || "£§".contains(char)),
    };
    let run_from = |start: usize| {
        let step = |at: &usize| char_at(text, *at).filter(|(char, _)| is_inside(*char));
        let ends = std::iter::successors(Some(start), |at| Some(step(at)?.1));
        ends.take(LONGEST).last().unwrap_or(start)
    };
    let end = run_from(start);
    if quote.is_none() {
        let bare = |end| weigh(text, start..start + bare_length(&text[start..end]), claim, begun);
        let next = |at: &usize| extent::after_joint(text, *at).map(run_from);
        let whole = std::iter::successors(Some(end), next).take(8).last()?;
        let may_go_on = claim.is_password && start < end && end < whole;
        return may_go_on.then(|| bare(whole)).flatten().or_else(|| bare(end));
    }
    let claim = Claim { is_literal: true, ..claim };
    let closed = claim.is_password.then(|| extent::quoted(text, start)).flatten();
    let whole = closed.filter(|closed| *closed > end && claim.stops.is_empty());
    whole.and_then(|whole| weigh(text, start..whole, claim, begun)).or_else(|| {
        // Between two strings there is code.
        let is_between = text[start..end].starts_with(b"+")
            && text[start..end].contains(&b'(')
            && !claim.follows_no_code;
        let is_value = !is_between && text.get(end) != Some(&b' ');
        is_value.then(|| weigh(text, start..end, claim, begun))?
    })
}

/// A password may hold any sign, so one ends it only if what follows reads as something else.
fn bare_length(run: &[u8]) -> usize {
    let is_sign = |byte: u8| b";&,|<)]}".contains(&byte);
    let is_end = |at: &usize| {
        let start = run_end(run, *at, 3, |byte| is_sign(byte) || byte == b'/');
        let end =
            run_end(run, start, 40, |byte| byte.is_ascii_alphabetic() || b"_.".contains(&byte));
        let is_after_token = *at >= 10 && run[..*at].iter().all(|byte| is_url64(*byte));
        let is_name = end - start >= 3 && judge::is_wordy(&run[start..end]);
        match run.get(end) {
            None => is_after_token || is_name && end - start > 3,
            Some(b'=' | b':' | b'>') => is_after_token || is_name,
            _ => is_after_token && is_name,
        }
    };
    let end = (SHORTEST..run.len()).filter(|at| is_sign(run[*at])).find(is_end);
    let run = &run[..end.unwrap_or(run.len())];
    run.iter().rposition(|byte| !b".,;)}".contains(byte)).map_or(0, |last| last + 1)
}

pub fn weigh(text: &[u8], span: Range<usize>, claim: Claim, begun: bool) -> Option<Found> {
    let written = unescaped(&text[span.clone()]);
    let value = as_ascii(&written);
    let is_scrambled = value.len() >= 12 && judge::is_scrambled(&value);
    let fills_line = claim.follows_no_code && ends_line(text, span.end) && !value.ends_with(b"(");
    // In a sentence, it could also be the next setting.
    let is_next = claim.is_prose
        && value.split(|byte| *byte == b'=').nth(1).is_some_and(|rest| !rest.is_empty());
    let is_code = is_next || !claim.is_literal && is_code(&value);
    if value.len() < SHORTEST
        || is_reference(&value) && !is_scrambled
        || is_code && !(is_scrambled && fills_line)
        || PATTERNS.iter().any(|sign| contains(&value, sign))
        || judge::is_stand_in(&value)
    {
        return None;
    }
    let is_sure = if written.contains(' ') {
        // We know no other language's messages from its passwords.
        let is_readable = claim.is_setting || written.is_ascii();
        phrase::weigh(&value, claim).filter(|_| is_readable)
    } else if claim.is_password {
        password(&value, claim, fills_line)
    } else {
        token(&value, claim, begun)
    }?;
    // A key that names its provider is the same secret wherever it stands.
    let mut starts = span.clone().filter(|at| starts_word(text, *at)).take(8);
    starts.find_map(|at| shapes::key_at(text, at, false)).or_else(|| {
        let is_doubtful = !(is_sure && claim.is_firm) || judge::is_example(&value);
        Some(Found { is_doubtful, ..Found::new(claim.kind, span) })
    })
}

/// Without a URL's escapes, and with some letter for each that has an accent.
fn as_ascii(value: &str) -> Vec<u8> {
    let mut parts = value.as_bytes().split(|byte| *byte == b'%');
    let start = parts.next().unwrap_or_default().to_vec();
    let decoded = parts.try_fold(start, |done, part| {
        let (digits, rest) = part.split_at_checked(2)?;
        Some([&done[..], &[number(digits, 16)? as u8], rest].concat())
    });
    let bytes = decoded.unwrap_or_else(|| value.into()).into_iter();
    bytes
        .filter(|byte| !matches!(byte, 0x80..0xc0))
        .map(|byte| if byte.is_ascii() { byte } else { b'e' })
        .collect()
}

/// Whether it is surely one, if it may be one at all.
fn password(value: &[u8], claim: Claim, fills_line: bool) -> Option<bool> {
    let has = |is: fn(&u8) -> bool| value.iter().any(is);
    let (has_digit, has_sign) = (has(u8::is_ascii_digit), has(judge::is_odd_sign));
    let has_both_cases = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    if !has(u8::is_ascii_alphabetic) || judge::is_term(value) {
        return None;
    }
    let is_stated = claim.is_literal || fills_line;
    let is_generated = value.len() >= 10 && judge::is_random(value);
    if is_generated
        && (has_digit
            || has_both_cases
                && (claim.is_literal && claim.is_setting || judge::is_scrambled(value)))
    {
        return Some(true);
    }
    if is_generated && has_both_cases && claim.is_literal && judge::pieces(value).count() > 3 {
        return Some(false);
    }
    if judge::has_manual_word(value) {
        return (is_stated && has_digit && (has_sign || has_both_cases)).then_some(false);
    }
    let is_strong = value.len() >= 8 && has_digit && has_both_cases;
    if is_strong && (has_sign || claim.is_setting && is_stated) {
        return Some(true);
    }
    if is_strong
        && claim.is_asserted
        && (is_stated || claim.is_prose)
        && judge::has_own_number(value)
    {
        return Some(true);
    }
    let is_word_of_a_setting = claim.is_setting && claim.is_literal && !claim.is_prose;
    (has_digit && (is_stated || claim.is_prose)
        || is_word_of_a_setting && claim.kind == PASSWORD && value.len() >= 8)
        .then_some(false)
}

fn token(value: &[u8], claim: Claim, begun: bool) -> Option<bool> {
    let has = |is: fn(&u8) -> bool| value.iter().any(is);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    // An account on a blockchain is public, and so is the id of an AWS key.
    let is_public = value.starts_with(b"0x") && value.len() <= 42
        || value.len() == 20 && (value.starts_with(b"AKIA") || value.starts_with(b"ASIA"))
        || after_any(value, 0, &PUBLISHABLE).is_some();
    let is_stated = claim.is_firm && claim.is_literal && !claim.is_prose;
    let is_plain = value.iter().all(|byte| is_url64(*byte) || b"+/=.~:%|".contains(byte));
    let least = match () {
        () if begun => BEGUN,
        () if is_stated => 12,
        () => SHORTEST_TOKEN,
    };
    let is_scrambled = judge::is_scrambled(value);
    let fits = (is_plain && is_mixed || is_scrambled && (is_plain || is_stated)) && !is_public;
    (fits && value.len() >= least && judge::is_random(value))
        .then_some(is_plain && value.len() >= SHORTEST_TOKEN)
}

/// Whether it says where the value comes from, or what it must be like.
fn is_reference(value: &[u8]) -> bool {
    const INSIDE: [&str; 10] = ["${", "$(", "#{", "{{", "...", "://", "arn:", "ENC[", "%s", "%("];
    match value {
        [b'<' | b'{' | b'[' | b'(' | b'=' | b'^' | b'-', ..] | [b'$', b'0'..=b'9', ..] => true,
        [b'$' | b'%', name @ ..] if name.iter().all(|byte| is_url64(*byte) || *byte == b'%') => {
            true
        }
        [b'/' | b'.' | b'~' | b'$' | b'@' | b':' | b'#', name @ ..] if judge::is_wordy(name) => {
            true
        }
        // A version.
        [b'0'..=b'9', b'.', b'0'..=b'9', ..] | [b'n', b'p', b'm', b':', ..] => true,
        _ => {
            let is_path = value.iter().any(|byte| b"/|\\".contains(byte)) && judge::is_wordy(value);
            is_path || INSIDE.iter().any(|sign| contains(value, sign))
        }
    }
}

/// Whether a value with no quotation marks could be a call, a field, a sum or a number.
fn is_code(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.len() < SHORTEST_TOKEN || judge::is_wordy(name);
    let inner = &value[..value.len().saturating_sub(1)];
    match value {
        [b'0', b'x', ..] => value.len() <= 20,
        _ if inner.iter().any(|byte| b"([{<>|?,;".contains(byte)) => true,
        _ if value.contains(&b'_') && !value.iter().any(u8::is_ascii_lowercase) => true,
        _ if judge::is_joined_name(value) || value.starts_with(b"*") => true,
        _ if contains(value, "::") || contains(value, "&&") => true,
        _ => value.contains(&b'.') && value.split(|byte| *byte == b'.').all(is_name),
    }
}
