use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::{ChatId, SpaceId, TerminalId, data};
use crate::text::counted;

data! {
    /// What a purge did. It holds no chat text.
    #[derive(Default)]
    pub struct Receipt {
        /// The space's id, or the ids of the forgotten chats with a space between them.
        pub space: String,
        pub chats: usize,
        pub processes: usize,
        /// The programs among those, besides the agents and shells themselves. Names only.
        #[serde(default)]
        pub ended: BTreeSet<String>,
        pub files: usize,
        /// What is still on disk, was saved or was removed. Each note's `outcome` says which.
        #[serde(serialize_with = "with_outcomes")]
        #[ts(as = "Vec<PathNote>")]
        pub kept: Vec<PathNote>,
        pub failed: Vec<PathNote>,
        /// What looked like the user's work, and waits in RAM to be kept or discarded.
        #[serde(default)]
        pub held: Vec<PathNote>,
        /// New hidden files in the project.
        #[serde(default)]
        pub left: Vec<PathNote>,
        /// How many of `files` were records in the layer, by the folder that they were in.
        #[serde(default)]
        pub discarded: BTreeMap<String, usize>,
    }

    /// Something from a space that waits to be kept or discarded.
    pub struct HeldChange {
        pub id: String,
        /// Where it would be kept.
        pub path: PathBuf,
        /// Other places that are kept or discarded with it, such as the other end of a move.
        pub also: Vec<PathBuf>,
        /// The question in plain words, such as "Installed pgpeek, 412 files".
        pub reason: String,
        pub space: String,
        /// Otherwise it waits in RAM, until logout.
        pub on_disk: bool,
        pub may_always_discard: bool,
    }

    pub struct PastReceipt {
        pub of: ReceiptOf,
        #[ts(type = "string")]
        pub at: jiff::Timestamp,
        pub receipt: Receipt,
    }

    #[derive(Copy)]
    #[serde(rename_all = "snake_case")]
    pub enum ReceiptOf {
        Window,
        /// `run` or `ask --incognito`.
        Command,
        /// A saved one.
        Chat,
        /// Changes that had waited were kept or discarded.
        Review,
    }

    /// What a person is about to close.
    #[derive(Copy)]
    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Closing {
        Chat { id: ChatId },
        Terminal { id: TerminalId },
        Space { id: SpaceId },
        App,
    }

    /// The work that closing would destroy.
    #[derive(Default)]
    #[ts(export)]
    pub struct Losses {
        /// A turn is running, or an agent awaits an answer.
        pub turn: bool,
        /// A terminal is busy, or one of `programs` is running.
        pub command: bool,
        pub programs: BTreeSet<String>,
        pub draft: bool,
        /// A scratch folder holds files.
        pub files: bool,
        /// One chat is being deleted, and something was said in it.
        pub messages: bool,
    }

    /// What a person should hear of expiry.
    #[derive(Default)]
    pub struct ExpiryNews {
        pub overdue: usize,
        /// How many of those hold files.
        pub with_files: usize,
        /// Chats that have expired since anyone was last told.
        pub expired: usize,
    }

    pub struct PathNote {
        pub path: PathBuf,
        pub reason: String,
        /// Only in a receipt's `kept`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[ts(optional)]
        pub outcome: Option<PathOutcome>,
    }

    /// What became of a path that is not Sennight's own.
    #[derive(Copy, Default)]
    #[serde(rename_all = "snake_case")]
    pub enum PathOutcome {
        /// Sennight left it as it was.
        #[default]
        OnDisk,
        /// Sennight wrote to it.
        Saved,
        Removed,
        /// The user dropped a change to it that had waited. It is as it was.
        Discarded,
    }

    #[derive(Default)]
    pub struct Swept {
        pub deleted: Vec<ChatId>,
        pub failed: Vec<ChatId>,
    }
}

impl Receipt {
    pub fn new(space: impl ToString) -> Self {
        let space = space.to_string();
        Self { space, ..Self::default() }
    }

    /// Most of `files` are copies that an agent starts with, so with no chat they go unsaid.
    pub fn summary(&self) -> String {
        let (chats, files) =
            (counted(self.chats, "chat", "chats"), counted(self.files, "file", "files"));
        let removed = (self.chats > 0).then(|| format!("Removed {chats} and {files}."));
        let sentences: Vec<_> = removed.into_iter().chain(self.what_stayed()).collect();
        if sentences.is_empty() { "Nothing left.".to_owned() } else { sentences.join(" ") }
    }

    /// A sentence for each of its lists of paths.
    pub fn what_stayed(&self) -> Vec<String> {
        let count = |outcome| self.notes(outcome).count();
        [
            (self.failed.len(), "item", "items", "could not be removed"),
            (self.held.len(), "change was", "changes were", "left waiting for you"),
            (count(PathOutcome::OnDisk), "item is", "items are", "still on disk"),
            (count(PathOutcome::Saved), "item was", "items were", "saved"),
            (count(PathOutcome::Removed), "other item was", "other items were", "removed"),
            (count(PathOutcome::Discarded), "change was", "changes were", "discarded"),
        ]
        .into_iter()
        .filter(|(number, ..)| *number > 0)
        .map(|(number, one, many, rest)| format!("{} {rest}.", counted(number, one, many)))
        .collect()
    }

    pub fn notes(&self, outcome: PathOutcome) -> impl Iterator<Item = &PathNote> {
        let all = self.kept.iter().chain(&self.left);
        all.filter(move |note| note.outcome.unwrap_or_default() == outcome)
    }

    /// Takes in the purge of another space.
    pub fn add(&mut self, mut other: Self) {
        self.chats += other.chats;
        self.failed.append(&mut other.failed);
        self.held.append(&mut other.held);
        for (folder, files) in std::mem::take(&mut other.discarded) {
            *self.discarded.entry(folder).or_default() += files;
        }
        self.add_ended(other);
    }

    /// Takes in what the ending of one agent or shell did. What failed is met again later.
    pub fn add_ended(&mut self, seat: Self) {
        self.processes += seat.processes;
        self.ended.extend(seat.ended);
        self.files += seat.files;
        self.left.extend(seat.left);
        self.discarded.extend(seat.discarded);
        for note in seat.kept {
            if !self.kept.contains(&note) {
                self.kept.push(note);
            }
        }
    }

    /// It is still on disk.
    pub fn keep(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.kept.push(PathNote::new(path, reason));
    }

    pub fn saved(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.kept.push(PathNote::new(path, reason).with(PathOutcome::Saved));
    }

    pub fn removed(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.kept.push(PathNote::new(path, reason).with(PathOutcome::Removed));
    }

    pub fn fail(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.failed.push(PathNote::new(path, reason));
    }
}

impl PathNote {
    pub fn new(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self { path: path.into(), reason: reason.to_string(), outcome: None }
    }

    pub fn with(self, outcome: PathOutcome) -> Self {
        Self { outcome: Some(outcome), ..self }
    }
}

/// So that a script need not know which outcome goes without saying.
fn with_outcomes<S: serde::Serializer>(notes: &[PathNote], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(notes.iter().map(|note| note.clone().with(note.outcome.unwrap_or_default())))
}

impl Swept {
    pub fn add(&mut self, chat: ChatId, purged: crate::Result<Receipt>) {
        match purged {
            Ok(receipt) if receipt.failed.is_empty() => self.deleted.push(chat),
            Ok(_) => self.failed.push(chat),
            Err(error) => {
                // The message may quote a path.
                tracing::warn!(code = ?error.code, "could not delete a chat");
                self.failed.push(chat);
            }
        }
    }
}

/// A receipt as a file to keep: its JSON, with the `time`.
pub fn receipt_file(receipt: &Receipt, time: jiff::Timestamp) -> crate::Result<String> {
    let mut file = serde_json::to_value(receipt)?;
    file["time"] = time.to_string().into();
    Ok(serde_json::to_string_pretty(&file)? + "\n")
}
