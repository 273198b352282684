//! Looks at files, and changes none.

use std::fs::Metadata;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

pub fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// When its content, name or access last changed. Unlike its other times, no program can set this.
pub fn changed(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        let (seconds, nanos) = (metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + std::time::Duration::new(seconds, nanos)
    }
    #[cfg(windows)]
    metadata.modified().ok().max(metadata.created().ok()).unwrap_or(SystemTime::UNIX_EPOCH)
}

pub fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// With every link resolved, and spelled as other programs spell it.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().map(plain)
}

/// Windows resolves `C:\app` to `\\?\C:\app`. Few programs accept that, and an agent that names a
/// folder after its project never sees it.
pub fn plain(path: PathBuf) -> PathBuf {
    let Some(rest) = path.to_str().and_then(|text| text.strip_prefix(r"\\?\")) else { return path };
    match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}").into(),
        None if rest.get(1..3) == Some(r":\") => rest.into(),
        // A volume with no letter has no other name.
        None => path,
    }
}

/// The spelling in which Windows takes each name below as it is. In any other it reads `a.` as `a`,
/// and `nul` as a device. A link at the end stays a link.
#[cfg(windows)]
pub fn literal(path: &Path) -> PathBuf {
    let spelled = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    spelled().unwrap_or_else(|| path.to_owned())
}

/// Like [`real`], as far as the path exists.
pub fn resolved(path: &Path) -> PathBuf {
    real(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolved(folder).join(name),
        None => path.to_owned(),
    })
}

/// Windows takes a path in any case, and some agents note theirs in lower case.
pub fn cased_as_on_disk(path: &Path) -> PathBuf {
    let lower = |path: &Path| path.to_string_lossy().to_lowercase();
    // A network path may take long to answer.
    let found = (cfg!(windows) && !lower(path).starts_with(r"\\")).then(|| resolved(path));
    found.filter(|found| lower(found) == lower(path)).unwrap_or_else(|| path.to_owned())
}

/// Joins without asking the file system what `..` means, since the folder may not exist.
pub fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::CurDir => {}
            part => joined.push(part),
        }
    }
    joined
}

/// What is at `path` itself. Only a plain "not there" is `None`.
pub fn look(path: &Path) -> io::Result<Option<Metadata>> {
    match fs_err::symlink_metadata(path) {
        Err(it) if [ErrorKind::NotFound, ErrorKind::NotADirectory].contains(&it.kind()) => Ok(None),
        found => found.map(Some),
    }
}

/// One of our own JSON files. `None` only if there is no such file.
pub fn load_json<T: serde::de::DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    match fs_err::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        bytes => Ok(Some(serde_json::from_slice(&bytes?)?)),
    }
}

/// Who may use it. Windows has no modes, so there all are alike.
pub fn mode(found: &Metadata) -> u32 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(found) & 0o7777;
    #[cfg(windows)]
    return if found.is_dir() { 0o700 } else { 0o600 };
}

/// It never waits for the server of a network mount. Other systems than Linux don't tell.
pub fn is_mount_point(folder: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        use rustix::fs::{AtFlags, CWD, StatxAttributes, StatxFlags, statx};
        let found = statx(
            CWD,
            folder,
            AtFlags::STATX_DONT_SYNC | AtFlags::NO_AUTOMOUNT,
            StatxFlags::empty(),
        );
        found.is_ok_and(|found| found.stx_attributes.contains(StatxAttributes::MOUNT_ROOT))
    }
    #[cfg(not(target_os = "linux"))]
    folder.parent().is_none()
}

/// What tells a file from every other, whichever of its names leads to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Identity {
    device: u64,
    number: u64,
    /// More than one if it is hard-linked.
    pub names: u64,
}

impl Identity {
    #[cfg(unix)]
    pub fn of(path: &Path) -> io::Result<Self> {
        use std::os::unix::fs::MetadataExt;
        path.metadata().map(|it| Self { device: it.dev(), number: it.ino(), names: it.nlink() })
    }

    #[cfg(windows)]
    pub fn of(path: &Path) -> io::Result<Self> {
        let it = winapi_util::file::information(winapi_util::Handle::from_path_any(path)?)?;
        let (device, number) = (it.volume_serial_number(), it.file_index());
        Ok(Self { device, number, names: it.number_of_links() })
    }
}

/// What stays the same for all of an entry's life, wherever it is moved on its disk.
pub fn origin(path: &Path, found: &Metadata) -> (u64, Option<SystemTime>) {
    // Windows gives a file the creation time of the one whose name it takes, and no number twice.
    match (cfg!(windows) && !found.is_symlink()).then(|| Identity::of(path)) {
        Some(Ok(identity)) => (identity.number, None),
        _ => (Stamp::of(found).inode, found.created().ok()),
    }
}

/// Whether it is this user's.
pub fn is_own(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::stat(path).is_ok_and(|it| it.st_uid == rustix::process::geteuid().as_raw());
    #[cfg(windows)]
    return path.exists();
}

/// Of two entries of one kind: files with the same bytes, links with the same target, or folders.
pub fn are_equal(a: &Path, b: &Path) -> io::Result<bool> {
    let (first, second) = (fs_err::symlink_metadata(a)?, fs_err::symlink_metadata(b)?);
    if first.is_symlink() {
        return Ok(a.read_link()? == b.read_link()?);
    }
    let open = fs_err::File::open;
    Ok(first.is_dir() || first.len() == second.len() && have_same_bytes(open(a)?, open(b)?)?)
}

pub fn have_same_bytes(a: impl Read, b: impl Read) -> io::Result<bool> {
    let (mut a, mut b) =
        (BufReader::with_capacity(1 << 16, a), BufReader::with_capacity(1 << 16, b));
    loop {
        let (first, second) = (a.fill_buf()?, b.fill_buf()?);
        let length = first.len().min(second.len());
        if length == 0 || first[..length] != second[..length] {
            return Ok(first.is_empty() && second.is_empty());
        }
        a.consume(length);
        b.consume(length);
    }
}

/// An absolute path, as if `root` were the top of the file system.
pub fn under(root: &Path, path: &Path) -> PathBuf {
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    root.components().chain(names).collect()
}

/// The bytes that are free, and all that there are. `None` where there is no limit to be seen.
pub fn room(folder: &Path) -> Option<(u64, u64)> {
    #[cfg(unix)]
    return rustix::fs::statvfs(folder).ok().filter(|system| system.f_blocks > 0).map(|system| {
        (
            system.f_bavail.saturating_mul(system.f_frsize),
            system.f_blocks.saturating_mul(system.f_frsize),
        )
    });
    #[cfg(windows)]
    return folder.metadata().ok().and(None);
}

/// The entries' names. A folder that is missing or closed to us has none.
pub fn names(folder: &Path) -> Vec<std::ffi::OsString> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).collect()
}

/// Differs whenever a file's content may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Stamp {
    pub length: u64,
    pub modified: Option<SystemTime>,
    /// Differs when another file has taken the name.
    pub inode: u64,
}

impl Stamp {
    /// Of a link itself, if that is what is there.
    pub fn at(path: &Path) -> Option<Self> {
        path.symlink_metadata().ok().as_ref().map(Self::of)
    }

    pub fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(windows)]
        let inode = std::os::windows::fs::MetadataExt::creation_time(metadata);
        Self { length: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}

/// The groups that this process is in, besides its main one.
pub fn other_groups() -> Vec<u32> {
    #[cfg(unix)]
    {
        let groups = rustix::process::getgroups().unwrap_or_default().into_iter();
        groups.filter(|group| *group != rustix::process::getegid()).map(|it| it.as_raw()).collect()
    }
    #[cfg(not(unix))]
    Vec::new()
}

/// An entry's group, and whether what is made in it gets that group too.
pub fn group_of(path: &Path) -> Option<(u32, bool)> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        path.symlink_metadata().ok().map(|entry| (entry.gid(), entry.mode() & 0o2000 != 0))
    }
    #[cfg(not(unix))]
    path.exists().then_some((0, false))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_resolved_path_is_spelled_as_other_programs_spell_it() {
        let spelled = |path: &str| plain(path.into()).into_os_string();
        assert_eq!(spelled(r"\\?\C:\Users\Zoë\app"), r"C:\Users\Zoë\app");
        assert_eq!(spelled(r"\\?\UNC\server\share\app"), r"\\server\share\app");
        for kept in [r"\\?\Volume{1}\app", r"\\?\é", r"C:\app", r"/home/\\?\C:\app"] {
            assert_eq!(spelled(kept), kept);
        }
    }
}
