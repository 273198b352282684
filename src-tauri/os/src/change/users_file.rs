//! The way to change a file that is not ours: only as it was read, and on the receipt.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{PathOutcome, Receipt};

use super::{OwnFolder, create_folder, create_link};
use crate::files::{self, Stamp, parent};

/// A change to a smaller file can keep its length and fall within one tick of the clock.
const MAX_REREAD_BYTES: usize = 1 << 20;

/// How the user learns of a change.
pub enum OnReceipt<'a> {
    /// It counts among the files that a chat was erased from.
    Counted(&'a mut Receipt),
    /// It is listed with this reason when that folder is purged.
    Listed(&'a OwnFolder, &'a str),
    /// The user asked for this very change, or the file is one that we put there.
    NotNeeded,
}

impl OnReceipt<'_> {
    pub(super) fn record(self, outcome: PathOutcome, path: &Path) {
        match self {
            Self::Counted(receipt) => receipt.files += 1,
            Self::Listed(folder, reason) => folder.note(outcome, path, reason),
            Self::NotNeeded => {}
        }
    }
}

pub struct UsersFile {
    path: PathBuf,
    /// `None` if there is no such file.
    found: Option<(Stamp, Vec<u8>)>,
}

impl UsersFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let found = match path.metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            metadata => Some((Stamp::of(&metadata?), std::fs::read(path)?)),
        };
        Ok(Self { path: path.to_owned(), found })
    }

    pub fn exists(&self) -> bool {
        self.found.is_some()
    }

    pub fn bytes(&self) -> &[u8] {
        self.found.as_ref().map_or(&[], |(_, bytes)| bytes)
    }

    /// Replaces it whole and durably, behind any link that leads to it, and keeps its access.
    pub fn replace(&self, content: &[u8], receipt: OnReceipt) -> io::Result<()> {
        self.replace_as_of(SystemTime::now(), content, receipt)
    }

    pub fn replace_as_of(
        &self,
        modified: SystemTime,
        content: &[u8],
        receipt: OnReceipt,
    ) -> io::Result<()> {
        let path = self.path.canonicalize().unwrap_or_else(|_| self.path.clone());
        let mut draft = new_draft(&path)?;
        draft.write_all(content)?;
        let file = draft.as_file();
        if let Ok(old) = path.metadata() {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, and only root needs to.
                let _ = fchown(file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(old.permissions())?;
        }
        file.set_modified(modified)?;
        file.sync_all()?;
        self.check_unchanged()?;
        draft.persist(&path)?;
        // Windows cannot open a folder, and needs no such step.
        let _ = std::fs::File::open(parent(&path)).and_then(|folder| folder.sync_all());
        receipt.record(PathOutcome::Saved, &self.path);
        Ok(())
    }

    /// With `folder_too`, its folder goes as well if that is now empty.
    pub fn remove(&self, folder_too: bool, receipt: OnReceipt) -> io::Result<()> {
        self.check_unchanged()?;
        std::fs::remove_file(&self.path)?;
        if folder_too {
            let _ = std::fs::remove_dir(parent(&self.path));
        }
        receipt.record(PathOutcome::Removed, &self.path);
        Ok(())
    }

    fn check_unchanged(&self) -> io::Result<()> {
        let bytes = self.bytes();
        if (bytes.len() > MAX_REREAD_BYTES || Self::read(&self.path)?.bytes() == bytes)
            && self.path.metadata().ok().map(|now| Stamp::of(&now))
                == self.found.as_ref().map(|(stamp, _)| *stamp)
        {
            return Ok(());
        }
        Err(io::Error::new(ErrorKind::ResourceBusy, "another program wrote to it meanwhile"))
    }
}

/// For a path that the user has just picked in a dialog, which asked before it let them.
pub fn overwrite_chosen(path: &Path) -> io::Result<fs_err::File> {
    fs_err::File::create(path)
}

/// Points the user's `link` at `new`, if it still leads to `old`.
pub fn repoint(link: &Path, old: &Path, new: &Path, receipt: OnReceipt) -> io::Result<()> {
    let spare = tempfile::Builder::new().make_in(parent(link), |path| create_link(new, path))?;
    if std::fs::read_link(link)? == old {
        spare.persist(link)?;
        receipt.record(PathOutcome::Saved, link);
    }
    Ok(())
}

/// Clears any draft that a crash left. A writer that loses its draft this way merely fails.
fn new_draft(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let (folder, name) = (parent(path), path.file_name().unwrap_or_default());
    let prefix = format!(".{}.sennight-draft", name.display());
    create_folder(folder)?;
    for name in files::names(folder) {
        if name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
            let _ = std::fs::remove_file(folder.join(name));
        }
    }
    tempfile::Builder::new().prefix(&prefix).tempfile_in(folder)
}
