//! The one purge. Every trigger calls it, and it can be repeated or resumed at any step.

mod folder;
mod worktrees;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

pub use folder::abandoned;
pub(crate) use folder::end_processes;
use futures::future::join_all;
use jiff::Timestamp;
use model::{Error, Event, Receipt, Result, SpaceId};
use os::{paths, processes};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;

use crate::bus::Topic;
use crate::chat::Conversation;
use crate::hub::{Hub, Incognito};
use crate::space::Space;

/// The purges that are under way, and those that failed.
#[derive(Default)]
pub(crate) struct Purges {
    tasks: TaskTracker,
    turns: Mutex<HashMap<SpaceId, Weak<tokio::sync::Mutex<()>>>>,
    unfinished: Mutex<HashMap<SpaceId, Receipt>>,
}

impl Purges {
    pub fn unfinished(&self) -> HashMap<SpaceId, Receipt> {
        self.unfinished.lock().clone()
    }

    /// Waits for any purge of the space, and keeps the next one waiting until this is dropped.
    pub async fn hold(&self, id: SpaceId) -> tokio::sync::OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.turns.lock();
            turns.retain(|_, turn| turn.strong_count() > 0);
            let turn = turns.get(&id).and_then(Weak::upgrade).unwrap_or_default();
            turns.insert(id, Arc::downgrade(&turn));
            turn
        };
        turn.lock_owned().await
    }

    #[cfg(all(test, unix))]
    pub fn is_awaited(&self, id: SpaceId) -> bool {
        self.turns.lock().get(&id).is_some_and(|turn| turn.strong_count() > 1)
    }

    pub async fn all_done(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }
}

/// Purges an incognito space or a saved chat. One that is already gone gives an empty receipt.
pub(crate) async fn space(hub: &Arc<Hub>, id: SpaceId) -> Result<Receipt> {
    run(hub, id, None).await
}

/// Purges a quick chat only if it has had no activity since `cutoff`.
pub(crate) async fn expired(hub: &Arc<Hub>, id: SpaceId, cutoff: Timestamp) -> Result<Receipt> {
    run(hub, id, Some(cutoff)).await
}

/// For callers that can't wait, such as a destructor.
pub(crate) fn in_background(hub: &Arc<Hub>, id: SpaceId) {
    let owned = hub.clone();
    hub.purges.tasks.spawn_on(async move { space(&owned, id).await }, &hub.runtime);
}

async fn run(hub: &Arc<Hub>, id: SpaceId, idle_since: Option<Timestamp>) -> Result<Receipt> {
    let tasks = &hub.purges.tasks;
    let hub = hub.clone();
    // Its own task, so that a caller who goes away doesn't stop it halfway.
    let task = tasks.spawn(async move {
        let _held = hub.purges.hold(id).await;
        let outcome = match hub.incognito(id) {
            Ok(incognito) => open_incognito(&hub, &incognito).await,
            Err(_) if hub.paths.space(id).exists() => leftover(&hub, id).await,
            Err(_) => saved(&hub, id, idle_since).await,
        };
        outcome.inspect(|receipt| note(&hub, id, receipt))
    });
    task.await?
}

async fn open_incognito(hub: &Arc<Hub>, incognito: &Incognito) -> Result<Receipt> {
    let space = &incognito.space;
    incognito.closing.cancel();
    let mut chats = hub.conversations();
    chats.retain(|chat| chat.space.id == space.id);
    hub.bus.publish(Topic::Incognito(space.id), Event::SpaceClosing { space: space.id });
    let mut receipt = Receipt::new(space.id);
    receipt.ended = processes::tools(space.mark());
    receipt.chats = chats.iter().filter(|chat| chat.holds_text()).count();
    chats.iter().for_each(|chat| incognito.records.remove(chat.id));
    let (agents, shells) = tokio::join!(
        join_all(chats.iter().map(|chat| chat.close())),
        hub.terminals.close_all(Some(space.id)),
    );
    receipt.processes = shells;
    agents.into_iter().for_each(|agent| receipt.add_ended(agent));
    let receipt = erase(hub, space, receipt).await?;

    hub.remove_incognito(space.id);
    for chat in chats {
        hub.chats.lock().remove(&chat.id);
        hub.bus.publish(Topic::Incognito(space.id), Event::ChatDeleted { chat: chat.id });
    }
    if incognito.has_window && receipt.failed.is_empty() {
        hub.bus.publish(Topic::App, Event::Purged { receipt: receipt.clone() });
    }
    Ok(receipt)
}

async fn leftover(hub: &Arc<Hub>, id: SpaceId) -> Result<Receipt> {
    let space = Space::incognito(&hub.paths, id);
    let Some(_lock) = space.claim(&hub.paths)? else {
        return Err(Error::failed(format!("Space {id} is in use by another sennight process.")));
    };
    erase(hub, &space, Receipt::new(id)).await
}

async fn saved(hub: &Arc<Hub>, id: SpaceId, idle_since: Option<Timestamp>) -> Result<Receipt> {
    let mut receipt = Receipt::new(id);
    let space = Space::saved(&hub.paths, id);
    let store = match hub.store() {
        Ok(store) => store.clone(),
        Err(problem) if space.root.exists() => return Err(problem),
        Err(_) => return Ok(receipt),
    };
    let marked = store.mark_closing(id, idle_since)?;
    if !marked && !hub.purges.unfinished.lock().contains_key(&id) {
        return Ok(receipt);
    }
    receipt.chats = marked.into();
    let chat = hub.chats.lock().remove(&id);
    if let Some(chat) = chat {
        receipt.ended = chat.tools();
        receipt.add_ended(chat.close().await);
    }
    let mut receipt = erase(hub, &space, receipt).await?;

    // After a failure the text still goes, but the closing mark stays for the next try.
    let finished = receipt.failed.is_empty();
    if let Err(error) = spawn_blocking(move || store.erase(id, finished)).await? {
        receipt.fail(hub.paths.database(), error);
    }
    hub.bus.publish(Topic::Saved, Event::ChatDeleted { chat: id });
    Ok(receipt)
}

async fn erase(hub: &Arc<Hub>, space: &Space, mut receipt: Receipt) -> Result<Receipt> {
    let (hub, space) = (hub.clone(), space.clone());
    let task = spawn_blocking(move || {
        folder::erase(&space, &hub.watched_earlier(), &mut receipt);
        hub.guardian.release(&space);
        receipt
    });
    Ok(task.await?)
}

/// Purges a chat: its whole space if it is saved, or else its own part of the incognito one.
pub(crate) async fn chat(hub: &Arc<Hub>, chat: Arc<Conversation>) -> Result<Receipt> {
    if !chat.space.incognito {
        return space(hub, chat.id).await;
    }
    let tasks = &hub.purges.tasks;
    let hub = hub.clone();
    let task = tasks.spawn(async move {
        let mut receipt = Receipt::new(chat.space.id);
        let (incognito, _held) = hub.hold_incognito(chat.space.id).await?;
        receipt.chats = hub.chats.lock().remove(&chat.id).iter().count();
        incognito.records.remove(chat.id);
        receipt.ended = chat.tools();
        receipt.add_ended(chat.close().await);
        let receipt = home(&hub, chat.home.clone(), receipt).await?;
        hub.bus.publish(chat.topic(), Event::ChatDeleted { chat: chat.id });
        Ok(receipt)
    });
    task.await?
}

/// Purges one private home of an incognito space, once its processes have ended.
/// What fails here is tried again with the whole space.
pub(crate) async fn home(
    hub: &Hub,
    home: std::path::PathBuf,
    mut receipt: Receipt,
) -> Result<Receipt> {
    let watched = hub.watched_earlier();
    let task = spawn_blocking(move || {
        folder::erase_home(&home, &watched, &mut receipt);
        receipt
    });
    Ok(task.await?)
}

/// Remembers a failure for the window and the next sweep, or forgets one that is mended.
fn note(hub: &Hub, id: SpaceId, receipt: &Receipt) {
    let failures = receipt.failed.len();
    let mut unfinished = hub.purges.unfinished.lock();
    if failures > 0 {
        // An agent may have named a file after the chat, and a reason can quote its path.
        tracing::warn!(failures, "a purge failed and will be tried again");
        if unfinished.insert(id, receipt.clone()).is_none() {
            hub.bus.publish(Topic::App, Event::Purged { receipt: receipt.clone() });
            hub.retention.reschedule();
        }
    }
    if failures > 0 || unfinished.remove(&id).is_some() {
        hub.bus.publish(Topic::App, Event::StatusChanged);
    }
}

/// Finishes what a crash left, before any window opens.
pub(crate) async fn leftovers(hub: &Arc<Hub>) {
    let mut ids = paths::spaces_in(&hub.paths.spaces());
    ids.retain(|id| hub.incognito(*id).is_err());
    let mut interrupted = Vec::new();
    if let Ok(store) = hub.store() {
        match store.interrupted() {
            Ok((closing, live)) => {
                ids.extend(closing);
                interrupted = live;
            }
            Err(error) => tracing::warn!(%error, "could not look for interrupted chats"),
        }
    }
    // Agents are also found by their marks, in case the database can't name them.
    let marked = if hub.owns_saved_chats { processes::marked_spaces() } else { Default::default() };
    if !marked.is_empty() {
        let saved = paths::spaces_in(&hub.paths.chats()).into_iter();
        interrupted
            .extend(saved.filter(|id| marked.contains(&Space::saved(&hub.paths, *id).mark())));
        interrupted.sort();
        interrupted.dedup();
    }
    let settled = interrupted.into_iter().map(|id| {
        let hub = hub.clone();
        spawn_blocking(move || {
            if abandoned(&Space::saved(&hub.paths, id)).failed.is_empty() {
                hub.store()?.set_live(id, false)?;
            }
            Result::<()>::Ok(())
        })
    });
    join_all(settled).await;
    // The usual error is a space that a running `sennight run` still holds.
    join_all(ids.into_iter().map(|id| space(hub, id))).await;
}
