//! Tells a made-up value from a name, a phrase or a stand-in.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;

use crate::text::{contains, listed};

/// Anything shorter would be found by chance.
pub const SHORTEST: usize = 6;

/// No random value holds these.
const STAND_INS: &str = "xxxxxx ****** _____ example redact placeholder";
/// A value that has one of these may be from a manual or a test.
const MANUAL_WORDS: &str = "pass secret token key change your test dummy fake mock sample wrong \
    invalid demo foo here postgres mysql admin guest default required optional";
/// What is said of a password, as in "the password is base64".
const TERMS: &str = "base32 base64 sha1 sha2 sha-2 sha5 md5 aes utf latin argon pbkdf crypt hash \
    -bit -byte -char -digit int8 int16 int32 int64 bytes windows-";
const SIZES: &str = "16 32 64 128 256 384 512 1024 2048 4096";

/// Whether a generator could have made it.
pub fn is_random(value: &[u8]) -> bool {
    !is_wordy(value) && !is_stand_in(value)
}

/// Whether it changes between capitals, small letters, digits and signs as no code does.
pub fn is_scrambled(value: &[u8]) -> bool {
    let class = |b: &u8| (b.is_ascii_uppercase(), b.is_ascii_lowercase(), b.is_ascii_digit());
    let runs = || value.chunk_by(|a, b| class(a) == class(b));
    let count = |is: fn(&u8) -> bool| runs().filter(|run| is(&run[0])).count();
    count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) >= 2
        && 5 * runs().count() >= 2 * value.len()
        && 3 * pieces(value).filter(|piece| piece.len() > 3 && is_word(piece)).flatten().count()
            <= value.len()
}

/// Whether it would pass for one with nothing to announce it.
pub fn is_made_like_password(word: &[u8]) -> bool {
    let has = |is: fn(&u8) -> bool| word.iter().any(is);
    let is_mixed = has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    // A bundler's names have dollars, and sums have stars.
    let is_signed =
        has(|byte| b"!#@%^".contains(byte)) || matches!(word, [.., b'0'..=b'9', b'*' | b'$']);
    let is_id = word.contains(&b'_') && !has(is_odd_sign) || word.iter().all(u8::is_ascii_hexdigit);
    let is_generated = word.len() >= 12 && !is_id && is_scrambled(word);
    has(u8::is_ascii_digit) && is_mixed && (is_signed || is_generated)
}

/// Whether it has a number that no type or variable would, as `Uint32Array` and `input2` have.
pub fn has_own_number(value: &[u8]) -> bool {
    pieces(value).any(|piece| piece.len() > 1 && piece[0].is_ascii_digit() && !listed(SIZES, piece))
}

/// Whether it is several words and abbreviations, joined as a constant's or a resource's name is.
pub fn is_joined_name(value: &[u8]) -> bool {
    let parts = || value.split(|byte| b"-_./".contains(byte));
    let plain = || {
        parts().filter(|part| {
            part.len() > 1 && part[0].is_ascii_alphabetic() && pieces(part).count() == 1
        })
    };
    parts().all(|part| part.len() <= 12)
        && (plain().count() >= 3 || plain().filter(|part| is_word(part)).count() >= 2)
        && !value.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// Whether it has the form of a secret, but someone seems to have typed it as an example.
pub fn is_example(value: &[u8]) -> bool {
    // A number before a colon is an account's.
    let number = value.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let value = value[number..].strip_prefix(b":").unwrap_or(value);
    let letters: Vec<_> = value.iter().copied().filter(u8::is_ascii_alphanumeric).collect();
    let counts_up = |step: usize| {
        let rises =
            |run: &[u8]| (step..run.len()).step_by(step).all(|at| run[at] == run[at - step] + 1);
        letters.windows(5 * step + 1).any(rises)
    };
    // Chance can spell a short word in a long key.
    let is_typed = |piece: &[u8]| piece.len() > 3 + value.len() / 64 && listed(MANUAL_WORDS, piece);

    value.len() < 256
        && (counts_up(1)
            || counts_up(2)
            || pieces(value).any(is_typed)
            || holds_any(value, "secret password ...")
            || is_joined_name(value)
            || encodes_no_secret(value))
}

/// Whether it is base64 for mere words, or for a web token's header.
fn encodes_no_secret(value: &[u8]) -> bool {
    let first = value.split(|byte| *byte == b'=').next().unwrap_or(value);
    BASE64_STANDARD_NO_PAD.decode(first).is_ok_and(|text| {
        let is_words = text.iter().all(|byte| byte.is_ascii_alphabetic() || b" :-_".contains(byte));
        is_words && text.len() >= 9 && is_wordy(&text) || text.starts_with(b"{\"alg\"")
    })
}

pub fn has_manual_word(value: &[u8]) -> bool {
    holds_any(value, MANUAL_WORDS)
}

pub fn is_term(value: &[u8]) -> bool {
    holds_any(value, TERMS) && !is_scrambled(value) && !value.iter().any(is_odd_sign)
}

/// Whether no name, path or address has this sign.
pub fn is_odd_sign(byte: &u8) -> bool {
    byte.is_ascii_punctuation() && !b"-_./:".contains(byte)
}

/// Whether the same letters could stand elsewhere as a word, a name or a number.
pub fn could_be_word(value: &[u8]) -> bool {
    let has = |is: fn(&u8) -> bool| value.iter().any(is);
    let is_address = value.contains(&b'@') && value.contains(&b'.');
    let is_no_name = has(is_odd_sign) && has(u8::is_ascii_digit) && !is_address;
    let ascii: Vec<_> = value.iter().copied().filter(u8::is_ascii).collect();
    if is_no_name {
        value.len() < 8
    } else {
        ascii.len() < 10 || is_wordy(&ascii) || value.contains(&b' ') && !is_scrambled(value)
    }
}

fn holds_any(value: &[u8], list: &str) -> bool {
    list.split(' ').any(|word| contains(value, word))
}

pub fn is_stand_in(value: &[u8]) -> bool {
    let mut seen = [false; 256];
    value.iter().for_each(|byte| seen[usize::from(*byte)] = true);
    let variety = seen.iter().filter(|seen| **seen).count();
    // Our own placeholder keeps a value's quotation marks and escapes.
    let is_ours =
        value.starts_with(b"R") && value.iter().all(|byte| b"REDACT_\"\\/bfnrt".contains(byte));
    is_ours || variety < (value.len() / 2).min(6) || holds_any(value, STAND_INS)
}

/// Whether it is mostly words and a number or two, in any of the ways that names are joined.
pub fn is_wordy(value: &[u8]) -> bool {
    let (mut in_words, mut letters, mut numbers, mut count) = (0, 0, 0, 0);
    for piece in pieces(value).filter(|piece| piece[0].is_ascii_alphanumeric()) {
        count += 1;
        if piece[0].is_ascii_digit() {
            numbers += 1;
        } else {
            letters += piece.len();
            in_words += if is_word(piece) { piece.len() } else { 0 };
        }
    }
    // Each number counts against it, since hex is full of short words.
    let is_mostly_words = 10 * in_words >= 7 * (letters + 2 * numbers.max(1) - 2);
    is_mostly_words && value.len() >= 3 * count || !value.is_ascii()
}

/// Its words, its numbers, and each sign between them.
pub fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (first, tail) = rest.split_first()?;
        let count = |is: fn(&u8) -> bool| 1 + tail.iter().take_while(|byte| is(byte)).count();
        let length = match first {
            b'0'..=b'9' => count(u8::is_ascii_digit),
            b'A'..=b'Z' if tail.first().is_some_and(u8::is_ascii_uppercase) => {
                // The last capital may begin the next word.
                let capitals = count(u8::is_ascii_uppercase);
                capitals - usize::from(rest.get(capitals).is_some_and(u8::is_ascii_lowercase))
            }
            b'A'..=b'Z' | b'a'..=b'z' => count(u8::is_ascii_lowercase),
            _ => 1,
        };
        rest.split_off(..length)
    })
}

fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let rare = letters.iter().filter(|letter| b"jqxz".contains(&letter.to_ascii_lowercase()));
    letters.len() >= 3
        && 5 * letters.iter().filter(|letter| is_vowel(letter)).count() + 1 >= letters.len()
        && 5 * rare.count() <= letters.len() + 1
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
