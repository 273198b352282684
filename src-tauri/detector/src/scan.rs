//! One pass over the text, for the few bytes with which each kind of secret announces itself.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input, MatchKind};

use crate::found::Found;
use crate::text::{is_in_blob, starts_word};
use crate::{armour, named, shapes};

#[derive(Clone, Copy)]
enum Clue {
    Prefix,
    Armour,
    Name,
    Scheme,
    Url,
    AwsId,
}

static CLUES: LazyLock<(AhoCorasick, Vec<Clue>)> = LazyLock::new(|| {
    let prefixes = shapes::SHAPES.iter().map(|shape| (shape.prefixes, Clue::Prefix));
    let others: [(&[&str], _); 6] = [
        (&[shapes::WEB_TOKEN], Clue::Prefix),
        (&[armour::BEGIN], Clue::Armour),
        (&named::NAME_ENDINGS, Clue::Name),
        (&named::SCHEMES, Clue::Scheme),
        (&[named::URL], Clue::Url),
        (&named::AWS_IDS, Clue::AwsId),
    ];
    let each =
        prefixes.chain(others).flat_map(|(words, clue)| words.iter().map(move |w| (*w, clue)));
    let (words, clues): (Vec<_>, Vec<_>) = each.unzip();
    let automaton = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .build(words);
    (automaton.expect("the clues are few"), clues)
});

/// The sure secrets in `text`, in order. None overlaps another.
pub fn find(text: &[u8]) -> impl Iterator<Item = Found> {
    find_all(text).filter(|found| !found.is_doubtful)
}

/// The doubtful ones too.
pub fn find_all(text: &[u8]) -> impl Iterator<Item = Found> {
    scan(text, false)
}

/// All those, and the start of a key that was cut off, or is still being typed.
pub fn find_begun(text: &[u8]) -> impl Iterator<Item = Found> {
    scan(text, true)
}

fn scan(text: &[u8], begun: bool) -> impl Iterator<Item = Found> {
    let (automaton, clues) = &*CLUES;
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let hit = automaton.find(Input::new(text).range(at..))?;
            let found = follow(clues[hit.pattern()], text, hit.range(), begun);
            // One clue can begin inside another.
            at = found.as_ref().map_or(hit.start() + 1, |found| found.span.end);
            if found.is_some() {
                return found;
            }
        }
    })
}

fn follow(clue: Clue, text: &[u8], hit: Range<usize>, begun: bool) -> Option<Found> {
    let at = hit.start;
    match clue {
        Clue::Armour => armour::key_at(text, at, begun),
        Clue::Name => named::assigned(text, hit, begun),
        Clue::Url => named::in_url(text, hit.end),
        _ if !starts_word(text, at) || is_in_blob(text, at) => None,
        Clue::Prefix => shapes::key_at(text, at, begun),
        Clue::Scheme => named::authorization(text, hit),
        Clue::AwsId => named::beside_aws_id(text, at),
    }
}
