//! The way to put many files, links and folders among the user's, or to take them away. All that
//! takes room is written first, under hidden names, so a full disk changes nothing.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::Receipt;
use sha2::{Digest, Sha256};

use super::{create_link, set_mode};
use crate::files::{self, Stamp, parent};

pub enum Put<'a> {
    File {
        content: &'a mut dyn Read,
        mode: u32,
        modified: SystemTime,
        is_only_copy: bool,
    },
    Link(&'a Path),
    /// Its name and its access, and nothing that is in it.
    Folder {
        mode: u32,
    },
    Nothing,
}

/// Dropping it removes the drafts.
#[derive(Default)]
pub struct UsersTree {
    steps: Vec<Step>,
    /// Folders that are to take the place of a file or a link.
    unmade: HashSet<PathBuf>,
}

struct Step {
    path: PathBuf,
    /// What was there. A link is not followed.
    seen: Option<Metadata>,
    draft: Option<PathBuf>,
    folder_mode: Option<u32>,
}

impl UsersTree {
    /// Parents come first.
    pub fn stage(&mut self, path: &Path, seen: Option<Metadata>, put: Put) -> io::Result<()> {
        let draft = matches!(put, Put::File { .. } | Put::Link(_)).then(|| self.draft_for(path));
        let folder_mode = if let Put::Folder { mode } = put { Some(mode) } else { None };
        match &seen {
            // What is in it may come next.
            Some(seen) if seen.is_dir() => set_mode(path, files::mode(seen) | 0o700)?,
            Some(_) if folder_mode.is_some() => drop(self.unmade.insert(path.to_owned())),
            _ => {}
        }
        let replaces = seen.is_some();
        self.steps.push(Step { path: path.to_owned(), seen, draft: draft.clone(), folder_mode });
        match (put, draft) {
            (Put::Link(target), Some(draft)) => create_link(target, &draft),
            (Put::File { content, mode, modified, is_only_copy }, Some(draft)) => {
                let mut file = fs_err::File::create_new(&draft)?;
                set_mode(&draft, mode)?;
                io::copy(content, &mut file)?;
                file.set_modified(modified)?;
                // A power cut must not leave an empty file where the content was.
                if replaces || is_only_copy { file.sync_all() } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// Changes nothing unless every place is still as it was seen.
    pub fn commit(mut self, receipt: &mut Receipt) -> io::Result<()> {
        for Step { path, seen, .. } in
            self.steps.iter().filter(|it| !self.is_below_unmade(&it.path))
        {
            let stamp = |found: &Metadata| (!found.is_dir()).then(|| Stamp::of(found));
            if files::look(path)?.as_ref().map(stamp) != seen.as_ref().map(stamp) {
                let why = format!("another program wrote to {} meanwhile", path.display());
                return Err(io::Error::new(ErrorKind::ResourceBusy, why));
            }
        }
        // What is new comes first: it may be a file that was moved from what is about to go.
        for step in self.steps.iter().filter(|it| !it.is_removal() && !it.replaces_a_folder()) {
            step.put()?;
        }
        for step in self.steps.iter().rev() {
            match (step.folder_mode, &step.seen) {
                (Some(mode), _) => set_mode(&step.path, mode)?,
                (None, Some(seen)) if seen.is_dir() => {
                    fs_err::remove_dir(&step.path)?;
                    step.put()?;
                }
                (None, Some(_)) if step.is_removal() => fs_err::remove_file(&step.path)?,
                _ => {}
            }
        }
        receipt.files += self.steps.drain(..).filter(|step| step.draft.is_some()).count();
        Ok(())
    }

    fn is_below_unmade(&self, path: &Path) -> bool {
        !self.unmade.is_empty() && path.ancestors().skip(1).any(|it| self.unmade.contains(it))
    }

    /// Its name is always the same, so that the next try clears what a crash left.
    fn draft_for(&self, path: &Path) -> PathBuf {
        let stays =
            |it: &&Path| !self.unmade.contains(*it) && !self.is_below_unmade(it) && it.is_dir();
        let folder = path.ancestors().skip(1).find(stays).unwrap_or(parent(path));
        let name = Sha256::digest(path.as_os_str().as_encoded_bytes());
        let draft = folder.join(format!(".sennight-draft-{name:.16x}"));
        let _ = std::fs::remove_file(&draft);
        draft
    }
}

impl Step {
    fn is_removal(&self) -> bool {
        self.draft.is_none() && self.folder_mode.is_none()
    }

    fn replaces_a_folder(&self) -> bool {
        self.draft.is_some() && self.seen.as_ref().is_some_and(Metadata::is_dir)
    }

    fn put(&self) -> io::Result<()> {
        if let Some(draft) = &self.draft {
            fs_err::create_dir_all(parent(&self.path))?;
            return fs_err::rename(draft, &self.path);
        }
        if self.folder_mode.is_none() {
            return Ok(());
        }
        if self.seen.as_ref().is_some_and(|seen| !seen.is_dir()) {
            fs_err::remove_file(&self.path)?;
        }
        fs_err::create_dir_all(&self.path)
    }
}

impl Drop for UsersTree {
    fn drop(&mut self) {
        self.steps
            .iter()
            .flat_map(|step| &step.draft)
            .for_each(|it| drop(std::fs::remove_file(it)));
    }
}
