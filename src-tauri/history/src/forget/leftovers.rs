//! Looks through what an agent keeps for what is left of some chats. It only reports.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use model::{PathNote, Receipt, Result};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::target::Target;
use crate::contract::MARKER_PREFIX;
use crate::disk::name_of;
use crate::holdings::{Form, Holding, Owner};
use crate::sqlite;

/// A phrase of this many bytes is unlikely to be elsewhere by chance.
const PHRASE: std::ops::RangeInclusive<usize> = 16..=64;
/// For one chat, and for each further one.
const MAX_PHRASES: (usize, usize) = (40, 4);
/// Past this many needles, the quickest kind of automaton takes too much memory.
const MAX_IN_TABLE: usize = 2000;

/// The chats' ids, and words of their prompts.
pub struct Needles<'a> {
    target: &'a Target,
    all: AhoCorasick,
    /// How many come first.
    ids: usize,
}

impl<'a> Needles<'a> {
    pub fn of(target: &'a Target) -> Self {
        let ids: Vec<_> = target.ids.distinctive().collect();
        let mut phrases: Vec<_> = target.prompts.iter().filter_map(|text| phrase(text)).collect();
        phrases.sort_by_key(|phrase| (std::cmp::Reverse(phrase.len()), *phrase));
        phrases.truncate(MAX_PHRASES.0 + MAX_PHRASES.1 * (target.chats.len() - 1));
        let kind = (ids.len() + phrases.len() <= MAX_IN_TABLE).then_some(AhoCorasickKind::DFA);
        let all = AhoCorasick::builder()
            .kind(kind)
            .match_kind(aho_corasick::MatchKind::LeftmostFirst)
            .build(ids.iter().chain(&phrases));
        Self { target, all: all.expect("the needles are few and short"), ids: ids.len() }
    }

    /// In any of its bytes, freed pages too.
    pub fn are_in_database(&self, path: &Path) -> bool {
        let holds = |file: &Path| self.find(&self.as_bytes(file), &mut Vec::new());
        [path, &sqlite::beside(path, "-wal")]
            .map(holds)
            .iter()
            .any(|found| !matches!(found, Ok(None)))
    }

    /// Adds each file that still holds one.
    pub fn note_leftovers(&self, receipt: &mut Receipt) {
        let Target { folder, ids, .. } = self.target;
        // What is outside the folder or compressed would be missed by a look at the folder's bytes.
        let held = self.target.holdings().all.iter().filter(|holding| match holding.form {
            Form::Zstd | Form::GitObject | Form::GitPack => true,
            _ => !holding.path.starts_with(&folder.path),
        });
        // A tree can be a link out of the folder, and the walk follows only the link it starts at.
        let linked = folder.trees.iter().filter(|tree| tree.is_symlink());
        let walk = [&folder.path].into_iter().chain(linked).flat_map(WalkDir::new).flatten();
        let files = walk.filter(|entry| entry.file_type().is_file());
        let files: Vec<_> = files.map(|file| self.as_bytes(file.path())).collect();
        let noted = receipt.kept.iter().chain(&receipt.failed);
        let (noted, mut seen): (Vec<_>, _) =
            (noted.map(|note| &note.path).collect(), HashSet::new());
        let is_new = |file: &&Holding| {
            !name_of(&file.path).starts_with(MARKER_PREFIX)
                && !noted.iter().any(|noted| file.path.starts_with(noted))
                && seen.insert(file.path.clone())
        };
        let files: Vec<_> = held.chain(&files).filter(is_new).collect();
        let leftover = |buffer: &mut Vec<u8>, file: &Holding| {
            let reason = match self.find(file, buffer) {
                _ if ids.occur_in(name_of(&file.path)) && file.path.exists() => {
                    "it is named after the chat"
                }
                Ok(None) => return None,
                Ok(Some(reason)) => reason,
                Err(_) => return Some(PathNote::new(&*file.path, "it could not be checked")),
            };
            let reason = format!("{reason}, but is not known to be only that chat's");
            Some(PathNote::new(&*file.path, reason))
        };
        let leftovers: Vec<_> =
            files.into_par_iter().map_init(Vec::new, leftover).flatten().collect();
        receipt.kept.extend(leftovers);
    }

    fn find(&self, file: &Holding, buffer: &mut Vec<u8>) -> Result<Option<&'static str>> {
        let mut found = None;
        file.read(buffer, |piece| {
            found = self.all.find(piece.bytes).map(|needle| needle.pattern().as_usize() < self.ids);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found
            .map(|is_id| if is_id { "it names the chat" } else { "it holds words from the chat" }))
    }

    fn as_bytes(&self, path: &Path) -> Holding {
        let (agent, path) = (self.target.folder.agent, path.into());
        Holding { agent, path, what: "a file", form: Form::Plain, owner: Owner::Unknown }
    }
}

/// The longest stretch of `text` that JSON spells as it is.
fn phrase(text: &str) -> Option<&str> {
    let plain = text.split(|c: char| c.is_control() || "\"\\".contains(c));
    let longest = plain.map(str::trim).max_by_key(|stretch| stretch.len())?;
    let phrase = &longest[..longest.floor_char_boundary(*PHRASE.end())];
    (phrase.len() >= *PHRASE.start()).then_some(phrase)
}
