//! Removes files and folders, without following a link or entering another file system.

use std::io::ErrorKind;
use std::path::Path;

use model::Receipt;

/// A file or a link. An error names no path, so it may be logged.
pub fn file(path: &Path, receipt: &mut Receipt) {
    match std::fs::remove_file(path) {
        Ok(()) => receipt.files += 1,
        Err(error) if error.kind() == ErrorKind::NotFound => {}
        Err(error) => receipt.fail(path, error),
    }
}

pub fn folder_if_empty(path: &Path, receipt: &mut Receipt) {
    if let Err(error) = std::fs::remove_dir(path)
        && ![ErrorKind::NotFound, ErrorKind::DirectoryNotEmpty].contains(&error.kind())
    {
        receipt.fail(path, error);
    }
}

/// Counts what went, and notes what could not. A path that is already gone is no failure.
#[cfg(unix)]
pub fn tree(path: &Path, receipt: &mut Receipt) {
    unix::remove(rustix::fs::CWD, path, path, receipt);
}

#[cfg(windows)]
pub fn tree(path: &Path, receipt: &mut Receipt) {
    let patience = std::time::Instant::now() + std::time::Duration::from_secs(1);
    windows::remove(&crate::files::literal(path), patience, receipt);
}

#[cfg(windows)]
mod windows {
    use std::fs::{self, File};
    use std::io::{self, ErrorKind};
    use std::os::windows::fs::{FileTypeExt, OpenOptionsExt};
    use std::path::Path;
    use std::time::{Duration, Instant};

    use model::Receipt;
    use windows_sys::Win32::Foundation::{ERROR_DIR_NOT_EMPTY, ERROR_SHARING_VIOLATION};
    use windows_sys::Win32::Storage::FileSystem::*;

    /// A virus scanner, or a process that is just ending, holds a file for a moment. Until
    /// `patience`, that is waited for.
    pub fn remove(path: &Path, patience: Instant, receipt: &mut Receipt) {
        let code = |error: &io::Error| error.raw_os_error().unwrap_or_default() as u32;
        let is_passing = |error: &io::Error| {
            [ERROR_SHARING_VIOLATION, ERROR_DIR_NOT_EMPTY].contains(&code(error))
        };
        loop {
            match try_remove(path, patience, receipt) {
                Err(error) if is_passing(&error) && Instant::now() < patience => {
                    std::thread::sleep(Duration::from_millis(10))
                }
                Err(error) if code(&error) == ERROR_SHARING_VIOLATION => {
                    let why = "another program has it open; close that program and try again";
                    return receipt.fail(crate::files::plain(path.to_owned()), why);
                }
                Err(error) if error.kind() != ErrorKind::NotFound => {
                    return receipt.fail(crate::files::plain(path.to_owned()), error);
                }
                _ => return,
            }
        }
    }

    fn try_remove(path: &Path, patience: Instant, receipt: &mut Receipt) -> io::Result<()> {
        let found = path.symlink_metadata()?;
        if found.file_type().is_symlink_dir() {
            // A junction, or a link to a folder. This leaves what it leads to.
            return fs::remove_dir(path).map(|()| receipt.files += 1);
        }
        if !found.is_dir() {
            return fs::remove_file(path).map(|()| receipt.files += 1);
        }
        // While it is open like this, nothing can swap it for a link.
        let folder = File::options()
            .read(true)
            .share_mode(FILE_SHARE_READ | FILE_SHARE_WRITE)
            .custom_flags(FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT)
            .open(path)?;
        let failures = receipt.failed.len();
        if folder.metadata()?.is_dir() {
            for entry in fs::read_dir(path)?.collect::<io::Result<Vec<_>>>()? {
                remove(&entry.path(), patience, receipt);
            }
        }
        drop(folder);
        if receipt.failed.len() > failures { Ok(()) } else { fs::remove_dir(path) }
    }
}

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
    use std::os::unix::ffi::OsStrExt;
    use std::path::Path;

    use model::Receipt;
    use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags};
    use rustix::io::{Errno, Result};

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
        if is_mount_point(parent, name, &folder)? {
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
    fn is_mount_point(parent: BorrowedFd, name: &Path, folder: &OwnedFd) -> Result<bool> {
        let root = fs::StatxAttributes::MOUNT_ROOT;
        match fs::statx(folder, "", AtFlags::EMPTY_PATH, fs::StatxFlags::empty()) {
            Ok(found) if found.stx_attributes_mask.contains(root) => {
                Ok(found.stx_attributes.contains(root))
            }
            _ => is_in_another_mount(parent, name, folder),
        }
    }

    /// For Linux before 5.8. If it can't tell either, the folder stays.
    #[cfg(target_os = "linux")]
    fn is_in_another_mount(parent: BorrowedFd, name: &Path, folder: &OwnedFd) -> Result<bool> {
        use std::os::fd::AsRawFd;
        let mount = |folder: &OwnedFd| {
            let about =
                std::fs::read_to_string(format!("/proc/self/fdinfo/{}", folder.as_raw_fd()));
            let line = about.ok().and_then(|about| {
                about.lines().find(|line| line.starts_with("mnt_id:")).map(str::to_owned)
            });
            line.ok_or(Errno::NOTSUP)
        };
        let above = Path::new(".").join(crate::files::parent(name));
        let parent = fs::openat(parent, above, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?;
        Ok(mount(folder)? != mount(&parent)?)
    }

    #[cfg(not(target_os = "linux"))]
    fn is_mount_point(_: BorrowedFd, _: &Path, folder: &OwnedFd) -> Result<bool> {
        Ok(fs::fstat(folder)?.st_dev != fs::statat(folder, "..", AtFlags::empty())?.st_dev)
    }

    #[cfg(all(test, target_os = "linux"))]
    #[test]
    fn a_mount_is_recognised_without_the_attribute_that_old_kernels_lack() {
        let is_mount = |path: &str| {
            let folder = fs::open(path, OFlags::DIRECTORY, Mode::empty()).unwrap();
            is_in_another_mount(fs::CWD, path.as_ref(), &folder).unwrap()
        };
        assert!(is_mount("/proc") && !is_mount("/proc/self/fd"));
    }
}
