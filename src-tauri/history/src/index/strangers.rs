//! Records that an agent has written and our reader finds no chats in.

use std::fs::File;
use std::path::PathBuf;

use model::PathNote;
use model::text::counted;
use walkdir::WalkDir;

use super::summary::has_a_speaker;
use crate::contract::Folder;
use crate::disk::name_of;
use crate::lines::read_span;

/// Their chats, if any, are someone's examples or a log's copies.
const NO_RECORDS: [&str; 8] =
    ["debug", "extensions", "log", "logs", "node_modules", "plugins", "skills", ".tmp"];
const MOST_ENTRIES: usize = 2000;
const HEAD: u64 = 256 << 10;

/// Conversations anywhere in the folder of an agent that seems to have none.
pub fn moved_transcripts(folder: &Folder) -> Vec<PathBuf> {
    let walk = WalkDir::new(&folder.path).max_depth(4).into_iter();
    let walk =
        walk.filter_entry(|one| one.depth() == 0 || !NO_RECORDS.contains(&name_of(one.path())));
    let files = walk.take(MOST_ENTRIES).flatten().filter(|entry| entry.file_type().is_file());
    let is_one = |path: &PathBuf| {
        let head = || File::open(path).and_then(|file| read_span(file, 0..HEAD));
        name_of(path).ends_with(".jsonl")
            && folder.kind_of(path).is_none()
            && head().is_ok_and(|head| has_a_speaker(&head))
    };
    files.map(walkdir::DirEntry::into_path).filter(is_one).collect()
}

pub fn note(folder: &Folder, files: &[PathBuf]) -> Option<PathNote> {
    let first = files.first()?;
    let reason = format!(
        "{}'s format has changed. Sennight finds no chat in {} here, such as {}. Look for a newer \
         Sennight",
        folder.agent.title(),
        counted(files.len(), "file of records", "files of records"),
        first.strip_prefix(&folder.path).unwrap_or(first).display(),
    );
    Some(PathNote::new(&folder.path, reason))
}
