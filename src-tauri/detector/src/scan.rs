//! One pass over the text, for the few bytes with which each kind of secret announces itself.

use std::sync::LazyLock;

use crate::found::Found;
use crate::shapes::{self, MARKED, Marked, SHAPES};
use crate::sieve::Sieve;
use crate::slots::{self, SLOTS, Slot};
use crate::text::{has_at, is_in_blob, starts_word};
use crate::{armour, named, names};

#[derive(Clone, Copy)]
enum Clue {
    Prefix,
    Mark(&'static Marked),
    Armour,
    Slot(&'static Slot),
    Url,
    Socket,
    Reader,
    AwsId,
    // These two count in either letter case.
    Name,
    Hint,
}

const SHELVES: usize = 1024;

struct Clues {
    sieve: Sieve,
    /// By the `shelf` of each word. Of those that begin alike, the first that fits is taken.
    shelves: Vec<Vec<(&'static str, Clue)>>,
}

static CLUES: LazyLock<Clues> = LazyLock::new(|| {
    let mut shelves = vec![Vec::new(); SHELVES];
    let mut add = |list: &[&'static str], clue| {
        list.iter().for_each(|word| shelves[shelf(word.as_bytes())].push((*word, clue)));
    };
    SHAPES.iter().for_each(|shape| add(shape.prefixes, Clue::Prefix));
    add(&[shapes::WEB_TOKEN], Clue::Prefix);
    MARKED.iter().for_each(|marked| add(marked.marks, Clue::Mark(marked)));
    add(&[armour::BEGIN], Clue::Armour);
    SLOTS.iter().for_each(|slot| add(slot.leads, Clue::Slot(slot)));
    add(&[slots::URL], Clue::Url);
    add(&slots::SOCKETS, Clue::Socket);
    add(&slots::READERS, Clue::Reader);
    add(&slots::AWS_IDS, Clue::AwsId);
    add(&names::CLUES.split(' ').collect::<Vec<_>>(), Clue::Name);
    add(&slots::HINTS.split('|').collect::<Vec<_>>(), Clue::Hint);

    // Three letters are too common to stop at, so a word of three is entered with every fourth.
    let starts = shelves.iter().flatten().flat_map(|(word, _)| {
        let fourths = word.as_bytes().get(3).map_or(0..=127, |fourth| *fourth..=*fourth);
        fourths.map(|fourth| [&word.as_bytes()[..3], &[fourth]].concat())
    });
    Clues { sieve: Sieve::of(&starts.collect::<Vec<_>>(), 4), shelves }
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
    let Clues { sieve, shelves } = &*CLUES;
    let (mut from, mut done) = (0, 0);
    // A doubtful finding waits, since a clue before its end may lead to a sure one.
    let mut doubt: Option<Found> = None;
    std::iter::from_fn(move || {
        loop {
            let limit = doubt.as_ref().map_or(text.len(), |doubt| doubt.span.end);
            let Some(at) = sieve.next(text, from).filter(|at| *at < limit) else {
                (from, done) = (limit, limit);
                return doubt.take();
            };
            from = at + 1;
            let clues = text.get(at..at + 3).map_or(&[][..], |start| &shelves[shelf(start)]);
            let finds =
                clues.iter().filter_map(|(word, clue)| follow(*clue, word, text, at, begun));
            // Some clues come after their value.
            for found in finds.filter(|found| found.span.start >= done) {
                if found.is_doubtful {
                    doubt.get_or_insert(found);
                } else if let Some(earlier) = doubt.take_if(|it| it.span.end <= found.span.start) {
                    (from, done) = (at, earlier.span.end);
                    return Some(earlier);
                } else {
                    doubt.take_if(|it| it.span.start < found.span.end);
                    (from, done) = (from.max(found.span.end), found.span.end);
                    return Some(found);
                }
            }
        }
    })
}

fn shelf(word: &[u8]) -> usize {
    word[..3].iter().fold(0, |sum, byte| 37 * sum + usize::from(byte | 0x20)) % SHELVES
}

fn follow(clue: Clue, word: &str, text: &[u8], at: usize, begun: bool) -> Option<Found> {
    match clue {
        Clue::Name if has_at(text, at, word) => {
            named::assigned(text, at + word.trim_end_matches([':', '=']).len(), begun)
        }
        Clue::Hint if has_at(text, at, word) => slots::near_hint(text, at + word.len()),
        _ if !text[at..].starts_with(word.as_bytes()) => None,
        Clue::Armour => armour::key_at(text, at, begun),
        Clue::Slot(slot) => slot.value(text, at, at + word.len()),
        Clue::Url => slots::in_url(text, at + word.len()),
        Clue::Socket => slots::before_socket(text, at),
        Clue::Reader => slots::piped(text, at),
        Clue::Mark(marked) => marked.around(text, at),
        _ if !starts_word(text, at) || is_in_blob(text, at) => None,
        Clue::AwsId => slots::beside_aws_id(text, at),
        Clue::Prefix => shapes::key_at(text, at, begun),
        Clue::Name | Clue::Hint => None,
    }
}
