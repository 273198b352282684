//! A session, as one file records it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use model::{Entry, Result};

use super::{Folder, Kind, Transcripts};
use crate::item::title;

/// A session can be in several files, after a move or a migration.
#[derive(PartialEq)]
pub struct Source {
    pub agent: &'static dyn Transcripts,
    pub folder: Arc<Folder>,
    pub kind: Kind,
    pub path: Arc<Path>,
    pub summary: Summary,
}

/// What the list needs to know of a session.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Summary {
    pub id: String,
    /// Set for a sub-agent.
    pub parent: Option<String>,
    /// A title that the user or the agent chose.
    pub name: Option<String>,
    pub is_named_by_user: bool,
    /// The start of the first prompt.
    pub opening: Option<String>,
    pub folder: Option<PathBuf>,
    pub last_activity: Option<Timestamp>,
    pub base: Option<Base>,
    /// The session should have a transcript too, and is shown from here only if that is gone.
    pub is_remnant: bool,
}

/// A fork or a rewind may copy no turns. Its history then begins with a part of another file.
#[derive(Debug, Clone, PartialEq)]
pub struct Base {
    /// See [`Transcripts::file_id`].
    pub file_id: String,
    pub length: u64,
}

/// Some of a file, from its start.
pub type Segment = (Arc<Path>, u64);

/// Read one at a time, as they are asked for.
pub type Stream<'a, T> = Box<dyn Iterator<Item = Result<T>> + 'a>;

/// The messages that a session had when this was made. It is kept for minutes, so it should hold
/// their keys, and neither their text nor an open database.
pub trait Messages: Send {
    /// The entries of each message, from the `first` message on.
    fn read(&self, first: usize) -> Result<Stream<'_, Vec<Entry>>>;
}

/// For a format that cannot be read in parts.
impl Messages for Vec<Entry> {
    fn read(&self, first: usize) -> Result<Stream<'_, Vec<Entry>>> {
        Ok(Box::new(self.iter().skip(first).map(|entry| Ok(vec![entry.clone()]))))
    }
}

impl Summary {
    /// The `parent` of a sub-agent that does not say whose it is.
    pub const UNKNOWN_PARENT: &str = "";

    /// A sub-agent's parent's id, or else its own.
    pub fn chat_id(&self) -> &String {
        self.parent.as_ref().unwrap_or(&self.id)
    }

    pub fn is_stray(&self) -> bool {
        self.parent.as_deref() == Some(Self::UNKNOWN_PARENT)
    }

    pub fn note_opening(&mut self, entry: &Entry) {
        if let (None, Entry::User { text, .. }) = (&self.opening, entry) {
            self.opening = title(text);
        }
    }
}
