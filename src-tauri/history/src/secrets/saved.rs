//! Sennight's own chats: their rows, which the engine reads, and their private homes.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use memchr::memmem;
use model::{Result, SecretChat};
use walkdir::WalkDir;

use super::findings::Seen;
use crate::forget::History;
use crate::holdings::{Form, Holding};
use crate::lines::read_span;
use crate::twin::holdings_in_twin;

/// The part of a file in which to look for the id of a session.
const HEAD: u64 = 64 << 10;

pub struct Saved<'a> {
    pub chats: Vec<SavedChat>,
    pub rows: &'a dyn Rows,
    pub database: PathBuf,
}

/// Each row is JSON.
pub trait Rows: Sync {
    fn read(&self, chat: &str, visit: &mut dyn FnMut(&[u8])) -> Result<()>;

    /// Replaces each row for which `change` gives something, and leaves no copy of the old one.
    fn rewrite(&self, chat: &str, change: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Result<()>;
}

/// Without a database, the other programs' chats are still searched.
pub struct NoRows;

impl Rows for NoRows {
    fn read(&self, _: &str, _: &mut dyn FnMut(&[u8])) -> Result<()> {
        Ok(())
    }

    fn rewrite(&self, _: &str, _: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Result<()> {
        Ok(())
    }
}

pub struct SavedChat {
    pub(super) seen: Seen,
    pub home: PathBuf,
    /// Its own agent's, and those of any that it may have run.
    pub twins: Vec<Twin>,
    /// The folders in it that hold only what the chat was given or made.
    pub own_folders: Vec<PathBuf>,
    /// The ids of its agent's sessions.
    pub sessions: Vec<String>,
}

/// The folder in a private home to which `variable` leads an agent.
pub struct Twin {
    pub agent: &'static dyn History,
    pub variable: &'static str,
    pub folder: PathBuf,
}

/// A file that holds something of a chat.
pub struct Place {
    pub path: Arc<Path>,
    pub form: Form,
    /// Unless it is one whose files we don't know.
    pub agent: Option<&'static dyn History>,
}

impl Place {
    pub fn of(holding: &Holding, agents: &[&'static dyn History]) -> Self {
        let agent = agents.iter().find(|agent| agent.name() == holding.agent.name()).copied();
        Self { path: holding.path.clone(), form: holding.form, agent }
    }
}

impl SavedChat {
    pub fn new(chat: SecretChat, last_activity: Timestamp, home: PathBuf) -> Self {
        let (twins, own_folders, sessions) = Default::default();
        Self { seen: Seen { chat, last_activity }, home, twins, own_folders, sessions }
    }

    pub fn id(&self) -> &str {
        &self.seen.chat.id
    }

    /// A private home also has links to the user's files and copies of their settings, and a
    /// change to a sign-in there would be handed back. So only what is known to be the chat's counts.
    pub(crate) fn places(&self) -> Vec<Place> {
        let Ok(real_home) = self.home.canonicalize() else { return Vec::new() };
        let mut places = Vec::new();
        for Twin { agent, variable, folder } in self.twins.iter().filter(|one| one.folder.is_dir())
        {
            let holdings = holdings_in_twin(*agent, &self.home, (variable, folder));
            places.extend(holdings.all.iter().map(|holding| Place::of(holding, &[*agent])));
        }
        places.retain(|place| place.path.canonicalize().is_ok_and(|at| at.starts_with(&real_home)));

        let known: HashSet<_> = places.iter().map(|place| place.path.clone()).collect();
        let is_an_agents = |path: &Path| self.twins.iter().any(|twin| twin.folder == path);
        let rest =
            WalkDir::new(&self.home).into_iter().filter_entry(|one| !is_an_agents(one.path()));
        let files = rest.flatten().filter(|entry| entry.file_type().is_file());
        let own = files.filter(|file| !known.contains(file.path()) && self.owns(file.path()));
        let place = |path: PathBuf| Place { path: path.into(), form: Form::Plain, agent: None };
        places.extend(own.map(|file| place(file.into_path())));
        places
    }

    /// Only text: a binary file of an unknown form may have checksums.
    fn owns(&self, path: &Path) -> bool {
        let Ok(head) = File::open(path).and_then(|file| read_span(&file, 0..HEAD)) else {
            return false;
        };
        let name = path.strip_prefix(&self.home).unwrap_or(path).as_os_str().as_encoded_bytes();
        let names = |id: &String| {
            [name, &head].iter().any(|in_| memmem::find(in_, id.as_bytes()).is_some())
        };
        !head.contains(&0)
            && (self.own_folders.iter().any(|folder| path.starts_with(folder))
                || self.sessions.iter().filter(|id| id.len() >= 8).any(names))
    }
}
