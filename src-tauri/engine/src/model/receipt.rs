use std::path::PathBuf;

use super::{ChatId, data};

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
