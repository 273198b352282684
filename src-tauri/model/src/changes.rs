use super::data;

data! {
    /// Each file that a chat's turns have changed, from before the first of them until now.
    pub struct Changes {
        pub files: Vec<ChangedFile>,
        /// What commands changed is included, and not only the agent's edits.
        pub with_commands: bool,
        /// How many more files there are.
        pub left_out: usize,
    }

    pub struct ChangedFile {
        /// Relative to the chat's folder, if it is in there.
        pub path: String,
        pub fate: FileFate,
        pub added: usize,
        pub removed: usize,
        pub hunks: Vec<Hunk>,
        /// Why no lines are shown.
        pub note: Option<String>,
    }

    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum FileFate {
        Added,
        Changed,
        Deleted,
    }

    pub struct Hunk {
        /// The number of its first line, before and after.
        pub old_start: usize,
        pub new_start: usize,
        /// Each starts with `+`, `-` or a space.
        pub lines: Vec<String>,
    }
}
