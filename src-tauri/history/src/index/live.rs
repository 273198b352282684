//! Keeps the index right while files change, and says which chats did.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::watch::{Inbox, Watches};
use super::{Changes, Index};
use crate::contract::{Folder, Kind};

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
    inbox: Arc<Inbox>,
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

    pub fn close(&self) {
        self.inbox.close();
    }

    /// Runs until [`Self::close`]. `report` also learns whether a database changed.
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

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use os::environment::Environment;

    use super::*;
    use crate::contract::{Places, Transcripts};
    use crate::item::{Item, user};
    use crate::json::Object;

    /// The least that an agent can be.
    struct Plain;

    impl Transcripts for Plain {
        fn name(&self) -> &'static str {
            "plain"
        }

        fn title(&self) -> &'static str {
            "Plain"
        }

        fn variables(&self) -> &'static [&'static str] {
            &[]
        }

        fn places(&self, user: &Environment) -> Places {
            Places { folder: user.home().join("plain"), trees: &["chats"], ..Places::default() }
        }

        fn may_hold_chats(&self, folders: &[&str]) -> bool {
            folders.is_empty()
        }

        fn kind_in_tree(&self, _: &[&str], _: &str, _: &str) -> Option<Kind> {
            Some(Kind::Lines)
        }

        fn items(&self, record: &Object) -> Vec<Item> {
            Vec::from_iter(user(vec![record.text("said").into()], vec![]).map(Item::from))
        }
    }

    #[test]
    fn lost_events_are_made_up_for() {
        let home = tempfile::tempdir().unwrap();
        let folder = Folder::of(&Plain, &[("HOME", home.path())].into_iter().collect());
        // No event comes for a file that changes under another name.
        let outside = tempfile::NamedTempFile::new().unwrap();
        fs::create_dir_all(&folder.trees[0]).unwrap();
        fs::hard_link(&outside, folder.trees[0].join("chat.jsonl")).unwrap();
        let live = Arc::new(Live::new([folder].into()));
        assert!(live.index().chat("chat").is_none());
        let (follower, (sender, reports)) = (live.clone(), std::sync::mpsc::channel());
        std::thread::spawn(move || follower.follow(|ids, _| drop(sender.send(ids))));
        fs::write(&outside, r#"{"said": "one"}"#).unwrap();
        assert!(live.index().chat("chat").is_none());

        live.inbox.receive(Ok(notify::Event::default().set_flag(notify::event::Flag::Rescan)));

        while !reports.recv_timeout(Duration::from_secs(30)).unwrap().contains("chat") {}
        assert!(live.index().chat("chat").is_some());
        live.close();
    }
}
