//! Keeps the index right while files change, and says which chats did.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::folders::{Folder, Kind};
use super::index::{Changes, Index};
use super::watch::{Inbox, Watches};

/// Lets the rest of a burst of writes arrive.
const SETTLE: Duration = Duration::from_millis(80);
/// SQLite publishes a commit after its last write, which no event marks.
const SECOND_LOOK: Duration = Duration::from_millis(400);
/// The pause between looks at every file, when the system has no watches left.
const POLL: Duration = Duration::from_millis(600);
/// How long to poll before asking for the watches again.
const RETRY_WATCHES: Duration = Duration::from_secs(60);

struct State {
    index: Index,
    /// With the time they were asked for.
    watches: Option<(Watches, Instant)>,
    unreported: Changes,
}

pub struct Live {
    state: Mutex<State>,
    pub inbox: Arc<Inbox>,
}

impl Live {
    pub fn new(folders: Arc<[Folder]>) -> Self {
        let index = Index::new(folders.clone());
        let state = State { index, watches: None, unreported: Changes::default() };
        Self { state: Mutex::new(state), inbox: Arc::new(Inbox::new(folders)) }
    }

    /// The index, with every event so far applied.
    pub fn index(&self) -> MappedMutexGuard<'_, Index> {
        MutexGuard::map(self.caught_up(false), |state| &mut state.index)
    }

    /// The index, checked against every file.
    pub fn rescanned(&self) -> MappedMutexGuard<'_, Index> {
        MutexGuard::map(self.caught_up(true), |state| &mut state.index)
    }

    fn caught_up(&self, rescan: bool) -> MutexGuard<'_, State> {
        let mut guard = self.state.lock();
        let State { index, watches, unreported } = &mut *guard;
        let stale = self.inbox.take();
        let first = watches.is_none();
        // At the limit, each new folder reports an error; asking again at once would not help.
        let waiting = watches.as_ref().filter(|(watches, _)| !watches.complete);
        if waiting.map_or(stale.everything, |(_, asked)| asked.elapsed() > RETRY_WATCHES) {
            *watches = None;
            *watches = Some((Watches::start(&self.inbox), Instant::now()));
        }
        if !stale.paths.is_empty() {
            index.refresh(&stale.paths, unreported);
        }
        if stale.everything || rescan {
            index.rescan(unreported);
        }
        if first {
            *unreported = Changes::default();
        }
        if rescan && !unreported.chats.is_empty() {
            self.inbox.post(|_| ());
        }
        guard
    }

    /// Runs until the inbox closes. `report` also learns whether a database changed.
    pub fn follow(&self, report: impl Fn(HashSet<String>, bool)) {
        let mut pause = Some(Duration::ZERO);
        let mut polling = false;
        let mut look_again = false;
        while self.inbox.wait(pause) {
            std::thread::sleep(SETTLE);
            let started = Instant::now();
            let mut state = self.caught_up(polling);
            let mut changes = std::mem::take(&mut state.unreported);
            let written = changes.database;
            if look_again && !written {
                let sources = state.index.sources().filter(|one| one.kind == Kind::Database);
                let databases: HashSet<_> = sources.map(|one| &*one.path).collect();
                let databases = databases.into_iter().map(Into::into).collect();
                state.index.refresh(&databases, &mut changes);
            }
            look_again = written;
            polling = state.watches.as_ref().is_some_and(|(watches, _)| !watches.complete);
            drop(state);
            // With very many files, polling gives up speed rather than take a whole core.
            let poll = polling.then(|| POLL.max(started.elapsed() * 5));
            pause = poll.or(look_again.then_some(SECOND_LOOK));
            report(changes.chats, changes.database);
        }
    }
}
