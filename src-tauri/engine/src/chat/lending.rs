//! A saved chat has one owner: the engine, or a terminal that it is lent to.

use std::sync::Arc;

use model::{Cursor, Entry, Error, Event, Holder, Result};

use super::{Check, Conversation, Life, State, TerminalTurns, Transcript, name_from};
use crate::bus::Topic;
use crate::store::{Loan, Record};

const CATCH_UP: &str =
    "This chat is moving to a terminal. Use no tool, and reply only with: Ready.";

impl State {
    pub(super) fn check_not_lent(&self) -> Result<()> {
        self.holder.as_ref().map_or(Ok(()), |holder| Err(holder.has_it()))
    }
}

impl Conversation {
    pub fn holder(&self) -> Option<Holder> {
        self.state.lock().holder.clone()
    }

    /// Ends its idle agent, and starts no other until [`Self::reclaim`].
    pub async fn give_up(&self, holder: &Holder) -> Result<()> {
        let tools = self.tools();
        {
            let state = &mut *self.state.lock();
            self.check_open(state)?;
            let reply = state.is_at_work().then_some("a reply");
            if let Some(work) = reply.or(tools.first().map(|it| &**it)) {
                return Err(Error::failed(format!(
                    "Sennight's window or `ask` has this chat, and its agent is running {work}. \
                     Wait for that or stop it, then try again."
                )));
            }
            self.save(state, |_| {})?;
            state.holder = Some(holder.clone());
            self.retire(state);
            if let Life::Ending { again } = &mut state.life {
                *again = false;
            }
            (state.failed, state.session.problem) = (None, None);
            self.emit_session(state);
        }
        self.agent_ended().await;
        Ok(())
    }

    pub fn reclaim(&self) {
        let state = &mut *self.state.lock();
        state.holder = None;
        self.announce_unchanged(state);
        self.emit_session(state);
    }

    pub async fn reclaimed(&self) {
        self.wait_for(|state| state.holder.is_none().then_some(())).await;
    }

    pub fn has_answer(&self) -> Result<bool> {
        let state = self.state.lock();
        for at in 0..state.transcript.len() {
            if let [Entry::Agent { .. } | Entry::Tool(_)] = self.read(&state, at..at + 1)?[..] {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn add_notice(&self, text: &str) -> Result<()> {
        let state = &mut *self.state.lock();
        self.push(state, Entry::Notice { text: text.to_owned() });
        self.save(state, |_| {}).map(drop)
    }

    /// Has the agent make a session that holds the history, as a fork's lacks. That takes a turn.
    pub async fn catch_up(self: &Arc<Self>) -> Result<()> {
        self.update(|record| record.details.name_settled = true)?;
        let turn = self.send(CATCH_UP.to_owned(), Vec::new(), &Check::default())?;
        let mut cursor = Cursor::default();
        loop {
            let progress = self.progress(turn, cursor).await?;
            if progress.stop_reason.is_some() {
                return Ok(());
            }
            // Nobody is there to answer.
            if !progress.requests.is_empty() {
                self.stop(Some(turn));
            }
            cursor = progress.cursor;
        }
    }

    /// Makes `turns` the chat's last entries. `shown` is what the previous call was given.
    pub fn show_terminal_turns(
        &self,
        loan: &Loan,
        (turns, shown): (&TerminalTurns, &TerminalTurns),
        mut change: impl FnMut(&mut Record),
    ) -> Result<()> {
        for session in &turns.sessions {
            home::record_session(&self.home, &session.id)?;
        }
        let state = &mut *self.state.lock();
        let (before, total) = (state.transcript.len(), loan.start + turns.entries.len());
        if turns.is_partial && total < before {
            return self.save(state, change).map(drop);
        }
        let changed = turns.entries.iter().enumerate();
        let changed = changed.filter(|(at, entry)| shown.entries.get(*at) != Some(entry));
        let changed: Vec<_> = changed.map(|(at, entry)| (loan.start + at, entry)).collect();
        let now = self.context.clock.now();
        let record = self.records.write(self.id, &changed, &mut |record| {
            record.entries = total;
            turns.last_activity().inspect(|at| record.touch(now.min(*at)));
            let details = &mut record.details;
            let first = turns.sessions.first().filter(|_| loan.start == 0 && !details.renamed);
            if let Some(first) = first {
                details.name = name_from(&first.title);
            }
            let latest = turns.sessions.last().map(|session| session.id.clone());
            if latest.is_some() && latest != details.session {
                (details.session, details.session_started) = (latest, Some(now));
            }
            change(record);
        })?;
        state.transcript = Transcript::after(total);
        if total < before {
            self.context.bus.publish(Topic::Saved, Event::Resync);
        }
        for (index, entry) in changed {
            self.emit(state, |chat, rev| Event::Entry { chat, rev, index, entry: entry.clone() });
        }
        self.announce(state, &record);
        Ok(())
    }
}
