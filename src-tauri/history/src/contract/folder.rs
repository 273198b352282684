//! Where an agent keeps its chats, and what a path there is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use os::environment::Environment;

use super::Transcripts;
use crate::disk::is_uuid;

/// Begins the name of the file that stands in for a chat while Forget is unfinished.
pub const MARKER_PREFIX: &str = "sennight-forgetting-";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A transcript in JSON Lines, compressed if its name ends in `.zst`.
    Lines,
    /// A transcript as one JSON document.
    Document,
    /// A JSON document about a session whose messages are in other files.
    Header,
    /// What was typed in many sessions. See `prompts.rs`.
    Prompts,
    /// Many sessions, in SQLite.
    Database,
    /// The names that the user gave to chats. It lies directly in the agent's folder.
    Names,
    /// Forget's own file. No agent returns this.
    Marker,
    /// Named like a transcript, where the agent is not known to keep one. No agent returns this.
    Misplaced,
}

impl Kind {
    /// Whether a file of this kind is one session's, and goes with it.
    pub fn is_one_session(self) -> bool {
        matches!(self, Self::Lines | Self::Document | Self::Header)
    }
}

#[derive(Default)]
pub struct Places {
    pub folder: PathBuf,
    /// The subfolders that hold transcripts. An empty name stands for the folder itself.
    pub trees: &'static [&'static str],
    /// A database that the user moved or renamed. It may be relative to the folder.
    pub database: Option<PathBuf>,
    /// The name of a file in a tree that describes every transcript below its own folder.
    pub label: Option<&'static str>,
}

/// One agent's [`Places`] for one user, as full paths.
#[derive(Clone)]
pub struct Folder {
    /// With the variables that lead the agent here.
    pub user: Arc<Environment>,
    /// A profile's name, or the folder's own, unless it is the one that the agent uses unasked.
    pub account: Option<String>,
    /// Nothing names it: it lies beside the usual one, and may as well be a backup.
    pub is_unnamed: bool,
    pub agent: &'static dyn Transcripts,
    pub path: PathBuf,
    pub trees: Vec<PathBuf>,
    pub database: Option<PathBuf>,
    pub label: Option<&'static str>,
}

/// A description that has been edited is another agent under the same name.
impl PartialEq for Folder {
    fn eq(&self, other: &Self) -> bool {
        self.agent == other.agent
            && self.agent.name().as_ptr() == other.agent.name().as_ptr()
            && self.path.as_os_str() == other.path.as_os_str()
            && (&self.account, self.is_unnamed) == (&other.account, other.is_unnamed)
    }
}

impl Folder {
    pub fn all(agent: &'static dyn Transcripts, user: &Arc<Environment>) -> Vec<Self> {
        agent.places(user).into_iter().map(|places| Self::at(agent, places, user)).collect()
    }

    pub fn at(agent: &'static dyn Transcripts, places: Places, user: &Arc<Environment>) -> Self {
        let Places { folder, trees, database, label } = places;
        let path = std::path::absolute(&folder).unwrap_or(folder);
        let trees = trees.iter().map(|tree| path.iter().chain(Path::new(tree)).collect()).collect();
        let database = database.map(|name| path.join(name));
        Self {
            user: user.clone(),
            account: None,
            is_unnamed: false,
            agent,
            path,
            trees,
            database,
            label,
        }
    }

    /// Whether any file of chats is there.
    pub fn has_chats(&self) -> bool {
        let is_one = |path: &Path| !matches!(self.kind_of(path), None | Some(Kind::Misplaced));
        let enters = |path: &Path| {
            self.may_hold_chats(path) || self.trees.iter().any(|tree| tree.starts_with(path))
        };
        let walk = walkdir::WalkDir::new(&self.path).follow_links(true).into_iter();
        let mut found = walk.filter_entry(|it| !it.file_type().is_dir() || enters(it.path()));
        self.database.as_ref().is_some_and(|path| path.is_file())
            || found.any(|entry| entry.is_ok_and(|it| is_one(it.path())))
    }

    /// The names that lead to `path` from the tree it is in.
    pub fn below_tree<'a>(&self, path: &'a Path) -> Option<Vec<&'a str>> {
        let rest = self.trees.iter().find_map(|tree| path.strip_prefix(tree).ok())?;
        Some(rest.iter().map(|name| name.to_str().unwrap_or("?")).collect())
    }

    /// Whether a folder at `path` could hold transcripts.
    pub fn may_hold_chats(&self, path: &Path) -> bool {
        self.below_tree(path).is_some_and(|names| self.agent.may_hold_chats(&names))
    }

    /// What a file at `path` would be, by its name alone.
    pub fn kind_of(&self, path: &Path) -> Option<Kind> {
        let name = path.file_name()?.to_str()?;
        let parent = path.parent()?;
        if self.database.as_deref() == Some(path) {
            return Some(Kind::Database);
        }
        if parent == self.path {
            let marker = name.starts_with(MARKER_PREFIX).then_some(Kind::Marker);
            return marker.or_else(|| self.agent.kind_at_top(name));
        }
        let folders = self.below_tree(parent)?;
        // macOS leaves `._name` beside each file that it copies to another file system.
        if name.starts_with('.') || !self.agent.may_hold_chats(&folders) {
            return None;
        }
        let (stem, extension) = name.rsplit_once('.')?;
        let misplaced = (extension == "jsonl" && is_uuid(stem)).then_some(Kind::Misplaced);
        self.agent.kind_in_tree(&folders, stem, extension).or(misplaced)
    }
}
