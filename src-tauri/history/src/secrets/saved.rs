//! Sennight's own chats: their rows, which the engine reads, and their private homes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use memchr::memmem;
use model::{EarlierChat, Result};
use walkdir::WalkDir;

use crate::forget::History;
use crate::holdings::{At, Form, Holding, Owner, Piece};
use crate::lines::read_span;
use crate::private_home::holdings_in_private_home;
use crate::said::Shape;

/// The part of a file in which to look for the id of a session.
const HEAD: u64 = 64 << 10;
const SQLITE: &[u8] = b"SQLite format 3\0";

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
    pub listed: EarlierChat,
    /// Why it must be left as it is for now.
    pub busy: Option<String>,
    pub home: PathBuf,
    /// Its own agent's, and those of any that it may have run.
    pub agent_folders: Vec<AgentFolder>,
    /// The folders in it that hold only what the chat was given or made.
    pub own_folders: Vec<PathBuf>,
    /// But for what has one of these names there, which is the user's sign-in or settings.
    pub shared: Vec<OsString>,
    /// The files, outside its home, of the changes that wait on disk with it.
    pub waiting: Vec<PathBuf>,
    /// The ids of its agent's sessions.
    pub sessions: Vec<String>,
}

/// The folder in a private home to which `variable` leads an agent.
pub struct AgentFolder {
    pub agent: &'static dyn History,
    pub variable: &'static str,
    pub folder: PathBuf,
}

impl SavedChat {
    pub fn new(listed: EarlierChat, home: PathBuf) -> Self {
        let (busy, agent_folders, own_folders, shared, waiting, sessions) = Default::default();
        Self { listed, busy, home, agent_folders, own_folders, shared, waiting, sessions }
    }

    pub fn id(&self) -> &str {
        &self.listed.id
    }

    /// A private home also has links to the user's files and copies of their settings, and a
    /// change to a sign-in there would be handed back. So only what is known to be the chat's counts.
    pub(crate) fn holdings(&self) -> Vec<Holding> {
        let Ok(real_home) = self.home.canonicalize() else { return Vec::new() };
        let agent_folders = self.agent_folders.iter().filter(|it| it.folder.is_dir());
        let mut all: Vec<_> = agent_folders
            .flat_map(|it| {
                holdings_in_private_home(it.agent, &self.home, (it.variable, &it.folder)).all
            })
            .collect();
        all.retain(|one| one.path.canonicalize().is_ok_and(|at| at.starts_with(&real_home)));

        let known: HashSet<_> = all.iter().map(|one| one.path.clone()).collect();
        let is_passed_over = |entry: &walkdir::DirEntry| {
            self.agent_folders.iter().any(|it| it.folder == entry.path())
                || entry.depth() > 1 && self.shared.iter().any(|name| name == entry.file_name())
        };
        let rest = WalkDir::new(&self.home).into_iter().filter_entry(|one| !is_passed_over(one));
        let files = rest.flatten().filter(|entry| entry.file_type().is_file());
        all.extend(files.filter(|file| !known.contains(file.path())).filter_map(|file| {
            Some(Holding { form: self.form_if_own(file.path())?, ..Holding::raw(file.path()) })
        }));
        all.extend(
            self.waiting.iter().map(|file| Holding { form: Form::Data, ..Holding::raw(file) }),
        );
        all.iter_mut().for_each(|one| one.owner = Owner::Chat(self.id().into()));
        all
    }

    fn form_if_own(&self, path: &Path) -> Option<Form> {
        let head = File::open(path).and_then(|file| read_span(&file, 0..HEAD)).ok()?;
        let name = path.strip_prefix(&self.home).unwrap_or(path).as_os_str().as_encoded_bytes();
        let names = |id: &String| {
            [name, &head].iter().any(|in_| memmem::find(in_, id.as_bytes()).is_some())
        };
        let is_in_own_folder = self.own_folders.iter().any(|folder| path.starts_with(folder));
        // A database's log is read with it.
        if ["-wal", "-shm", "-journal"].iter().any(|end| name.ends_with(end.as_bytes())) {
            None
        } else if is_in_own_folder {
            Some(if head.starts_with(SQLITE) { Form::Database(|_, _| true) } else { Form::Data })
        } else {
            self.sessions.iter().filter(|id| id.len() >= 8).any(names).then_some(Form::Plain)
        }
    }
}

impl Saved<'_> {
    /// Gives `visit` each row of a chat.
    pub(crate) fn read(&self, chat: &str, mut visit: impl FnMut(&Piece)) -> Result<()> {
        self.rows.read(chat, &mut |row| visit(&own_row(row)))
    }
}

pub(crate) fn own_row(bytes: &[u8]) -> Piece<'_> {
    Piece { bytes, at: At::Unpacked, shape: Shape::OwnRows }
}
