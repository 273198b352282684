//! The dates on which agents will delete their own chats. Nothing is deleted here.

use std::collections::HashMap;
use std::path::Path;

use jiff::Timestamp;
use model::EarlierChat;

use crate::contract::{Cleanup, Source};
use crate::earlier::Earlier;

impl Earlier {
    /// Sets the `cleanup_at` of those that their agent will delete.
    pub fn add_cleanup_dates(&self, chats: &mut [EarlierChat]) {
        let index = self.live().index();
        let sources: Vec<_> = chats.iter().map(|chat| index.chat(&chat.id).cloned()).collect();
        drop(index);
        let mut rules = Rules::new();
        for (chat, source) in chats.iter_mut().zip(&sources) {
            chat.cleanup_at = source.as_ref().and_then(|source| date_of(source, &mut rules));
        }
    }

    /// The chats that the user has named and their agent will delete, soonest first.
    pub fn named_for_cleanup(&self) -> Vec<EarlierChat> {
        let index = self.live().index();
        let named = index.chats().filter(|chat| chat.summary.is_named_by_user);
        let mut chats: Vec<_> = named.map(|chat| index.describe(chat)).collect();
        drop(index);
        self.add_cleanup_dates(&mut chats);
        chats.retain(|chat| chat.cleanup_at.is_some());
        chats.sort_unstable_by(|a, b| (a.cleanup_at, &a.id).cmp(&(b.cleanup_at, &b.id)));
        chats
    }
}

/// By the folder of transcripts, so that an agent's settings are read once for each.
type Rules<'a> = HashMap<&'a Path, Option<Cleanup>>;

fn date_of<'a>(chat: &'a Source, rules: &mut Rules<'a>) -> Option<Timestamp> {
    let folder = chat.path.parent().filter(|_| chat.kind.is_one_session())?;
    let read = || chat.agent.cleanup(chat);
    let (from, wait) = match (*rules.entry(folder).or_insert_with(read))? {
        Cleanup::AfterLastWrite(wait) => (os::files::modified(&chat.path)?.try_into().ok()?, wait),
        Cleanup::AfterLastMessage(wait) => (chat.summary.last_activity?, wait),
    };
    from.checked_add(wait).ok()
}
