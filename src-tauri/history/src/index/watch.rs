//! Turns file system events into a list of paths to read again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, PathOp, RecommendedWatcher, RecursiveMode,
    WatchPathConfig, Watcher,
};
use parking_lot::{Condvar, Mutex};
use rayon::prelude::*;

use crate::contract::{Folder, Kind};

/// Past this many waiting paths, a look at every file is cheaper.
const MAX_WAITING: usize = 10_000;

/// What has happened since the index last caught up.
#[derive(Default)]
pub struct Stale {
    pub paths: HashSet<PathBuf>,
    /// Events were lost, or a folder came or went: watch afresh and look at every file.
    pub everything: bool,
}

#[derive(Default)]
struct Mail {
    stale: Stale,
    rung: bool,
    closed: bool,
}

#[derive(Default)]
pub struct Inbox {
    folders: Mutex<Arc<[Arc<Folder>]>>,
    mail: Mutex<Mail>,
    bell: Condvar,
}

/// Sends events to an inbox for as long as it lives.
pub struct Watches {
    watcher: Option<RecommendedWatcher>,
    /// False at the system's limit on watches. Polling must then make up for them.
    pub complete: bool,
}

impl Inbox {
    pub fn follow(&self, folders: Arc<[Arc<Folder>]>) {
        *self.folders.lock() = folders;
    }

    fn folders(&self) -> Arc<[Arc<Folder>]> {
        self.folders.lock().clone()
    }

    pub fn take(&self) -> Stale {
        std::mem::take(&mut self.mail.lock().stale)
    }

    /// Waits to be rung, or for `limit`. False once the inbox is closed.
    pub fn wait(&self, limit: Option<Duration>) -> bool {
        let mut mail = self.mail.lock();
        let quiet = |mail: &mut Mail| !mail.rung && !mail.closed;
        match limit {
            Some(limit) => drop(self.bell.wait_while_for(&mut mail, quiet, limit)),
            None => self.bell.wait_while(&mut mail, quiet),
        }
        mail.rung = false;
        !mail.closed
    }

    pub fn close(&self) {
        self.mail.lock().closed = true;
        self.bell.notify_all();
    }

    pub fn post(&self, note: impl FnOnce(&mut Stale)) {
        let mut mail = self.mail.lock();
        note(&mut mail.stale);
        if mail.stale.paths.len() > MAX_WAITING {
            mail.stale = Stale { everything: true, ..Stale::default() };
        }
        mail.rung = true;
        self.bell.notify_all();
    }

    pub fn receive(&self, event: notify::Result<Event>) {
        let event = match event {
            Ok(event) if !event.need_rescan() => event,
            // One folder can't be watched, and would say so again if we started afresh.
            Err(notify::Error { kind, paths, .. })
                if !paths.is_empty() && !matches!(kind, ErrorKind::MaxFilesWatch) =>
            {
                return self.post(|stale| stale.paths.extend(paths));
            }
            _ => return self.post(|stale| stale.everything = true),
        };
        for path in &event.paths {
            for folder in self.folders().iter() {
                self.sort(folder, event.kind, path);
            }
        }
    }

    fn sort(&self, folder: &Folder, event: EventKind, path: &Path) {
        let attributes = matches!(event, EventKind::Modify(ModifyKind::Metadata(_)));
        let moved = matches!(
            event,
            EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
        );
        let logged = path.to_str().and_then(|path| path.strip_suffix("-wal")).map(Path::new);
        let stale = if let Some(database) =
            logged.filter(|database| folder.kind_of(database) == Some(Kind::Database))
        {
            // Opening a database can touch its log's owner, and we open it on every event.
            (!attributes).then_some(database)
        } else if folder.trees.iter().any(|tree| tree.starts_with(path)) {
            if moved {
                self.post(|stale| stale.everything = true);
            }
            None
        } else if folder.label.is_some_and(|label| path.ends_with(label)) {
            path.parent().filter(|project| folder.may_hold_chats(project))
        } else {
            let relevant = folder.kind_of(path).is_some()
                || (moved || attributes) && folder.may_hold_chats(path);
            relevant.then_some(path)
        };
        if let Some(path) = stale {
            self.post(|stale| stale.paths.extend([path.to_owned()]));
        }
    }
}

impl Watches {
    pub fn start(inbox: &Arc<Inbox>) -> Self {
        // Without the mask, each of our own reads would be an event.
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let receiver = inbox.clone();
        let watcher = RecommendedWatcher::new(move |event| receiver.receive(event), config).ok();
        let mut this = Self { complete: watcher.is_some(), watcher };
        this.add(&inbox.folders());
        this
    }

    pub fn add(&mut self, folders: &[Arc<Folder>]) {
        let (mut seen, all) = (HashSet::new(), folders.iter().flat_map(|folder| watched(folder)));
        let there = all.filter(|watch| watch.0.is_dir() && seen.insert(*watch));
        self.watch(there.map(|(path, mode)| (path.to_owned(), mode)).collect());
        self.walk(folders.iter().map(|folder| (&**folder, folder.path.clone())).collect());
    }

    /// Takes in the folders that have appeared at these paths.
    pub fn add_below(&mut self, folders: &[Arc<Folder>], paths: &HashSet<PathBuf>) {
        let pairs = folders.iter().flat_map(|it| paths.iter().map(move |at| (&**it, at)));
        let new = pairs.filter(|(folder, path)| folder.may_hold_chats(path) && path.is_dir());
        self.walk(new.map(|(folder, path)| (folder, path.clone())).collect());
    }

    /// From the outside in, so that a folder made meanwhile is seen from its parent.
    fn walk(&mut self, mut level: Vec<(&Folder, PathBuf)>) {
        level.retain(|(folder, path)| is_walked(folder) && path.is_dir());
        while !level.is_empty() {
            self.watch(
                level.iter().map(|it| (it.1.clone(), RecursiveMode::NonRecursive)).collect(),
            );
            let below = level.into_par_iter().with_min_len(32).flat_map_iter(|(folder, path)| {
                let inside = std::fs::read_dir(path).into_iter().flatten().flatten();
                let inside = inside.filter(|it| it.file_type().is_ok_and(|kind| !kind.is_file()));
                let wanted = move |path: &PathBuf| folder.may_hold_chats(path) && path.is_dir();
                inside.map(|it| it.path()).filter(wanted).map(move |path| (folder, path))
            });
            level = below.collect();
        }
    }

    /// In one message to the watcher's thread, which stops at a path that fails.
    fn watch(&mut self, paths: Vec<(PathBuf, RecursiveMode)>) {
        let Some(watcher) = &mut self.watcher else { return };
        let step = |(path, mode)| PathOp::Watch(path, WatchPathConfig::new(mode));
        let mut steps = Vec::from_iter(paths.into_iter().map(step));
        while let Err(error) = watcher.update_paths(steps) {
            self.complete &= error.origin.is_some_and(|step| !step.as_path().is_dir());
            steps = error.remaining;
            if steps.is_empty() || matches!(error.source.kind, ErrorKind::MaxFilesWatch) {
                return;
            }
        }
    }
}

/// Linux needs a watch for each folder, and most of an editor's or a project's hold no chats.
fn is_walked(folder: &Folder) -> bool {
    cfg!(target_os = "linux") && folder.trees.contains(&folder.path)
}

/// Each tree, and the folders above it that would see it come or go, outermost first.
fn watched(folder: &Folder) -> Vec<(&Path, RecursiveMode)> {
    let top = folder.path.ancestors().skip(1).find(|path| path.is_dir()).unwrap_or(&folder.path);
    let mode =
        if is_walked(folder) { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
    let mut watched = Vec::new();
    for tree in &folder.trees {
        watched.push((tree.as_path(), mode));
        let above = tree.ancestors().skip(1).take_while(|path| path.starts_with(top));
        watched.extend(above.map(|path| (path, RecursiveMode::NonRecursive)));
    }
    let moved = folder.database.as_deref().and_then(Path::parent).filter(|it| *it != folder.path);
    watched.extend(moved.map(|path| (path, RecursiveMode::NonRecursive)));
    watched.reverse();
    watched
}
