//! The few file operations that homes and the user's settings need, on each platform.

use std::fs::{File, Metadata, TryLockError};
use std::io::{
    Write, {self},
};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

pub fn create_folder(path: &Path) -> io::Result<()> {
    let created = crate::paths::create_private(path);
    created.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// The entries' names. A folder that is missing or closed to us has none.
pub fn names(folder: &Path) -> Vec<std::ffi::OsString> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).collect()
}

/// Replaces one of the user's files whole and durably, behind any link that leads to it.
pub fn write_users(path: &Path, content: &[u8], modified: SystemTime) -> io::Result<()> {
    write_users_if(path, content, modified, || Ok(()))
}

/// `check` comes last, after the slow part.
pub fn write_users_if(
    path: &Path,
    content: &[u8],
    modified: SystemTime,
    check: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    create_folder(parent(&path))?;
    let mut file = tempfile::NamedTempFile::new_in(parent(&path))?;
    file.write_all(content)?;
    if let Ok(old) = path.metadata() {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().set_modified(modified)?;
    file.as_file().sync_all()?;
    check()?;
    file.persist(&path)?;
    Ok(())
}

#[cfg(unix)]
pub fn link(real: &Path, private: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(real, private)
}

/// Symbolic links need a privilege on Windows. Junctions and hard links need none.
#[cfg(windows)]
pub fn link(real: &Path, private: &Path) -> io::Result<()> {
    if real.is_dir() {
        return junction::create(real, private);
    }
    std::os::windows::fs::symlink_file(real, private)
        .or_else(|_| if real.exists() { fs_err::hard_link(real, private) } else { Ok(()) })
}

/// Makes hand-backs into `folder` take turns, across processes, until the result is dropped.
/// Locking the folder itself leaves no file of ours in it. Windows can't, and goes without.
pub fn lock_folder(folder: &Path) -> Option<File> {
    let folder = File::open(folder).ok()?;
    // The holder may be a `sennight run` stopped with Ctrl-Z, and a purge can't wait for that.
    let deadline = Instant::now() + Duration::from_secs(5);
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(5));
    }
    Some(folder)
}

/// Differs whenever a file's content may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
    /// Differs when another file has taken the name.
    pub inode: u64,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(windows)]
        let inode = std::os::windows::fs::MetadataExt::creation_time(metadata);
        Self { length: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}
