//! Follows what happens to the real folders while a layer is open.
//!
//! An overlay remembers the names that it has looked up, and forgets them at a remount. That also
//! renumbers its folders, which trips programs up, so it is done only for a name that is stale.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use os::files;
use os::processes::{self, Mark};
use rustix::fs::{Mode, OFlags, ResolveFlags};
use rustix::io::Errno;
use rustix::mount::mount_remount;

use super::below::LEVELS;
use super::{FLAGS, Mounts, Overlay, path_of};
use crate::upper::STOPPED;

/// A file that is open inside is remembered through a remount, so that is tried again.
const MOST_TRIES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(50);

impl Mounts {
    pub(super) fn watch_above(&self, path: &Path) {
        for folder in path.ancestors().skip(1) {
            self.watch.add(&self.real(folder), folder, false);
        }
    }

    /// With `None`, anything may have changed. Returns how soon to call it again in any case.
    pub fn follow(&mut self, changed: Option<BTreeSet<PathBuf>>) -> Option<Duration> {
        let touches = |path: &Path| {
            changed.as_ref().is_none_or(|all| all.iter().any(|it| path.starts_with(it)))
        };
        // Once the space's folder has gone, nobody will come for what is here.
        if !self.real(&self.at).exists() {
            std::process::exit(0);
        }
        let mut points = self.mount_points.iter();
        if let Some((path, _)) =
            points.find(|(path, id)| touches(path) && self.inode_of(path) != *id)
        {
            // The overlay has left that path, and what is written there now would be real.
            drop(self.ram.link(path, STOPPED.as_ref()));
            processes::kill(Mark::of_space(files::parent(&self.at)));
            self.mount_points.clear();
        }
        self.update_rebuilt(changed.as_ref());
        let Some(changed) = changed else {
            self.overlays.iter().for_each(Overlay::forget_names);
            return None;
        };
        for path in changed {
            if let Some(top) = self.overlay_of(&path).map(|it| it.path.clone()) {
                let is_folder = || self.real(&path).symlink_metadata().is_ok_and(|it| it.is_dir());
                if self.level_of(&path, &top) <= LEVELS && is_folder() {
                    self.watch.add(&self.real(&path), &path, false);
                }
                self.stale.insert(path, 0);
            }
        }
        self.mend_stale()
    }

    fn mend_stale(&mut self) -> Option<Duration> {
        for (path, tries) in std::mem::take(&mut self.stale) {
            let Some(overlay) = self.overlay_of(&path).filter(|it| self.is_stale(it, &path)) else {
                continue;
            };
            overlay.forget_names();
            if tries < MOST_TRIES {
                self.stale.insert(path, tries + 1);
            }
        }
        self.stale.values().min().map(|tries| FIRST_PAUSE * (1 << tries))
    }

    fn update_rebuilt(&mut self, changed: Option<&BTreeSet<PathBuf>>) {
        for mut folder in std::mem::take(&mut self.rebuilt) {
            if changed.is_none_or(|all| all.iter().any(|it| files::parent(it) == folder.path)) {
                // A file that can't be copied now is tried again at the next change.
                let added = folder.update(&self.ram, &self.real(&folder.path)).unwrap_or_default();
                for (path, is_folder) in added {
                    let around = self.overlay_of(&path).filter(|_| !path.exists());
                    around.inspect(|overlay| overlay.forget_names());
                    self.mount_entry(&path, is_folder);
                }
            }
            self.rebuilt.push(folder);
        }
    }

    fn overlay_of(&self, path: &Path) -> Option<&Overlay> {
        self.overlays.iter().rfind(|it| files::parent(path).starts_with(&it.path))
    }

    #[expect(clippy::disallowed_methods, reason = "a path is only looked up")]
    fn is_stale(&self, overlay: &Overlay, path: &Path) -> bool {
        let Ok(rest) = path.strip_prefix(&overlay.path) else { return false };
        let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let only_remembered = ResolveFlags::CACHED | ResolveFlags::NO_XDEV;
        let opened =
            rustix::fs::openat2(&overlay.root, rest, flags, Mode::empty(), only_remembered);
        let look = |path: &Path| {
            let found = path.symlink_metadata().ok()?;
            Some((found.len(), found.modified().ok()))
        };
        !matches!(opened, Err(Errno::AGAIN | Errno::XDEV))
            && look(&overlay.changes.join(rest)).is_none()
            && look(&path_of(&overlay.root).join(rest)) != look(&self.real(path))
    }
}

impl Overlay {
    fn forget_names(&self) {
        let _ = mount_remount(path_of(&self.root), FLAGS, "");
    }
}
