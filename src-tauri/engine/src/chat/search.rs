//! Searches our own chats by reading them. An index would be one more copy to delete.

use model::text::Needle;
use model::{ChatHit, Entry, Result, SpaceId};

use super::summarize;
use crate::hub::Hub;

/// Entries read at a time, so that a running turn never waits long for the database.
const PAGE: usize = 500;

pub fn search(hub: &Hub, space: Option<SpaceId>, text: &str, limit: usize) -> Result<Vec<ChatHit>> {
    let needle = Needle::new(text.trim())?;
    let records = hub.records(space)?;
    let mut hits = Vec::new();
    for record in records.list()? {
        if hits.len() == limit {
            break;
        }
        let mut found = None;
        for start in (0..record.entries).step_by(PAGE) {
            let entries = records.entries(record.id, start..start + PAGE)?;
            found = entries.iter().find_map(|entry| match entry {
                Entry::User { text, .. } | Entry::Agent { text } => needle.snippet(text),
                _ => None,
            });
            if found.is_some() {
                break;
            }
        }
        if let Some(snippet) = found.or_else(|| needle.snippet(&record.details.name)) {
            hits.push(ChatHit { chat: summarize(hub, &record), snippet });
        }
    }
    Ok(hits)
}
