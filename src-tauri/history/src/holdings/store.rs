//! One kind of thing that an agent keeps of chats, and how it is read.

use std::path::PathBuf;

use rusqlite::types::ValueRef;

use super::Form;
use crate::contract::Source;

/// A file, or a folder of them. One that is not there is passed over.
pub struct Store {
    pub path: PathBuf,
    /// For people, such as "a prompt history".
    pub what: &'static str,
    pub reading: Reading,
}

#[derive(Clone, Copy)]
pub struct Tables {
    pub all: &'static [Table],
    /// The database is searched, and never changed.
    pub is_untouched: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    /// SQL for whose a row is: an id, a JSON array of them, or null.
    pub chat: String,
    /// SQL for whether a row is of chats at all.
    pub rows: String,
}

impl Table {
    /// The ids in a value of [`Self::chat`].
    pub(crate) fn ids_in(value: ValueRef) -> Vec<String> {
        match value {
            ValueRef::Integer(id) => vec![id.to_string()],
            ValueRef::Text(ids @ [b'[', ..]) => serde_json::from_slice(ids).unwrap_or_default(),
            ValueRef::Text(id) => vec![String::from_utf8_lossy(id).into_owned()],
            _ => Vec::new(),
        }
    }
}

/// Whose each file is. A file that is in two stores is read as the first says.
pub enum Reading {
    /// That of the chat whose id is in its path, if any.
    Files,
    /// The same, for what a chat made: its JSON is no record of the agent's.
    Work,
    /// The same, or else that of the chats that give its name.
    NamedFiles,
    /// This session's.
    Session(String),
    /// Its lines, values or rows are of different chats.
    Shared(Form),
    /// A git repository with copies of the files in this folder. They are a chat's only if no
    /// other has worked there.
    Snapshots(Option<PathBuf>),
    /// The function gives the files and folders with the messages of a `Kind::Header`.
    Messages(fn(&Source) -> Vec<PathBuf>),
    /// It names chats, and holds none of their text.
    IdsOnly,
}
