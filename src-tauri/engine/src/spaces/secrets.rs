//! Finds and overwrites secrets, in other programs' chats and in our saved ones.

use std::sync::Arc;

use history::{Earlier, Findings, NoRows, Redaction, Saved, SavedChat, Twin};
use model::{ChatId, Error, Event, PathNote, Receipt, Result, SecretChat, SecretList};
use tokio::task::spawn_blocking;

use super::Spaces;
use crate::bus::Topic;
use crate::chat::ATTACHMENTS;
use crate::space::Space;
use crate::store::{Record, Records};

impl Spaces {
    /// It blocks.
    pub fn secrets(&self, earlier: &Earlier) -> Result<SecretList> {
        let mut list = self.findings(earlier)?.list();
        list.unreadable.extend(self.unread_store());
        Ok(list)
    }

    /// Overwrites `text`, or else the secrets with these ids.
    pub async fn redact(
        self: &Arc<Self>,
        earlier: Arc<Earlier>,
        ids: Vec<String>,
        text: Option<String>,
    ) -> Result<Receipt> {
        let spaces = self.clone();
        // Its own task, so that a caller who goes away doesn't let an agent start too soon.
        let task = tokio::spawn(async move {
            let (owned, reader) = (spaces.clone(), earlier.clone());
            let (redaction, ids) = spawn_blocking(move || owned.aim(&reader, &ids, text)).await??;
            let _no_starts = match ids.is_empty() {
                true => None,
                false => Some(spaces.pool.starts.write().await),
            };
            let chats =
                ids.iter().map(|id| spaces.conversation(*id)).collect::<Result<Vec<_>>>()?;
            for chat in &chats {
                chat.stop_for_redaction().await?;
            }
            let owned = spaces.clone();
            let redact = move || earlier.redact(&redaction, &owned.saved(|id| ids.contains(&id))?);
            let mut receipt = spawn_blocking(redact).await??;
            receipt.kept.extend(spaces.unread_store());
            if !chats.is_empty() {
                chats.iter().for_each(|chat| chat.note_redacted());
                spaces.context.bus.publish(Topic::Saved, Event::Resync);
            }
            Ok(receipt)
        });
        task.await?
    }

    /// What to overwrite, and the saved chats that hold it.
    fn aim(
        &self,
        earlier: &Earlier,
        ids: &[String],
        text: Option<String>,
    ) -> Result<(Redaction, Vec<ChatId>)> {
        let redaction = match text {
            Some(text) if ids.is_empty() => Redaction::of_text(&text)?,
            Some(_) => return Err(Error::invalid("Give either ids or a text, not both.")),
            None => Redaction::of(&self.findings(earlier)?.values(ids)?),
        };
        let saved = self.saved(|_| true)?;
        let holding = saved.chats.iter().filter(|chat| redaction.concerns(&saved, chat));
        let ids = holding.filter_map(|chat| chat.id().parse().ok()).collect();
        Ok((redaction, ids))
    }

    fn findings(&self, earlier: &Earlier) -> Result<Findings> {
        Ok(earlier.secrets(&self.saved(|_| true)?))
    }

    fn saved(&self, wanted: impl Fn(ChatId) -> bool) -> Result<Saved<'_>> {
        let database = self.context.paths.database();
        let Ok(store) = self.store() else {
            return Ok(Saved { chats: Vec::new(), rows: &NoRows, database });
        };
        let records = store.list()?;
        let chats = records.iter().filter(|record| wanted(record.id));
        let chats = chats.map(|record| self.saved_chat(record)).collect();
        Ok(Saved { chats, rows: &**store, database })
    }

    fn saved_chat(&self, record: &Record) -> SavedChat {
        let home = Space::saved(&self.context.paths, record.id).new_home();
        let (id, agent, title) =
            (record.id.to_string(), record.agent.clone(), self.describe(record).name);
        let listed = SecretChat { id, agent, title, saved: true };
        let mut chat = SavedChat::new(listed, record.last_activity, home.clone());
        let twin = |agent: &&dyn agents::Agent| {
            let (variable, folder) = (agent.recipe().variable, home.join(agent.recipe().twin));
            Some(Twin { agent: agent.history()?, variable, folder })
        };
        chat.twins = agents::ALL.iter().filter_map(twin).collect();
        chat.own_folders = vec![home.join(home::TEMP), home.join(ATTACHMENTS)];
        chat.sessions = home::sessions(&home).into_iter().map(|session| session.id).collect();
        chat
    }

    fn unread_store(&self) -> Option<PathNote> {
        let reason = "it could not be opened, so no saved chat was searched";
        self.store().is_err().then(|| PathNote::new(self.context.paths.database(), reason))
    }
}
