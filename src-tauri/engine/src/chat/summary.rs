//! What lists and tabs say of a chat.

use model::Chat;

use super::{Conversation, State};
use crate::space::Space;
use crate::store::{LIFETIME, Record};

impl Conversation {
    /// With a record that has just been read, which saves a query.
    pub fn describe(&self, record: &Record) -> Chat {
        describe(record, &self.space, Some(&self.state.lock()))
    }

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
        !self.space.incognito && self.space.holds_files()
    }
}

pub fn describe_unloaded(record: &Record, space: &Space) -> Chat {
    describe(record, space, None)
}

pub(super) fn describe(record: &Record, space: &Space, state: Option<&State>) -> Chat {
    let expires = record.can_expire() && !space.incognito;
    // The user may have typed the name, or an earlier version stored it.
    let name = detector::mask(&record.details.name);
    Chat {
        id: record.id,
        name: if name.is_empty() { "New chat".to_owned() } else { name.into_owned() },
        kind: record.kind,
        archived: record.archived,
        tab: record.is_tab(),
        put_away: record.is_listed() && !record.is_tab(),
        terminal: state.and_then(|state| state.holder.clone()),
        agent: record.agent.clone(),
        folder: record.details.folder.clone().unwrap_or_else(|| space.work()),
        running: state.is_some_and(|state| state.turn.is_some()),
        last_activity: record.last_activity,
        expires_at: expires.then(|| record.last_activity + LIFETIME),
        deletes_at: record.overdue_since.and(record.deletes_at).filter(|_| expires),
        scratch: record.details.folder.is_none(),
        has_files: !space.incognito && space.holds_files(),
        empty: record.entries == 0,
        waiting: state.is_some_and(|state| !state.responders.is_empty()),
        unseen: record.unseen,
        local: record.details.local.clone(),
        masked: record.details.masking.is_some(),
    }
}
