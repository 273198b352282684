//! The one way for a home to change a file of the user's: only as it was read, and on the receipt.

use std::io::{
    ErrorKind, {self},
};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{PathNote, Receipt};
use os::files;

use super::handle::Home;

/// A change can be made long before the purge, and by another process.
pub const NOTES: &str = "changes.jsonl";

pub struct UsersFile {
    path: PathBuf,
    /// `None` if there is no such file.
    pub content: Option<Vec<u8>>,
}

impl UsersFile {
    pub fn read(path: &Path) -> io::Result<Self> {
        let content = match fs_err::read(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            content => Some(content?),
        };
        Ok(Self { path: path.to_owned(), content })
    }

    pub fn bytes(&self) -> &[u8] {
        self.content.as_deref().unwrap_or_default()
    }

    pub fn replace(
        &self,
        home: &Home,
        content: &[u8],
        modified: SystemTime,
        reason: &str,
    ) -> io::Result<()> {
        files::write_users_if(&self.path, content, modified, || self.check_unchanged())?;
        note(home, &self.path, reason);
        Ok(())
    }

    /// With `folder_too`, its folder goes as well if that is now empty.
    pub fn remove(&self, home: &Home, folder_too: bool, reason: &str) -> io::Result<()> {
        self.check_unchanged()?;
        fs_err::remove_file(&self.path)?;
        if folder_too {
            let _ = fs_err::remove_dir(files::parent(&self.path));
        }
        note(home, &self.path, reason);
        Ok(())
    }

    fn check_unchanged(&self) -> io::Result<()> {
        if Self::read(&self.path)?.content == self.content {
            return Ok(());
        }
        Err(io::Error::new(ErrorKind::ResourceBusy, "another program has just changed it"))
    }
}

/// Has the receipt say what happened to `path`. The reason must not quote the chat.
pub fn note(home: &Home, path: &Path, reason: &str) {
    let note = PathNote::new(&*path.to_string_lossy(), reason);
    if !notes(home).contains(&note)
        && let Ok(line) = serde_json::to_string(&note)
    {
        // A full RAM folder must not undo the saving of a sign-in.
        let _ = home.append_line(NOTES, &line);
    }
}

pub fn list(home: &Home, receipt: &mut Receipt) {
    for note in notes(home) {
        if !receipt.kept.contains(&note) {
            receipt.kept.push(note);
        }
    }
}

fn notes(home: &Home) -> Vec<PathNote> {
    let bytes = home.read(NOTES).unwrap_or_default();
    bytes
        .split(|byte| *byte == b'\n')
        .filter_map(|line| serde_json::from_slice(line).ok())
        .collect()
}
