//! An agent without a recipe. The layer covers it, and this says what the layer can't find out.

/// Write one as `Other { name, .., ..Other::NOTHING }`.
pub struct Other {
    /// Its command.
    pub name: &'static str,
    /// Set in every space, so that it hands no chat to a program outside.
    pub variables: &'static [(&'static str, &'static str)],
    /// Variables that each name a history file.
    pub moved: &'static [&'static str],
    /// Its records at the top of a project, both files and folders.
    pub histories: &'static [&'static str],
    /// Under the home folder. All that they hold is records, but for `yours`.
    pub folders: &'static [&'static str],
    /// Under the home folder: settings, skills, MCP servers, sign-ins and work.
    pub yours: &'static [&'static str],
    pub checkpoints: Option<Checkpoints>,
}

/// Commits that it keeps in the repository where it works.
pub struct Checkpoints {
    /// Under the home folder. It holds `ID/ID.json` for each session.
    pub sessions: &'static str,
    /// The key of that file which names the working folder.
    pub key: &'static str,
    /// A session's refs are in `ID/` below this, and its commits' messages hold that id.
    pub refs: &'static str,
}

impl Other {
    pub const NOTHING: Self = Self {
        name: "",
        variables: &[],
        moved: &[],
        histories: &[],
        folders: &[],
        yours: &[],
        checkpoints: None,
    };
}
