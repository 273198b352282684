//! A saved chat's part in a redaction.

use model::{Error, Result};

use super::{Conversation, Life, State};

impl Conversation {
    /// Ends its agent, which would write the secret back. Hold `Pool::starts` first.
    pub async fn stop_for_redaction(&self) -> Result<()> {
        let tools = self.tools();
        {
            let state = &mut *self.state.lock();
            let is_at_work = state.turn.is_some() || !state.responders.is_empty();
            if is_at_work || !tools.is_empty() {
                let work = tools.first().map_or("a reply", String::as_str);
                return Err(Error::failed(format!(
                    "The chat {} holds it, and its agent is running {work}. Stop that, then try \
                     again. Nothing was erased.",
                    self.id
                )));
            }
            self.retire(state);
            self.emit_session(state);
        }
        let has_ended =
            |state: &mut State| !matches!(state.life, Life::Ending { .. } | Life::Closing);
        self.wait_for(|state| has_ended(state).then_some(())).await;
        Ok(())
    }

    /// Retry then takes the message from the records.
    pub fn note_redacted(&self) {
        let mut state = self.state.lock();
        state.failed = None;
        state.transcript.release();
    }
}
