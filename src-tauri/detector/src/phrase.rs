//! Tells a password of several words from a label or a message about one.

use crate::claim::Claim;
use crate::judge;
use crate::text::listed;

/// What a form says to its user.
const FORM_WORDS: &str = "enter type confirm repeat must should please least minimum min max \
    character characters chars digits letters field incorrect empty missing forgot reset error \
    failed login account user username string value";
/// Sentences have these and shorter words, and few lists of random words do.
const GRAMMAR: &str = "the are was not for and with this that los der die das ist und nicht";

/// Whether it is surely a password, if it may be one at all.
pub fn weigh(value: &[u8], claim: Claim) -> Option<bool> {
    let words: Vec<_> = value.split(|byte| *byte == b' ').collect();
    // A quotation mark can also end a string, and then code follows it.
    let is_code =
        |word: &&[u8]| word.is_empty() || word.iter().any(|byte| b"(){}<>[]=".contains(byte));
    let has_any = |list: &str| judge::pieces(value).any(|piece| listed(list, piece));
    let has_digit = |word: &[u8]| word.iter().any(u8::is_ascii_digit);
    let is_generated =
        |word: &[u8]| word.len() >= 8 && has_digit(word) && judge::is_scrambled(word);
    let is_label = has_any(FORM_WORDS) || judge::has_manual_word(value) || judge::is_term(value);
    if words.len() <= 3
        && !is_label
        && is_generated(&words.concat())
        && !b"+,;)".contains(&value[0])
    {
        return Some(true);
    }
    if words.len() > 10 || words.iter().any(is_code) || b"+,;.:".contains(&value[0]) {
        return None;
    }
    // A number before a word counts something, as in "8 characters".
    let is_count = |word: &[u8]| !word.iter().any(u8::is_ascii_alphabetic);
    let (last, others) = words.split_last()?;
    let has_number =
        has_digit(last) || others.iter().any(|word| has_digit(word) && !is_count(word));
    let is_small = |word: &&[u8]| word.iter().all(u8::is_ascii_lowercase);
    let is_particle = |word: &&[u8]| word.len() < 3 && !is_count(word);
    let is_in_sentence_case =
        others.len() > 2 && !is_small(&words[0]) && others[1..].iter().all(is_small);
    let is_sentence = has_any(GRAMMAR)
        || words.iter().any(is_particle)
        || is_in_sentence_case
        || value.ends_with(b".")
        || value.ends_with(b":");
    if !value.iter().any(u8::is_ascii_alphabetic) || is_label && !(has_number && claim.is_setting) {
        return None;
    }
    if has_number && !is_label && !is_sentence {
        return Some(claim.is_setting || words.len() > 3 || last.iter().any(judge::is_odd_sign));
    }
    let is_list = words.len() > 3
        && !is_sentence
        && words.iter().all(|word| is_small(word) && word.len() <= 10);
    (is_list || claim.is_setting && value.len() >= 10).then_some(false)
}
