//! Removes a folder without following a link or entering another file system.

use std::path::Path;

use crate::model::Receipt;

/// Counts what went, and notes what could not. A path that is already gone is no failure.
#[cfg(unix)]
pub fn tree(path: &Path, receipt: &mut Receipt) {
    unix::remove(rustix::fs::CWD, path, path, receipt);
}

#[cfg(windows)]
pub fn tree(path: &Path, receipt: &mut Receipt) {
    let entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir()).count();
    // This removes links and junctions, not their targets.
    match std::fs::remove_dir_all(path) {
        Ok(()) => receipt.files += files,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
        Err(error) => receipt.fail(path, error),
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags};
    use rustix::io::{Errno, Result};

    use crate::model::Receipt;

    /// Works from open folders, so that one swapped for a link midway leads nowhere.
    pub fn remove(parent: BorrowedFd, name: &Path, shown: &Path, receipt: &mut Receipt) {
        match try_remove(parent, name, shown, receipt) {
            Ok(()) | Err(Errno::NOENT) => {}
            Err(error) => receipt.fail(shown, std::io::Error::from(error)),
        }
    }

    fn try_remove(
        parent: BorrowedFd,
        name: &Path,
        shown: &Path,
        receipt: &mut Receipt,
    ) -> Result<()> {
        let found = fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
        if FileType::from_raw_mode(found.st_mode) != FileType::Directory {
            fs::unlinkat(parent, name, AtFlags::empty())?;
            receipt.files += 1;
            return Ok(());
        }
        let open = || {
            let flags = OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
            fs::openat(parent, name, flags, Mode::empty())
        };
        let folder = match open() {
            Err(Errno::ACCESS) => {
                fs::chmodat(parent, name, Mode::RWXU, AtFlags::empty()).and_then(|()| open())
            }
            opened => opened,
        }?;
        if is_mount_point(&folder)? {
            receipt.fail(shown, "something is mounted here; unmount it and try again");
            return Ok(());
        }
        // Go's module cache, for one, makes its folders read-only.
        if !Mode::from_raw_mode(found.st_mode).contains(Mode::RWXU) {
            fs::fchmod(&folder, Mode::RWXU)?;
        }
        let failures = receipt.failed.len();
        for entry in Dir::read_from(&folder)?.collect::<Result<Vec<_>>>()? {
            let child = OsStr::from_bytes(entry.file_name().to_bytes());
            if child != "." && child != ".." {
                remove(folder.as_fd(), child.as_ref(), &shown.join(child), receipt);
            }
        }
        if receipt.failed.len() > failures {
            return Ok(());
        }
        fs::unlinkat(parent, name, AtFlags::REMOVEDIR)
    }

    /// A bind mount can share its parent's device, so ask the kernel.
    #[cfg(target_os = "linux")]
    fn is_mount_point(folder: &OwnedFd) -> Result<bool> {
        let found = fs::statx(folder, "", AtFlags::EMPTY_PATH, fs::StatxFlags::empty())?;
        Ok(found.stx_attributes.contains(fs::StatxAttributes::MOUNT_ROOT))
    }

    #[cfg(not(target_os = "linux"))]
    fn is_mount_point(folder: &OwnedFd) -> Result<bool> {
        Ok(fs::fstat(folder)?.st_dev != fs::statat(folder, "..", AtFlags::empty())?.st_dev)
    }
}
