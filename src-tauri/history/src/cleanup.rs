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
        let mut rules = Rules::default();
        for (chat, source) in chats.iter_mut().zip(&sources) {
            chat.cleanup_at = source.as_ref().and_then(|source| rules.date_of(source));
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

/// Reads an agent's settings once for each folder of transcripts.
#[derive(Default)]
struct Rules<'a> {
    by_folder: HashMap<&'a Path, Option<Cleanup>>,
}

impl<'a> Rules<'a> {
    fn date_of(&mut self, chat: &'a Source) -> Option<Timestamp> {
        let folder = chat.path.parent().filter(|_| chat.kind.is_one_session())?;
        let read = || chat.agent.cleanup(chat);
        let (from, wait) = match (*self.by_folder.entry(folder).or_insert_with(read))? {
            Cleanup::AfterLastWrite(wait) => {
                (os::files::modified(&chat.path)?.try_into().ok()?, wait)
            }
            Cleanup::AfterLastMessage(wait) => (chat.summary.last_activity?, wait),
        };
        from.checked_add(wait).ok()
    }
}
