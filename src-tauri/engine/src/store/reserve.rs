//! Disk space set aside, so that a chat can still be deleted when the disk is full.
//!
//! A purge begins with a write to the database, before it has freed anything.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use os::change::OwnFolder;

const BYTES: usize = 128 * 1024;

pub struct Reserve(PathBuf);

impl Reserve {
    pub fn new(path: PathBuf) -> Self {
        let reserve = Self(path);
        reserve.refill();
        reserve
    }

    /// With no room now, the next purge or start tries again.
    pub fn refill(&self) {
        if !self.0.metadata().is_ok_and(|file| file.len() == BYTES as u64) {
            drop(self.emptied().and_then(|mut file| file.write_all(&vec![0; BYTES])));
        }
    }

    fn emptied(&self) -> io::Result<File> {
        OwnFolder::make(os::files::parent(&self.0))?.emptied(&self.0)
    }

    /// Does `write`, and once more with the reserve given up if the disk was full.
    pub fn backing<T>(&self, write: impl Fn() -> rusqlite::Result<T>) -> rusqlite::Result<T> {
        write().or_else(|error| {
            let full = error.sqlite_error_code() == Some(rusqlite::ErrorCode::DiskFull);
            if full && self.emptied().is_ok() { write() } else { Err(error) }
        })
    }
}
