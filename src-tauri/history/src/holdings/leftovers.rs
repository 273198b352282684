//! The last look after an erasure, at all that an agent has. It only reports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::{PathNote, Receipt, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::{Form, Holding, Owner};
use crate::contract::MARKER_PREFIX;
use crate::disk::name_of;
use crate::job::Job;
use crate::sqlite;

impl Holding {
    /// Any file, as the bytes that it has on the disk.
    pub(crate) fn raw(path: &Path) -> Self {
        let path = path.into();
        Self { folder: None, path, what: "a file", form: Form::Bytes, owner: Owner::Unknown }
    }

    /// The same of a database and its write-ahead log, freed pages too.
    pub(crate) fn raw_database(path: &Path) -> [Self; 2] {
        [path, &sqlite::beside(path, "-wal")].map(Self::raw)
    }

    /// Every file in `folders`. No link is followed but one of those.
    pub(crate) fn all_under(folders: impl IntoIterator<Item = PathBuf>) -> Vec<Self> {
        let entries = folders.into_iter().flat_map(WalkDir::new).flatten();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| Self::raw(file.path())).collect()
    }
}

/// Lists each file for which `why_left` has a reason, unless the receipt has it already.
pub fn note_leftovers<'a>(
    files: impl IntoIterator<Item = &'a Holding>,
    receipt: &mut Receipt,
    job: &Job,
    why_left: impl Fn(&Holding) -> Result<Option<String>> + Sync,
) {
    let noted = receipt.kept.iter().chain(&receipt.failed);
    let mut noted: HashSet<_> = noted.map(|note| note.path.clone()).collect();
    let is_new = |file: &&Holding| {
        let database = file.path.to_str().and_then(|path| path.strip_suffix("-wal"));
        !name_of(&file.path).starts_with(MARKER_PREFIX)
            && !database.is_some_and(|database| noted.contains(Path::new(database)))
            && !file.path.ancestors().any(|path| noted.contains(path))
    };
    let files: Vec<_> = files.into_iter().filter(is_new).collect();
    job.begin("Checking what is left", files.len());
    let leftover = |file: &Holding| {
        let reason = why_left(file).unwrap_or_else(|error| Some(unchecked(error)))?;
        Some(PathNote::new(&*file.path, reason))
    };
    let left: Vec<_> = files.into_par_iter().filter(|_| job.step()).filter_map(leftover).collect();
    receipt.kept.extend(left.into_iter().filter(|note| noted.insert(note.path.clone())));
}

pub fn unchecked(why: impl std::fmt::Display) -> String {
    format!("it could not be checked: {why}")
}
