//! The folders near an overlay's top: they are watched, and made writable where they would not be.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use os::files;
use rustix::process::{getegid, geteuid};

use super::Mounts;

/// Enough for `~/.agent/skills/NAME`, and for `~/.tool/login/cache`.
pub const LEVELS: usize = 3;
/// A user has only so many watches.
const MOST_FOLDERS: usize = 1000;
const MOST_ADOPTED_BYTES: u64 = 32 << 20;

impl Mounts {
    pub(super) fn prepare_below(&self, top: &Path, changes: &Path) -> io::Result<()> {
        let mut room = MOST_ADOPTED_BYTES;
        for folder in self.watch_below(top) {
            let has_strangers = self.is_stranger(&folder);
            if has_strangers || has_list(&self.real(&folder)) {
                self.adopt(&folder, top, changes)?;
            }
            for name in files::names(&self.real(&folder)).iter().filter(|_| has_strangers) {
                let (path, real) = (folder.join(name), self.real(&folder).join(name));
                let size =
                    real.symlink_metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
                if let Some(left) = size.and_then(|size| room.checked_sub(size))
                    && let (true, Ok(file)) = (self.is_stranger(&path), File::open(real))
                {
                    room = left;
                    self.ram.copy(file, &changes.join(path.strip_prefix(top).unwrap_or(&path)))?;
                }
            }
        }
        Ok(())
    }

    /// Watches `top` and the folders in it, the nearest first, and returns them.
    pub(super) fn watch_below(&self, top: &Path) -> Vec<PathBuf> {
        let (mut waiting, mut found) = (VecDeque::from([top.to_owned()]), Vec::new());
        while let Some(folder) = waiting.pop_front().filter(|_| found.len() < MOST_FOLDERS) {
            let real = self.real(&folder);
            self.watch.add(&real, &folder, false);
            if self.level_of(&folder, top) < LEVELS {
                let entries = std::fs::read_dir(real).into_iter().flatten().flatten();
                let folders = entries.filter(|it| it.file_type().is_ok_and(|it| it.is_dir()));
                let mut folders: Vec<_> = folders.map(|it| folder.join(it.file_name())).collect();
                folders.retain(|it| !self.bound.contains(it));
                // Settings and sign-ins are there.
                folders.sort_by_key(|it| !files::is_hidden(it));
                waiting.extend(folders);
            }
            found.push(folder);
        }
        found
    }

    /// An entry of the home folder is at level 1, and so is any other `top`.
    pub(super) fn level_of(&self, folder: &Path, top: &Path) -> usize {
        let below = folder.strip_prefix(top).map_or(0, |rest| rest.iter().count());
        below + usize::from(top != self.home)
    }

    /// The user's own, but of a group that the namespace can't name, as all are after `newgrp`.
    fn is_stranger(&self, path: &Path) -> bool {
        let found = self.real(path).symlink_metadata();
        found.is_ok_and(|it| it.uid() == geteuid().as_raw() && it.gid() != getegid().as_raw())
    }

    /// The kernel can't copy such a folder to RAM, and so would refuse every write below it.
    fn adopt(&self, folder: &Path, top: &Path, changes: &Path) -> io::Result<()> {
        let above: Vec<_> = folder.ancestors().take_while(|it| *it != top).collect();
        for folder in above.into_iter().rev() {
            let own = changes.join(folder.strip_prefix(top).unwrap_or(folder));
            if !self.ram.has_folder(&own) {
                self.ram.create_folder(&own)?;
                self.ram.set_permissions(&own, self.real(folder).metadata()?.permissions())?;
            }
        }
        Ok(())
    }
}

/// An access list names users that the namespace can't.
fn has_list(folder: &Path) -> bool {
    let has = |name: &&str| rustix::fs::lgetxattr(folder, *name, &mut [0_u8; 0]).is_ok();
    ["system.posix_acl_access", "system.posix_acl_default"].iter().any(has)
}
