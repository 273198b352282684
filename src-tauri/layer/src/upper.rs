//! Reads what a layer's processes changed. The kernel keeps each overlay's changes in a tree of
//! their own, which stays readable after the last process has died.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use os::files;

/// Holds a numbered folder for each overlay.
pub const OVERLAYS: &str = "overlays";
/// In each of those: the changes, and a link that names the folder that it covers.
pub const CHANGES: &str = "upper";
pub const COVERS: &str = "covers";

/// A handle on a layer's RAM.
#[derive(Clone)]
pub struct Upper {
    path: PathBuf,
    _open: Arc<File>,
}

/// One entry of such a tree, or of any folder that stands in for a real one.
#[derive(Debug, Clone)]
pub struct Change {
    pub real: PathBuf,
    pub private: PathBuf,
    pub state: State,
    lineage: Lineage,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Lineage {
    Overlay,
    /// A copy, which was made through any link in the real one's place.
    Copy,
    /// A folder above it has taken the place of something else, or of nothing.
    New,
}

#[derive(Debug, Clone)]
pub enum State {
    /// It may still be the same as the real one: opening a file for writing copies it.
    Present(Metadata),
    /// At this time or before.
    Deleted(SystemTime),
}

impl Upper {
    #[cfg(target_os = "linux")]
    pub(crate) fn open(path: &Path) -> std::io::Result<Self> {
        let open = File::open(path)?;
        Ok(Self { path: crate::system::path_of(&open), _open: Arc::new(open) })
    }

    /// The top folder of each overlay.
    pub fn roots(&self) -> Vec<Change> {
        let overlays = self.path.join(OVERLAYS);
        let root = |number| {
            let folder = overlays.join(number);
            Change::at(
                folder.join(CHANGES),
                folder.join(COVERS).read_link().ok()?,
                Lineage::Overlay,
            )
        };
        files::names(&overlays).into_iter().filter_map(root).collect()
    }

    /// What stands for a real path, whose links must be resolved.
    pub fn at(&self, real: &Path) -> Option<Change> {
        let roots = self.roots().into_iter().filter(|root| real.starts_with(&root.real));
        let root = roots.max_by_key(|root| root.real.clone())?;
        let mut names = real.strip_prefix(&root.real).ok()?.iter();
        names.try_fold(root.clone(), |folder, name| {
            folder.is_folder().then(|| folder.child(name, folder.heirs()))?
        })
    }

    /// By the clock that stamps files.
    pub fn started(&self) -> SystemTime {
        let program = self.path.join(crate::inside::PROGRAM).symlink_metadata();
        program.and_then(|link| link.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Change {
    /// For a private home's copy of a real file or folder.
    pub fn copy(private: PathBuf, real: PathBuf) -> Option<Self> {
        Self::at(private, real, Lineage::Copy)
    }

    /// For such a copy that is no longer there.
    pub fn deleted_copy(private: PathBuf, real: PathBuf, before: SystemTime) -> Self {
        Self { real, private, state: State::Deleted(before), lineage: Lineage::Copy }
    }

    fn at(private: PathBuf, mut real: PathBuf, lineage: Lineage) -> Option<Self> {
        let found = private.symlink_metadata().ok()?;
        if lineage == Lineage::Copy && !found.is_symlink() && real.is_symlink() {
            real = files::resolved(&real);
        }
        let state = if is_whiteout(&found) {
            // All of an overlay's marks are one file, so only its folder tells the time.
            State::Deleted(files::modified(files::parent(&private))?)
        } else {
            State::Present(found)
        };
        Some(Self { real, private, state, lineage })
    }

    fn child(&self, name: &OsStr, lineage: Lineage) -> Option<Self> {
        Self::at(self.private.join(name), self.real.join(name), lineage)
    }

    fn heirs(&self) -> Lineage {
        if self.replaced().is_some_and(|real| real.is_dir()) { self.lineage } else { Lineage::New }
    }

    /// The real entry that it takes the place of.
    pub fn replaced(&self) -> Option<Metadata> {
        (self.lineage != Lineage::New).then(|| self.real.symlink_metadata().ok())?
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match &self.state {
            State::Present(metadata) => Some(metadata),
            State::Deleted(_) => None,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.metadata().is_some_and(Metadata::is_dir)
    }

    /// Whether the kernel made it as a copy of a real file, which may have had another name.
    pub fn was_copied_up(&self) -> bool {
        attribute(&self.private, "user.overlay.origin").is_some()
    }

    /// A folder's entries, by name. Sockets and pipes hold nothing, and are left out.
    pub fn children(&self) -> Vec<Self> {
        let Some(folder) = self.metadata().filter(|found| found.is_dir()) else {
            return Vec::new();
        };
        let lineage = self.heirs();
        let child = |name: std::ffi::OsString| self.child(&name, lineage);
        let mut children: Vec<_> =
            files::names(&self.private).into_iter().filter_map(child).collect();
        children.retain(|child| {
            child.metadata().is_none_or(|it| it.is_dir() || it.is_file() || it.is_symlink())
        });
        // One that was deleted and made again hides all that the real one held by then.
        if lineage == Lineage::Overlay
            && attribute(&self.private, "user.overlay.opaque") == Some(b'y')
            && let Ok(born) = folder.created()
        {
            for name in files::names(&self.real) {
                let (private, real) = (self.private.join(&name), self.real.join(&name));
                let is_older = real.symlink_metadata().is_ok_and(|it| files::changed(&it) < born);
                if is_older && private.symlink_metadata().is_err() {
                    children.push(Self { real, private, state: State::Deleted(born), lineage });
                }
            }
        }
        children.sort_by(|a, b| a.real.cmp(&b.real));
        children
    }

    /// Itself and all below it, parents first.
    pub fn tree(self) -> impl Iterator<Item = Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let next = waiting.pop()?;
            waiting.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    /// The real entries that it covers, children first.
    pub fn doomed(&self) -> Vec<(PathBuf, Metadata)> {
        let walk = walkdir::WalkDir::new(&self.real).follow_root_links(false);
        let entries = walk.same_file_system(true).contents_first(true).into_iter().flatten();
        entries
            .filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?)))
            .collect()
    }
}

#[cfg(target_os = "linux")]
fn is_whiteout(found: &Metadata) -> bool {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    found.file_type().is_char_device() && found.rdev() == 0
}

/// Its first byte, or zero if it is empty.
#[cfg(target_os = "linux")]
fn attribute(path: &Path, name: &str) -> Option<u8> {
    let mut value = [0; 256];
    rustix::fs::lgetxattr(path, name, &mut value).ok().map(|_| value[0])
}

#[cfg(not(target_os = "linux"))]
fn is_whiteout(_: &Metadata) -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
fn attribute(_: &Path, _: &str) -> Option<u8> {
    None
}
