//! What a chat has done to its folder.
//!
//! The folder is looked at as each turn begins and ends, so that the user's own work, before the
//! chat or between its turns, is not taken for the agent's.

mod content;
mod edits;
mod git;
mod ledger;
mod snapshot;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use edits::ReportedEdit;
pub use edits::number_lines;
use git::Git;
use ledger::Ledger;
use model::{Changes, Context, Entry, Result};
use parking_lot::Mutex;
use snapshot::Snapshot;
use tokio::task::spawn_blocking;

use super::Conversation;
use super::shown::{self, LEDGER};

const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Tracker {
    /// Taken before a conversation's state, and held while git runs.
    turn: Mutex<Option<Tracked>>,
    /// A folder that has held up one turn holds up no more.
    is_too_slow: AtomicBool,
}

struct Tracked {
    first_entry: usize,
    snapshot: Option<Snapshot>,
}

impl Conversation {
    /// Notes what the last turn changed, and with `begins` starts on the next.
    pub(super) async fn track_changes(self: &Arc<Self>, begins: bool) {
        let (chat, first_entry) = (self.clone(), self.len());
        let tracking = spawn_blocking(move || -> Result<()> {
            let mut turn = chat.tracker.turn.lock();
            let noted = turn.take().map(|ended| chat.ledger(Some(&ended)));
            if begins {
                let (folder, is_scratch) = chat.folder()?;
                let is_quick = || !chat.tracker.is_too_slow.load(Ordering::Relaxed);
                let snapshot = is_quick().then(|| Snapshot::take(&folder, is_scratch)).flatten();
                // One that came late may already hold some of the turn's work.
                *turn = Some(Tracked { first_entry, snapshot: snapshot.filter(|_| is_quick()) });
            }
            noted.transpose().map(drop)
        });
        match tokio::time::timeout(PATIENCE, tracking).await {
            Ok(Ok(Ok(()))) => {}
            Ok(_) => tracing::warn!("could not note what a turn changed"),
            Err(_) => self.tracker.is_too_slow.store(true, Ordering::Relaxed),
        }
    }

    /// It blocks.
    pub fn changes(&self) -> Result<Changes> {
        let ledger = self.ledger(self.tracker.turn.lock().as_ref())?;
        let (folder, is_scratch) = self.folder()?;
        let git = if is_scratch { None } else { Git::at(&folder) };
        let (files, left_out) = ledger.compare(&folder, git.as_ref());
        let is_quick = !self.tracker.is_too_slow.load(Ordering::Relaxed);
        Ok(Changes { files, left_out, with_commands: is_quick && (is_scratch || git.is_some()) })
    }

    /// The stored one, brought up to date with this turn.
    fn ledger(&self, turn: Option<&Tracked>) -> Result<Ledger> {
        let stored =
            shown::read(&self.home, LEDGER).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let mut ledger: Ledger = stored.unwrap_or_default();
        let Some(turn) = turn else { return Ok(ledger) };
        let edits = self.edits_from(turn.first_entry)?;
        if ledger.note(&self.folder()?.0, turn.snapshot.as_ref(), &edits) {
            let bytes = serde_json::to_vec(&ledger)?;
            let written = self.write_shown(&self.state.lock(), LEDGER, &bytes);
            written.context("Could not note what the chat has changed")?;
        }
        Ok(ledger)
    }

    fn edits_from(&self, first: usize) -> Result<Vec<ReportedEdit>> {
        let (state, mut edits) = (self.state.lock(), Vec::new());
        for entry in self.read(&state, first..state.transcript.len())? {
            if let Entry::Tool(tool) = entry {
                edits.extend(ReportedEdit::made_by(&tool));
            }
        }
        // An agent's plans and notes are no part of the project.
        edits.retain(|edit| !Path::new(&edit.path).starts_with(&self.home));
        Ok(edits)
    }

    /// With whether it is a scratch folder.
    fn folder(&self) -> Result<(PathBuf, bool)> {
        let chosen = self.record()?.details.folder;
        Ok(chosen.map_or_else(|| (self.space.work(), true), |folder| (folder, false)))
    }
}
