//! Gathers changes into whole things, each of which is one question.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use os::files;

use crate::project::{self, likeness};
use crate::renames::Renames;
use crate::scan::Change;
use crate::tokens;

pub struct Candidate {
    pub change: Change,
    pub kind: Kind,
    /// The topmost folder around it that is older than the space.
    pub older_folder: Option<PathBuf>,
    pub started: SystemTime,
}

pub enum Kind {
    /// Unless it turns out to be a file of the user's that was moved there, or is in a folder that was.
    Record,
    Ask {
        whole: PathBuf,
        collection: Option<PathBuf>,
        is_in_a_place: bool,
        is_sign_in: bool,
    },
}

#[derive(Default)]
pub struct Question {
    /// The first is the one that it is known by. Every change is at or below one.
    pub tops: Vec<PathBuf>,
    /// One that `is_older` may be the only copy.
    pub changes: Vec<Change>,
    /// Tells it from the same thing's question in another tab, or at another start.
    pub started: Option<SystemTime>,
    pub is_sign_in: bool,
    /// Such as `skills`, if the first top is one of those.
    pub collection: Option<PathBuf>,
    pub is_moved_in: bool,
    is_in_a_place: bool,
}

pub fn gather(candidates: Vec<Candidate>, projects: &[&Path], renames: &Renames) -> Vec<Question> {
    let deleted = deleted_files(&candidates);
    let moved_from = |change: &Change| {
        let mut alike = deleted.get(&likeness(change.file()?))?.iter();
        // One that can't be read may be the same.
        alike
            .find(|(file, ..)| files::are_equal(file, &change.private).unwrap_or(true))
            .map(|(.., whole)| whole)
    };
    let older =
        candidates.iter().map(|it| &it.change).filter(|it| it.is_older && moved_from(it).is_none());
    let copies = project::copies(projects, older.filter_map(|it| Some((&*it.private, it.file()?))));

    // An older folder was moved in, unless the project still has some of it, and all that is old.
    let mut folders = HashMap::<_, bool>::new();
    for Candidate { change, older_folder, .. } in candidates.iter().filter(|it| it.change.is_older)
    {
        *folders.entry(older_folder.clone()).or_default() |= !copies.contains(&change.private);
    }
    let was_moved = |folder| folders.get(&Some(folder)).is_none_or(|has_others| *has_others);
    let last_read: HashMap<_, _> =
        deleted.values().flatten().map(|(_, read, whole)| (*read, whole)).collect();

    let (mut all, mut ties) = (BTreeMap::<(PathBuf, usize), Question>::new(), Vec::new());
    let mut versions = HashMap::<OsString, usize>::new();
    for Candidate { mut change, kind, older_folder, started } in candidates {
        let source = moved_from(&change);
        change.is_older &= source.is_none() && !copies.contains(&change.private);
        let (whole, question) = match kind {
            _ if change.may_be_stale && source.is_none() => continue,
            Kind::Ask { whole, collection, is_in_a_place, is_sign_in } => {
                (whole, Question { collection, is_in_a_place, is_sign_in, ..Question::default() })
            }
            _ if source.is_some() => (change.real.clone(), Question::default()),
            _ if change.is_older || older_folder.is_some_and(was_moved) => {
                (PathBuf::new(), Question { is_moved_in: true, ..Question::default() })
            }
            Kind::Record => continue,
        };
        // Two tabs may each have their own version of a file.
        let version = if change.is_folder() {
            0
        } else {
            *versions.entry(change.real.clone().into()).and_modify(|n| *n += 1).or_default()
        };
        // An edit after a move leaves only the time of its last reading.
        let renamed = change.file().filter(|_| source.is_none() && change.replaced.is_none());
        let read = renamed.and_then(inherited_reading);
        let source = source.or(read.and_then(|it| last_read.get(&Some(it)).copied()));
        let target = change.link_target(renames);
        ties.extend(source.cloned().into_iter().chain(target).map(|other| (whole.clone(), other)));
        let is_inside = !question.is_moved_in && change.real.starts_with(&whole);
        let top = if is_inside { whole.clone() } else { change.real.clone() };
        let question = all.entry((whole, version)).or_insert(question);
        question.tops.extend((question.tops.last() != Some(&top)).then_some(top));
        question.started.get_or_insert(started);
        question.changes.push(change);
    }
    let wholes: BTreeSet<_> = all.keys().map(|(whole, _)| whole.clone()).collect();
    all.retain(|(whole, _), question| !question.is_only_a_way(whole, &wholes));
    join(all, ties)
}

/// When it was last read, if that was before it was made here. A later time is its own, and two
/// files that are touched in one tick of the clock share it by chance.
fn inherited_reading(file: &Metadata) -> Option<SystemTime> {
    file.accessed().ok().filter(|read| file.created().ok().is_none_or(|made| *read < made))
}

/// A file, when it was last read, and the whole that it belongs to.
type Deleted = (PathBuf, Option<SystemTime>, PathBuf);

fn deleted_files(candidates: &[Candidate]) -> HashMap<project::Likeness, Vec<Deleted>> {
    let mut deleted = HashMap::<_, Vec<_>>::new();
    for Candidate { change, kind, .. } in candidates {
        let Kind::Ask { whole, .. } = kind else { continue };
        // A file that another has replaced may have been moved away first.
        let own =
            change.replaced.iter().filter(|_| !change.may_be_stale).map(|it| (&change.real, it));
        for (file, found) in change.doomed.iter().map(|(file, it)| (file, it)).chain(own) {
            if found.is_file() {
                deleted.entry(likeness(found)).or_default().push((
                    file.clone(),
                    found.accessed().ok(),
                    whole.clone(),
                ));
            }
        }
    }
    deleted
}

/// A move's two ends, and a link with what it leads to, are kept together or not at all.
fn join(all: BTreeMap<(PathBuf, usize), Question>, ties: Vec<(PathBuf, PathBuf)>) -> Vec<Question> {
    let firsts = all.keys().enumerate().filter(|(_, (_, version))| *version == 0);
    let numbers: HashMap<PathBuf, usize> =
        firsts.map(|(n, (whole, _))| (whole.clone(), n)).collect();
    let mut questions: Vec<_> = all.into_values().collect();
    let mut now_in: Vec<_> = (0..questions.len()).collect();
    let number =
        |path: &Path| path.ancestors().filter(|it| it.has_root()).find_map(|it| numbers.get(it));
    for (own, other) in ties.into_iter().collect::<BTreeSet<_>>() {
        let Some((own, other)) = number(&own).zip(number(&other)) else { continue };
        let (own, other) = (now_in[*own], now_in[*other]);
        if own != other {
            let Question { tops, changes, is_sign_in, .. } = std::mem::take(&mut questions[other]);
            questions[own].tops.extend(tops);
            questions[own].changes.extend(changes);
            questions[own].is_sign_in |= is_sign_in;
            now_in.iter_mut().filter(|it| **it == other).for_each(|it| *it = own);
        }
    }
    questions.retain(|question| !question.changes.is_empty());
    for question in &mut questions {
        let mut seen = HashSet::new();
        question.tops.retain(|top| seen.insert(top.clone()));
        let mut few = question.changes.iter().filter(|it| it.file().is_some()).take(3);
        question.is_sign_in |=
            question.changes.len() < 5 && few.any(|it| tokens::read(&it.private).is_some());
    }
    questions
}

impl Question {
    /// New folders that hold nothing to ask about: an agent's own, or those above another whole.
    fn is_only_a_way(&self, whole: &Path, wholes: &BTreeSet<PathBuf>) -> bool {
        let is_new_folder = |it: &Change| it.is_folder() && it.replaced.is_none();
        let leads_on =
            || wholes.range(whole.to_owned()..).nth(1).is_some_and(|it| it.starts_with(whole));
        self.changes.iter().all(is_new_folder) && (self.is_in_a_place || leads_on())
    }

    /// Not for what was the user's own before, such as all of `~/Documents` for one file in it.
    pub fn may_always_discard(&self) -> bool {
        let is_new =
            |top: &Path| self.changes.iter().any(|it| it.real == top && it.replaced.is_none());
        let is_a_programs = |top: &PathBuf| is_new(top) || top.ancestors().any(files::is_hidden);
        !self.may_hold_the_only_copy() && !self.is_sign_in && self.tops.iter().all(is_a_programs)
    }

    pub fn may_hold_the_only_copy(&self) -> bool {
        self.changes.iter().any(|change| change.is_older)
    }
}

impl Change {
    pub fn file(&self) -> Option<&Metadata> {
        self.now.as_ref().filter(|now| now.is_file())
    }

    pub fn is_folder(&self) -> bool {
        self.now.as_ref().is_some_and(Metadata::is_dir)
    }

    /// What it leads to, if that is not there outside.
    fn link_target(&self, renames: &Renames) -> Option<PathBuf> {
        self.now.as_ref().filter(|now| now.is_symlink())?;
        let target = renames.path(self.private.read_link().ok()?);
        Some(files::join(files::parent(&self.real), &target)).filter(|target| !target.exists())
    }
}
