//! The folders near an overlay's top: they are watched, and made writable where they would not be.

use std::collections::VecDeque;
use std::fs::{File, Metadata};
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
    /// Returns the btrfs subvolumes there. Each needs an overlay of its own, or two files could have
    /// the same device and inode, and `diff` and `cp` would take them for one.
    pub(super) fn prepare_below(&self, top: &Path, changes: &Path) -> io::Result<Vec<PathBuf>> {
        let (mut room, mut volumes) = (MOST_ADOPTED_BYTES, Vec::new());
        let device = self.real(top).metadata()?.dev();
        for folder in self.watch_below(top) {
            let Ok(found) = self.real(&folder).metadata() else { continue };
            if volumes.iter().any(|volume| folder.starts_with(volume)) {
                continue;
            } else if found.dev() != device {
                volumes.push(folder);
                continue;
            }
            let has_strangers = is_stranger(&found);
            if has_strangers || is_shared(&found) || has_list(&self.real(&folder)) {
                self.adopt(&folder, top, changes)?;
            }
            for name in files::names(&self.real(&folder)).iter().filter(|_| has_strangers) {
                let (path, real) = (folder.join(name), self.real(&folder).join(name));
                let found =
                    real.symlink_metadata().ok().filter(|it| it.is_file() && is_stranger(it));
                if let Some(left) = found.and_then(|found| room.checked_sub(found.len()))
                    && let Ok(file) = File::open(real)
                {
                    room = left;
                    self.ram.copy(file, &changes.join(path.strip_prefix(top).unwrap_or(&path)))?;
                }
            }
        }
        Ok(volumes)
    }

    /// Watches `top` and the folders in it, the nearest first, and returns them.
    fn watch_below(&self, top: &Path) -> Vec<PathBuf> {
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

/// The user's own, but of a group that the namespace can't name, as all are after `newgrp`.
fn is_stranger(found: &Metadata) -> bool {
    found.uid() == geteuid().as_raw() && found.gid() != getegid().as_raw()
}

/// Someone else's, that anyone may write in, or only pass through, as with libpam-tmpdir's /tmp/user.
fn is_shared(folder: &Metadata) -> bool {
    folder.uid() != geteuid().as_raw() && [0o1, 0o3, 0o7].contains(&(folder.mode() & 0o7))
}

/// An access list names users that the namespace can't.
fn has_list(folder: &Path) -> bool {
    let has = |name: &&str| rustix::fs::lgetxattr(folder, *name, &mut [0_u8; 0]).is_ok();
    ["system.posix_acl_access", "system.posix_acl_default"].iter().any(has)
}
