//! Makes what was not there: folders, links and temporary files. None of this replaces anything.

use std::fs::File;
use std::io;
use std::path::Path;

use model::Result;
pub use tempfile::TempDir;

/// Makes a folder and its parents for their owner alone.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(path);
    created.map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

/// Makes a folder, and checks that it is ours: under /dev/shm anyone could have made it first.
pub fn claim_folder(folder: &Path) -> Result<()> {
    create_folder(folder)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let found = fs_err::symlink_metadata(folder)?;
        if !found.is_dir() || found.uid() != rustix::process::geteuid().as_raw() {
            return Err(model::Error::failed("it is a link, or another user's"));
        }
        if found.mode() & 0o077 != 0 {
            super::set_mode(folder, 0o700)?;
        }
    }
    #[cfg(target_os = "macos")]
    fs_err::write(folder.join(".metadata_never_index"), "")?;
    Ok(())
}

#[cfg(unix)]
pub fn create_link(real: &Path, path: &Path) -> io::Result<()> {
    fs_err::os::unix::fs::symlink(real, path)
}

/// Symbolic links need a privilege on Windows. Junctions and hard links need none, but a hard link
/// can't lead to another drive.
#[cfg(windows)]
pub fn create_link(real: &Path, path: &Path) -> io::Result<()> {
    if real.is_dir() {
        return junction::create(real, path).map_err(|error| {
            io::Error::new(error.kind(), format!("no link to {}: {error}", real.display()))
        });
    }
    // A link that is reported and not made would leave the agent signed out.
    let is_made = std::os::windows::fs::symlink_file(real, path).is_ok() && path.is_symlink();
    if is_made || !real.exists() {
        return Ok(());
    }
    fs_err::hard_link(real, path)
        .or_else(|_| io::copy(&mut File::open(real)?, &mut File::create_new(path)?).map(drop))
}

/// Of a file or a folder.
pub fn set_modified(path: &Path, time: std::time::SystemTime) -> io::Result<()> {
    let mut options = File::options();
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;

        use windows_sys::Win32::Storage::FileSystem::*;
        options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    }
    options.read(true).open(path)?.set_modified(time)
}

/// It goes when it is dropped.
pub fn temp_folder(under: &Path, prefix: &str) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).tempdir_in(under)
}

/// A file that no other program can find, and that goes when it is closed.
pub fn nameless_file(under: &Path) -> io::Result<File> {
    tempfile::tempfile_in(under)
}

/// A terminal, `/dev/null` or a setting under `/proc`, none of which keeps what is written to it.
#[cfg(unix)]
pub fn open_device(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path)
}
