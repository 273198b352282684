//! Searches our own chats by reading them. An index would be one more copy to delete.

use history::{Query, match_in_twin};
use model::{ChatHit, Result, SpaceId};

use super::Spaces;
use crate::space::Space;
use crate::store::{PIECE_BYTES, Record};

impl Spaces {
    pub fn search(&self, space: Option<SpaceId>, text: &str, limit: usize) -> Result<Vec<ChatHit>> {
        let Some(query) = Query::new(text)? else { return Ok(Vec::new()) };
        let hit = |record: Record| {
            let snippet = self.match_in(space, &record, &query).transpose()?;
            Some(snippet.map(|snippet| ChatHit { chat: self.describe(&record), snippet }))
        };
        self.records(space)?.list()?.into_iter().filter_map(hit).take(limit).collect()
    }

    /// A snippet from a chat's entries, name or draft or, if it is saved, its agent's records.
    pub fn match_in(
        &self,
        space: Option<SpaceId>,
        record: &Record,
        query: &Query,
    ) -> Result<Option<String>> {
        let records = self.records(space)?;
        let mut start = 0;
        while start < record.entries {
            let entries = records.entries(record.id, start..record.entries, PIECE_BYTES)?;
            if let Some(snippet) = entries.iter().find_map(|entry| query.snippet_in(entry)) {
                return Ok(Some(snippet));
            }
            start = if entries.is_empty() { record.entries } else { start + entries.len() };
        }
        let draft = records.draft(record.id).unwrap_or_default();
        let mut texts = [&record.details.name, &draft.text].into_iter().chain(&draft.queued);
        let in_agents_records = || {
            let agent = agents::of(&self.context.config.profile(&record.agent).ok()?)?;
            let home = Space::saved(&self.context.paths, record.id).homes().pop()?;
            match_in_twin(&agents::holdings_in(&home, agent)?, query)
        };
        Ok(texts.find_map(|text| query.snippet(text)).or_else(in_agents_records))
    }
}
