//! What lists and tabs say of a chat.

use model::{Chat, Result, SpaceId};

use super::{Conversation, State};
use crate::hub::Hub;
use crate::retention;
use crate::space::Space;
use crate::store::Record;

impl Conversation {
    pub fn holds_text(&self) -> bool {
        self.has_messages() || self.has_draft()
    }

    pub fn has_messages(&self) -> bool {
        self.state.lock().transcript.len() > 0
    }

    pub fn has_draft(&self) -> bool {
        self.records.draft(self.id).is_ok_and(|draft| !draft.text.trim().is_empty())
    }

    /// Whether deleting it would take files from a scratch folder.
    pub fn has_files(&self) -> bool {
        !self.space.incognito && retention::holds_files(&self.space)
    }
}

/// An incognito space's chats, or the saved ones, most recently active first.
pub fn list(
    hub: &Hub,
    space: Option<SpaceId>,
    wanted: impl Fn(&Record) -> bool,
) -> Result<Vec<Chat>> {
    let records = hub.records(space)?.list()?;
    Ok(records
        .iter()
        .filter(|record| wanted(record))
        .map(|record| summarize(hub, record))
        .collect())
}

pub fn summarize(hub: &Hub, record: &Record) -> Chat {
    let loaded = hub.chats.lock().get(&record.id).cloned();
    match loaded {
        Some(chat) => describe(record, &chat.space, Some(&chat.state.lock())),
        None => describe(record, &Space::saved(&hub.paths, record.id), None),
    }
}

pub(super) fn describe(record: &Record, space: &Space, state: Option<&State>) -> Chat {
    let expires = record.can_expire() && !space.incognito;
    let name = &record.details.name;
    Chat {
        id: record.id,
        name: if name.is_empty() { "New chat".to_owned() } else { name.clone() },
        kind: record.kind,
        archived: record.archived,
        agent: record.agent.clone(),
        folder: record.details.folder.clone().unwrap_or_else(|| space.work()),
        running: state.is_some_and(|state| state.turn.is_some()),
        last_activity: record.last_activity,
        expires_at: expires.then(|| record.last_activity + retention::LIFETIME),
        deletes_at: record.overdue_since.and(record.deletes_at).filter(|_| expires),
        scratch: record.details.folder.is_none(),
        has_files: expires && retention::holds_files(space),
        empty: record.entries == 0,
        waiting: state.is_some_and(|state| !state.responders.is_empty()),
        unseen: record.unseen,
    }
}
