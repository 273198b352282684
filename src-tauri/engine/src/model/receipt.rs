use std::path::PathBuf;

use super::{ChatId, data};
use crate::text::counted;

data! {
    /// What a purge did. It holds no chat text.
    #[derive(Default)]
    pub struct Receipt {
        /// The space's id, or the session id of a forgotten Earlier chat.
        pub space: String,
        pub chats: usize,
        pub processes: usize,
        pub files: usize,
        pub kept: Vec<PathNote>,
        pub failed: Vec<PathNote>,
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
