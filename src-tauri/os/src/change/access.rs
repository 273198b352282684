//! Changes who may use a file. Windows has no modes.

use std::fs::Metadata;
use std::io;
use std::path::Path;

use crate::files;

#[cfg(unix)]
pub(super) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    fs_err::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode))
}

#[cfg(windows)]
pub(super) fn set_mode(_: &Path, _: u32) -> io::Result<()> {
    Ok(())
}

/// For a private file or folder that a program has closed to its own user.
pub fn allow_reading(private: &Path, found: &Metadata) -> io::Result<()> {
    let (mode, needed) = (files::mode(found), if found.is_dir() { 0o500 } else { 0o400 });
    if found.is_symlink() || mode & needed == needed {
        Ok(())
    } else {
        set_mode(private, mode | needed)
    }
}
