//! A chat's entries, read a page at a time. Only where each one lies is kept in memory, so the
//! chat's size hardly matters.

mod bytes;
mod recent;
mod rows;

use model::{Entry, Result};

pub use self::recent::OpenTranscripts;
use self::rows::Rows;
use super::contract::{Kind, Messages, Segment, Source, Stream};
use super::item::Item;
use super::prompts;

#[derive(Default)]
pub enum Transcript {
    #[default]
    Unread,
    Lines(Box<Rows>),
    /// With the number of entries before each message, and last the number of them all.
    Messages(Box<dyn Messages>, Vec<usize>),
}

impl Transcript {
    /// Catches up with `source`, whose history begins in `bases`.
    pub fn update(&mut self, source: &Source, bases: Vec<Segment>) -> Result<()> {
        // After a failure there is nothing to build on.
        *self = match (std::mem::take(self), source.kind) {
            (old, Kind::Lines) => {
                let old = if let Self::Lines(rows) = old { Some(rows) } else { None };
                Self::Lines(Rows::updated(old, source, bases)?)
            }
            (_, Kind::Marker) => {
                let text =
                    "Forget did not finish with this chat. Forget it again to erase the rest.";
                Self::counted(Box::new(vec![Entry::Notice { text: text.to_owned() }]))?
            }
            (_, Kind::Prompts) => {
                Self::counted(Box::new(prompts::entries(&source.path, &source.summary.id)))?
            }
            _ => Self::counted(source.agent.messages(source)?)?,
        };
        Ok(())
    }

    fn counted(messages: Box<dyn Messages>) -> Result<Self> {
        let (mut starts, mut count) = (vec![0], 0);
        for entries in messages.read(0)? {
            count += entries?.len();
            starts.push(count);
        }
        Ok(Self::Messages(messages, starts))
    }

    /// Whether an update would read the whole chat again.
    pub fn is_slow_to_update(&self) -> bool {
        matches!(self, Self::Messages(..))
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Unread => 0,
            Self::Lines(rows) => rows.len(),
            Self::Messages(_, starts) => starts.last().copied().unwrap_or_default(),
        }
    }

    /// The entries from `start` to the end.
    pub fn entries(&self, start: usize) -> Result<Stream<'_, Entry>> {
        let (messages, starts) = match self {
            Self::Unread => return Ok(Box::new(std::iter::empty())),
            Self::Lines(rows) => return rows.entries(start),
            Self::Messages(messages, starts) => (messages, starts),
        };
        let first = starts.partition_point(|before| *before <= start) - 1;
        let counts = starts[first..].windows(2).map(|pair| pair[1] - pair[0]);
        let entries =
            counts.zip(messages.read(first)?).flat_map(|(count, message)| match message {
                Ok(mut entries) => {
                    // A message that has changed since it was counted must not shift the others.
                    entries.resize_with(count, damaged);
                    entries.into_iter().map(Ok).collect()
                }
                Err(error) => vec![Err(error); count],
            });
        Ok(Box::new(entries.skip(start - starts[first])))
    }
}

/// What `pick` takes from the entries of one file. One that cannot be read has none.
pub fn picked<T>(source: &Source, pick: impl FnMut(Entry) -> Option<T>) -> Vec<T> {
    let mut transcript = Transcript::default();
    let entries = transcript.update(source, Vec::new()).and_then(|()| transcript.entries(0));
    entries.into_iter().flatten().map_while(Result::ok).filter_map(pick).collect()
}

/// What the user typed in one file, trimmed.
pub fn typed(source: &Source) -> Vec<String> {
    let text = |entry| match entry {
        Entry::User { text, .. } if !text.trim().is_empty() => Some(text.trim().to_owned()),
        _ => None,
    };
    if source.kind != Kind::Lines {
        return picked(source, text);
    }
    let mut typed = Vec::new();
    source.agent.for_prompt_records(&source.path, |record| {
        typed.extend(source.agent.items(record).into_iter().map(Item::into_entry).filter_map(text));
    });
    typed
}

fn damaged() -> Entry {
    Entry::Notice { text: "A record here is damaged or too large.".into() }
}
