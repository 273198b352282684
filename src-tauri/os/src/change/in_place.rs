//! The way to overwrite part of a file that is not ours. No copy of it is made, even for a moment,
//! and it keeps its length and every other byte.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

pub struct InPlace {
    file: File,
    modified: SystemTime,
}

impl InPlace {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(path)?;
        Ok(Self { modified: file.metadata()?.modified()?, file })
    }

    /// Puts `new` at `offset` in one write, if `old` is still there.
    pub fn put(&mut self, offset: u64, old: &[u8], new: &[u8]) -> io::Result<()> {
        assert_eq!(old.len(), new.len());
        let differs = |at: &usize| old[*at] != new[*at];
        let mut changed = (0..old.len()).filter(differs);
        let Some(first) = changed.next() else { return Ok(()) };
        let span = first..changed.next_back().unwrap_or(first) + 1;
        let start = SeekFrom::Start(offset + first as u64);
        let mut there = vec![0; span.len()];
        self.file.seek(start)?;
        self.file.read_exact(&mut there)?;
        if there != old[span.clone()] {
            let message = "another program wrote to it meanwhile";
            return Err(io::Error::new(ErrorKind::ResourceBusy, message));
        }
        self.file.seek(start)?;
        self.file.write_all(&new[span])
    }

    pub fn finish(self) -> io::Result<()> {
        self.file.set_modified(just_after(self.modified))?;
        self.file.sync_all()
    }
}

/// A changed file's time: late enough for a backup or a cache to see the change, without moving a
/// chat up its agent's list.
pub fn just_after(modified: SystemTime) -> SystemTime {
    modified + Duration::from_secs(1)
}
