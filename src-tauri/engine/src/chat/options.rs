//! The agent's models, modes and other choices.

use std::sync::Arc;

use super::Conversation;
use crate::Result;
use crate::model::SessionOption;

impl Conversation {
    pub async fn set_option(self: &Arc<Self>, option: String, value: String) -> Result<()> {
        let agent = self.state.lock().agent.clone();
        let options = match agent {
            Some(agent) => agent.set_option(&option, &value).await?,
            // It is applied when the agent next starts.
            None => Vec::new(),
        };
        let state = &mut *self.state.lock();
        note_choice(&mut state.session.options, &option, &value, options);
        self.emit_session(state);
        self.save(state, |record| {
            drop(record.details.options.insert(option.clone(), value.clone()))
        })?;
        Ok(())
    }
}

/// Applies a choice, and whatever the agent answered to it.
pub(super) fn note_choice(
    options: &mut Vec<SessionOption>,
    id: &str,
    value: &str,
    answer: Vec<SessionOption>,
) {
    if let Some(option) = options.iter_mut().find(|option| option.id == id) {
        value.clone_into(&mut option.value);
    }
    merge_options(options, answer);
}

/// An agent's new list replaces its old one. Ids with an underscore are ours, and stay.
pub(super) fn merge_options(options: &mut Vec<SessionOption>, new: Vec<SessionOption>) {
    if !new.is_empty() {
        options.retain(|old| {
            old.id.starts_with('_') && new.iter().all(|new| new.category != old.category)
        });
        options.splice(..0, new);
    }
}
