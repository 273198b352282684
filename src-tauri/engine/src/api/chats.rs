//! Methods on chats that depend on who is calling.

use std::path::PathBuf;
use std::sync::Arc;

use model::{Attachment, Chat, ChatId, ChatPlan, Context, Error, KeyChoice, Kind, Result, SOON};

use super::{Client, Scope, settings};
use crate::blocking::blocking;
use crate::chat::{Check, Conversation, Terms};
use crate::choices::Choices;
use crate::config::Config;
use crate::manager::{NewChat, Source};
use crate::store::{LIFETIME, Record};

impl Client {
    pub(super) async fn list(&self, all: bool, expiring: bool) -> Result<Vec<Chat>> {
        let (spaces, space) = (self.spaces().clone(), self.window_space());
        let task = tokio::task::spawn_blocking(move || match space {
            Some(_) if expiring => Ok(Vec::new()),
            None if expiring => {
                let records =
                    spaces.store()?.idle_since(spaces.context.clock.now() - LIFETIME + SOON)?;
                Ok(records.iter().map(|record| spaces.describe(record)).collect())
            }
            _ => spaces.list(space, |record| all || record.is_listed()),
        });
        task.await?.inspect_err(|error| tracing::warn!(%error, "could not list the chats"))
    }

    /// Completes `new` with its source, and with the space that this caller's chats go to.
    async fn place(&self, mut new: NewChat, from: Option<String>) -> Result<NewChat> {
        if self.is_page() {
            if new.space.is_some_and(|space| !self.may_reach(Some(space))) {
                return Err(Error::not_found("A window can't reach into another."));
            }
            new.space = self.window_space();
        }
        new.as_last |= self.scope == Scope::Main && from.is_none() && new.kind == Kind::Quick;
        new.from = self.source_if(from).await?;
        new.space = new.space.or(self.enclosing().space());
        Ok(NewChat { caller: self.variables(), ..new })
    }

    pub(super) async fn plan(
        &self,
        new: NewChat,
        from: Option<String>,
        near: Option<PathBuf>,
    ) -> Result<ChatPlan> {
        self.spaces().plan(&self.place(new, from).await?, near.as_deref()).await
    }

    pub(super) async fn create(&self, new: NewChat, from: Option<String>) -> Result<Chat> {
        let mut new = self.place(new, from).await?;
        self.check_text_stays_in(new.space)?;
        // An incognito window has no list in which to find it again.
        new.put_away &= new.space.is_none();
        let (is_plain, space) = (new.is_plain(), new.space);
        let chat = self.start_chat(new).await?;
        if is_plain && chat.local.is_none() {
            self.note_new(&chat.agent, space);
        }
        // A copy is named after its source, which this caller may not be allowed to read.
        let may_read = self.may_read(self.chat(chat.id)?.incognito());
        Ok(if may_read { chat } else { Chat { name: String::new(), ..chat } })
    }

    /// A saved chat's folder may have been marked as always incognito since it was made.
    pub(super) fn chat_to_continue(&self, id: ChatId) -> Result<Arc<Conversation>> {
        let chat = self.chat(id)?;
        if let Some(dir) = chat.record()?.details.folder.filter(|_| !chat.space.incognito) {
            self.spaces().check_saveable(&dir)?;
        }
        Ok(chat)
    }

    pub(super) async fn send(
        &self,
        id: ChatId,
        text: String,
        attachments: Vec<Attachment>,
        keys: Option<KeyChoice>,
        unmasked: Vec<String>,
        near: Option<PathBuf>,
    ) -> Result<u64> {
        let chat = self.chat_to_continue(id)?;
        self.spaces().await_return(&chat).await;
        if let Some(variables) = self.variables().filter(|_| !self.is_page()) {
            chat.take_variables(variables, &self.spaces().roster.locator).await;
        }
        let details = chat.record()?.details;
        let is_masking = match keys {
            Some(KeyChoice::Mask) => true,
            Some(KeyChoice::Typed) => false,
            Some(KeyChoice::File) | None => details.masking.is_some(),
        };
        let terms = is_masking.then(|| self.terms(&chat, near)).transpose()?;
        let check = Check { choice: keys, unmasked, terms };
        let turn = blocking(|| chat.send(text, attachments, &check))?;
        self.note_sent(id, turn);
        self.remember(&chat).await;
        Ok(turn)
    }

    /// `near` is the caller's folder, whose terms hold in a chat that has none of its own.
    pub(super) fn terms(&self, chat: &Conversation, near: Option<PathBuf>) -> Result<Terms> {
        let config = self.spaces().context.config.load_if_sound();
        let Config { mask: mut words, folders, .. } =
            config.context("Could not read your terms to mask")?;
        let user = self.spaces().roster.locator.user.inherited();
        let details = chat.record()?.details;
        let near =
            near.filter(|near| details.folder.is_none() && !folders.terms(near, user).is_empty());
        let before = details.masking.unwrap_or_default().near;
        for folder in details.folder.iter().chain(&near).chain(&before) {
            words.extend(folders.terms(folder, user));
        }
        Ok(Terms { words, near })
    }

    pub(super) async fn set_option(&self, id: ChatId, option: String, value: String) -> Result<()> {
        let chat = self.chat(id)?;
        chat.set_option(option, value).await?;
        self.remember(&chat).await;
        Ok(())
    }

    /// Only the main window teaches the next chat: never an incognito one, nor a script.
    async fn remember(&self, chat: &Conversation) {
        let record = chat.record().ok().filter(|it| self.scope == Scope::Main && it.is_listed());
        let record = record.filter(|it| it.details.local.is_none());
        let Some(Record { agent, details, .. }) = record else { return };
        // A folder's account must not follow the user out of it.
        if details.folder.is_some_and(|dir| self.spaces().folder_rule(&dir).agent.is_some()) {
            return;
        }
        match Choices::note(&self.spaces().context, agent, chat.lasting_choices()) {
            Ok(false) => {}
            Ok(true) => drop(settings::announce(self.spaces()).await),
            Err(error) => tracing::warn!(%error, "could not note the last agent and model"),
        }
    }

    pub(super) async fn start_chat(&self, mut new: NewChat) -> Result<Chat> {
        if let Some(Source::Chat(parent)) = &new.from
            && let Some(space) = parent.incognito()
            && *new.space.get_or_insert(space) != space
        {
            return Err(Error::invalid("A copy of an incognito chat stays in that chat's window."));
        }
        // A window shows which agent it got and what is wrong with the file; a script can't see.
        if self.scope == Scope::Socket {
            self.spaces().context.config.load_if_known()?;
        }
        new.caller = self.variables();
        let chat = self.spaces().create(new).await?;
        chat.wake()?;
        chat.summary()
    }

    pub(super) async fn save(&self, id: ChatId) -> Result<()> {
        let chat = self.chat(id)?;
        if chat.incognito().is_none() {
            return Err(Error::invalid("That chat is already saved."));
        }
        self.check_text_stays_in(None)?;
        let from = Some(Source::Chat(chat.clone()));
        let saved = self.spaces().create(NewChat { from, ..NewChat::default() }).await?;
        chat.space.note_kept(&saved.space.root, "a chat was saved as a quick chat");
        Ok(())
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

    pub(super) fn put_away(&self, id: ChatId, put_away: bool) -> Result<Chat> {
        self.change_saved(id, |record| record.details.put_away = put_away)
    }

    pub(super) fn extend(&self, id: ChatId) -> Result<Chat> {
        self.change_saved(id, |record| record.touch(self.spaces().context.clock.now()))
    }

    /// A chat that can expire again gets a whole week, not whatever was left of its last.
    fn change_saved(&self, id: ChatId, change: impl Fn(&mut Record)) -> Result<Chat> {
        let chat = self.chat(id)?;
        if chat.incognito().is_some() {
            return Err(Error::invalid(
                "An incognito chat goes with its window. Save it as a quick chat first.",
            ));
        }
        let changed = chat.update(|record| {
            let could_expire = record.can_expire();
            change(record);
            if !record.can_expire() {
                record.overdue_since = None;
            } else if !could_expire {
                record.touch(self.spaces().context.clock.now());
            }
        })?;
        let can_expire = chat.record()?.can_expire();
        blocking(|| self.spaces().edits.set_watched(&chat.space, can_expire));
        Ok(changed)
    }
}
