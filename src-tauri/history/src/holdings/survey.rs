//! How an agent lists what it keeps of chats.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::PathNote;
use os::environment::Environment;
use walkdir::WalkDir;

use super::owners::Owners;
use super::{Form, Holding, Holdings, Owner};
use crate::contract::{Folder, Kind, Source, Transcripts};
use crate::disk::{is_compressed, name_of, temporary};

/// An agent's part in [`Holdings`].
pub trait Keeps: Transcripts {
    /// Lists all that it keeps of any chat, other than its transcripts.
    fn add_holdings(&self, _survey: &mut Survey) {}

    /// Whether `id` is of the form that the agent generates, and so safe to look for in names and
    /// text. A renamed transcript can have any id, such as `memory`.
    fn is_generated(&self, id: &str) -> bool {
        crate::disk::is_uuid(id)
    }
}

/// A file counts as what it was first added as. One that is not there is passed over.
pub struct Survey<'a> {
    pub folder: Folder,
    pub user: &'a Environment,
    sources: &'a [Arc<Source>],
    /// As text, which is much quicker to hash than a path.
    seen: HashSet<OsString>,
    found: &'a mut Holdings,
}

impl Holdings {
    pub(crate) fn survey(
        agents: &[&'static dyn Keeps],
        user: &Environment,
        sources: &[Arc<Source>],
        unreadable: Vec<PathNote>,
    ) -> Self {
        let mut found = Self { all: Vec::new(), unreadable, owners: Owners::of(agents, sources) };
        for agent in agents {
            let (folder, seen) = (Folder::of(*agent, user), HashSet::new());
            let mut survey = Survey { folder, user, sources, seen, found: &mut found };
            survey.transcripts();
            agent.add_holdings(&mut survey);
        }
        found
    }
}

impl Survey<'_> {
    /// The folder that the agent uses for temporary files.
    pub fn temporary(&self) -> PathBuf {
        temporary(self.user)
    }

    /// A file, or every file in a folder. Each is of the chat whose id is in its path, if any.
    pub fn files(&mut self, path: &Path, what: &'static str) {
        self.files_or(path, what, &Owner::Unknown);
    }

    /// The same, for files that a chat refers to by a name of their own.
    pub fn named_files(&mut self, path: &Path, what: &'static str) {
        self.files_or(path, what, &Owner::WhoeverNamesIt);
    }

    /// The files and folders with the messages of each `Kind::Header`.
    pub fn messages(&mut self, of: impl Fn(&Source) -> Vec<PathBuf>) {
        let (agent, sources) = (self.folder.agent, self.sources);
        for source in sources.iter().filter(|one| one.agent == agent && one.kind == Kind::Header) {
            let owner = Owner::Chat(self.found.owners.chat_of(source));
            of(source).iter().for_each(|path| self.files_or(path, Holding::MESSAGES, &owner));
        }
    }

    /// A file, or every file in a folder, whose lines, values or rows are of different chats.
    pub fn shared(&mut self, path: &Path, what: &'static str, form: Form) {
        for file in self.walk(path) {
            self.add(file.into(), what, form, Owner::EachRecord);
        }
    }

    /// The objects of a git repository that has copies of the files in `worktree`. They are a
    /// chat's only if no other has worked there.
    pub fn snapshots(&mut self, repository: &Path, worktree: Option<&Path>) {
        let inside = |source: &&Arc<Source>| {
            let folders = source.summary.folder.as_ref().zip(worktree);
            source.agent == self.folder.agent
                && folders.is_some_and(|(folder, worktree)| folder.starts_with(worktree))
        };
        let chats = self.sources.iter().filter(inside);
        let chats: HashSet<_> = chats.map(|one| self.found.owners.chat_of(one)).collect();
        let only = chats.iter().next().filter(|_| chats.len() == 1);
        let owner = only.cloned().map_or(Owner::Unknown, Owner::Chat);
        for file in self.walk(&repository.join("objects")) {
            let form = match file.parent().map(name_of) {
                Some("pack") if name_of(&file).ends_with(".pack") => Form::GitPack,
                Some(start) if start.len() == 2 && !name_of(&file).starts_with("tmp") => {
                    Form::GitObject
                }
                _ => continue,
            };
            self.add(file.into(), "a snapshot of a project's files", form, owner.clone());
        }
    }

    fn transcripts(&mut self) {
        let (agent, sources) = (self.folder.agent, self.sources);
        let is_file = |source: &&Arc<Source>| source.kind.is_one_session();
        for source in sources.iter().filter(|source| source.agent == agent).filter(is_file) {
            let owner = Owner::Chat(self.found.owners.chat_of(source));
            self.add(source.path.clone(), Holding::TRANSCRIPT, form_of(&source.path), owner);
        }
    }

    fn files_or(&mut self, path: &Path, what: &'static str, otherwise: &Owner) {
        let above = path.parent().unwrap_or(path);
        for file in self.walk(path) {
            let below = file.strip_prefix(above).unwrap_or(&file);
            let chat = self.found.owners.named_in(below.as_os_str().as_encoded_bytes());
            let owner = chat.cloned().map_or_else(|| otherwise.clone(), Owner::Chat);
            let form = form_of(&file);
            self.add(file.into(), what, form, owner);
        }
    }

    /// The regular files not yet added. No link is followed but `path` itself.
    fn walk(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkDir::new(path) {
            match entry {
                Ok(entry) if self.seen.contains(entry.path().as_os_str()) => {}
                Ok(entry)
                    if entry.file_type().is_file() || entry.depth() == 0 && path.is_file() =>
                {
                    files.push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => {
                    let (Some(path), Some(error)) = (error.path(), error.io_error()) else {
                        continue;
                    };
                    let absent =
                        matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
                    if !absent && self.found.unreadable.iter().all(|note| note.path != path) {
                        self.found.unreadable.push(PathNote::new(path, error));
                    }
                }
            }
        }
        files
    }

    fn add(&mut self, path: Arc<Path>, what: &'static str, form: Form, owner: Owner) {
        if self.seen.insert(path.as_os_str().to_owned()) {
            self.found.all.push(Holding { agent: self.folder.agent, path, what, form, owner });
        }
    }
}

impl Holding {
    /// The [`Self::what`] of a chat's own record.
    pub const TRANSCRIPT: &'static str = "a transcript";
    /// Of a file or a database that has the messages of many chats.
    pub const MESSAGES: &'static str = "a store of messages";
    /// Of what is mostly the agent's own words, in which a common word is not looked for.
    pub const LOG: &'static str = "a log";
}

fn form_of(path: &Path) -> Form {
    if is_compressed(path) { Form::Zstd } else { Form::Plain }
}
