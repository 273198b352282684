//! Finds the files in an agent's stores.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::PathNote;
use walkdir::WalkDir;

use super::owners::Owners;
use super::{Form, Holding, Holdings, Owner, Reading, Store};
use crate::contract::{Folder, Kind, Source};
use crate::disk::{is_compressed, name_of};

struct Survey<'a> {
    folder: &'a Arc<Folder>,
    sources: Vec<&'a Source>,
    found: &'a mut Holdings,
}

impl Holdings {
    pub(crate) fn new(sources: &[Arc<Source>], unreadable: Vec<PathNote>) -> Self {
        Self { all: Vec::new(), unreadable, owners: Owners::of(sources), seen: HashSet::new() }
    }

    /// Adds the folder's transcripts among `sources`, and the files in its `stores`.
    pub(crate) fn survey<'a>(
        &mut self,
        folder: &Arc<Folder>,
        sources: &[Arc<Source>],
        stores: impl Iterator<Item = &'a Store>,
    ) {
        let sources =
            sources.iter().map(|one| &**one).filter(|one| one.folder == *folder).collect();
        let mut survey = Survey { folder, sources, found: self };
        for source in survey.sources.clone().iter().filter(|one| one.kind.is_one_session()) {
            let (path, owner) = (source.path.clone(), survey.owner(&source.summary.id));
            survey.add(path, Holding::TRANSCRIPT, form_of(&source.path, Form::Plain), owner);
        }
        stores.for_each(|store| survey.store(store));
    }
}

impl Survey<'_> {
    fn store(&mut self, Store { path, what, reading }: &Store) {
        match reading {
            Reading::Files => self.files_or(path, what, Form::Plain, &Owner::Unknown),
            Reading::Work => self.files_or(path, what, Form::Data, &Owner::Unknown),
            Reading::NamedFiles => self.files_or(path, what, Form::Plain, &Owner::WhoeverNamesIt),
            Reading::Session(id) => self.files_or(path, what, Form::Plain, &self.owner(id)),
            Reading::Shared(form) => {
                for file in self.walk(path) {
                    if self.folder.agent.leaves_chat().is_some() {
                        self.found.owners.distrust(&file);
                    }
                    self.add(file.into(), what, *form, Owner::EachRecord);
                }
            }
            Reading::Snapshots(worktree) => self.snapshots(path, what, worktree.as_deref()),
            Reading::Messages(files) => {
                for source in self.sources.clone().iter().filter(|one| one.kind == Kind::Header) {
                    let owner = self.owner(&source.summary.id);
                    files(source)
                        .iter()
                        .for_each(|at| self.files_or(at, what, Form::Plain, &owner));
                }
            }
            Reading::IdsOnly => {}
        }
    }

    fn owner(&self, session: &str) -> Owner {
        self.found.owners.chat_of(session).map_or(Owner::Unknown, Owner::Chat)
    }

    fn snapshots(&mut self, repository: &Path, what: &'static str, worktree: Option<&Path>) {
        let inside = |source: &&&Source| {
            let folders = source.summary.folder.as_ref().zip(worktree);
            folders.is_some_and(|(folder, worktree)| folder.starts_with(worktree))
        };
        let chats = self.sources.iter().filter(inside);
        let chats: HashSet<_> =
            chats.filter_map(|one| self.found.owners.chat_of(&one.summary.id)).collect();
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
            self.add(file.into(), what, form, owner.clone());
        }
    }

    fn files_or(&mut self, path: &Path, what: &'static str, form: Form, otherwise: &Owner) {
        let above = path.parent().unwrap_or(path);
        for file in self.walk(path) {
            let below = file.strip_prefix(above).unwrap_or(&file);
            let chat = self.found.owners.named_in(below.as_os_str().as_encoded_bytes());
            let owner = chat.cloned().map_or_else(|| otherwise.clone(), Owner::Chat);
            let form = form_of(&file, form);
            self.add(file.into(), what, form, owner);
        }
    }

    /// The regular files not yet added. No link is followed but `path` itself.
    fn walk(&mut self, path: &Path) -> Vec<PathBuf> {
        let mut files = Vec::new();
        for entry in WalkDir::new(path) {
            match entry {
                Ok(entry) if self.found.seen.contains(entry.path().as_os_str()) => {}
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
        if self.found.seen.insert(path.as_os_str().to_owned()) {
            self.found.all.push(Holding {
                folder: Some(self.folder.clone()),
                path,
                what,
                form,
                owner,
            });
        }
    }
}

fn form_of(path: &Path, otherwise: Form) -> Form {
    if is_compressed(path) { Form::Zstd } else { otherwise }
}
