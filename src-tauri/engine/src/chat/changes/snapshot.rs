//! A folder as it was when a turn began. It is held in memory alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use model::limits::MB;

use super::content::Content;
use super::git::Git;

/// Past this, a file's change is noticed but its lines are not compared.
const TEXT_BYTES: usize = 32 * MB;

pub struct Snapshot {
    folder: PathBuf,
    /// `None` for a scratch folder, which is read whole.
    git: Option<Git>,
    head: Option<String>,
    /// The files that `head` can't vouch for.
    files: BTreeMap<String, Content>,
}

impl Snapshot {
    /// `None` for a folder of the user's that is in no repository: it could be their whole home.
    pub fn take(folder: &Path, is_scratch: bool) -> Option<Self> {
        let git = if is_scratch { None } else { Some(Git::at(folder)?) };
        let head = git.as_ref().and_then(Git::head);
        let mut snapshot = Self { folder: folder.to_owned(), git, head, files: BTreeMap::new() };
        let mut room = TEXT_BYTES;
        for path in snapshot.uncommitted()? {
            let content = Content::of(&folder.join(&path), room);
            room = room.saturating_sub(content.bytes());
            snapshot.files.insert(path, content);
        }
        Some(snapshot)
    }

    /// The files that have changed since, with what they held.
    pub fn changed(&self) -> impl Iterator<Item = (String, Content)> {
        let mut paths: BTreeSet<_> = self.uncommitted().into_iter().flatten().collect();
        paths.extend(self.files.keys().cloned());
        if let Some(git) = &self.git {
            paths.extend(git.committed(self.head.as_deref(), git.head().as_deref()));
        }
        paths.into_iter().filter_map(|path| {
            let before = match self.files.get(&path) {
                Some(held) if held.is_still_at(&self.folder.join(&path)) => return None,
                Some(held) => held.clone(),
                None => self.head.clone().map_or(Content::Absent, Content::Committed),
            };
            Some((path, before))
        })
    }

    fn uncommitted(&self) -> Option<Vec<String>> {
        if let Some(git) = &self.git {
            return git.uncommitted();
        }
        let mut walk = ignore::WalkBuilder::new(&self.folder);
        walk.hidden(false).parents(false).git_global(false).require_git(false);
        let entries = walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| !kind.is_dir()));
        Some(files.map(|file| name_in(&self.folder, file.path())).collect())
    }
}

/// As git would write it, or whole if it is elsewhere.
pub fn name_in(folder: &Path, path: &Path) -> String {
    let path = path.strip_prefix(folder).unwrap_or(path);
    path.display().to_string().replace(std::path::MAIN_SEPARATOR, "/")
}
