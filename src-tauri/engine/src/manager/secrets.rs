//! Finds and overwrites secrets, in other programs' chats and in our saved ones.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use history::disk::{children, name_of};
use history::{AgentFolder, Earlier, Job, NoRows, Redaction, Saved, SavedChat};
use home::Profile;
use model::{ChatId, Error, Event, PathNote, Receipt, RedactPlan, Result, SecretList};
use tokio::task::spawn_blocking;

use super::SpaceManager;
use crate::bus::Topic;
use crate::chat::ATTACHMENTS;
use crate::space::Space;
use crate::store::{Record, Records};

/// `text`, or else the secrets with these ids.
pub struct ToRedact {
    pub ids: Vec<String>,
    pub text: Option<String>,
    /// The chats, and the files of no chat, that may change.
    pub only: Option<Vec<String>>,
    pub job: Arc<Job>,
}

impl SpaceManager {
    /// It blocks.
    pub fn secrets(&self, earlier: &Earlier, job: &Job) -> Result<SecretList> {
        let mut list = earlier.secrets(&self.saved(|_| true)?, job)?.list();
        list.unreadable
            .extend(self.unread_store().into_iter().chain(self.earlier.unread_settings()));
        list.passed_over = self.earlier.passed_over(&earlier.user, &list.stores);
        Ok(list)
    }

    /// It blocks.
    pub fn redact_plan(self: &Arc<Self>, earlier: &Earlier, what: &ToRedact) -> Result<RedactPlan> {
        let (redaction, ids) = self.find_targets(earlier, what)?;
        let why = |id: &ChatId| Some((*id, self.conversation(*id).ok()?.why_busy()?));
        let saved = self.saved_to_redact(&ids, ids.iter().filter_map(why).collect())?;
        let mut plan = earlier.redact_plan(&redaction, &saved, what.only.as_deref(), &what.job)?;
        plan.stays.extend(self.unread_store());
        Ok(plan)
    }

    pub async fn redact(
        self: &Arc<Self>,
        earlier: Arc<Earlier>,
        what: ToRedact,
    ) -> Result<Receipt> {
        let (spaces, what) = (self.clone(), Arc::new(what));
        // Its own task, so that a caller who goes away doesn't let an agent start too soon.
        let task = tokio::spawn(async move {
            let (owned, reader, asked) = (spaces.clone(), earlier.clone(), what.clone());
            let (redaction, ids) =
                spawn_blocking(move || owned.find_targets(&reader, &asked)).await??;
            let is_ticked =
                |id: &&ChatId| what.only.as_ref().is_none_or(|it| it.contains(&id.to_string()));
            let chats = ids.iter().filter(is_ticked).map(|id| spaces.conversation(*id));
            let chats = chats.collect::<Result<Vec<_>>>()?;
            let no_starts = match chats.is_empty() {
                true => None,
                false => Some(spaces.pool.starts.write().await),
            };
            let mut busy = HashMap::new();
            for chat in &chats {
                busy.extend(
                    chat.stop_for_redaction().await.err().map(|why| (chat.id, why.message)),
                );
            }
            let stopped: Vec<_> =
                chats.iter().filter(|chat| !busy.contains_key(&chat.id)).collect();
            let owned = spaces.clone();
            let redact = move || {
                let saved = owned.saved_to_redact(&ids, busy)?;
                earlier.redact(&redaction, &saved, what.only.as_deref(), &what.job)
            };
            let mut receipt = spawn_blocking(redact).await??;
            receipt.kept.extend(spaces.unread_store());
            if !stopped.is_empty() {
                stopped.iter().for_each(|chat| chat.note_redacted());
                spaces.context.bus.publish(Topic::Saved, Event::Resync);
            }
            drop(no_starts);
            spaces.discard_spare().await;
            Ok(receipt)
        });
        task.await?
    }

    /// What to overwrite, and the saved chats that hold it.
    fn find_targets(&self, earlier: &Earlier, what: &ToRedact) -> Result<(Redaction, Vec<ChatId>)> {
        let saved = self.saved(|_| true)?;
        let redaction = match &what.text {
            Some(text) if what.ids.is_empty() => Redaction::of_text(text)?,
            Some(_) => return Err(Error::invalid("Give either ids or a text, not both.")),
            None => Redaction::of(&earlier.secrets(&saved, &what.job)?.values(&what.ids)?),
        };
        let holding = saved.chats.iter().filter(|chat| redaction.concerns(&saved, chat));
        let ids = holding.filter_map(|chat| chat.id().parse().ok()).collect();
        Ok((redaction, ids))
    }

    fn saved_to_redact(
        &self,
        ids: &[ChatId],
        mut busy: HashMap<ChatId, String>,
    ) -> Result<Saved<'_>> {
        let mut saved = self.saved(|id| ids.contains(&id))?;
        for chat in &mut saved.chats {
            chat.busy = chat.id().parse().ok().and_then(|id| busy.remove(&id));
        }
        Ok(saved)
    }

    fn saved(&self, wanted: impl Fn(ChatId) -> bool) -> Result<Saved<'_>> {
        let database = self.context.paths.database();
        let Ok(store) = self.store() else {
            return Ok(Saved { chats: Vec::new(), rows: &NoRows, database });
        };
        let records = store.list()?;
        let chats = records.iter().filter(|record| wanted(record.id));
        let profiles = self.context.config.load().config.profiles();
        let chats = chats.map(|record| self.saved_chat(record, &profiles)).collect();
        Ok(Saved { chats, rows: &**store, database })
    }

    fn saved_chat(&self, record: &Record, profiles: &[Profile]) -> SavedChat {
        let home = Space::saved(&self.context.paths, record.id).new_home();
        let mut chat = SavedChat::new(self.as_listed(record), home.clone());
        let in_home = |agent: &&dyn agents::Agent| {
            let (variable, folder) =
                (agent.recipe().variable, home.join(agent.recipe().name_in_home));
            Some(AgentFolder { agent: agent.history()?, variable, folder })
        };
        chat.agent_folders = agents::ALL.iter().filter_map(in_home).collect();
        chat.own_folders = vec![home.join(home::TEMP), home.join(ATTACHMENTS)];
        // The folder to which a profile's `home_env` leads an agent that we know nothing else of.
        if let Some(profile) = profiles.iter().find(|profile| profile.name == record.agent) {
            chat.own_folders
                .extend(children(&home).into_iter().filter(|it| name_of(it).starts_with('_')));
            let shared = profile.share.iter().filter_map(|path| Path::new(path).file_name());
            chat.shared = shared.map(Into::into).collect();
        }
        chat.waiting = changes::Held::files_on_disk(&self.context.paths, &record.id.to_string());
        chat.sessions = home::sessions(&home).into_iter().map(|session| session.id).collect();
        chat
    }

    fn unread_store(&self) -> Option<PathNote> {
        let reason = "it could not be opened, so no saved chat was searched";
        self.store().is_err().then(|| PathNote::new(self.context.paths.database(), reason))
    }
}
