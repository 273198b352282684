//! Methods on chats that depend on who is calling.

use std::sync::Arc;

use model::{Attachment, Chat, ChatId, Code, Entry, Error, Kind, Result, Shown};
use serde_json::{Value, json};

use super::Client;
use crate::chat::{
    Conversation, NewChat, Source, {self},
};
use crate::retention;
use crate::store::{Record, no_such_chat};

impl Client {
    pub(super) async fn list(&self, all: bool, expiring: bool) -> Result<Vec<Chat>> {
        let (hub, space) = (self.hub().clone(), self.window_space());
        let task = tokio::task::spawn_blocking(move || match space {
            Some(_) if expiring => Ok(Vec::new()),
            None if expiring => {
                let records = hub
                    .store()?
                    .idle_since(hub.clock.now() - retention::LIFETIME + retention::SOON)?;
                Ok(records.iter().map(|record| chat::summarize(&hub, record)).collect())
            }
            _ => chat::list(&hub, space, |record| all || record.is_tab()),
        });
        task.await?.inspect_err(|error| tracing::warn!(%error, "could not list the chats"))
    }

    pub(super) async fn create(&self, mut new: NewChat, from: Option<String>) -> Result<Chat> {
        if self.is_page() {
            if new.space.is_some_and(|space| !self.may_reach(Some(space))) {
                return Err(Error::not_found("A window can't name another space."));
            }
            new.space = self.window_space();
        }
        new.from = from.map(|id| self.source(id)).transpose()?;
        new.space = new.space.or(self.enclosing().space());
        self.check_text_stays_in(new.space)?;
        let chat = self.start_chat(new).await?;
        // A copy is named after its source, which this caller may not be allowed to read.
        let may_read = self.may_read(self.chat(chat.id)?.incognito());
        Ok(if may_read { chat } else { Chat { name: String::new(), ..chat } })
    }

    pub(super) async fn send(
        &self,
        id: ChatId,
        text: String,
        attachments: Vec<Attachment>,
    ) -> Result<u64> {
        let chat = self.chat(id)?;
        if let Some(variables) = self.variables().filter(|_| !self.is_page()) {
            chat.take_variables(variables).await;
        }
        chat.send(text, attachments).inspect(|turn| self.note_sent(id, *turn))
    }

    pub(super) async fn start_chat(&self, mut new: NewChat) -> Result<Chat> {
        if let Some(Source::Chat(parent)) = &new.from
            && let Some(space) = parent.incognito()
            && *new.space.get_or_insert(space) != space
        {
            return Err(Error::invalid("A copy of an incognito chat stays in that chat's space."));
        }
        // A window shows which agent it got and what is wrong with the file; a script can't see.
        let loaded = self.hub().config.load();
        if let Some(problem) = loaded.problem
            && loaded.guessed
            && self.scope == super::Scope::Socket
        {
            return Err(Error::failed(problem));
        }
        new.caller = self.variables();
        let chat = chat::create(self.hub(), new).await?;
        chat.wake()?;
        chat.summary()
    }

    /// One of our chats if `id` names one in reach, and otherwise an Earlier one.
    pub(super) fn source(&self, id: String) -> Result<Source> {
        match id.parse().map(|id| self.chat(id)) {
            Ok(Ok(chat)) => Ok(Source::Chat(chat)),
            Ok(Err(error)) if error.code != Code::NotFound => Err(error),
            _ => Ok(Source::Earlier(id)),
        }
    }

    pub(super) async fn save(&self, id: ChatId) -> Result<()> {
        let chat = self.chat(id)?;
        if chat.incognito().is_none() {
            return Err(Error::invalid("That chat is already saved."));
        }
        self.check_text_stays_in(None)?;
        chat::create(self.hub(), NewChat { from: Some(Source::Chat(chat)), ..NewChat::default() })
            .await
            .map(drop)
    }

    pub(super) fn keep(&self, id: ChatId, keep: bool) -> Result<Chat> {
        self.change_saved(id, |record| match record.kind {
            _ if keep => record.kind = Kind::Kept,
            Kind::Kept => record.kind = Kind::Quick,
            _ => {}
        })
    }

    pub(super) fn archive(&self, id: ChatId, archive: bool) -> Result<Chat> {
        self.change_saved(id, |record| record.archived = archive)
    }

    pub(super) fn extend(&self, id: ChatId) -> Result<Chat> {
        self.change_saved(id, |record| record.touch(self.hub().clock.now()))
    }

    /// A chat that can expire again gets a whole week, not whatever was left of its last.
    fn change_saved(&self, id: ChatId, change: impl Fn(&mut Record)) -> Result<Chat> {
        let chat = self.chat(id)?;
        if chat.incognito().is_some() {
            return Err(Error::invalid(
                "An incognito chat goes with its window. Save it as a quick chat first.",
            ));
        }
        chat.update(|record| {
            let could_expire = record.can_expire();
            change(record);
            if !record.can_expire() {
                record.overdue_since = None;
            } else if !could_expire {
                record.touch(self.hub().clock.now());
            }
        })
    }

    pub(super) async fn show(&self, id: String) -> Result<Shown> {
        let (fields, entries) = self.read_whole(id).await?;
        let chat = serde_json::from_value(fields)?;
        let messages = entries.iter().filter_map(Entry::message).collect();
        let notices = entries.iter().filter_map(Entry::notice).map(str::to_owned).collect();
        Ok(Shown { chat, messages, notices })
    }

    pub(super) async fn export(&self, id: String) -> Result<String> {
        let (fields, entries) = self.read_whole(id).await?;
        let field = |name| fields[name].as_str().unwrap_or_default();
        let agent = self.hub().config.profile(field("agent"));
        Ok(chat::markdown(
            field("name"),
            agent.as_ref().map_or(field("agent"), agents::title),
            &entries,
        ))
    }

    /// `Chat`'s fields and every entry. Only its own window may read out an incognito chat.
    async fn read_whole(&self, id: String) -> Result<(Value, Vec<Entry>)> {
        let read = |chat: Arc<Conversation>| {
            Ok((serde_json::to_value(chat.summary()?)?, chat.all_entries()?))
        };
        match self.source(id)? {
            Source::Chat(chat) if chat.incognito() == self.window_space() => read(chat),
            Source::Chat(chat) => Err(no_such_chat(chat.id)),
            Source::Earlier(id) => {
                let (chat, entries) = self.with_earlier(move |all| all.read_all(&id)).await?;
                let fields = json!({
                    "id": chat.id, "name": chat.title, "kind": "earlier", "archived": false,
                    "agent": chat.agent, "folder": chat.folder, "running": false,
                    "last_activity": chat.last_activity, "expires_at": null,
                });
                Ok((fields, entries))
            }
        }
    }
}
