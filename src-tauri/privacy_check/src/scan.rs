//! Finds the files that hold a chat's text or its session id, in their bytes or their names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

/// A file of this check is far smaller; a larger one is another program's.
const MAX_BYTES: u64 = 64 << 20;

pub fn holding(root: &Path, markers: &BTreeSet<String>) -> BTreeSet<PathBuf> {
    matching(WalkDir::new(root).into_iter().flatten(), markers)
}

/// For a folder that all programs use: it enters only what has changed.
pub fn changed_and_holding(
    root: &Path,
    since: SystemTime,
    skip: &Path,
    markers: &BTreeSet<String>,
) -> BTreeSet<PathBuf> {
    let worth_a_look = |entry: &DirEntry| {
        let changed = || entry.metadata().ok()?.modified().ok();
        let near_top = entry.depth() <= 1 && !entry.file_type().is_file();
        entry.path() != skip && (near_top || changed().is_some_and(|changed| changed >= since))
    };
    matching(WalkDir::new(root).into_iter().filter_entry(worth_a_look).flatten(), markers)
}

fn matching(
    entries: impl Iterator<Item = DirEntry>,
    markers: &BTreeSet<String>,
) -> BTreeSet<PathBuf> {
    let holds = |bytes: &[u8]| {
        markers.iter().any(|marker| memchr::memmem::find(bytes, marker.as_bytes()).is_some())
    };
    let hits = entries.filter(|entry| {
        let readable = entry.metadata().is_ok_and(|file| file.is_file() && file.len() < MAX_BYTES);
        holds(entry.file_name().as_encoded_bytes())
            || (readable && std::fs::read(entry.path()).is_ok_and(|bytes| holds(&bytes)))
    });
    hits.map(DirEntry::into_path).collect()
}

/// The session ids that these records of a chat give.
pub fn session_ids(records: &BTreeSet<PathBuf>, pattern: &str) -> BTreeSet<String> {
    let Ok(id) = regex::bytes::Regex::new(pattern) else { return BTreeSet::new() };
    let mut ids = BTreeSet::new();
    for bytes in records.iter().filter_map(|path| std::fs::read(path).ok()) {
        for (_, [found]) in id.captures_iter(&bytes).map(|captures| captures.extract()) {
            ids.insert(String::from_utf8_lossy(found).into_owned());
        }
    }
    ids
}
