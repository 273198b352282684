//! The way to put a whole file, link or folder among the user's, or to take one away: only if the
//! place is still as it was seen, and on the receipt.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use model::PathOutcome;
use sha2::{Digest, Sha256};

use super::{OnReceipt, create_link};
use crate::files::{Stamp, parent};

pub struct UsersPlace<'a> {
    pub path: &'a Path,
    /// What was there. A link is not followed.
    pub seen: Option<Stamp>,
}

impl UsersPlace<'_> {
    /// Of a folder it takes the name and the access, and nothing that is in it.
    pub fn put(&self, source: &Path, receipt: OnReceipt) -> io::Result<()> {
        let found = source.symlink_metadata()?;
        std::fs::create_dir_all(parent(self.path))?;
        if found.is_dir() {
            self.take_away(false)?;
            std::fs::create_dir(self.path)?;
            let access = found.permissions();
            // What is in it comes next.
            #[cfg(unix)]
            let access = {
                use std::os::unix::fs::PermissionsExt;
                PermissionsExt::from_mode(access.mode() | 0o700)
            };
            std::fs::set_permissions(self.path, access)?;
        } else {
            let draft = self.draft();
            let placed = self.fill(&draft, source, &found).and_then(|()| {
                self.take_away(true)?;
                std::fs::rename(&draft, self.path)
            });
            placed.inspect_err(|_| drop(std::fs::remove_file(&draft)))?;
        }
        receipt.record(PathOutcome::Saved, self.path);
        Ok(())
    }

    /// A folder goes only if it is empty.
    pub fn clear(&self, receipt: OnReceipt) -> io::Result<()> {
        self.take_away(false)?;
        receipt.record(PathOutcome::Removed, self.path);
        Ok(())
    }

    /// A rename replaces a file by itself, and in one step.
    fn take_away(&self, is_renaming: bool) -> io::Result<()> {
        match self.path.symlink_metadata().ok() {
            Some(now) if now.is_dir() && self.seen.is_some() => std::fs::remove_dir(self.path),
            now if now.as_ref().map(Stamp::of) != self.seen => Err(io::Error::new(
                ErrorKind::ResourceBusy,
                "another program wrote to it meanwhile",
            )),
            Some(_) if !is_renaming => std::fs::remove_file(self.path),
            _ => Ok(()),
        }
    }

    /// Its name is always the same, so that the next try clears what a crash left.
    fn draft(&self) -> PathBuf {
        let name = Sha256::digest(self.path.file_name().unwrap_or_default().as_encoded_bytes());
        let draft = self.path.with_file_name(format!(".sennight-draft-{name:.16x}"));
        let _ = std::fs::remove_file(&draft);
        draft
    }

    fn fill(&self, draft: &Path, source: &Path, found: &std::fs::Metadata) -> io::Result<()> {
        if found.is_symlink() {
            return create_link(&source.read_link()?, draft);
        }
        let mut file = std::fs::File::create_new(draft)?;
        file.set_permissions(found.permissions())?;
        io::copy(&mut std::fs::File::open(source)?, &mut file)?;
        file.set_modified(found.modified()?)?;
        // A power cut must not leave an empty file where the old one was.
        if self.seen.is_some() { file.sync_all() } else { Ok(()) }
    }
}
