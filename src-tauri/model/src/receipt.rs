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
        pub reason: String,
        pub space: String,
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

    pub fn summary(&self) -> String {
        let (chats, files) =
            (counted(self.chats, "chat", "chats"), counted(self.files, "file", "files"));
        let processes = counted(self.processes, "process", "processes");
        format!("Removed {chats} and {files}, and ended {processes}.")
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
        self.kept.extend(
            seat.kept.into_iter().filter(|note| !self.kept.contains(note)).collect::<Vec<_>>(),
        );
    }

    pub fn keep(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.kept.push(PathNote::new(path, reason));
    }

    pub fn fail(&mut self, path: impl Into<PathBuf>, reason: impl ToString) {
        self.failed.push(PathNote::new(path, reason));
    }
}

impl PathNote {
    pub fn new(path: impl Into<PathBuf>, reason: impl ToString) -> Self {
        Self { path: path.into(), reason: reason.to_string() }
    }
}

impl Swept {
    pub fn add(&mut self, chat: ChatId, whole: crate::Result<bool>) {
        match whole {
            Ok(true) => self.deleted.push(chat),
            Ok(false) => self.failed.push(chat),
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
