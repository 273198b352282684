//! The lock that a terminal holds on a saved chat. It outlasts an engine, and no terminal.

use std::fs::{File, TryLockError};
use std::io;

use os::change::OwnFolder;

use super::Space;

const FILE: &str = "terminal.lock";

impl Space {
    pub fn lock_for_terminal(&self) -> io::Result<File> {
        let lock = OwnFolder::open(&self.root)?.lock_file(FILE)?;
        lock.lock().map(|()| lock)
    }

    pub fn is_in_terminal(&self) -> bool {
        let lock = File::open(self.root.join(FILE));
        lock.is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// It blocks.
    pub fn wait_for_terminal(&self) {
        drop(File::open(self.root.join(FILE)).and_then(|lock| lock.lock_shared()));
    }
}
