//! Tells a made-up value from a name, a phrase or a stand-in.

use crate::text::contains;

/// No random value holds these.
const STAND_INS: [&str; 5] = ["xxxxxx", "******", "example", "redacted", "placeholder"];
/// A value that is made of words, and has one of these, is from a manual or a test.
const MANUAL_WORDS: [&str; 16] = [
    "pass", "secret", "token", "key", "change", "your", "test", "dummy", "fake", "mock", "sample",
    "wrong", "invalid", "demo", "foo", "here",
];

/// Whether a generator could have made it.
pub fn is_random(value: &[u8]) -> bool {
    !is_wordy(value) && !is_stand_in(value)
}

/// Whether a person could have chosen it as a password. A bare word is as likely to be a name.
pub fn is_chosen(value: &[u8]) -> bool {
    let is_more_than_words =
        value.iter().any(|b| !b.is_ascii_alphabetic() && !b"-_./:".contains(b));
    value.iter().any(u8::is_ascii_alphabetic)
        && is_more_than_words
        && !is_stand_in(value)
        && !MANUAL_WORDS.iter().any(|word| contains(value, word))
}

/// Whether the same letters could stand elsewhere as a word, a name or a number.
pub fn could_be_word(value: &[u8]) -> bool {
    value.len() < 10 || is_wordy(value)
}

pub fn is_stand_in(value: &[u8]) -> bool {
    let mut seen = [false; 256];
    value.iter().for_each(|byte| seen[usize::from(*byte)] = true);
    let variety = seen.iter().filter(|seen| **seen).count();
    variety < (value.len() / 2).min(6) || STAND_INS.iter().any(|word| contains(value, word))
}

/// Whether it is mostly words and a number or two, in any of the ways that names are joined.
pub fn is_wordy(value: &[u8]) -> bool {
    let (mut in_words, mut letters, mut numbers, mut pieces) = (0, 0, 0, 0);
    let mut rest = value;
    while let [first, tail @ ..] = rest {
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
        let (piece, after) = rest.split_at(length);
        pieces += usize::from(first.is_ascii_alphanumeric());
        if first.is_ascii_digit() {
            numbers += 1;
        } else if first.is_ascii_alphabetic() {
            letters += length;
            in_words += if is_word(piece) { length } else { 0 };
        }
        rest = after;
    }
    // Each number counts against it, since hex is full of short words.
    let is_mostly_words = 10 * in_words >= 7 * (letters + 2 * numbers.max(1) - 2);
    is_mostly_words && value.len() >= 3 * pieces || !value.is_ascii()
}

fn is_word(letters: &[u8]) -> bool {
    let is_vowel = |letter: &u8| b"aeiouy".contains(&letter.to_ascii_lowercase());
    let rare = letters.iter().filter(|letter| b"jqxz".contains(&letter.to_ascii_lowercase()));
    letters.len() >= 3
        && 5 * letters.iter().filter(|letter| is_vowel(letter)).count() >= letters.len()
        && 5 * rare.count() <= letters.len() + 1
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
}
