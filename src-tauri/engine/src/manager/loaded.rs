//! The conversations that are in memory: every incognito one, and the saved ones that are in use.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use model::{Chat, ChatId, Result, SpaceId};
use tokio::time::Instant;

use super::SpaceManager;
use crate::chat::{Conversation, Unstored, describe_unloaded};
use crate::space::Space;
use crate::store::{Record, no_such_chat};

/// A saved chat leaves memory once it has had no agent and no caller for at most twice this long.
const REST: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct LoadedChats {
    /// With when each was last asked for.
    chats: HashMap<ChatId, (Arc<Conversation>, Instant)>,
    /// What can't be loaded again, of those that have left.
    unloaded: HashMap<ChatId, Unstored>,
    is_tended: bool,
}

impl LoadedChats {
    pub fn get(&self, id: ChatId) -> Option<Arc<Conversation>> {
        self.chats.get(&id).map(|(chat, _)| chat.clone())
    }

    pub fn remove(&mut self, id: ChatId) -> Option<Arc<Conversation>> {
        self.unloaded.remove(&id);
        self.chats.remove(&id).map(|(chat, _)| chat)
    }

    /// Nobody else holds a chat that goes, so its lock is free.
    fn let_go(&mut self) {
        let is_unused = |chat: &Arc<Conversation>, asked: &Instant| {
            !chat.space.incognito && asked.elapsed() >= REST && Arc::strong_count(chat) == 1
        };
        for (id, (chat, _)) in
            self.chats.extract_if(|_, (chat, asked)| is_unused(chat, asked) && chat.is_at_rest())
        {
            let unstored = chat.unstored();
            if !unstored.is_empty() {
                self.unloaded.insert(id, unstored);
            }
        }
        self.chats.shrink_to_fit();
        self.is_tended = self.chats.values().any(|(chat, _)| !chat.space.incognito);
    }
}

impl SpaceManager {
    pub fn conversation(self: &Arc<Self>, id: ChatId) -> Result<Arc<Conversation>> {
        // Held across the query, so that a purge either hides the row or finds this in the map.
        let mut loaded = self.chats.lock();
        if let Some((chat, asked)) = loaded.chats.get_mut(&id) {
            *asked = Instant::now();
            return Ok(chat.clone());
        }
        let space = Space::saved(&self.context.paths, id);
        let store = match self.store() {
            Err(_) if !space.root.exists() => return Err(no_such_chat(id)),
            store => store?.clone(),
        };
        let unstored = loaded.unloaded.get(&id).cloned().unwrap_or_default();
        let chat = Conversation::load(&self.pool, space, store, id, unstored, None)?;
        Ok(self.hold_in(&mut loaded, chat))
    }

    /// Returns the one that is there already, if any is.
    pub(super) fn hold_in(
        self: &Arc<Self>,
        loaded: &mut LoadedChats,
        chat: Arc<Conversation>,
    ) -> Arc<Conversation> {
        // The timer runs only while there is something to let go of.
        if !chat.space.incognito && !std::mem::replace(&mut loaded.is_tended, true) {
            let spaces = Arc::downgrade(self);
            self.context.runtime.spawn(async move {
                let tend = |spaces: Arc<Self>| {
                    let mut loaded = spaces.chats.lock();
                    loaded.let_go();
                    loaded.is_tended
                };
                tokio::time::sleep(REST).await;
                while spaces.upgrade().is_some_and(tend) {
                    tokio::time::sleep(REST).await;
                }
            });
        }
        loaded.unloaded.remove(&chat.id);
        loaded.chats.entry(chat.id).or_insert((chat, Instant::now())).0.clone()
    }

    pub fn conversations(&self) -> Vec<Arc<Conversation>> {
        self.chats.lock().chats.values().map(|(chat, _)| chat.clone()).collect()
    }

    /// An incognito space's chats, or the saved ones, most recently active first.
    pub fn list(
        &self,
        space: Option<SpaceId>,
        wanted: impl Fn(&Record) -> bool,
    ) -> Result<Vec<Chat>> {
        let records = self.records(space)?.list()?;
        Ok(records
            .iter()
            .filter(|record| wanted(record))
            .map(|record| self.describe(record))
            .collect())
    }

    /// It loads nothing.
    pub fn describe(&self, record: &Record) -> Chat {
        let loaded = self.chats.lock().get(record.id);
        match loaded {
            Some(chat) => chat.describe(record),
            None => describe_unloaded(record, &Space::saved(&self.context.paths, record.id)),
        }
    }
}
