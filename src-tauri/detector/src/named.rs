//! Values that only their surroundings give away: a variable's name, a header or a URL.

use std::ops::Range;

use crate::found::{Found, Kind};
use crate::judge;
use crate::shapes;
use crate::text::{
    contains, has_at, is_base64, is_url64, quote_at, run_end, run_start, skip_blanks, starts_word,
};
use crate::traces::SHORTEST;

/// A secret's name ends in one of these.
pub const NAME_ENDINGS: [&str; 10] = [
    "password",
    "passwd",
    "passphrase",
    "_pass",
    "_pwd",
    "secret",
    "token",
    "key",
    "key_base",
    "_auth",
];
/// Most keys are a map's or a cache's. These are not.
const SECRET_KEYS: [&str; 16] = [
    "api",
    "access",
    "account",
    "secret",
    "private",
    "auth",
    "app",
    "admin",
    "client",
    "master",
    "encryption",
    "signing",
    "license",
    "service",
    "subscription",
    "role",
];
/// A name with one of these is of something that opens nothing.
const HARMLESS: [&str; 14] = [
    "public",
    "publishable",
    "page",
    "next",
    "continuation",
    "cursor",
    "sync",
    "csrf",
    "xsrf",
    "cancel",
    "idempotency",
    "resume",
    "lock",
    "hashed",
];
pub const SCHEMES: [&str; 2] = ["bearer ", "basic "];
pub const URL: &str = "://";
pub const AWS_IDS: [&str; 2] = ["AKIA", "ASIA"];

const PASSWORD: Kind = Kind::plain("Password");
const AWS: Kind =
    Kind::at("AWS secret key", "https://console.aws.amazon.com/iam/home#/security_credentials");
const AZURE: Kind = Kind::at("Azure access key", "https://portal.azure.com");

const SHORTEST_TOKEN: usize = 16;
const LONGEST: usize = 4096;

/// The value that is given to the name whose last word is `ending`.
pub fn assigned(text: &[u8], ending: Range<usize>, begun: bool) -> Option<Found> {
    if text.get(ending.end).is_none_or(|next| is_url64(*next)) {
        return None;
    }
    let after = skip_blanks(text, ending.end);
    let sign = skip_blanks(text, quote_at(text, after).map_or(after, |(_, end)| end));
    let signs = [":=", "=>", "=", ":", "is "];
    let after = sign + signs.iter().find(|word| has_at(text, sign, word))?.len();
    let start = skip_blanks(text, after);
    let (quote, start) = quote_at(text, start).map_or((None, start), |(q, end)| (Some(q), end));
    // As in an image's name and tag.
    let is_qualified = start == ending.end + 1 && text[sign] == b':';
    if is_qualified || run_end(text, start, SHORTEST, is_in_value) < start + SHORTEST {
        return None;
    }

    let label = run_start(text, ending.start, 60, is_url64)..ending.end;
    let name = &text[label.clone()];
    let is_variable = !name.iter().any(u8::is_ascii_lowercase);
    // In a query or a connection string, the next setting follows at once.
    let stops: &[u8] = if quote.is_some() || is_variable { b"" } else { b"&;,<)]}" };
    let end = run_end(text, start, LONGEST, |byte| is_in_value(byte) && !stops.contains(&byte));
    let end = if quote.is_some() { end } else { before_punctuation(text, start..end) };
    let value = &text[start..end];
    let is_phrase = quote.is_some() && text.get(end) == Some(&b' ');
    let is_literal = quote.is_some() || is_variable && start == ending.end + 1;
    if is_phrase || is_reference(value) || !is_literal && is_code(value) {
        return None;
    }

    let kind = kind_of(name, &text[label.start..ending.start], value)?;
    let fits = if kind == PASSWORD {
        let is_stated =
            is_literal || start == ending.end + 1 || value.iter().any(u8::is_ascii_digit);
        is_stated && is_password(value)
    } else {
        value.len() >= if begun { shapes::BEGUN } else { SHORTEST_TOKEN } && is_token(value)
    };
    let is_doubtful = !is_literal && judge::could_be_word(value);
    let found = Found { label: Some(label), is_doubtful, ..Found::new(kind, start..end) };
    fits.then(|| own_shape_or(text, found))
}

/// What follows an `Authorization` header's scheme.
pub fn authorization(text: &[u8], scheme: Range<usize>) -> Option<Found> {
    let is_header = contains(&text[scheme.start.saturating_sub(32)..scheme.start], "authorization");
    let start = skip_blanks(text, scheme.end);
    let belongs = |byte| is_url64(byte) || is_base64(byte) || b".~|".contains(&byte);
    let end = before_punctuation(text, start..run_end(text, start, LONGEST, belongs));
    ((is_header || has_at(text, scheme.start, SCHEMES[0]))
        && end - start >= SHORTEST_TOKEN
        && is_token(&text[start..end]))
    .then(|| own_shape_or(text, Found::new(Kind::plain("Authorization header"), start..end)))
}

/// The password of the URL whose authority begins at `at`.
pub fn in_url(text: &[u8], at: usize) -> Option<Found> {
    let end = run_end(text, at, 512, |byte| is_in_value(byte) && !b"/<>,".contains(&byte));
    let host = at + memchr::memrchr(b'@', &text[at..end])? + 1;
    let start = at + memchr::memchr(b':', &text[at..host])? + 1;
    let value = &text[start..host - 1];
    let label = Some(host..run_end(text, host, 100, |byte| is_url64(byte) || byte == b'.'));
    let found = Found { label, ..Found::new(Kind::plain("Password in a URL"), start..host - 1) };
    (!is_reference(value) && is_password(value)).then(|| own_shape_or(text, found))
}

/// The secret beside an AWS key's id, as in the file that the console gives. The id is public.
pub fn beside_aws_id(text: &[u8], at: usize) -> Option<Found> {
    let id_end = run_end(text, at, 21, |byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if id_end - at != 20 {
        return None;
    }
    let is_secret = |start: &usize| {
        let value = &text[*start..run_end(text, *start, 41, is_base64)];
        value.len() == 40
            && !b"+/".contains(&text[start - 1])
            && starts_word(text, *start)
            && !value.iter().all(u8::is_ascii_hexdigit)
            && judge::is_random(value)
    };
    // Any further off, and it has a name of its own.
    let start = (id_end + 1..text.len().min(id_end + 16)).find(is_secret)?;
    Some(Found { label: Some(at..id_end), ..Found::new(AWS, start..start + 40) })
}

/// `stem` is the name without its last word.
fn kind_of(name: &[u8], stem: &[u8], value: &[u8]) -> Option<Kind> {
    let letters: Vec<_> = stem.iter().filter(|byte| byte.is_ascii_alphabetic()).copied().collect();
    let ending = &name[stem.len()..];
    let follows = |word: &str| has_at(&letters, letters.len().saturating_sub(word.len()), word);
    if HARMLESS.iter().any(|word| follows(word)) || contains(name, "public") {
        None
    } else if contains(ending, "pass") || contains(ending, "pwd") {
        Some(PASSWORD)
    } else if !contains(ending, "key") {
        Some(Kind::plain(if contains(ending, "secret") { "Secret" } else { "Token" }))
    } else if value.len() == 40 && (follows("secretaccess") || follows("awssecret")) {
        Some(AWS)
    } else if value.ends_with(b"=") && (follows("account") || follows("sharedaccess")) {
        Some(AZURE)
    } else {
        let is_id = AWS_IDS.iter().any(|id| value.starts_with(id.as_bytes()));
        (!is_id && SECRET_KEYS.iter().any(|word| follows(word))).then_some(Kind::plain("API key"))
    }
}

/// A key that names its provider is the same secret wherever it stands.
fn own_shape_or(text: &[u8], found: Found) -> Found {
    let mut starts = found.span.clone().filter(|at| starts_word(text, *at)).take(8);
    starts.find_map(|at| shapes::key_at(text, at, false)).unwrap_or(found)
}

fn is_in_value(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\".contains(&byte)
}

fn is_password(value: &[u8]) -> bool {
    let is_generated = value.len() >= 10 && judge::is_random(value);
    value.len() >= SHORTEST && (is_generated || judge::is_chosen(value))
}

fn is_token(value: &[u8]) -> bool {
    let has = |is: fn(&u8) -> bool| value.iter().any(is);
    (has(u8::is_ascii_digit) || has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
        && has(u8::is_ascii_alphabetic)
        && judge::is_random(value)
}

/// Whether it says where the value comes from: a variable, a template or a path.
fn is_reference(value: &[u8]) -> bool {
    match value {
        [b'<' | b'{' | b'[' | b'(' | b'=', ..] | [b'$', b'0'..=b'9', ..] => true,
        [b'/' | b'.' | b'~' | b'$' | b'%' | b'@' | b':', name @ ..] if judge::is_wordy(name) => {
            true
        }
        _ => ["${", "$(", "#{", "{{", "...", URL].iter().any(|sign| contains(value, sign)),
    }
}

/// Whether a value with no quotation marks is a call, a field, a type or a number.
fn is_code(value: &[u8]) -> bool {
    let is_short = value.len() < SHORTEST_TOKEN;
    let is_name = |name: &[u8]| name.len() < SHORTEST_TOKEN || judge::is_wordy(name);
    match value {
        [b'0', b'x', ..] => is_short,
        _ if value.iter().any(|byte| b"([<".contains(byte)) => true,
        _ if value.contains(&b'.') => value.split(|byte| *byte == b'.').all(is_name),
        [b'A'..=b'Z', .., b'a'..=b'z'] => {
            let digits = value.iter().filter(|byte| byte.is_ascii_digit()).count();
            is_short && digits <= 2 && value.iter().all(u8::is_ascii_alphanumeric)
        }
        _ => false,
    }
}

fn before_punctuation(text: &[u8], value: Range<usize>) -> usize {
    value.end - text[value].iter().rev().take_while(|byte| b".,;)".contains(byte)).count()
}
