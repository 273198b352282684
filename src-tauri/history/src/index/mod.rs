//! Which sessions are in which files. It lives in memory only.

mod live;
mod strangers;
mod summary;
mod watch;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use model::{EarlierChat, Error, PathNote, Result};
use os::files::Stamp;
use rayon::prelude::*;

pub use self::live::Live;
pub use self::summary::{NEW_FORMAT, has_a_speaker};
use super::contract::{Folder, Kind, Segment, Source, Summary};
use super::sqlite;

pub const UNTITLED: &str = "Untitled chat";

struct Known {
    folder: Arc<Folder>,
    stamps: (Stamp, Option<Stamp>),
    sources: Vec<Arc<Source>>,
}

/// What a look at some paths found.
#[derive(Default)]
pub struct Changes {
    /// The chats that appeared, changed or vanished.
    pub chats: HashSet<String>,
    /// A chat in a database can grow while its row stays the same.
    pub databases: HashSet<PathBuf>,
}

#[derive(Default)]
pub struct Index {
    pub folders: Arc<[Arc<Folder>]>,
    files: BTreeMap<Arc<Path>, Known>,
    problems: BTreeMap<PathBuf, String>,
    sessions: HashMap<String, Vec<Arc<Source>>>,
    /// Sub-agents, by their parent's id.
    children: HashMap<String, Vec<Arc<Source>>>,
    /// How many files say that an id is a sub-agent's. A remnant of one may not say so.
    sub_agents: HashMap<String, usize>,
    /// What each folder's `Kind::Names` holds.
    names: HashMap<PathBuf, HashMap<String, String>>,
}

/// A file worth reading, or why a path could not be looked at.
type Sighting<'a> = Result<(&'a Arc<Folder>, Kind, PathBuf), PathNote>;

impl Source {
    /// The copy of a session that is shown has the highest rank.
    fn rank(&self) -> impl Ord {
        let (kind, time) = (self.kind, self.summary.last_activity);
        let (is_whole, is_marker) = (!self.summary.is_remnant, kind == Kind::Marker);
        let (is_named, is_usual) = (!self.folder.is_unnamed, self.folder.account.is_none());
        let form = (kind == Kind::Lines, &self.path);
        (is_whole, !is_marker, is_named, kind == Kind::Database, time, is_usual, form)
    }
}

impl Index {
    pub fn new(folders: Arc<[Arc<Folder>]>) -> Self {
        Self { folders, ..Self::default() }
    }

    /// Looks at every file, and reads those that changed.
    pub fn rescan(&mut self, changes: &mut Changes) {
        let folders = self.folders.clone();
        let sightings = folders.par_iter().flat_map_iter(|folder| {
            let mut sightings = Vec::new();
            let trees = folder.trees.iter().filter(|tree| **tree != folder.path);
            for path in [&folder.path].into_iter().chain(trees) {
                look_in(folder, path, &mut sightings);
            }
            let is_deeper = |path: &&PathBuf| path.parent() != Some(&folder.path) && path.is_file();
            if let Some(path) = folder.database.as_ref().filter(is_deeper) {
                sightings.push(Ok((folder, Kind::Database, path.clone())));
            }
            sightings
        });
        let sightings = sightings.collect();
        self.problems.clear();
        let before = self.files.keys().cloned().collect();
        self.apply(before, sightings, false, changes);
    }

    /// Reads what is at or under each of `paths` again.
    pub fn refresh(&mut self, paths: &HashSet<PathBuf>, changes: &mut Changes) {
        let folders = self.folders.clone();
        let (mut before, mut sightings) = (HashSet::new(), Vec::new());
        let outermost = |path: &&PathBuf| !path.ancestors().skip(1).any(|up| paths.contains(up));
        for path in paths.iter().filter(outermost) {
            let from = (Bound::Included(path.as_path()), Bound::Unbounded);
            let known = self.files.range::<Path, _>(from).map(|(known, _)| known);
            before.extend(known.take_while(|known| known.starts_with(path)).cloned());
            self.problems.retain(|known, _| !known.starts_with(path));
            folders.iter().for_each(|folder| look_at(folder, path.clone(), &mut sightings));
        }
        self.apply(before, sightings, true, changes);
    }

    /// Replaces the files of `before` with those in `sightings`.
    fn apply(
        &mut self,
        mut before: HashSet<Arc<Path>>,
        sightings: Vec<Sighting>,
        force: bool,
        changes: &mut Changes,
    ) {
        // A few files are read on this thread, so that they never wait behind a search.
        let read: Vec<_> = (sightings.into_par_iter().with_min_len(32))
            .map(|sighting| {
                let (folder, kind, path) = sighting?;
                let known = self.read(folder, kind, &path, force);
                Ok((kind, path, known))
            })
            .collect();
        for outcome in read {
            match outcome {
                Ok((kind, path, Ok(known))) => {
                    before.remove(path.as_path());
                    if let Some(known) = known {
                        changes.databases.extend((kind == Kind::Database).then(|| path.clone()));
                        self.store(&path, Some(known), changes);
                    }
                }
                // It was removed while we looked.
                Ok((_, path, Err(_))) if path.symlink_metadata().is_err() => {}
                Ok((kind, path, Err(error))) => {
                    // A database that is locked for a moment has not lost its chats.
                    if kind == Kind::Database {
                        before.remove(path.as_path());
                        changes.databases.insert(path.clone());
                    }
                    self.problems.insert(path, error.message);
                }
                Err(PathNote { path, reason, .. }) => {
                    self.problems.insert(path, reason);
                }
            }
        }
        before.iter().for_each(|path| self.store(path, None, changes));
    }

    /// `None` if the file is as it was.
    fn read(
        &self,
        folder: &Arc<Folder>,
        kind: Kind,
        path: &Path,
        force: bool,
    ) -> Result<Option<Known>> {
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            return Err(Error::failed("it is not a regular file"));
        }
        let log = (kind == Kind::Database).then(|| sqlite::beside(path, "-wal").metadata().ok());
        let stamps = (Stamp::of(&metadata), log.flatten().as_ref().map(Stamp::of));
        let is_same = |known: &Known| known.stamps == stamps && known.folder == *folder;
        if !force && self.files.get(path).is_some_and(is_same) {
            return Ok(None);
        }
        let modified = stamps.0.modified.and_then(|time| Timestamp::try_from(time).ok());
        let shared: Arc<Path> = path.into();
        let source = |mut summary: Summary| {
            summary.last_activity = summary.last_activity.or(modified);
            let (agent, folder) = (folder.agent, folder.clone());
            Arc::new(Source { agent, folder, kind, path: shared.clone(), summary })
        };
        let summaries = summary::summarize(folder, kind, path, metadata.len())?;
        let sources = summaries.into_iter().map(source).collect();
        Ok(Some(Known { folder: folder.clone(), stamps, sources }))
    }

    fn store(&mut self, path: &Path, new: Option<Known>, changes: &mut Changes) {
        self.read_names(path, changes);
        let old = self.files.remove(path);
        let grew = old.as_ref().map(|old| old.stamps) != new.as_ref().map(|new| new.stamps);
        let mut gone: HashMap<_, _> =
            old.iter().flat_map(|old| &old.sources).map(|old| (&old.summary.id, old)).collect();
        for source in new.iter().flat_map(|new| &new.sources) {
            let old = gone.remove(&source.summary.id);
            if old != Some(source) || grew && source.kind.is_one_session() {
                if let Some(old) = old {
                    self.unlink(old);
                }
                self.link(source);
                changes.chats.insert(source.summary.chat_id().clone());
            }
        }
        for source in gone.into_values() {
            changes.chats.insert(source.summary.chat_id().clone());
            self.unlink(source);
        }
        if let Some(new) = new {
            let path = new.sources.first().map_or_else(|| path.into(), |one| one.path.clone());
            self.files.insert(path, new);
        }
    }

    fn link(&mut self, source: &Arc<Source>) {
        if source.summary.parent.is_some() {
            *self.sub_agents.entry(source.summary.id.clone()).or_default() += 1;
        }
        let (map, key) = match &source.summary.parent {
            Some(parent) => (&mut self.children, parent),
            None => (&mut self.sessions, &source.summary.id),
        };
        map.entry(key.clone()).or_insert_with(|| Vec::with_capacity(1)).push(source.clone());
    }

    fn unlink(&mut self, source: &Source) {
        if source.summary.parent.is_some()
            && let Some(count @ 2..) = self.sub_agents.remove(&source.summary.id)
        {
            self.sub_agents.insert(source.summary.id.clone(), count - 1);
        }
        let (map, key) = match &source.summary.parent {
            Some(parent) => (&mut self.children, parent),
            None => (&mut self.sessions, &source.summary.id),
        };
        if let Some(sources) = map.get_mut(key) {
            sources
                .retain(|other| other.path != source.path || other.summary.id != source.summary.id);
            if sources.is_empty() {
                map.remove(key);
            }
        }
    }

    /// Does nothing unless `path` is a `Kind::Names`.
    fn read_names(&mut self, path: &Path, changes: &mut Changes) {
        let parent = path.parent().map(Path::as_os_str);
        let at_top = self.folders.iter().filter(|folder| parent == Some(folder.path.as_os_str()));
        for folder in at_top.filter(|folder| folder.kind_of(path) == Some(Kind::Names)) {
            let names = self.names.entry(folder.path.clone()).or_default();
            let old = std::mem::replace(names, folder.agent.names(path));
            let differs = |id: &&String| old.get(*id) != names.get(*id);
            changes.chats.extend(old.keys().chain(names.keys()).filter(differs).cloned());
        }
    }

    /// The source that each chat is shown from.
    pub fn chats(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.sessions.values().filter_map(|sources| self.shown(sources))
    }

    pub fn chat(&self, id: &str) -> Option<&Arc<Source>> {
        self.shown(self.sessions.get(id)?)
    }

    fn shown<'a>(&self, sources: &'a [Arc<Source>]) -> Option<&'a Arc<Source>> {
        let best = sources.iter().max_by_key(|source| source.rank())?;
        (!best.summary.is_remnant || !self.sub_agents.contains_key(&best.summary.id))
            .then_some(best)
    }

    /// The chat with this id, or the only one whose id starts so.
    pub fn require(&self, id: &str) -> Result<&Arc<Source>> {
        if let Some(chat) = self.chat(id) {
            return Ok(chat);
        }
        let mut found = self.chats().filter(|c| !id.is_empty() && c.summary.id.starts_with(id));
        match (found.next(), found.next()) {
            (Some(chat), None) => Ok(chat),
            (None, _) => Err(Error::not_found(format!("There is no chat with the id {id}."))),
            _ => Err(Error::invalid(format!("The ids of several chats start with {id}."))),
        }
    }

    /// The folders in which chats have worked.
    pub fn projects(&self) -> BTreeSet<&Path> {
        let folders = self.sources().filter_map(|it| Some(it.summary.folder.as_ref()?.as_os_str()));
        let folders = HashSet::<_>::from_iter(folders).into_iter().map(Path::new);
        folders.filter(|folder| folder.is_absolute()).collect()
    }

    /// Every session of every file, sub-agents too.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.sessions.values().chain(self.children.values()).flatten()
    }

    /// Every copy of a chat, and of its sub-agents at any depth. The shown one is first.
    pub fn family(&self, chat: &Arc<Source>) -> Vec<Arc<Source>> {
        let copies = self.sessions.get(&chat.summary.id).into_iter().flatten();
        let others = copies.filter(|copy| copy.agent == chat.agent && copy.path != chat.path);
        let mut family: Vec<_> = [chat].into_iter().chain(others).cloned().collect();
        let mut parents = vec![&chat.summary.id];
        let mut seen = HashSet::new();
        while let Some(parent) = parents.pop() {
            let Some(children) = self.children.get(parent).filter(|_| seen.insert(parent)) else {
                continue;
            };
            for child in children.iter().filter(|child| child.agent == chat.agent) {
                family.push(child.clone());
                parents.push(&child.summary.id);
            }
        }
        family
    }

    /// The files that a chat's history begins in, oldest first, and how much of each.
    pub fn bases(&self, chat: &Source) -> Vec<Segment> {
        let mut bases: Vec<Segment> = Vec::new();
        let mut next = chat.summary.base.as_ref();
        while let Some(base) = next {
            let holds = |source: &&Arc<Source>| {
                source.folder == chat.folder
                    && chat.agent.file_id(&source.path) == Some(&base.file_id)
                    && source.path != chat.path
                    && bases.iter().all(|(path, _)| *path != source.path)
            };
            let mut likely = self.sessions.get(&base.file_id).into_iter().flatten();
            let Some(source) = likely.find(holds).or_else(|| self.sources().find(holds)) else {
                break;
            };
            bases.insert(0, (source.path.clone(), base.length));
            next = source.summary.base.as_ref();
        }
        bases
    }

    pub fn describe(&self, chat: &Source) -> EarlierChat {
        let summary = &chat.summary;
        let listed = self.names.get(&chat.folder.path).and_then(|names| names.get(&summary.id));
        let name = listed.or(summary.name.as_ref());
        // After a rewind, the first prompt is in the chat's first file.
        let copies = self.sessions.get(&summary.id).into_iter().flatten();
        let first = copies.filter(|copy| summary.base.is_some() && copy.summary.base.is_none());
        let opening = first.filter_map(|copy| copy.summary.opening.as_ref()).next();
        let title = name.or(opening).or(summary.opening.as_ref());
        EarlierChat {
            id: summary.id.clone(),
            agent: chat.agent.name().to_owned(),
            account: chat.folder.account.clone(),
            read_only: chat.agent.read_only().map(str::to_owned),
            title: title.map_or(UNTITLED, String::as_str).to_owned(),
            folder: summary.folder.clone(),
            last_activity: summary.last_activity.unwrap_or_default(),
            ..EarlierChat::default()
        }
    }

    /// Files in a format that we don't know are told of together, under their agent's folder.
    pub fn unreadable(&self) -> Vec<PathNote> {
        let (strange, others): (Vec<_>, Vec<_>) =
            self.problems.iter().partition(|(_, reason)| *reason == summary::NEW_FORMAT);
        let whole =
            self.files.values().filter(|file| file.sources.iter().any(|it| !it.summary.is_remnant));
        let used: HashSet<_> = whole.map(|file| file.folder.path.as_os_str()).collect();
        let changed = self.folders.iter().filter_map(|folder| {
            let own = strange.iter().map(|(path, _)| *path);
            let mut own: Vec<_> = own.filter(|at| at.starts_with(&folder.path)).cloned().collect();
            if own.is_empty()
                && folder.agent.owns_folder()
                && !used.contains(folder.path.as_os_str())
            {
                own = strangers::moved_transcripts(folder);
                own.retain(|path| !self.files.contains_key(path.as_path()));
            }
            strangers::note(folder, &own)
        });
        changed.chain(others.into_iter().map(|(path, why)| PathNote::new(path, why))).collect()
    }
}

fn look_at<'a>(folder: &'a Arc<Folder>, path: PathBuf, sightings: &mut Vec<Sighting<'a>>) {
    if let Some(kind) = folder.kind_of(&path) {
        sightings.push(Ok((folder, kind, path)));
    } else if folder.may_hold_chats(&path) {
        look_in(folder, &path, sightings);
    }
}

/// Follows links. A loop ends, because each agent's transcripts lie at a known depth.
fn look_in<'a>(folder: &'a Arc<Folder>, path: &Path, sightings: &mut Vec<Sighting<'a>>) {
    match std::fs::read_dir(path) {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            for path in paths.filter(|path| !folder.trees.contains(path)) {
                look_at(folder, path, sightings);
            }
        }
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
        Err(error) => sightings.push(Err(PathNote::new(path, error))),
    }
}
