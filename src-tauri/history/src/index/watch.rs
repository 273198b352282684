//! Turns file system events into a list of paths to read again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use notify::event::ModifyKind;
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher,
};
use parking_lot::{Condvar, Mutex};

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
        let mut watched = HashSet::new();
        for folder in folders {
            // From the outside in, so that a folder made meanwhile is seen from its parent.
            for (path, mode) in places(folder) {
                if path.is_dir() && watched.insert((path, mode)) {
                    self.watch(path, mode);
                }
            }
            self.walk(folder, &folder.path);
        }
    }

    /// Takes in the folders that have appeared at these paths.
    pub fn add_below(&mut self, folders: &[Arc<Folder>], paths: &HashSet<PathBuf>) {
        for (folder, path) in folders.iter().flat_map(|it| paths.iter().map(move |at| (it, at))) {
            if is_walked(folder) && folder.may_hold_chats(path) && path.is_dir() {
                self.watch(path, RecursiveMode::NonRecursive);
                self.walk(folder, path);
            }
        }
    }

    fn walk(&mut self, folder: &Folder, top: &Path) {
        if !is_walked(folder) {
            return;
        }
        let below = walkdir::WalkDir::new(top).min_depth(1).follow_links(true).into_iter();
        let enters =
            |it: &walkdir::DirEntry| it.file_type().is_dir() && folder.may_hold_chats(it.path());
        for entry in below.filter_entry(enters).flatten() {
            self.watch(entry.path(), RecursiveMode::NonRecursive);
        }
    }

    fn watch(&mut self, path: &Path, mode: RecursiveMode) {
        let watched = self.watcher.as_mut().is_some_and(|it| it.watch(path, mode).is_ok());
        self.complete &= watched || !path.is_dir();
    }
}

/// Linux needs a watch for each folder, and most of an editor's or a project's hold no chats.
fn is_walked(folder: &Folder) -> bool {
    cfg!(target_os = "linux") && folder.trees.contains(&folder.path)
}

/// Each tree, and the folders above it that would see it come or go, outermost first.
fn places(folder: &Folder) -> Vec<(&Path, RecursiveMode)> {
    let top = folder.path.ancestors().skip(1).find(|path| path.is_dir()).unwrap_or(&folder.path);
    let mode =
        if is_walked(folder) { RecursiveMode::NonRecursive } else { RecursiveMode::Recursive };
    let mut places = Vec::new();
    for tree in &folder.trees {
        places.push((tree.as_path(), mode));
        let above = tree.ancestors().skip(1).take_while(|path| path.starts_with(top));
        places.extend(above.map(|path| (path, RecursiveMode::NonRecursive)));
    }
    let moved = folder.database.as_deref().and_then(Path::parent).filter(|it| *it != folder.path);
    places.extend(moved.map(|path| (path, RecursiveMode::NonRecursive)));
    places.reverse();
    places
}
