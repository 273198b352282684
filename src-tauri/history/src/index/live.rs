//! Keeps the index right while files change, and says which chats did.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::watch::{Inbox, Watches};
use super::{Changes, Index};
use crate::contract::Folder;

/// Lets the rest of a burst of writes arrive.
const SETTLE: Duration = Duration::from_millis(80);
/// SQLite publishes a commit after its last write, which no event marks.
const SECOND_LOOK: Duration = Duration::from_millis(400);
/// The pause between looks at every file, when the system has no watches left.
const POLL: Duration = Duration::from_millis(600);
/// How long to poll before asking for the watches again.
const RETRY_WATCHES: Duration = Duration::from_secs(60);
/// A database that is written all the time is left alone for this many times as long as it took to read.
const REST: u32 = 10;

/// Gives the folders to follow, given those in which chats have worked.
type Find = dyn Fn(&BTreeSet<&Path>) -> Vec<Arc<Folder>> + Send + Sync;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Look {
    Events,
    Folders,
    Files,
}

#[derive(Default)]
struct State {
    index: Index,
    /// With the time they were asked for.
    watches: Option<(Watches, Instant)>,
    unreported: Changes,
}

pub struct Live {
    state: Mutex<State>,
    inbox: Arc<Inbox>,
    find: Box<Find>,
}

impl Live {
    pub fn new(find: Box<Find>) -> Self {
        Self { state: Mutex::default(), inbox: Arc::default(), find }
    }

    /// The index, with every event so far applied.
    pub fn index(&self) -> MappedMutexGuard<'_, Index> {
        MutexGuard::map(self.caught_up(Look::Events), |state| &mut state.index)
    }

    /// The same, with the folders that no event tells of, such as a new account's.
    pub fn with_new_folders(&self) -> MappedMutexGuard<'_, Index> {
        MutexGuard::map(self.caught_up(Look::Folders), |state| &mut state.index)
    }

    /// The same, checked against every file.
    pub fn rescanned(&self) -> MappedMutexGuard<'_, Index> {
        MutexGuard::map(self.caught_up(Look::Files), |state| &mut state.index)
    }

    fn caught_up(&self, look: Look) -> MutexGuard<'_, State> {
        let mut guard = self.state.lock();
        let State { index, watches, unreported } = &mut *guard;
        let stale = self.inbox.take();
        let first = watches.is_none();
        if first {
            self.take_new_folders(index);
        }
        // At the limit, each new folder reports an error; asking again at once would not help.
        let waiting = watches.as_ref().filter(|(watches, _)| !watches.complete);
        if first || waiting.map_or(stale.everything, |(_, asked)| asked.elapsed() > RETRY_WATCHES) {
            *watches = None;
            *watches = Some((Watches::start(&self.inbox), Instant::now()));
        }
        let (watches, _) = watches.as_mut().expect("they have just been started");
        if !stale.paths.is_empty() {
            watches.add_below(&index.folders, &stale.paths);
            index.refresh(&stale.paths, unreported);
        }
        if first || stale.everything || look == Look::Files {
            index.rescan(unreported);
        }
        if (first || look > Look::Events)
            && let Some(new) = self.take_new_folders(index)
        {
            watches.add(&new);
            index.rescan(unreported);
        }
        if first {
            *unreported = Changes::default();
        }
        if look > Look::Events && !unreported.chats.is_empty() {
            self.inbox.post(|_| ());
        }
        guard
    }

    /// The folders that were not followed before, or `None` if all is as it was.
    fn take_new_folders(&self, index: &mut Index) -> Option<Vec<Arc<Folder>>> {
        let folders: Arc<[_]> = (self.find)(&index.projects()).into();
        if folders == index.folders {
            return None;
        }
        let new = folders.iter().filter(|it| !index.folders.contains(it)).cloned().collect();
        self.inbox.follow(folders.clone());
        index.folders = folders;
        Some(new)
    }

    pub fn close(&self) {
        self.inbox.close();
    }

    /// Runs until [`Self::close`]. `report` also learns whether a database changed.
    pub fn follow(&self, report: impl Fn(HashSet<String>, bool)) {
        let (mut pause, mut rest) = (Some(Duration::ZERO), SETTLE);
        let (mut polling, mut look_again) = (false, HashSet::new());
        while self.inbox.wait(pause) {
            std::thread::sleep(rest);
            let started = Instant::now();
            let mut state = self.caught_up(if polling { Look::Files } else { Look::Events });
            let mut changes = std::mem::take(&mut state.unreported);
            let written = changes.databases.clone();
            state.index.refresh(&(&look_again - &written), &mut changes);
            look_again = written;
            polling = state.watches.as_ref().is_some_and(|(watches, _)| !watches.complete);
            drop(state);
            // With very many files, polling gives up speed rather than take a whole core.
            let poll = polling.then(|| POLL.max(started.elapsed() * 5));
            pause = poll.or((!look_again.is_empty()).then_some(SECOND_LOOK));
            rest =
                if look_again.is_empty() { SETTLE } else { SETTLE.max(started.elapsed() * REST) };
            report(changes.chats, !changes.databases.is_empty());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use os::environment::Environment;

    use super::*;
    use crate::contract::{Kind, Places, Transcripts};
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

        fn places(&self, user: &Environment) -> Vec<Places> {
            vec![Places {
                folder: user.home().join("plain"),
                trees: &["chats"],
                ..Places::default()
            }]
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
        let user = Arc::new(Environment::from_iter([("HOME", home.path())]));
        let folder = Arc::new(Folder::all(&Plain, &user).remove(0));
        // No event comes for a file that changes under another name.
        let outside = tempfile::NamedTempFile::new().unwrap();
        fs::create_dir_all(&folder.trees[0]).unwrap();
        fs::hard_link(&outside, folder.trees[0].join("chat.jsonl")).unwrap();
        let live = Arc::new(Live::new(Box::new(move |_| vec![folder.clone()])));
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
