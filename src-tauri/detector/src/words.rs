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
    finder
        .find_overlapping_iter(text)
        .filter(|it| !it.is_empty() && !splits_word(bytes, it.end()))
        .filter(|it| !splits_word(bytes, it.start()) || follows_escape(bytes, it.start()))
        .map(|it| (it.pattern().as_usize(), it.range()))
        .collect()
}

/// In any letter case, and with any white space between a term's words.
pub fn find_terms(text: &str, terms: &[String]) -> Vec<Range<usize>> {
    let firsts = terms.iter().map(|term| term.split_whitespace().next().unwrap_or_default());
    let whole = |(index, first): (usize, Range<usize>)| {
        let end = terms[index].split_whitespace().skip(1).try_fold(first.end, |end, word| {
            let start = text.len() - text[end..].trim_start().len();
            let is_next = text.get(start..start + word.len())?.eq_ignore_ascii_case(word);
            (is_next && start > end).then_some(start + word.len())
        })?;
        (!splits_word(text.as_bytes(), end)).then_some(first.start..end)
    };
    find(text, &firsts.collect::<Vec<_>>(), true).into_iter().filter_map(whole).collect()
}

fn splits_word(bytes: &[u8], at: usize) -> bool {
    let pair = bytes.get(at.wrapping_sub(1)..=at);
    pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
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
