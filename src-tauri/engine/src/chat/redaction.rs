//! A saved chat's part in a redaction.

use std::collections::BTreeSet;

use model::{Error, Result};

use super::{Conversation, State};

impl Conversation {
    /// Why its agent can't be ended now.
    pub fn why_busy(&self) -> Option<String> {
        let tools = self.tools();
        at_work(&self.state.lock(), &tools)
    }

    /// Ends its agent, which would write the secret back. Hold `Pool::starts` first.
    pub async fn stop_for_redaction(&self) -> Result<()> {
        let tools = self.tools();
        {
            let state = &mut *self.state.lock();
            at_work(state, &tools).map_or(Ok(()), |why| Err(Error::failed(why)))?;
            self.retire(state);
            self.emit_session(state);
        }
        self.agent_ended().await;
        Ok(())
    }

    /// Retry then takes the message from the records.
    pub fn note_redacted(&self) {
        let mut state = self.state.lock();
        state.failed = None;
        self.load_masks(&mut state);
        state.transcript.release();
    }
}

fn at_work(state: &State, tools: &BTreeSet<String>) -> Option<String> {
    if let Err(why) = state.check_not_lent() {
        return Some(why.message);
    }
    let work = tools.first().map(String::as_str).or(state.is_at_work().then_some("a reply"))?;
    Some(format!("A saved chat's agent is running {work}. Stop that, then try again."))
}
