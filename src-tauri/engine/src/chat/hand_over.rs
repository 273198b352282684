//! Moves what was typed from a chat that has had no answer to the one that replaces it.

use std::sync::Arc;

use model::{Entry, Error, Result};

use super::{Conversation, State, paragraphs};

impl Conversation {
    pub fn check_unanswered(&self) -> Result<()> {
        self.unanswered_entries(&self.state.lock()).map(drop)
    }

    /// All its entries, if none is an answer.
    fn unanswered_entries(&self, state: &State) -> Result<Vec<Entry>> {
        self.check_open(state)?;
        let mut entries = Vec::new();
        for at in 0..state.transcript.len() {
            entries.extend(self.read(state, at..at + 1)?);
            if matches!(entries.last(), Some(Entry::Agent { .. } | Entry::Tool(_))) {
                return Err(Error::invalid(
                    "The agent has already answered. Start a new chat instead.",
                ));
            }
        }
        Ok(entries)
    }

    /// Moves the user's words to `new` and closes this chat in one step, so that no answer or message can
    /// arrive in between. Returns the messages that go back to the composer.
    pub fn hand_over(&self, new: &Arc<Conversation>) -> Result<String> {
        let state = &mut *self.state.lock();
        let entries = self.unanswered_entries(state)?;
        let details = self.record()?.details;
        if details.renamed {
            new.rename(&details.name)?;
        }
        let current = state.turn.as_ref().map(|turn| &turn.prompt).or(state.failed.as_ref());
        let queued = state.queue.iter().map(|(_, prompt)| prompt);
        let pending: Vec<_> = current.into_iter().chain(queued).cloned().collect();
        let stranded = entries.into_iter().enumerate().filter_map(|(index, entry)| match entry {
            Entry::User { text, .. }
                if pending.iter().all(|prompt| prompt.position != Some(index)) =>
            {
                Some(text)
            }
            _ => None,
        });
        new.set_masks(state.masks.clone(), details.masking)?;
        let moved = new.take_keys(self)?;
        let unanswered = moved(&paragraphs(stranded));
        new.set_draft(paragraphs([unanswered.clone(), moved(&self.draft()?)].into_iter()))?;
        for mut prompt in pending {
            prompt.text = moved(&prompt.text).into();
            prompt.position = None;
            new.submit(&mut new.state.lock(), prompt)?;
        }
        new.wake()?;
        self.begin_closing(state);
        Ok(unanswered)
    }
}
