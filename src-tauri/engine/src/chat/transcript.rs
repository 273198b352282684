//! A conversation's entries. The latest turn's are held here and written out in batches.

use std::collections::BTreeSet;
use std::ops::Range;

use model::limits::{TURN_BYTES, TURN_ENTRIES};
use model::{ChatId, Entry, Result, Status};

use crate::store::{Record, Records, up_to};

#[derive(Default)]
pub struct Transcript {
    /// The index of the first of `held`.
    start: usize,
    held: Vec<Entry>,
    unsaved: BTreeSet<usize>,
    bytes: usize,
}

impl Transcript {
    pub fn after(stored: usize) -> Self {
        Self { start: stored, held: Vec::new(), unsaved: BTreeSet::new(), bytes: 0 }
    }

    pub fn len(&self) -> usize {
        self.start + self.held.len()
    }

    pub fn is_saved(&self) -> bool {
        self.unsaved.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.bytes > TURN_BYTES || self.held.len() > TURN_ENTRIES
    }

    /// The held entries with their indexes.
    pub fn held(&self) -> impl DoubleEndedIterator<Item = (usize, &Entry)> {
        self.held.iter().enumerate().map(|(offset, entry)| (self.start + offset, entry))
    }

    /// Replaces a held entry, or adds one at `len()`.
    pub fn put(&mut self, index: usize, entry: Entry) {
        self.bytes += entry.bytes();
        match self.held.get_mut(index - self.start) {
            Some(slot) => self.bytes -= std::mem::replace(slot, entry).bytes(),
            None => self.held.push(entry),
        }
        self.unsaved.insert(index);
    }

    /// Adds to the last entry's text.
    pub fn extend(&mut self, more: &str) {
        if let Some(Entry::Agent { text } | Entry::Thought { text }) = self.held.last_mut() {
            text.push_str(more);
            self.bytes += more.len();
            self.unsaved.insert(self.len() - 1);
        }
    }

    /// Writes what has changed, along with `change` and with `added` if that is given.
    /// On failure everything stays as it was.
    pub fn save(
        &mut self,
        records: &dyn Records,
        id: ChatId,
        added: Option<&Entry>,
        mut change: impl FnMut(&mut Record),
    ) -> Result<Record> {
        let changed = self.unsaved.iter().map(|index| (*index, &self.held[index - self.start]));
        let entries: Vec<_> = changed.chain(added.map(|entry| (self.len(), entry))).collect();
        let total = self.len() + usize::from(added.is_some());
        let record = records.write(id, &entries, &mut |record| {
            record.entries = total;
            change(record);
        })?;
        self.unsaved.clear();
        if added.is_some() {
            *self = Self::after(total);
        }
        Ok(record)
    }

    /// Lets go of the held entries, if they are safely stored.
    pub fn release(&mut self) {
        if self.is_saved() {
            *self = Self::after(self.len());
        }
    }

    pub fn read(
        &self,
        records: &dyn Records,
        id: ChatId,
        range: Range<usize>,
        bytes: usize,
    ) -> Result<Vec<Entry>> {
        let stored = range.start..range.end.min(self.start);
        let mut entries = Vec::new();
        if !stored.is_empty() {
            entries = records.entries(id, stored.clone(), bytes)?;
        }
        for entry in &mut entries {
            // A crash cut this call short.
            if let Entry::Tool(tool) = entry
                && matches!(tool.status, Status::Pending | Status::InProgress)
            {
                tool.status = Status::Failed;
            }
        }
        if entries.len() == stored.len() {
            let held = self.held().filter(|(index, _)| range.contains(index));
            entries.extend(up_to(held.map(|(_, entry)| entry), bytes));
        }
        Ok(entries)
    }
}
