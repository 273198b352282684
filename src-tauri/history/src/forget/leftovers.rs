//! Looks through the agent's folder for what is left of a chat. It only reports.

use std::path::{Path, PathBuf};

use grep_regex::RegexMatcher;
use model::{PathNote, Receipt};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::target::Target;
use crate::disk::name_of;
use crate::{search, sqlite};

/// A phrase of this many bytes is unlikely to be elsewhere by chance.
const PHRASE: std::ops::RangeInclusive<usize> = 16..=64;
const MAX_PHRASES: usize = 40;

struct Needles {
    ids: Option<RegexMatcher>,
    all: Option<RegexMatcher>,
}

impl Needles {
    fn of(target: &Target) -> Self {
        let matcher = |words: &[&str]| {
            let pattern =
                words.iter().map(|word| regex::escape(word)).collect::<Vec<_>>().join("|");
            RegexMatcher::new_line_matcher(&pattern).ok().filter(|_| !words.is_empty())
        };
        let ids: Vec<_> = target.ids.distinctive().collect();
        let mut phrases: Vec<_> = target.prompts.iter().filter_map(|text| phrase(text)).collect();
        phrases.sort_by_key(|phrase| (std::cmp::Reverse(phrase.len()), *phrase));
        phrases.truncate(MAX_PHRASES);
        Self { ids: matcher(&ids), all: matcher(&[ids, phrases].concat()) }
    }
}

/// The longest stretch of `text` that JSON spells as it is.
fn phrase(text: &str) -> Option<&str> {
    let plain = text.split(|c: char| c.is_control() || "\"\\".contains(c));
    let longest = plain.map(str::trim).max_by_key(|stretch| stretch.len())?;
    let phrase = &longest[..longest.floor_char_boundary(*PHRASE.end())];
    (phrase.len() >= *PHRASE.start()).then_some(phrase)
}

fn holds(path: &Path, needles: Option<&RegexMatcher>) -> std::io::Result<bool> {
    needles.map_or(Ok(false), |needles| search::holds(&mut search::searcher(), needles, path))
}

pub fn database_mentions(target: &Target, path: &Path) -> bool {
    let needles = Needles::of(target);
    let files = [path.to_owned(), sqlite::beside(path, "-wal")];
    files.iter().any(|file| file.is_file() && holds(file, needles.all.as_ref()).unwrap_or(true))
}

/// Adds each file that still holds one of the chat's ids, or words of one of its prompts.
pub fn note_leftovers(target: &Target, marker: &Path, receipt: &mut Receipt) {
    let needles = Needles::of(target);
    let noted = |path: &Path| {
        let mut notes = receipt.kept.iter().chain(&receipt.failed);
        path == marker || notes.any(|note| path.starts_with(&note.path))
    };
    // A tree can be a link out of the folder, and the walk follows only the link it starts at.
    let linked = target.folder.trees.iter().filter(|tree| tree.is_symlink());
    let walk = [&target.folder.path].into_iter().chain(linked).flat_map(WalkDir::new);
    let files = walk.flatten().filter(|entry| entry.file_type().is_file());
    let files: Vec<PathBuf> = files.map(|entry| entry.into_path()).filter(|p| !noted(p)).collect();
    let leftover = |path: PathBuf| {
        let reason = match holds(&path, needles.all.as_ref()) {
            _ if target.ids.occur_in(name_of(&path)) => "it is named after the chat",
            Ok(false) => return None,
            Err(_) => return path.exists().then(|| PathNote::new(path, "it could not be checked")),
            Ok(true) if holds(&path, needles.ids.as_ref()).unwrap_or(false) => "it names the chat",
            Ok(true) => "it holds words from the chat",
        };
        Some(PathNote::new(path, format!("{reason}, but is not known to be only that chat's")))
    };
    let leftovers: Vec<_> = files.into_par_iter().filter_map(leftover).collect();
    receipt.kept.extend(leftovers);
}
