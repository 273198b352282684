//! Every agent's recipe: which variables to redirect, and what to share in.
//!
//! A recipe lists what comes in, so a record that a new version starts to keep stays private.

pub mod claude;
pub mod codex;
pub mod gemini;
pub mod opencode;

use std::path::Path;

use model::Result;

use super::builder::Builder;

pub const RECIPES: [&Recipe; 4] =
    [&claude::RECIPE, &codex::RECIPE, &gemini::RECIPE, &opencode::RECIPE];

pub struct Recipe {
    pub name: &'static str,
    /// The variable that moves the agent's folder.
    pub variable: &'static str,
    /// What the variable stands for when it is unset, under the user's home folder.
    pub default: &'static str,
    /// What it points at in a space, under the private home.
    pub twin: &'static str,
    /// The agent's folder, under the one that the variable names.
    pub inner: &'static str,
    /// The names by which the agent is started: its command first, then adapters and npm packages.
    pub programs: &'static [&'static str],
    /// Paths under the agent's folder. A `*` in the last part stands for any text.
    pub shares: &'static [(&'static str, Share)],
    /// Entries of the agent's folder that stay out, even if a setting names them.
    pub records: &'static [&'static str],
    /// The file in the agent's folder that holds a refresh token which works only once.
    pub renewed: Option<&'static str>,
    /// Variables that would send records elsewhere. If set, they point into the private home.
    pub escapes: &'static [&'static str],
    /// Variables by which a running agent marks its children, which then behave differently.
    pub markers: &'static [&'static str],
    /// The file in the agent's folder that must be filtered, and can name others there.
    pub settings: Option<&'static str>,
    /// Does what a list can't say. An invalid file refuses this agent, and stops no other.
    pub furnish: fn(&mut Builder, real: &Path, twin: &Path) -> Result<()>,
}

#[derive(Clone, Copy)]
pub enum Share {
    /// Linked, and handed back if the agent replaces the link.
    Credentials,
    /// Installed code, which is large and which no chat writes to.
    Link,
    /// Copied to this depth, because an agent writes what it is told to remember into such files.
    /// Large files are linked, and so are deeper folders once there are too many.
    Copied(u8),
    /// Copied, together with the files that it imports by `@path`.
    Instructions,
}

use Share::Copied;

const FILE: Share = Copied(0);
/// At least each skill's own files. Its subfolders can hold whole installed programs.
const SKILLS: Share = Copied(2);
const TREE: Share = Copied(5);
