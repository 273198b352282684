//! Every place that holds something of a chat: transcripts, side files, shared histories, snapshots
//! and database rows. No sign-in, setting or project is among them.

mod git;
mod owners;
mod read;
mod survey;

use std::path::Path;
use std::sync::Arc;

use model::PathNote;

use self::owners::Owners;
pub use self::read::{At, Piece};
pub use self::survey::{Keeps, Survey};
use super::contract::Transcripts;
use super::json::Json;

/// What there was when it was made. It holds no text.
pub struct Holdings {
    pub all: Vec<Holding>,
    /// What could not be listed or understood.
    pub unreadable: Vec<PathNote>,
    owners: Owners,
}

/// One file.
pub struct Holding {
    pub agent: &'static dyn Transcripts,
    pub path: Arc<Path>,
    /// For people, such as "a prompt history".
    pub what: &'static str,
    pub form: Form,
    pub owner: Owner,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// JSON, JSON Lines, text or an image, as it lies on the disk.
    Plain,
    /// A JSON document of which only these values are of chats. The rest may be a sign-in.
    Values(fn(Json) -> Vec<Json>),
    Zstd,
    GitObject,
    GitPack,
    /// SQLite, of which only the tables that pass this test, by name and columns, are of chats.
    Database(fn(&str, &[String]) -> bool),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// All of the file is this chat's. A sub-agent's is its parent's.
    Chat(Arc<str>),
    /// Each line, value or row is of the chat that it names: see [`Holdings::chat_at`].
    EachRecord,
    /// It is of the chats that give its name: see [`Holdings::chats_naming`].
    WhoeverNamesIt,
    /// Its chat is gone, or it is common to many.
    Unknown,
}
