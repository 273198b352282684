//! Looks through what an agent keeps for what is left of some chats. It only reports.

use std::ops::ControlFlow;
use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use model::{Receipt, Result};

use super::target::Target;
use crate::disk::name_of;
use crate::holdings::{Form, Holding, note_leftovers};
use crate::job::Job;

const NOT_ITS_OWN: &str = "but is not known to be only that chat's";
/// A phrase of this many bytes is unlikely to be elsewhere by chance.
const PHRASE: std::ops::RangeInclusive<usize> = 16..=64;
/// For one chat, and for each further one.
const MAX_PHRASES: (usize, usize) = (40, 4);
/// Past this many needles, the quickest kind of automaton takes too much memory.
const MAX_IN_TABLE: usize = 2000;

/// The chats' ids, words of their prompts, and the folder that is forgotten with them.
pub struct Needles<'a> {
    target: &'a Target,
    all: AhoCorasick,
    /// Where the phrases are among them, between the ids and the folder.
    phrases: std::ops::Range<usize>,
}

impl<'a> Needles<'a> {
    pub fn of(target: &'a Target) -> Self {
        let ids: Vec<_> = target.ids.distinctive().collect();
        let mut phrases: Vec<_> = target.prompts.iter().filter_map(|text| phrase(text)).collect();
        phrases.sort_by_key(|phrase| (std::cmp::Reverse(phrase.len()), *phrase));
        phrases.truncate(MAX_PHRASES.0 + MAX_PHRASES.1 * target.chats.len().saturating_sub(1));
        let dir = target
            .dir
            .iter()
            .flat_map(|dir| ["\"", "/"].map(|end| format!("{}{end}", dir.display())));
        let dir: Vec<_> = dir.collect();
        let kind = (ids.len() + phrases.len() <= MAX_IN_TABLE).then_some(AhoCorasickKind::DFA);
        let all = AhoCorasick::builder()
            .kind(kind)
            .match_kind(aho_corasick::MatchKind::LeftmostFirst)
            .build(ids.iter().chain(&phrases).copied().chain(dir.iter().map(String::as_str)));
        Self {
            target,
            all: all.expect("the needles are few and short"),
            phrases: ids.len()..ids.len() + phrases.len(),
        }
    }

    /// In any of its bytes, freed pages too.
    pub fn are_in_database(&self, path: &Path) -> bool {
        Holding::raw_database(path).iter().any(|file| !matches!(self.find(file), Ok(None)))
    }

    pub fn are_under(&self, path: &Path) -> bool {
        let files = Holding::all_under([path.to_owned()]);
        files.iter().any(|file| self.find(file).is_ok_and(|found| found.is_some()))
    }

    /// Adds each file that still holds one.
    pub fn note_leftovers(&self, receipt: &mut Receipt, job: &Job) {
        let Target { folder, ids, .. } = self.target;
        // What is outside the folder or compressed would be missed by a look at the folder's bytes.
        let missed = self.target.holdings().all.iter().filter(|holding| match holding.form {
            Form::Zstd | Form::GitObject | Form::GitPack => true,
            _ => !holding.path.starts_with(&folder.path) || !folder.agent.owns_folder(),
        });
        // A tree can be a link out of the folder, and the walk follows only the link it starts at.
        let linked = folder.trees.iter().filter(|tree| tree.is_symlink());
        let roots = [&folder.path].into_iter().chain(linked).filter(|_| folder.agent.owns_folder());
        let files = Holding::all_under(roots.cloned());
        note_leftovers(missed.chain(&files), receipt, job, |file| {
            if ids.occur_in(name_of(&file.path)) && file.path.exists() {
                return Ok(Some(format!("it is named after the chat, {NOT_ITS_OWN}")));
            }
            Ok(self.find(file)?.map(|needle| match needle {
                _ if needle < self.phrases.start => format!("it names the chat, {NOT_ITS_OWN}"),
                _ if needle < self.phrases.end => {
                    format!("it holds words from the chat, {NOT_ITS_OWN}")
                }
                _ => "it names the folder, among other things".to_owned(),
            }))
        });
    }

    fn find(&self, file: &Holding) -> Result<Option<usize>> {
        let mut found = None;
        file.read(&mut Vec::new(), |piece| {
            found = self.all.find(piece.bytes).map(|needle| needle.pattern().as_usize());
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found)
    }
}

/// The longest stretch of `text` that JSON spells as it is.
fn phrase(text: &str) -> Option<&str> {
    let plain = text.split(|c: char| c.is_control() || "\"\\".contains(c));
    let longest = plain.map(str::trim).max_by_key(|stretch| stretch.len())?;
    let phrase = &longest[..longest.floor_char_boundary(*PHRASE.end())];
    (phrase.len() >= *PHRASE.start()).then_some(phrase)
}
