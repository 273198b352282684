//! The way to change one of our own folders. A private home is full of links to the user's files,
//! and nothing done through this handle can pass through one.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use cap_std::fs::{Dir, DirBuilder, File, Metadata, OpenOptions};
use model::{PathNote, PathOutcome, Receipt};

use crate::files::parent;

/// Takes paths that are relative to the folder, or that begin with it.
/// Don't keep it for long: Windows removes no folder that is open.
pub struct OwnFolder {
    root: PathBuf,
    dir: Dir,
}

impl OwnFolder {
    /// Lists what was changed elsewhere for this folder's sake. That can be long before the purge,
    /// and by another process.
    pub const CHANGES: &str = "changes.jsonl";

    /// Makes the folder if need be. The user may have moved it and left a link in its place.
    pub fn make(root: &Path) -> io::Result<Self> {
        super::create_folder(root)?;
        Self::through_any_link(root)
    }

    /// Refuses a link in the folder's place.
    pub fn open(root: &Path) -> io::Result<Self> {
        if !fs_err::symlink_metadata(root)?.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        Self::through_any_link(root)
    }

    fn through_any_link(root: &Path) -> io::Result<Self> {
        let dir = Dir::open_ambient_dir(root, cap_std::ambient_authority())?;
        Ok(Self { root: root.to_owned(), dir })
    }

    pub fn path(&self) -> &Path {
        &self.root
    }

    pub fn join(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// What is at `path` itself. There is nothing behind a link that leads out.
    pub fn entry(&self, path: &Path) -> Option<Metadata> {
        self.dir.symlink_metadata(self.relative(path)).ok()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.entry(path).is_some_and(|entry| entry.is_file())
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        self.entry(path).is_some_and(|entry| entry.is_dir())
    }

    /// Whether a link stands at `path`, or on the way to it.
    pub fn is_linked(&self, path: &Path) -> bool {
        let mut ancestors = self.relative(path).ancestors();
        ancestors.any(|path| self.entry(path).is_some_and(|entry| entry.is_symlink()))
    }

    pub fn read(&self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        self.at(path.as_ref(), |path| self.dir.read(path))
    }

    pub fn create_folder(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        cap_std::fs::DirBuilderExt::mode(&mut builder, 0o700);
        self.at(path.as_ref(), |path| self.dir.create_dir_with(path, builder.recursive(true)))
    }

    /// Replaces a file, or a link, in one step.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> io::Result<()> {
        self.replace(path.as_ref(), 0o600, |file| file.write_all(content.as_ref()))
    }

    pub fn write_program(&self, path: &Path, script: &str) -> io::Result<()> {
        self.replace(path, 0o700, |file| file.write_all(script.as_bytes()))
    }

    /// Keeps the time too, by which an agent judges a cache.
    pub fn copy(&self, mut real: std::fs::File, path: &Path) -> io::Result<()> {
        let metadata = real.metadata()?;
        self.replace(path, 0o600, |file| {
            io::copy(&mut real, file)?;
            file.set_permissions(metadata.permissions())?;
            file.set_modified(metadata.modified()?)
        })
    }

    /// The newline comes first, so that a line cut short by a crash spoils no other.
    pub fn append_line(&self, name: &str, line: &str) -> io::Result<()> {
        self.appending(name)?.write_all(format!("\n{line}").as_bytes())
    }

    pub fn appending(&self, path: impl AsRef<Path>) -> io::Result<std::fs::File> {
        self.open_file(path.as_ref(), options(0o600).create(true).append(true))
    }

    /// Empties the file in place, which works on a full disk.
    pub fn emptied(&self, path: impl AsRef<Path>) -> io::Result<std::fs::File> {
        self.open_file(path.as_ref(), options(0o600).create(true).write(true).truncate(true))
    }

    /// Fails if anything has that name.
    pub fn new_file(&self, path: &Path) -> io::Result<std::fs::File> {
        self.create_folder(parent(self.relative(path)))?;
        self.open_file(path, options(0o600).write(true).create_new(true))
    }

    /// Opens a file to take a lock on, making it if need be.
    pub fn lock_file(&self, name: &str) -> io::Result<std::fs::File> {
        self.open_file(name.as_ref(), options(0o600).create(true).write(true))
    }

    /// Copies in all that is in `from`. Links are copied as links, never followed.
    #[cfg(unix)]
    pub fn copy_tree(&self, from: &Path) -> io::Result<()> {
        each_below(from, |entry, path| match entry.file_type() {
            kind if kind.is_dir() => self.create_folder(path),
            kind if kind.is_file() => {
                self.copy(fs_err::File::open(entry.path())?.into_file(), path)
            }
            kind if kind.is_symlink() => self.link(&fs_err::read_link(entry.path())?, path),
            _ => Ok(()),
        })
    }

    /// For a folder that is new, and so holds no link. Windows makes links only with a privilege,
    /// so they are left out.
    #[cfg(windows)]
    pub fn copy_tree(&self, from: &Path) -> io::Result<()> {
        let root = crate::files::literal(&self.root);
        each_below(&crate::files::literal(from), |entry, path| match entry.file_type() {
            kind if kind.is_dir() => fs_err::create_dir(root.join(path)),
            kind if kind.is_file() => fs_err::copy(entry.path(), root.join(path)).map(drop),
            _ => Ok(()),
        })
    }

    pub fn set_permissions(&self, path: &Path, access: std::fs::Permissions) -> io::Result<()> {
        let access = cap_std::fs::Permissions::from_std(access);
        self.at(path, |path| self.dir.set_permissions(path, access))
    }

    /// Gives a file or a folder another name, in one step.
    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.at(from, |from| self.dir.rename(from, &self.dir, self.relative(to)))
    }

    /// Of the folder itself.
    pub fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        super::set_modified(&self.root, time)
    }

    /// By its path, since a socket can't be opened.
    #[cfg(unix)]
    pub fn close_to_others(&self, socket: &Path) -> io::Result<()> {
        super::set_mode(&self.join(self.relative(socket)), 0o600)
    }

    /// Removes a file or a link, if it is there.
    pub fn unlink(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let Some(entry) = self.entry(path.as_ref()) else { return Ok(()) };
        self.at(path.as_ref(), |path| match self.dir.remove_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            // Windows takes a link to a folder for a folder.
            Err(_) if cfg!(windows) && entry.is_symlink() => self.dir.remove_dir(path),
            removed => removed,
        })
    }

    /// Puts a link to `real` in place of any file or link.
    pub fn link(&self, real: &Path, path: &Path) -> io::Result<()> {
        self.create_folder(parent(self.relative(path)))?;
        self.unlink(path)?;
        #[cfg(unix)]
        return self.at(path, |path| self.dir.symlink_contents(real, path));
        #[cfg(windows)]
        return super::create_link(real, &self.join(path));
    }

    /// Whether a link to a file would be a symbolic one, which follows the file when it is replaced.
    pub fn can_link_files(&self) -> bool {
        #[cfg(unix)]
        return true;
        #[cfg(windows)]
        return self.dir.symlink_file("none", "probe").is_ok()
            && self.is_linked("probe".as_ref())
            && self.unlink("probe").is_ok();
    }

    /// Puts a link to `real` at `path`, and what was there at `displaced`, which is beside it.
    pub fn swap_for_link(&self, real: &Path, path: &Path, displaced: &Path) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_os = "macos"))]
        if let (Some(name), Some(displaced_name)) = (path.file_name(), displaced.file_name()) {
            use rustix::fs::{RenameFlags, renameat_with};
            self.link(real, displaced)?;
            let folder = self.dir.open_dir(Path::new(".").join(parent(self.relative(path))))?;
            // In one step, so that the agent never finds the file missing. Not every file system can.
            if renameat_with(&folder, displaced_name, &folder, name, RenameFlags::EXCHANGE).is_ok()
            {
                return Ok(());
            }
        }
        self.rename(path, displaced)?;
        self.link(real, path)
    }

    /// Has the receipt say that something was saved in the user's `path`.
    pub fn note_change(&self, path: &Path, reason: &str) {
        self.note(PathOutcome::Saved, path, reason);
    }

    /// Has the receipt say what happened to the user's `path`. The reason must not quote the chat.
    pub fn note(&self, outcome: PathOutcome, path: &Path, reason: &str) {
        let note = PathNote::new(&*path.to_string_lossy(), reason).with(outcome);
        if !self.changes().contains(&note)
            && let Ok(line) = serde_json::to_string(&note)
        {
            // A full RAM folder must not undo the saving of a sign-in.
            let _ = self.append_line(Self::CHANGES, &line);
        }
    }

    pub fn list_changes(&self, receipt: &mut Receipt) {
        for note in self.changes() {
            if !receipt.kept.contains(&note) {
                receipt.kept.push(note);
            }
        }
    }

    fn changes(&self) -> Vec<PathNote> {
        let bytes = self.read(Self::CHANGES).unwrap_or_default();
        let lines = bytes.split(|byte| *byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }

    fn replace(
        &self,
        path: &Path,
        mode: u32,
        fill: impl FnOnce(&mut std::fs::File) -> io::Result<()>,
    ) -> io::Result<()> {
        self.create_folder(parent(self.relative(path)))?;
        self.at(path, |path| {
            let new = path.with_file_name(format!(".{}.tmp", uuid::Uuid::new_v4().simple()));
            let file = self.dir.open_with(&new, options(mode).write(true).create_new(true));
            let filled = fill(&mut file.map(File::into_std)?);
            let renamed = filled.and_then(|()| self.dir.rename(&new, &self.dir, path));
            renamed.inspect_err(|_| drop(self.dir.remove_file(&new)))
        })
    }

    fn open_file(&self, path: &Path, options: &OpenOptions) -> io::Result<std::fs::File> {
        self.at(path, |path| self.dir.open_with(path, options).map(File::into_std))
    }

    fn at<T>(&self, path: &Path, act: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        act(self.relative(path)).map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", self.join(path).display()))
        })
    }
}

/// Parents come first, each with its path from `top`.
fn each_below(
    top: &Path,
    act: impl Fn(&walkdir::DirEntry, &Path) -> io::Result<()>,
) -> io::Result<()> {
    if !top.is_dir() {
        return Ok(());
    }
    walkdir::WalkDir::new(top).min_depth(1).into_iter().try_for_each(|entry| {
        let entry = entry?;
        act(&entry, entry.path().strip_prefix(top).unwrap_or(entry.path()))
    })
}

#[cfg_attr(windows, expect(unused_mut, unused_variables, reason = "Windows has no modes"))]
fn options(mode: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    cap_std::fs::OpenOptionsExt::mode(&mut options, mode);
    options
}
