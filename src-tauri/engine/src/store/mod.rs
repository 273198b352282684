//! Where chats are kept: SQLite for saved ones, memory for incognito ones.

mod deletion;
mod expiry;
mod loan;
mod memory;
mod open;
mod reserve;
mod rows;
mod sqlite;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
pub use loan::{Loan, Seen};
pub use memory::Memory;
use model::{ChatId, Entry, Error, Kind, Result};
use serde::{Deserialize, Serialize};
pub use sqlite::Store;

/// A quick chat expires when it has been idle for longer than this.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
pub const DAY: SignedDuration = SignedDuration::from_hours(24);
/// A long chat is read, written and erased about this much at a time, so that others get a turn.
pub const PIECE_BYTES: usize = model::limits::MB;

/// The entries of a new chat, a piece at a time.
pub type Pieces<'a> = &'a mut dyn Iterator<Item = Result<Vec<Entry>>>;

/// Everything about a chat but its entries and its draft.
#[derive(Debug, Clone, PartialEq)]
pub struct Record {
    pub id: ChatId,
    pub kind: Kind,
    pub archived: bool,
    pub agent: String,
    pub last_activity: Timestamp,
    /// When a sweep first found it overdue.
    pub overdue_since: Option<Timestamp>,
    /// Since then, for how long the warning has been on show.
    pub shown: SignedDuration,
    /// When that warning ends, as the last sweep saw it.
    pub deletes_at: Option<Timestamp>,
    /// The clock has jumped forward, and no timed sweep deletes it until then.
    pub spared_until: Option<Timestamp>,
    /// Someone was notified of its last day or, once it is overdue, of that.
    pub warned: bool,
    pub unseen: bool,
    pub entries: usize,
    pub details: Details,
}

/// The parts of a record that can tell what a chat is about.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub name: String,
    /// The user chose the name, so the agent's title doesn't replace it.
    pub renamed: bool,
    /// It has no tab.
    pub put_away: bool,
    /// Set while a terminal has it.
    pub loan: Option<Loan>,
    /// A second message was sent. Some agents then title the session after the latest.
    pub name_settled: bool,
    /// The folder that the user chose, if any.
    pub folder: Option<PathBuf>,
    /// The agent's session, once it holds the conversation.
    pub session: Option<String>,
    pub session_started: Option<Timestamp>,
    /// The Earlier chat that this one continues.
    pub origin: Option<String>,
    /// If it was copied straight from that chat: the last activity there, at that time.
    pub origin_as_of: Option<Timestamp>,
    /// The model, mode and so on that the user picked, by option id.
    pub options: BTreeMap<String, String>,
    /// What its agent's variable named when it began, and so whose account it has. Empty: nothing.
    pub account_folder: Option<String>,
    /// Set if its agent may reach this model and nothing else.
    pub local: Option<model::LocalModel>,
    /// Set once a message has been masked.
    pub masking: Option<Masking>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Masking {
    /// The folders that `ask` was run in, whose terms hold here too.
    pub near: Vec<PathBuf>,
    /// It has masked secrets, and has not yet said that a restart took their values.
    pub has_secrets: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    pub text: String,
    /// Messages waiting their turn. After a restart they come back as part of the draft.
    pub queued: Vec<String>,
}

impl Record {
    pub fn new(id: ChatId, agent: &str, now: Timestamp) -> Self {
        Self {
            id,
            kind: Kind::Quick,
            archived: false,
            agent: agent.to_owned(),
            last_activity: now,
            overdue_since: None,
            shown: SignedDuration::ZERO,
            deletes_at: None,
            spared_until: None,
            warned: false,
            unseen: false,
            entries: 0,
            details: Details::default(),
        }
    }

    /// Notes activity. It never moves back, so a clock set back can't age a chat.
    pub fn touch(&mut self, at: Timestamp) {
        self.last_activity = self.last_activity.max(at);
        self.overdue_since = None;
        self.warned = false;
    }

    pub fn is_tab(&self) -> bool {
        self.is_listed() && !self.details.put_away
    }

    pub fn is_listed(&self) -> bool {
        !self.archived && matches!(self.kind, Kind::Quick | Kind::Kept)
    }

    pub fn can_expire(&self) -> bool {
        !self.archived && self.kind == Kind::Quick
    }
}

/// A chat that is being purged is no longer found by any of these, so nothing brings it back.
pub trait Records: Send + Sync {
    /// All or nothing. It counts the entries itself.
    fn insert(&self, record: &Record, pieces: Pieces) -> Result<()>;
    fn get(&self, id: ChatId) -> Result<Record>;
    /// Most recently active first.
    fn list(&self) -> Result<Vec<Record>>;
    /// Changes the record and writes the entries at their indexes, all or nothing.
    fn write(
        &self,
        id: ChatId,
        entries: &[(usize, &Entry)],
        change: &mut dyn FnMut(&mut Record),
    ) -> Result<Record>;
    /// It stops early, after the entry that takes it to `bytes`.
    fn entries(&self, id: ChatId, range: Range<usize>, bytes: usize) -> Result<Vec<Entry>>;
    fn draft(&self, id: ChatId) -> Result<Draft>;
    fn set_draft(&self, id: ChatId, draft: &Draft) -> Result<()>;
    /// Notes whether its agent runs, for the start that follows a crash.
    fn set_live(&self, _id: ChatId, _live: bool) -> Result<()> {
        Ok(())
    }
}

/// Takes entries up to the one that makes `bytes`.
pub fn up_to<'a>(entries: impl Iterator<Item = &'a Entry>, bytes: usize) -> Vec<Entry> {
    let mut taken = 0;
    let fits = |entry: &&Entry| {
        let before = taken;
        taken += entry.bytes();
        before < bytes
    };
    entries.take_while(fits).cloned().collect()
}

pub fn no_such_chat(id: impl std::fmt::Display) -> Error {
    Error::not_found(format!("There is no chat with the id {id}."))
}
