//! Finds given words, such as the user's own terms, where they are whole.

use std::ops::Range;

use aho_corasick::AhoCorasick;

use crate::text::follows_escape;

/// Each place, with the index of its word.
pub fn find(text: &str, words: &[impl AsRef<[u8]>], any_case: bool) -> Vec<(usize, Range<usize>)> {
    if words.is_empty() {
        return Vec::new();
    }
    let finder = AhoCorasick::builder().ascii_case_insensitive(any_case).build(words);
    let finder = finder.expect("a message is too short to overflow it");
    let bytes = text.as_bytes();
    let splits_word = |at: usize| {
        let pair = bytes.get(at.wrapping_sub(1)..=at);
        pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
    };
    finder
        .find_overlapping_iter(text)
        .filter(|it| !it.is_empty() && !splits_word(it.end()))
        .filter(|it| !splits_word(it.start()) || follows_escape(bytes, it.start()))
        .map(|it| (it.pattern().as_usize(), it.range()))
        .collect()
}

/// The finder folds only ASCII's letters, so the others are spelled out.
pub fn spellings(term: &str) -> Vec<String> {
    let term = term.trim();
    let mut all = vec![term.to_owned()];
    all.extend(
        (!term.is_ascii())
            .then(|| [term.to_lowercase(), term.to_uppercase()])
            .into_iter()
            .flatten(),
    );
    all
}
