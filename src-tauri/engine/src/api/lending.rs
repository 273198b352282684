//! Methods for a command that runs a saved chat in its own terminal.

use std::path::PathBuf;

use model::{Chat, ChatId, Holder, Lent, Result};

use super::Client;
use crate::manager::NewChat;

impl Client {
    pub(super) async fn lend(
        &self,
        chat: Option<ChatId>,
        (agent, dir): (Option<String>, Option<PathBuf>),
        holder: Holder,
    ) -> Result<Lent> {
        self.check_text_stays_in(None)?;
        let (spaces, is_new) = (self.spaces().clone(), chat.is_none());
        let caller = self.variables();
        let new = NewChat { agent, dir, caller, put_away: true, ..NewChat::default() };
        let chat = match chat {
            Some(id) => self.chat_to_continue(id)?,
            None => spaces.create(new).await?,
        };
        // The window then carries on with the same account.
        if let Some(variables) = self.variables().filter(|_| chat.holder().is_none()) {
            chat.take_variables(variables, &spaces.roster.locator).await;
        }
        let (id, hung_up) = (chat.id, self.hung_up());
        let lent = spaces.lend(chat, (holder, is_new), hung_up).await;
        if lent.is_err() && is_new {
            self.spaces().purge_later(id);
        }
        lent
    }

    pub(super) async fn returned(&self, id: ChatId) -> Result<Option<Chat>> {
        if let Ok(chat) = self.chat(id) {
            self.spaces().await_return(&chat).await;
        }
        match self.chat(id).and_then(|chat| chat.summary()) {
            // This waits for the purge that is under way.
            Err(error)
                if error.code == model::Code::NotFound && self.spaces().incognito(id).is_err() =>
            {
                self.spaces().purge(id).await.map(|_| None)
            }
            chat => chat.map(Some),
        }
    }
}
