//! Searches our own chats by reading them. An index would be one more copy to delete.

use regex::{Regex, RegexBuilder};

use super::{one_line, summarize};
use crate::hub::Hub;
use crate::model::{ChatHit, Entry, SpaceId};
use crate::{Error, Result};

/// Entries read at a time, so that a running turn never waits long for the database.
const PAGE: usize = 500;
const CONTEXT_BYTES: usize = 60;

pub fn search(hub: &Hub, space: Option<SpaceId>, text: &str, limit: usize) -> Result<Vec<ChatHit>> {
    let pattern = RegexBuilder::new(&regex::escape(text.trim())).case_insensitive(true).build();
    let pattern = pattern.map_err(|_| Error::invalid("That is too long to search for."))?;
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
                Entry::User { text, .. } | Entry::Agent { text } => snippet(&pattern, text),
                _ => None,
            });
            if found.is_some() {
                break;
            }
        }
        if let Some(snippet) = found.or_else(|| snippet(&pattern, &record.details.name)) {
            hits.push(ChatHit { chat: summarize(hub, &record), snippet });
        }
    }
    Ok(hits)
}

fn snippet(pattern: &Regex, text: &str) -> Option<String> {
    let found = pattern.find(text)?;
    let start = text.floor_char_boundary(found.start().saturating_sub(CONTEXT_BYTES));
    let end = text.ceil_char_boundary(found.end() + CONTEXT_BYTES);
    let ellipsis = |cut| if cut { "…" } else { "" };
    Some(format!(
        "{}{}{}",
        ellipsis(start > 0),
        one_line(&text[start..end]),
        ellipsis(end < text.len())
    ))
}
