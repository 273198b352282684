//! Searches our own chats by reading them. An index would be one more copy to delete.

use history::{Query, match_in_private_home};
use home::Profile;
use model::{ChatHit, EarlierChat, Kind, Result, SpaceId};
use rayon::prelude::*;

use super::SpaceManager;
use crate::chat::masked_values;
use crate::space::Space;
use crate::store::{PIECE_BYTES, Record};

/// Enough to keep every core busy, and few enough that a search with a limit ends early.
const AT_A_TIME: usize = 64;

impl SpaceManager {
    pub fn search(&self, space: Option<SpaceId>, text: &str, limit: usize) -> Result<Vec<ChatHit>> {
        let Some(query) = Query::new(text)? else { return Ok(Vec::new()) };
        let records = self.records(space)?.list()?;
        let hit = |(record, snippet)| ChatHit { chat: self.describe(record), snippet };
        self.matches(space, &records, &query).take(limit).map(|found| found.map(hit)).collect()
    }

    /// A saved chat, as Earlier lists it.
    pub fn as_listed(&self, record: &Record) -> EarlierChat {
        let chat = self.describe(record);
        EarlierChat {
            id: chat.id.to_string(),
            agent: chat.agent,
            title: chat.name,
            folder: record.details.folder.clone(),
            last_activity: chat.last_activity,
            saved: true,
            kept: chat.kind == Kind::Kept,
            has_files: chat.has_files,
            ..EarlierChat::default()
        }
    }

    /// The chats that match, in order, each with a snippet.
    pub fn matches<'a>(
        &'a self,
        space: Option<SpaceId>,
        records: &'a [Record],
        query: &'a Query,
    ) -> impl Iterator<Item = Result<(&'a Record, String)>> {
        let profiles = self.context.config.load().config.profiles();
        records.chunks(AT_A_TIME).flat_map(move |records| {
            // The store serves one reader at a time, so only the files are read in parallel.
            let own: Vec<_> = records.iter().map(|it| self.match_in(space, it, query)).collect();
            let complete = |(record, own): (&'a Record, Result<Option<String>>)| {
                let in_home = || self.match_in_home(record, &profiles, query);
                let snippet = own.map(|own| own.or_else(in_home)).transpose()?;
                Some(snippet.map(|snippet| (record, snippet)))
            };
            records.par_iter().zip(own).filter_map(complete).collect::<Vec<_>>()
        })
    }

    /// In a chat's entries, name or draft.
    fn match_in(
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
        Ok(texts.find_map(|text| query.snippet(text)))
    }

    /// In the values that a saved chat has masked, or its agent's own records.
    fn match_in_home(&self, record: &Record, all: &[Profile], query: &Query) -> Option<String> {
        let home = Space::saved(&self.context.paths, record.id).homes().pop()?;
        if let Some(snippet) = masked_values(&home).find_map(|value| query.snippet(&value)) {
            return Some(snippet);
        }
        let agent = agents::of(all.iter().find(|profile| profile.name == record.agent)?)?;
        match_in_private_home(agents::holdings_in(&home, agent)?, query)
    }
}
