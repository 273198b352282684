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
}

impl Other {
    pub const NOTHING: Self =
        Self { name: "", variables: &[], moved: &[], histories: &[], folders: &[], yours: &[] };
}
