//! The one purge. Every trigger calls it, and it can be repeated or resumed at any step.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Weak};

use futures::future::join_all;
use history::disk::files_under;
use jiff::Timestamp;
use model::{Error, Event, Receipt, ReceiptOf, Result, SpaceId};
use os::{paths, processes};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::task::spawn_blocking;
use tokio_util::task::TaskTracker;

use super::{Incognito, SpaceManager};
use crate::blocking::blocking;
use crate::bus::Topic;
use crate::chat::{Conversation, Prepared};
use crate::seat;
use crate::space::{Space, erase};
use crate::store::Records;
use crate::terminal::OpenTerminal;

/// The purges that are under way, and those that failed.
#[derive(Default)]
pub struct Purges {
    /// Notified when one fails, so that a sweep comes soon enough to try it again.
    pub failed: Notify,
    /// The files that receipts have listed as left in a project.
    pub left: Mutex<HashSet<PathBuf>>,
    pub(super) tasks: TaskTracker,
    turns: Mutex<HashMap<SpaceId, Weak<tokio::sync::Mutex<()>>>>,
    unfinished: Mutex<HashMap<SpaceId, Receipt>>,
}

impl Purges {
    pub fn unfinished(&self) -> HashMap<SpaceId, Receipt> {
        self.unfinished.lock().clone()
    }

    fn note_left(&self, receipt: &Receipt) {
        self.left.lock().extend(receipt.left.iter().map(|note| note.path.clone()));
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

    #[cfg(test)]
    pub fn is_awaited(&self, id: SpaceId) -> bool {
        self.turns.lock().get(&id).is_some_and(|turn| turn.strong_count() > 1)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Asked,
    IdleSince(Timestamp),
    Unused,
}

impl SpaceManager {
    /// Purges an incognito space or a saved chat. One that is already gone gives an empty receipt.
    pub async fn purge(self: &Arc<Self>, id: SpaceId) -> Result<Receipt> {
        self.run_purge(id, Cause::Asked).await
    }

    /// Purges a quick chat only if it has had no activity since `cutoff`.
    pub async fn purge_if_idle(
        self: &Arc<Self>,
        id: SpaceId,
        cutoff: Timestamp,
    ) -> Result<Receipt> {
        self.run_purge(id, Cause::IdleSince(cutoff)).await
    }

    /// Purges a spare agent's space, which has a chat's row but never had a chat.
    pub(super) async fn purge_unused(self: &Arc<Self>, id: SpaceId) -> Result<Receipt> {
        self.run_purge(id, Cause::Unused).await
    }

    /// For callers that can't wait, such as a destructor.
    pub fn purge_later(self: &Arc<Self>, id: SpaceId) {
        let owned = self.clone();
        self.purges.tasks.spawn_on(async move { owned.purge(id).await }, &self.context.runtime);
    }

    async fn run_purge(self: &Arc<Self>, id: SpaceId, cause: Cause) -> Result<Receipt> {
        let tasks = &self.purges.tasks;
        let spaces = self.clone();
        // Its own task, so that a caller who goes away doesn't stop it halfway.
        let task = tasks.spawn(async move {
            let _held = spaces.purges.hold(id).await;
            let open = spaces.incognito(id);
            let of = match &open {
                Ok(open) if open.opening.has_window => ReceiptOf::Window,
                Err(_) if spaces.context.paths.chat(id).exists() => ReceiptOf::Chat,
                _ => ReceiptOf::Command,
            };
            let outcome = match open {
                Ok(incognito) => spaces.purge_open(&incognito).await,
                Err(_) if spaces.context.paths.space(id).exists() => spaces.purge_left(id).await,
                Err(_) => spaces.purge_saved(id, cause).await,
            };
            outcome.inspect(|receipt| spaces.note_outcome(id, of, receipt))
        });
        task.await?
    }

    async fn purge_open(self: &Arc<Self>, incognito: &Incognito) -> Result<Receipt> {
        let space = &incognito.space;
        incognito.closing.cancel();
        let mut chats = self.conversations();
        chats.retain(|chat| chat.space.id == space.id);
        self.context
            .bus
            .publish(Topic::Incognito(space.id), Event::SpaceClosing { space: space.id });
        let mut receipt = Receipt::new(space.id);
        receipt.ended = seat::tools(Some(space.mark()));
        receipt.chats = chats.iter().filter(|chat| chat.holds_text()).count();
        chats.iter().for_each(|chat| incognito.records.remove(chat.id));
        let unused = incognito.waiting.lock().take();
        let (agents, shells, _) = tokio::join!(
            join_all(chats.iter().map(|chat| chat.close())),
            self.terminals.close_all(Some(space.id)),
            join_all(unused.map(Prepared::stop)),
        );
        agents.into_iter().chain(shells).for_each(|seat| receipt.add_ended(seat));
        receipt
            .add_ended(Receipt { kept: incognito.from_tabs.lock().clone(), ..Receipt::default() });
        let receipt = self.erase(space, receipt).await?;

        self.services.add_ons.close(space.id);
        self.incognito.lock().remove(&space.id);
        self.context.bus.publish(Topic::App, Event::StatusChanged);
        for chat in chats {
            self.chats.lock().remove(chat.id);
            self.context
                .bus
                .publish(Topic::Incognito(space.id), Event::ChatDeleted { chat: chat.id });
        }
        Ok(receipt)
    }

    async fn purge_left(self: &Arc<Self>, id: SpaceId) -> Result<Receipt> {
        let space = Space::incognito(&self.context.paths, id);
        let Some(_lock) = blocking(|| space.claim())? else {
            return Err(Error::failed(format!("{id} is in use by another sennight process.")));
        };
        self.erase(&space, Receipt::new(id)).await
    }

    async fn purge_saved(self: &Arc<Self>, id: SpaceId, cause: Cause) -> Result<Receipt> {
        let mut receipt = Receipt::new(id);
        let space = Space::saved(&self.context.paths, id);
        let store = match self.store() {
            Ok(store) => store.clone(),
            Err(problem) if space.root.exists() => return Err(problem),
            Err(_) => return Ok(receipt),
        };
        self.check_not_in_terminal(id).await?;
        let idle_since = if let Cause::IdleSince(cutoff) = cause { Some(cutoff) } else { None };
        let marked = store.mark_closing(id, idle_since)?;
        if !marked && !self.purges.unfinished.lock().contains_key(&id) {
            return Ok(receipt);
        }
        receipt.chats = (marked && cause != Cause::Unused).into();
        let chat = self.chats.lock().remove(id);
        // Ending the agent removes files too, which a preview has counted.
        let mut files = 0;
        if let Some(chat) = chat {
            files = blocking(|| files_under(&space.root).count());
            receipt.ended = chat.tools();
            receipt.add_ended(chat.close().await);
        }
        // On Windows a folder keeps its name for as long as it is watched.
        blocking(|| self.edits.set_watched(&space, false));
        let mut receipt = self.erase(&space, receipt).await?;
        if !space.root.exists() {
            receipt.files = receipt.files.max(files);
        }
        os::change::remove::tree(&self.context.paths.keys(id), &mut receipt);

        // After a failure the text still goes, but the closing mark stays for the next try.
        let finished = receipt.failed.is_empty();
        if let Err(error) = spawn_blocking(move || store.erase(id, finished)).await? {
            receipt.fail(self.context.paths.database(), error);
        }
        self.context.bus.publish(Topic::Saved, Event::ChatDeleted { chat: id });
        Ok(receipt)
    }

    async fn erase(self: &Arc<Self>, space: &Space, mut receipt: Receipt) -> Result<Receipt> {
        let (spaces, space) = (self.clone(), space.clone());
        let task = spawn_blocking(move || {
            let open = spaces.services.layers.close(space.id);
            erase::whole(&space, &open, &spaces.earlier.watched(), &mut receipt);
            spaces.services.guardian.release(&space);
            spaces.purges.note_left(&receipt);
            receipt
        });
        Ok(task.await?)
    }

    /// Purges a chat: its whole space if it is saved, or else its own part of the incognito one.
    pub async fn purge_chat(self: &Arc<Self>, chat: Arc<Conversation>) -> Result<Receipt> {
        if !chat.space.incognito {
            return self.purge(chat.id).await;
        }
        let tasks = &self.purges.tasks;
        let spaces = self.clone();
        let task = tasks.spawn(async move {
            let mut receipt = Receipt::new(chat.space.id);
            let (incognito, _held) = spaces.hold_incognito(chat.space.id).await?;
            receipt.chats = spaces.chats.lock().remove(chat.id).iter().count();
            incognito.records.remove(chat.id);
            receipt.ended = chat.tools();
            receipt.add_ended(chat.close().await);
            let receipt = spaces.erase_home(chat.space.clone(), chat.home.clone(), receipt).await?;
            spaces.context.bus.publish(chat.topic(), Event::ChatDeleted { chat: chat.id });
            Ok(receipt)
        });
        task.await?
    }

    /// Closes one terminal tab, and purges what its shell left.
    pub async fn purge_terminal(self: &Arc<Self>, terminal: &OpenTerminal) -> Result<Receipt> {
        let _held = match terminal.viewer {
            Some(space) => Some(self.purges.hold(space).await),
            None => None,
        };
        let Some((seat, ended)) = self.terminals.close(terminal).await else {
            return Ok(Receipt::default());
        };
        let mut receipt = Receipt::new(&ended.space);
        receipt.add_ended(ended);
        self.erase_home(seat.space, seat.home, receipt).await
    }

    /// Purges every incognito space and ends every agent.
    pub async fn close_all(self: &Arc<Self>) -> Vec<Receipt> {
        let spare = self.end_spare().await;
        let open = self.incognito_spaces().into_iter().map(|open| open.space.id);
        let ids = open.filter(|id| Some(*id) != spare).chain(self.purges.unfinished().into_keys());
        let chats = self.conversations();
        let saved = chats.iter().filter(|chat| !chat.space.incognito);
        let (receipts, stopped, _) = tokio::join!(
            join_all(ids.map(|id| self.purge(id))),
            join_all(saved.map(|chat| chat.close())),
            self.terminals.close_all(None),
        );
        self.purges.tasks.close();
        self.purges.tasks.wait().await;
        *self.chats.lock() = Default::default();
        let (held, mut receipts) = (self.held(), Vec::from_iter(receipts.into_iter().flatten()));
        for stopped in stopped {
            let mut receipt = Receipt::new(stopped.space);
            held.list_on(&mut receipt);
            receipts.extend((!receipt.held.is_empty()).then_some(receipt));
        }
        receipts
    }

    /// One private home of an incognito space, once its processes have ended.
    /// What fails here is tried again with the whole space.
    async fn erase_home(
        self: &Arc<Self>,
        space: Space,
        home: PathBuf,
        mut receipt: Receipt,
    ) -> Result<Receipt> {
        let spaces = self.clone();
        let task = spawn_blocking(move || {
            let open = spaces.services.layers.get(space.id).into_iter().flatten();
            let uppers = open.map(|open| open.layer.upper().clone());
            let temps =
                uppers.filter_map(|upper| Some((upper.clone(), upper.at(&seat::temp_of(&home)?)?)));
            let temps: Vec<_> = temps.collect();
            erase::tab(&space, (&home, &temps), &spaces.earlier.watched(), &mut receipt);
            if let Ok(open) = spaces.incognito(space.id) {
                open.from_tabs.lock().extend_from_slice(&receipt.kept);
            }
            spaces.purges.note_left(&receipt);
            receipt
        });
        Ok(task.await?)
    }

    /// Remembers a failure for the window and the next sweep, or forgets one that is mended.
    fn note_outcome(&self, id: SpaceId, of: ReceiptOf, receipt: &Receipt) {
        // A spare agent's, or that of a check, is of no interest.
        if of == ReceiptOf::Window || receipt.chats > 0 || !receipt.what_stayed().is_empty() {
            self.receipts.add(&self.context, of, receipt);
        }
        let failures = receipt.failed.len();
        let mut unfinished = self.purges.unfinished.lock();
        if failures == 0 && of == ReceiptOf::Window {
            self.context.bus.publish(Topic::App, Event::Purged { receipt: receipt.clone() });
        }
        if failures > 0 {
            // An agent may have named a file after the chat, and a reason can quote its path.
            tracing::warn!(failures, "a purge failed and will be tried again");
            if unfinished.insert(id, receipt.clone()).is_none() {
                self.context.bus.publish(Topic::App, Event::Purged { receipt: receipt.clone() });
                self.purges.failed.notify_one();
            }
        }
        if failures > 0 || unfinished.remove(&id).is_some() {
            self.context.bus.publish(Topic::App, Event::StatusChanged);
        }
    }

    /// Finishes what a crash left, before any window opens. `owns_saved_chats`: this engine holds
    /// the lock on the data folder, whether or not the database opens.
    pub async fn purge_leftovers(self: &Arc<Self>, owns_saved_chats: bool) {
        // From in there, another space's layer is out of reach, and so are the real files.
        if layer::enclosing().is_some() {
            return;
        }
        let mut ids = paths::spaces_in(&self.context.paths.spaces());
        ids.retain(|id| self.incognito(*id).is_err());
        // A runtime folder on a disk may hold spaces that the first release left in a power cut.
        let on_disk = self.context.paths.runtime.join("spaces");
        if on_disk != self.context.paths.spaces() {
            for id in paths::spaces_in(&on_disk) {
                let root = on_disk.join(id.to_string());
                let space = Space { root, ..Space::incognito(&self.context.paths, id) };
                if let Ok(Some(_lock)) = space.claim() {
                    erase::abandoned(&space);
                }
            }
        }
        let mut interrupted = Vec::new();
        if let Ok(store) = self.store() {
            match store.interrupted() {
                Ok((closing, live)) => {
                    ids.extend(closing);
                    interrupted = live;
                }
                Err(error) => tracing::warn!(%error, "could not look for interrupted chats"),
            }
        }
        // Agents are also found by their marks, in case the database can't name them.
        let marked = if owns_saved_chats { processes::marked_spaces() } else { Default::default() };
        if !marked.is_empty() {
            let saved = paths::spaces_in(&self.context.paths.chats()).into_iter();
            interrupted.extend(
                saved.filter(|id| marked.contains(&Space::saved(&self.context.paths, *id).mark())),
            );
            interrupted.sort();
            interrupted.dedup();
        }
        let are_lent = join_all(interrupted.iter().map(|id| self.follow_again(*id))).await;
        let ours = interrupted.into_iter().zip(are_lent).filter(|(_, is_lent)| !is_lent);
        let settled = ours.map(|(id, _)| {
            let spaces = self.clone();
            spawn_blocking(move || {
                if erase::abandoned(&Space::saved(&spaces.context.paths, id)).failed.is_empty() {
                    spaces.store()?.set_live(id, false)?;
                }
                Result::<()>::Ok(())
            })
        });
        join_all(settled).await;
        // The usual error is a space that a running `sennight run` still holds.
        join_all(ids.into_iter().map(|id| self.purge(id))).await;
    }
}
