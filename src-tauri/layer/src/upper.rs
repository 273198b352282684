//! Leads to what a layer's processes changed. The kernel keeps each overlay's changes in a tree of
//! their own, which stays readable after the last process has died.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// Holds a numbered folder for each overlay.
pub const OVERLAYS: &str = "overlays";
/// In each of those: the changes, and a link that names the folder that it covers.
pub const CHANGES: &str = "upper";
pub const COVERS: &str = "covers";
/// A link that names the private folder whose removal stopped the layer's programs.
pub const STOPPED: &str = "stopped";

/// A handle on a layer's RAM.
#[derive(Clone)]
pub struct Upper {
    path: PathBuf,
    _open: Arc<File>,
}

pub struct Overlay {
    pub real: PathBuf,
    pub changes: PathBuf,
    /// By the clock that stamps files.
    pub started: SystemTime,
}

impl Upper {
    #[cfg(target_os = "linux")]
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let open = File::open(path)?;
        Ok(Self { path: crate::system::path_of(&open), _open: Arc::new(open) })
    }

    pub fn overlays(&self) -> io::Result<Vec<Overlay>> {
        let mut all = Vec::new();
        for entry in std::fs::read_dir(self.path.join(OVERLAYS))? {
            let folder = entry?.path();
            // Without the link, it was never mounted.
            if let Ok(link) = folder.join(COVERS).symlink_metadata() {
                let (real, started) = (folder.join(COVERS).read_link()?, link.modified()?);
                all.push(Overlay { real, changes: folder.join(CHANGES), started });
            }
        }
        all.sort_by(|a, b| (&a.real, a.started).cmp(&(&b.real, b.started)));
        Ok(all)
    }

    /// Where the changes to a real path are, if there are any. Its links must be resolved.
    pub fn at(&self, real: &Path) -> Option<PathBuf> {
        let mut overlays = self.overlays().ok()?.into_iter().rev();
        overlays.find_map(|it| Some(it.changes.join(real.strip_prefix(&it.real).ok()?)))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// The mark of something that was deleted.
#[cfg(target_os = "linux")]
pub fn is_whiteout(found: &Metadata) -> bool {
    use std::os::unix::fs::{FileTypeExt, MetadataExt};
    found.file_type().is_char_device() && found.rdev() == 0
}

#[cfg(not(target_os = "linux"))]
pub fn is_whiteout(_: &Metadata) -> bool {
    false
}

/// A folder that was deleted and made again hides all that the real one holds.
pub fn is_opaque(folder: &Path) -> bool {
    attribute(folder, "user.overlay.opaque") == Some(Some(b'y'))
}

/// Whether the kernel made it as a copy of a real file, which may have had another name. Before
/// Linux 6.6 there is no telling.
pub fn was_copied_up(file: &Path) -> Option<bool> {
    attribute(file, "user.overlay.origin").map(|value| value.is_some())
}

/// Its first byte, or zero if it is empty. `None` where files have no attributes.
#[cfg(target_os = "linux")]
fn attribute(path: &Path, name: &str) -> Option<Option<u8>> {
    let mut value = [0; 256];
    match rustix::fs::lgetxattr(path, name, &mut value) {
        _ if acts_as_an_old_kernel() => None,
        Err(rustix::io::Errno::NOTSUP) => None,
        read => Some(read.ok().map(|_| value[0])),
    }
}

#[cfg(not(target_os = "linux"))]
fn attribute(_: &Path, _: &str) -> Option<Option<u8>> {
    None
}

/// Before Linux 6.6 the RAM folder keeps no attributes for the overlay. Leaving them out has the
/// same effect, and lets the tests see it on any kernel.
#[cfg(target_os = "linux")]
pub(crate) fn acts_as_an_old_kernel() -> bool {
    cfg!(debug_assertions) && std::env::var_os("SENNIGHT_TEST_OLD_KERNEL").is_some()
}
