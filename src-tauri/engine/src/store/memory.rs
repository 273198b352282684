//! An incognito space's chats. They touch no file.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use model::{ChatId, Entry, Result};
use parking_lot::Mutex;

use super::{Draft, Pieces, Record, Records, no_such_chat, up_to};

#[derive(Default)]
pub struct Memory(Mutex<HashMap<ChatId, StoredChat>>);

struct StoredChat {
    record: Record,
    entries: Vec<Entry>,
    draft: Draft,
}

impl Memory {
    pub fn remove(&self, id: ChatId) {
        self.0.lock().remove(&id);
    }

    fn with<T>(&self, id: ChatId, act: impl FnOnce(&mut StoredChat) -> T) -> Result<T> {
        self.0.lock().get_mut(&id).map(act).ok_or_else(|| no_such_chat(id))
    }
}

impl Records for Memory {
    fn insert(&self, record: &Record, pieces: Pieces) -> Result<()> {
        let entries: Vec<_> = pieces.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        let record = Record { entries: entries.len(), ..record.clone() };
        let held = StoredChat { record: record.clone(), entries, draft: Draft::default() };
        self.0.lock().insert(record.id, held);
        Ok(())
    }

    fn get(&self, id: ChatId) -> Result<Record> {
        self.with(id, |held| held.record.clone())
    }

    fn list(&self) -> Result<Vec<Record>> {
        let mut records: Vec<_> = self.0.lock().values().map(|held| held.record.clone()).collect();
        records.sort_by_key(|record| Reverse(record.last_activity));
        Ok(records)
    }

    fn write(
        &self,
        id: ChatId,
        entries: &[(usize, &Entry)],
        change: &mut dyn FnMut(&mut Record),
    ) -> Result<Record> {
        self.with(id, |held| {
            for &(index, entry) in entries {
                match held.entries.get_mut(index) {
                    Some(slot) => slot.clone_from(entry),
                    None => held.entries.push(entry.clone()),
                }
            }
            change(&mut held.record);
            held.record.clone()
        })
    }

    fn entries(&self, id: ChatId, range: Range<usize>, bytes: usize) -> Result<Vec<Entry>> {
        self.with(id, |held| up_to(held.entries.iter().take(range.end).skip(range.start), bytes))
    }

    fn draft(&self, id: ChatId) -> Result<Draft> {
        self.with(id, |held| held.draft.clone())
    }

    fn set_draft(&self, id: ChatId, draft: &Draft) -> Result<()> {
        self.with(id, |held| held.draft.clone_from(draft))
    }
}
