//! Every place that holds something of a chat: transcripts, side files, shared histories, snapshots
//! and database rows. No sign-in, setting or project is among them.

mod git;
mod leftovers;
mod owners;
mod read;
mod store;
mod survey;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use model::PathNote;

pub(crate) use self::leftovers::{note_leftovers, unchecked};
use self::owners::Owners;
pub use self::read::{At, Piece};
pub use self::store::{Reading, Store, Table, Tables};
use super::contract::{Folder, Transcripts};
use super::json::Json;

/// What there was when it was made. It holds no text.
pub struct Holdings {
    pub all: Vec<Holding>,
    /// What could not be listed or understood.
    pub unreadable: Vec<PathNote>,
    owners: Owners,
    /// The paths in `all`, as text, which is much quicker to hash.
    seen: HashSet<OsString>,
}

/// One file.
pub struct Holding {
    /// That of the agent that keeps it, unless that is one whose files we don't know.
    pub folder: Option<Arc<Folder>>,
    pub path: Arc<Path>,
    /// For people, such as "a prompt history".
    pub what: &'static str,
    pub form: Form,
    pub owner: Owner,
}

impl Holding {
    /// The [`Self::what`] of a chat's own record.
    pub const TRANSCRIPT: &'static str = "a transcript";
    /// Of a file or a database that has the messages of many chats.
    pub const MESSAGES: &'static str = "a store of messages";
    /// Of what is mostly the agent's own words, in which a common word is not looked for.
    pub const LOG: &'static str = "a log";

    pub fn agent(&self) -> Option<&'static dyn Transcripts> {
        self.folder.as_ref().map(|folder| folder.agent)
    }

    /// Why it is never changed, nor read beyond what is of chats.
    pub(crate) fn why_untouched(&self) -> Option<&'static str> {
        let is_editors = matches!(self.form, Form::Tables(tables) if tables.is_untouched);
        let state = "it is an editor's own state, which Sennight never changes";
        self.agent()?.read_only().or(is_editors.then_some(state))
    }

    pub(crate) fn is_database(&self) -> bool {
        matches!(self.form, Form::Database(_) | Form::Tables(_))
    }
}

#[derive(Clone, Copy)]
pub enum Form {
    /// JSON, JSON Lines, text or an image, as it lies on the disk.
    Plain,
    /// The same, but any JSON in it is not known to be an agent's record.
    Data,
    /// Any file, with no regard to what it holds.
    Bytes,
    /// A JSON document of which only these values are of chats. The rest may be a sign-in.
    Values(fn(Json) -> Vec<Json>),
    Zstd,
    GitObject,
    GitPack,
    /// SQLite, of which only the tables that pass this test, by name and columns, are of chats.
    Database(fn(&str, &[String]) -> bool),
    /// SQLite, of which only these rows are.
    Tables(Tables),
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
