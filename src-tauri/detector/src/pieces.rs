//! Finds the stretches that a text shares with any of many others, whatever their number.

use std::ops::Range;

use crate::sieve::Sieve;

/// A text is looked for by pieces of this size, and each match is then followed both ways.
const PIECE: usize = 6;
const STEP: usize = 8;

/// A stretch of the text that was searched, and the same stretch of the one numbered `index`.
pub struct Shared {
    pub span: Range<usize>,
    pub index: usize,
    pub starts_it: bool,
    pub ends_it: bool,
}

pub struct Pieces {
    texts: Vec<Vec<u8>>,
    /// Each piece's text and place, sorted by all that follows. One issuer's tokens share most of
    /// their pieces, and the order leads straight to the few that go on as the match does.
    tails: Vec<(usize, usize)>,
    sieve: Sieve,
}

impl Pieces {
    /// Each text comes with the least that counts of its start, which is `PIECE` or more.
    pub fn of(texts: impl Iterator<Item = (Vec<u8>, usize)>) -> Self {
        let (texts, least): (Vec<_>, Vec<_>) = texts.unzip();
        let mut tails = Vec::new();
        for (index, text) in texts.iter().enumerate() {
            let last = text.len() - PIECE;
            let places = (least[index].min(text.len()) - PIECE..last).step_by(STEP).chain([last]);
            tails.extend(places.map(|place| (index, place)));
        }
        let tail = |(index, place): (usize, usize)| &texts[index][place..];
        // Of equal tails, the one with least before it is the likeliest to be there whole.
        tails.sort_unstable_by(|a, b| tail(*a).cmp(tail(*b)).then(a.1.cmp(&b.1)));
        tails.dedup_by_key(|piece| tail(*piece));
        let sieve = Sieve::of(&tails.iter().map(|at| tail(*at)).collect::<Vec<_>>(), PIECE as u32);
        Self { texts, tails, sieve }
    }

    /// Offers each stretch to `take`, and goes on after the ones that it takes.
    pub fn search(&self, text: &[u8], mut take: impl FnMut(Shared) -> bool) {
        let mut from = 0;
        while let Some(at) = self.sieve.next(text, from) {
            from = at + 1;
            for (index, place) in self.nearest(&text[at..]) {
                let own = &self.texts[index];
                let before = alike(own[..place].iter().rev(), text[..at].iter().rev());
                let after = alike(&own[place..], &text[at..]);
                let (starts_it, ends_it) = (before == place, place + after == own.len());
                let span = at - before..at + after;
                if after >= PIECE && take(Shared { span, index, starts_it, ends_it }) {
                    from = from.max(at + after + 1 - PIECE);
                }
            }
        }
    }

    /// The tails that agree longest with `text`, and every one with which it begins.
    fn nearest(&self, mut text: &[u8]) -> impl Iterator<Item = (usize, usize)> {
        let tail = |(index, place): (usize, usize)| &self.texts[index][place..];
        let mut end = self.tails.partition_point(|piece| tail(*piece) <= text);
        let next = self.tails.get(end).copied();
        next.into_iter().chain(std::iter::from_fn(move || {
            let piece = self.tails[end.checked_sub(1)?];
            text = &text[..alike(tail(piece), text)];
            (text.len() >= PIECE).then(|| {
                end = self.tails[..end - 1].partition_point(|piece| tail(*piece) <= text);
                piece
            })
        }))
    }
}

fn alike<'a>(a: impl IntoIterator<Item = &'a u8>, b: impl IntoIterator<Item = &'a u8>) -> usize {
    a.into_iter().zip(b).take_while(|(a, b)| a == b).count()
}
