//! Looks at files, and changes none.

use std::fs::{File, Metadata, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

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
