//! The kernel refuses to overlay a folder with a mount below it. So its files are copied to a
//! folder in RAM, which is overlaid in its place, and its subfolders are covered one by one.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{DirEntry, File};
use std::io;
use std::path::{Path, PathBuf};

use model::Receipt;
use os::change::{OwnFolder, remove};
use os::files::Stamp;

/// A larger file is not copied but read-only.
const MAX_COPY_BYTES: u64 = 32 << 20;

pub struct Rebuilt {
    pub path: PathBuf,
    pub copy: PathBuf,
    /// `None` for what has something mounted on it.
    entries: BTreeMap<OsString, Option<Stamp>>,
}

impl Rebuilt {
    pub fn new(path: &Path, copy: PathBuf) -> Self {
        Self { path: path.to_owned(), copy, entries: BTreeMap::new() }
    }

    /// Brings the copy up to date. Returns the new entries that need a mount, and whether each is
    /// a folder. A folder is never looked at, since it may be a mount whose server has gone.
    pub fn update(&mut self, ram: &OwnFolder, real: &Path) -> io::Result<Vec<(PathBuf, bool)>> {
        ram.create_folder(&self.copy)?;
        let entries = std::fs::read_dir(real)?.map(|it| it.map(|it| (it.file_name(), it)));
        let entries: BTreeMap<_, _> = entries.collect::<io::Result<_>>()?;
        for (name, _) in self.entries.extract_if(.., |name, _| !entries.contains_key(name)) {
            remove::tree(&self.copy.join(name), &mut Receipt::default());
        }
        let mut added = Vec::new();
        for (name, entry) in entries {
            let (known, is_folder) = (self.entries.get(&name), entry.file_type()?.is_dir());
            let stamp = (!is_folder).then(|| Stamp::at(&entry.path())).flatten();
            if known.is_some_and(|known| known.is_none() || *known == stamp) {
                continue;
            }
            let is_copied = copy_entry(ram, &entry, stamp, &self.copy.join(&name))?;
            added.extend((!is_copied).then(|| (self.path.join(&name), is_folder)));
            self.entries.insert(name, stamp.filter(|_| is_copied));
        }
        Ok(added)
    }
}

/// False if all that it made is a place to mount on.
fn copy_entry(
    ram: &OwnFolder,
    entry: &DirEntry,
    stamp: Option<Stamp>,
    copy: &Path,
) -> io::Result<bool> {
    let kind = entry.file_type()?;
    if kind.is_symlink() {
        return ram.link(&entry.path().read_link()?, copy).map(|()| true);
    }
    if kind.is_dir() {
        return ram.create_folder(copy).map(|()| false);
    }
    let is_small = kind.is_file() && stamp.is_some_and(|it| it.length <= MAX_COPY_BYTES);
    match is_small.then(|| ram.copy(File::open(entry.path())?, copy)) {
        Some(Ok(())) => Ok(true),
        _ => ram.write(copy, "").map(|()| false),
    }
}
