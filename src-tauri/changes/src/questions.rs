//! Gathers changes into whole things, each of which is one question.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::text::counted;
use os::files;

use crate::held::Renames;
use crate::project::{self, likeness};
use crate::scan::Change;
use crate::tokens;

pub struct Candidate {
    pub change: Change,
    pub kind: Kind,
    pub started: SystemTime,
}

pub enum Kind {
    /// Unless it turns out to be a file of the user's that was moved there.
    Record,
    MovedIn,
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
    collection: Option<PathBuf>,
    is_in_a_place: bool,
    is_moved_in: bool,
}

pub fn gather(
    mut candidates: Vec<Candidate>,
    projects: &[&Path],
    renames: &Renames,
) -> Vec<Question> {
    let deleted = deleted_files(&candidates);
    let moved_from = |change: &Change| deleted.get(&likeness(change.file()?));
    let older =
        candidates.iter().map(|it| &it.change).filter(|it| it.is_older && moved_from(it).is_none());
    let copies = project::copies(projects, older.filter_map(|it| Some((&*it.private, it.file()?))));

    let (mut all, mut ties) = (BTreeMap::<(PathBuf, usize), Question>::new(), Vec::new());
    let mut versions = HashMap::<PathBuf, usize>::new();
    for Candidate { mut change, kind, started } in candidates.drain(..) {
        let source = moved_from(&change);
        change.is_older &= source.is_none() && !copies.contains(&change.private);
        let (whole, question) = match kind {
            _ if change.may_be_stale && source.is_none() => continue,
            Kind::Ask { whole, collection, is_in_a_place, is_sign_in } => {
                (whole, Question { collection, is_in_a_place, is_sign_in, ..Question::default() })
            }
            _ if source.is_some() => (change.real.clone(), Question::default()),
            Kind::MovedIn if change.is_older => {
                (PathBuf::new(), Question { is_moved_in: true, ..Question::default() })
            }
            Kind::MovedIn | Kind::Record => continue,
        };
        // Two tabs may each have their own version of a file.
        let version = if change.is_folder() {
            0
        } else {
            *versions.entry(change.real.clone()).and_modify(|n| *n += 1).or_default()
        };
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

/// The whole that each deleted file belongs to.
fn deleted_files(candidates: &[Candidate]) -> HashMap<project::Likeness, PathBuf> {
    let mut deleted = HashMap::new();
    for Candidate { change, kind, .. } in candidates {
        let Kind::Ask { whole, .. } = kind else { continue };
        // A file that another has replaced may have been moved away first.
        let files = change
            .doomed
            .iter()
            .map(|(_, it)| it)
            .chain(change.replaced.iter().filter(|_| !change.may_be_stale));
        deleted.extend(files.filter(|it| it.is_file()).map(|it| (likeness(it), whole.clone())));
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

    pub fn may_hold_the_only_copy(&self) -> bool {
        self.changes.iter().any(|change| change.is_older)
    }

    /// In plain words, such as "Installed pgpeek, 412 files".
    pub fn words(&self) -> String {
        let files = self.changes.iter().map(|change| {
            let own = change.now.as_ref().or(change.replaced.as_ref());
            own.into_iter()
                .chain(change.doomed.iter().map(|(_, it)| it))
                .filter(|it| !it.is_dir())
                .count()
        });
        let count = counted(files.sum(), "file", "files");
        if self.is_moved_in {
            return format!(
                "Moved or copied {count} into a private folder. This may be the only copy"
            );
        }
        let top = &self.tops[0];
        let (own, name) = (self.changes.iter().find(|it| it.real == *top), name_of(top));
        let verb = match own {
            Some(own) if own.now.is_none() => "Deleted",
            Some(own) if own.replaced.is_none() => "Added",
            _ => "Changed",
        };
        let is_command = |it: &&Change| {
            files::parent(&it.real).ends_with("bin") && it.now.is_some() && it.replaced.is_none()
        };
        let command = self
            .changes
            .iter()
            .filter(is_command)
            .min_by_key(|it| (it.real.iter().count(), &it.real));
        let kind = self.collection.as_deref().map(name_of);
        let is_repository = self.changes.iter().any(|it| it.real.starts_with(top.join(".git")));
        let what = match (kind.as_ref().and_then(|it| it.strip_suffix('s')), command) {
            _ if self.is_sign_in && self.changes.len() < 5 => format!("{verb} a sign-in"),
            (Some(kind), _) => format!("{verb} the {kind} {name}"),
            _ if is_repository => format!("{verb} the repository {name}"),
            (_, Some(command)) => format!("Installed {}", name_of(&command.real)),
            _ => format!("{verb} {name}"),
        };
        let is_one_file = self.changes.len() == 1
            && self.changes[0].real == *top
            && self.changes[0].doomed.is_empty();
        let mut words = if is_one_file { what } else { format!("{what}, {count}") };
        if let Some(other) = self.tops.get(1) {
            let more = (self.tops.len() > 2).then(|| format!(" and {} more", self.tops.len() - 2));
            words += &format!(", together with {}{}", name_of(other), more.unwrap_or_default());
        }
        if self.may_hold_the_only_copy() {
            words += ". It may hold the only copy of a file that was moved there";
        }
        words
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Change {
    pub fn file(&self) -> Option<&Metadata> {
        self.now.as_ref().filter(|now| now.is_file())
    }

    pub fn is_folder(&self) -> bool {
        self.now.as_ref().is_some_and(Metadata::is_dir)
    }

    fn link_target(&self, renames: &Renames) -> Option<PathBuf> {
        self.now.as_ref().filter(|now| now.is_symlink())?;
        let target = renames.path(self.private.read_link().ok()?);
        Some(files::join(files::parent(&self.real), &target))
    }
}
