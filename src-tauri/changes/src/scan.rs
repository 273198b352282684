//! Finds what was changed in a folder that stands for a real one, and compares it with that.

use std::collections::{BTreeMap, HashSet};
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use layer::upper;
use os::change::allow_reading;
use os::files::{self, Identity, Stamp};
use serde::{Deserialize, Serialize};

use crate::stored::Stored;

/// A private folder, and the real one that it stands for.
pub struct Root<'a> {
    pub private: PathBuf,
    pub path: PathBuf,
    /// By the clock that stamps files.
    pub started: SystemTime,
    pub is_temporary: bool,
    /// What a private home's folder held at the start. An overlay's holds only its changes.
    pub before: Option<&'a Listing>,
    /// Paths in it that are dealt with in another way.
    pub passed_over: Vec<PathBuf>,
}

pub type Listing = Vec<(Stored, Listed)>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    stamp: Stamp,
    changed: SystemTime,
    born: Option<SystemTime>,
}

impl Listed {
    pub fn of(path: &Path, found: &Metadata) -> Self {
        let (inode, born) = files::origin(path, found);
        Self { stamp: Stamp { inode, ..Stamp::of(found) }, changed: files::changed(found), born }
    }
}

/// An entry that may differ from the real one: opening a file for writing copies it.
pub struct Found {
    pub private: PathBuf,
    pub path: PathBuf,
    /// `None` if it was deleted.
    pub now: Option<Metadata>,
    /// It is older than the space, and was not in this place before.
    pub is_older: bool,
    /// The repository that was already around it.
    pub repository: Option<PathBuf>,
    /// The worktree of a real repository that it is in, or is.
    pub worktree: Option<PathBuf>,
    /// The topmost folder around it that is older than the space.
    pub older_folder: Option<PathBuf>,
    /// Whether the space could see what has that path outside.
    was_seen: bool,
    /// A folder above it has taken the place of something else, or of nothing.
    is_below_new: bool,
}

/// An entry that does.
pub struct Change {
    pub private: PathBuf,
    /// Where it would be kept.
    pub real: PathBuf,
    pub now: Option<Metadata>,
    pub replaced: Option<Metadata>,
    /// What the real folder that it deletes or replaces holds.
    pub doomed: Vec<(PathBuf, Metadata)>,
    /// The space knows nothing of what happened outside after this.
    pub since: SystemTime,
    pub is_older: bool,
    /// It may be only a copy that was opened and never written, while the real one moved on.
    pub may_be_stale: bool,
}

#[derive(Clone, Default)]
struct Way {
    is_below_new: bool,
    /// A folder above was deleted and made again, and so hides what the real one holds.
    is_opaque: bool,
    repository: Option<PathBuf>,
    worktree: Option<PathBuf>,
    older_folder: Option<PathBuf>,
}

struct Walk<'a> {
    root: &'a Root<'a>,
    before: BTreeMap<&'a Path, Listed>,
    identities: HashSet<(u64, Option<SystemTime>)>,
    visit: &'a mut dyn FnMut(Found) -> io::Result<()>,
}

impl Root<'_> {
    /// Parents come first. Sockets and pipes hold nothing, and are left out.
    pub fn scan(&self, visit: &mut dyn FnMut(Found) -> io::Result<()>) -> io::Result<()> {
        if !files::look(&self.private)?.is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        let listed = self.before.into_iter().flatten();
        let mut walk = Walk {
            root: self,
            before: listed.clone().map(|(path, it)| (&**path, *it)).collect(),
            identities: listed.map(|(_, it)| (it.stamp.inode, it.born)).collect(),
            visit,
        };
        walk.folder(&self.private, &self.path, &Way::default())?;
        let mut gone: Option<&Path> = None;
        for name in std::mem::take(&mut walk.before).into_keys() {
            let is_in_a_folder = self.private.join(files::parent(name)).symlink_metadata();
            if !gone.is_some_and(|it| name.starts_with(it))
                && is_in_a_folder.is_ok_and(|it| it.is_dir())
            {
                gone = Some(name);
                walk.tell(self.private.join(name), self.path.join(name), None, &Way::default())?;
            }
        }
        Ok(())
    }

    /// `None` if it is as the real one is.
    pub fn compare(&self, found: Found) -> io::Result<Option<Change>> {
        let Found { private, path, now, is_older, was_seen, is_below_new, .. } = found;
        let is_copy = self.before.is_some();
        // A copy was made through any link in the real one's place.
        let real = match &now {
            _ if !is_copy => path,
            Some(now) if !now.is_symlink() => files::resolved(&path),
            _ => files::resolved(files::parent(&path)).join(path.file_name().unwrap_or_default()),
        };
        let replaced = if is_below_new { None } else { files::look(&real)? };
        let mut since = if was_seen { self.started } else { SystemTime::UNIX_EPOCH };
        let mut may_be_stale = false;
        match (&now, &replaced) {
            (None, None) => return Ok(None),
            (Some(now), Some(old)) if now.file_type() == old.file_type() => {
                // A private home's folders are made for their owner alone.
                let same_access = files::mode(now) == files::mode(old) || is_copy && now.is_dir();
                allow_reading(&private, now)?;
                if same_access && files::are_equal(&private, &real)? {
                    return Ok(None);
                }
                let copied_up = upper::was_copied_up(&private);
                if let (false, Ok(born)) = (is_copy || now.is_dir(), now.created()) {
                    since = if copied_up == Some(true) { born } else { since };
                    let is_unwritten = now.modified()? < born && copied_up != Some(false);
                    may_be_stale = is_unwritten && files::changed(old) > born;
                }
            }
            _ => {}
        }
        let mut doomed = Vec::new();
        if replaced.as_ref().is_some_and(Metadata::is_dir)
            && !now.as_ref().is_some_and(Metadata::is_dir)
        {
            for entry in walkdir::WalkDir::new(&real).min_depth(1).same_file_system(true) {
                let entry = entry?;
                doomed.push((entry.path().to_owned(), entry.metadata()?));
            }
        }
        Ok(Some(Change { private, real, now, replaced, doomed, since, is_older, may_be_stale }))
    }
}

impl Walk<'_> {
    fn folder(&mut self, private: &Path, path: &Path, way: &Way) -> io::Result<()> {
        for entry in fs_err::read_dir(private)? {
            let entry = entry?;
            let (found, private, path) =
                (entry.metadata()?, entry.path(), path.join(entry.file_name()));
            if self.root.passed_over.contains(&private) {
                continue;
            }
            if found.is_dir() {
                allow_reading(&private, &found)?;
                let mut inner = self.way_into(&private, &path, way)?;
                if inner.worktree.is_none() && is_worktree(&private) {
                    inner.worktree = Some(path.clone());
                }
                if inner.older_folder.is_none() && self.came_from_outside(&private, &path, &found) {
                    inner.older_folder = Some(private.clone());
                }
                let own = Way { worktree: inner.worktree.clone(), ..way.clone() };
                self.tell(private.clone(), path.clone(), Some(found), &own)?;
                self.folder(&private, &path, &inner)?;
            } else if found.is_file() || found.is_symlink() {
                self.tell(private, path, Some(found), way)?;
            } else if upper::is_whiteout(&found) {
                self.tell(private, path, None, way)?;
            }
        }
        if way.is_opaque && !way.is_below_new {
            for entry in fs_err::read_dir(path)? {
                let name = entry?.file_name();
                if files::look(&private.join(&name))?.is_none() {
                    self.tell(private.join(&name), path.join(name), None, way)?;
                }
            }
        }
        Ok(())
    }

    fn way_into(&self, private: &Path, path: &Path, way: &Way) -> io::Result<Way> {
        if self.root.before.is_some() || self.root.is_temporary || way.is_below_new {
            return Ok(way.clone());
        }
        let is_below_new = !files::look(path)?.is_some_and(|real| real.is_dir());
        let is_repository = || !is_below_new && path.join(".git").exists();
        Ok(Way {
            is_below_new,
            is_opaque: way.is_opaque || upper::is_opaque(private),
            repository: way.repository.clone().or_else(|| is_repository().then(|| path.to_owned())),
            ..way.clone()
        })
    }

    fn tell(
        &mut self,
        private: PathBuf,
        path: PathBuf,
        now: Option<Metadata>,
        way: &Way,
    ) -> io::Result<()> {
        let Root { started, before, is_temporary, .. } = *self.root;
        let listed =
            before.and_then(|_| self.before.remove(private.strip_prefix(&self.root.private).ok()?));
        let was_seen = !is_temporary && (before.is_none() || listed.is_some() || now.is_none());
        let mut is_older = false;
        if let Some(found) = &now {
            let is_as_it_was = match before {
                Some(_) => {
                    listed.is_some_and(|it| found.is_dir() || it == Listed::of(&private, found))
                }
                // The keeper put it there.
                None => {
                    found.is_file()
                        && files::changed(found) <= started
                        && found.modified()? < found.created().unwrap_or(started)
                        && !is_temporary
                        && path.exists()
                }
            };
            if is_as_it_was {
                return Ok(());
            }
            is_older = found.is_file() && self.came_from_outside(&private, &path, found);
        }
        let Way { is_below_new, repository, worktree, older_folder, .. } = way.clone();
        (self.visit)(Found {
            private,
            path,
            now,
            is_older,
            repository,
            worktree,
            older_folder,
            was_seen,
            is_below_new,
        })
    }

    /// `mv` keeps a file's times, and an edit after that leaves the time of its last reading.
    fn came_from_outside(&self, private: &Path, path: &Path, found: &Metadata) -> bool {
        let times = [found.modified(), found.accessed(), found.created()];
        let was_here = || match self.root.before {
            Some(_) => self.identities.contains(&files::origin(private, found)),
            None if self.root.is_temporary => false,
            // The kernel doesn't mark its copy of a file that has several names.
            None => match (upper::was_copied_up(private), path.symlink_metadata()) {
                (Some(true), _) | (None, Ok(_)) => true,
                (_, real) => real.is_ok_and(|real| {
                    real.is_dir()
                        || real.is_file() && Identity::of(path).is_ok_and(|it| it.names > 1)
                }),
            },
        };
        times.into_iter().flatten().any(|time| time < self.root.started) && !was_here()
    }
}

/// Its repository is outside, and so still holds an entry for it.
fn is_worktree(folder: &Path) -> bool {
    let link = folder.join(".git");
    let is_small_file = link.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() < 9999);
    let text =
        is_small_file.then(|| std::fs::read_to_string(link).ok()).flatten().unwrap_or_default();
    let entry = Path::new(text.strip_prefix("gitdir:").unwrap_or_default().trim());
    entry.is_absolute() && files::parent(entry).ends_with("worktrees") && entry.is_dir()
}
