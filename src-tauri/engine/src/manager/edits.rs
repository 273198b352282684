//! Edits in a chat's scratch folder count as activity.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use model::ChatId;
use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::SpaceManager;
use crate::space::Space;
use crate::store::{Record, Records};

/// A build writes thousands of files; one note of activity covers them all.
const GATHER: Duration = Duration::from_millis(300);

#[derive(Default)]
pub struct Watcher(Mutex<Option<RecommendedWatcher>>);

impl Watcher {
    /// Call once a new scratch folder has its first files, which are no edits.
    pub fn begin(&self, space: &Space, at: Timestamp) {
        if space.incognito {
            return;
        }
        // If it can't be dated with its chat, the chat lives a moment longer.
        if let (Ok(folder), Ok(at)) = (os::change::OwnFolder::open(&space.work()), at.try_into()) {
            drop(folder.set_modified(at));
        }
        self.watch(&space.work());
    }

    /// A project's worth of folders takes thousands of watches, which a chat that can't expire is
    /// not worth.
    pub fn set_watched(&self, space: &Space, can_expire: bool) {
        if can_expire {
            self.watch(&space.work());
        } else if let Some(watcher) = &mut *self.0.lock() {
            drop(watcher.unwatch(&space.work()));
        }
    }

    /// Past the system's limit on watches this fails, and the check before deleting stands in.
    fn watch(&self, work: &Path) {
        if let Some(watcher) = &mut *self.0.lock() {
            drop(watcher.watch(work, RecursiveMode::Recursive));
        }
    }
}

pub async fn follow(spaces: Arc<SpaceManager>) {
    let edits = Arc::new((Mutex::new(HashMap::<ChatId, Timestamp>::new()), Notify::new()));
    let (noted, chats, clock) =
        (edits.clone(), spaces.context.paths.chats(), spaces.context.clock.clone());
    let on_event = move |event: notify::Result<notify::Event>| {
        let Ok(event) = event else { return };
        for path in &event.paths {
            let (Some(id), Some(at)) =
                (chat_of(&chats, path), edit_time(event.kind, path, clock.now()))
            else {
                continue;
            };
            noted.0.lock().entry(id).and_modify(|last| *last = at.max(*last)).or_insert(at);
            noted.1.notify_one();
        }
    };
    let config =
        Config::default().with_follow_symlinks(false).with_event_kinds(EventKindMask::CORE);
    match RecommendedWatcher::new(on_event, config) {
        Ok(watcher) => *spaces.edits.0.lock() = Some(watcher),
        Err(error) => return tracing::warn!(%error, "scratch folders are not watched"),
    }
    let owned = spaces.clone();
    tokio::task::spawn_blocking(move || {
        let records = owned.store().and_then(|store| store.list()).into_iter().flatten();
        let wanted = records.filter(Record::can_expire);
        for record in wanted.take_while(|_| !owned.context.stopping.is_cancelled()) {
            owned.edits.watch(&Space::saved(&owned.context.paths, record.id).work());
        }
    });

    while spaces.context.stopping.run_until_cancelled(edits.1.notified()).await.is_some() {
        tokio::time::sleep(GATHER).await;
        let gathered = std::mem::take(&mut *edits.0.lock());
        for (id, at) in gathered {
            // A purge's own removals find no chat.
            let Ok(chat) = spaces.conversation(id) else { continue };
            drop(chat.update(|record| {
                if at > record.last_activity {
                    record.touch(at);
                }
            }));
        }
    }
    spaces.edits.0.lock().take();
}

fn chat_of(chats: &Path, path: &Path) -> Option<ChatId> {
    path.strip_prefix(chats).ok()?.iter().next()?.to_str()?.parse().ok()
}

fn edit_time(kind: EventKind, path: &Path, now: Timestamp) -> Option<Timestamp> {
    let dated = path.symlink_metadata().ok().as_ref().and_then(modified);
    match kind {
        // New permissions are no edit, but `touch` is.
        EventKind::Modify(ModifyKind::Metadata(_)) => dated.filter(|dated| *dated <= now),
        EventKind::Create(_) | EventKind::Modify(_) | EventKind::Remove(_) => Some(now),
        _ => None,
    }
}

/// The latest time in the folder that is not in the future. Links are not followed.
pub fn last_edit(work: &Path, now: impl FnOnce() -> Timestamp) -> Option<Timestamp> {
    let entries = walkdir::WalkDir::new(work).follow_root_links(false).into_iter().flatten();
    let times: Vec<_> = entries.filter_map(|entry| modified(&entry.metadata().ok()?)).collect();
    // Read after the walk, so that an edit made during it is not taken for a future one.
    let now = now();
    times.into_iter().filter(|time| *time <= now).max()
}

fn modified(file: &std::fs::Metadata) -> Option<Timestamp> {
    let time = Timestamp::try_from(file.modified().ok()?).ok()?;
    Timestamp::from_millisecond(time.as_millisecond()).ok()
}
