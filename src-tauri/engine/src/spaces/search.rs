//! Searches our own chats by reading them. An index would be one more copy to delete.

use model::text::Needle;
use model::{ChatHit, Entry, Result, SpaceId};

use super::Spaces;
use crate::store::PIECE_BYTES;

impl Spaces {
    pub fn search(&self, space: Option<SpaceId>, text: &str, limit: usize) -> Result<Vec<ChatHit>> {
        let needle = Needle::new(text.trim())?;
        let records = self.records(space)?;
        let mut hits = Vec::new();
        for record in records.list()? {
            if hits.len() == limit {
                break;
            }
            let (mut found, mut start) = (None, 0);
            while found.is_none() && start < record.entries {
                let entries = records.entries(record.id, start..record.entries, PIECE_BYTES)?;
                found = entries.iter().find_map(|entry| match entry {
                    Entry::User { text, .. } | Entry::Agent { text } => needle.snippet(text),
                    _ => None,
                });
                start = if entries.is_empty() { record.entries } else { start + entries.len() };
            }
            if let Some(snippet) = found.or_else(|| needle.snippet(&record.details.name)) {
                hits.push(ChatHit { chat: self.describe(&record), snippet });
            }
        }
        Ok(hits)
    }
}
