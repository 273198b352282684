//! An agent's history of what was typed. It outlives the transcripts that the agent clears away.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use model::Entry;

use super::contract::Summary;
use super::disk::text_of;
use super::item::title;
use super::json::{Json, Object};

pub struct Prompt {
    pub session: String,
    pub text: String,
    folder: Option<PathBuf>,
    pub time: Option<Timestamp>,
}

impl Prompt {
    /// What the record lacks is empty.
    pub fn of(record: &str) -> Self {
        let record = Object::parse(record).unwrap_or_default();
        let seconds = || Timestamp::from_second(record.get("ts").number()?).ok();
        Self {
            session: record.any(&["sessionId", "session_id"]).non_empty().unwrap_or_default(),
            text: record.any(&["display", "text", "message"]).non_empty().unwrap_or_default(),
            folder: record.get("project").non_empty().map(Into::into),
            time: record.get("timestamp").time().or_else(seconds),
        }
    }
}

/// Those that name their session.
pub fn read(path: &Path) -> Vec<Prompt> {
    let mut prompts = rows(&text_of(path));
    prompts.retain(|prompt| !prompt.session.is_empty() && !prompt.text.is_empty());
    prompts
}

/// One for each record, from JSON Lines or from one array.
pub fn rows(text: &str) -> Vec<Prompt> {
    if text.trim_start().starts_with('[') {
        let records = Json::parse(text).map(Json::items).unwrap_or_default();
        records.into_iter().map(|record| Prompt::of(record.raw())).collect()
    } else {
        text.lines().map(Prompt::of).collect()
    }
}

pub fn sessions(path: &Path, blank: &Summary) -> Vec<Summary> {
    let mut sessions = BTreeMap::new();
    for Prompt { session, text, folder, time } in read(path) {
        let summary = sessions.entry(session).or_insert_with_key(|id| Summary {
            id: id.clone(),
            opening: title(&text),
            folder: folder.or_else(|| blank.folder.clone()),
            is_remnant: true,
            ..Summary::default()
        });
        summary.last_activity = summary.last_activity.max(time);
    }
    sessions.into_values().collect()
}

pub fn entries(path: &Path, session: &str) -> Vec<Entry> {
    let notice = "Only the prompts of this chat are left.".to_owned();
    let own = read(path).into_iter().filter(|prompt| prompt.session == session);
    let own = own.map(|Prompt { text, .. }| Entry::User { text, attachments: Vec::new() });
    [Entry::Notice { text: notice }].into_iter().chain(own).collect()
}
