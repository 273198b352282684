//! The agent's models, modes and other choices.

use std::collections::BTreeMap;
use std::sync::Arc;

use acp::{MODE_OPTION, Peer};
use model::{Error, Result, SessionOption};

use super::{Conversation, Life, State};

/// The ids that the mode goes by. An update of the agent can change it from one to the other.
const MODE_IDS: [&str; 2] = ["mode", MODE_OPTION];
/// ACP does not rank modes, but no agent has one that allows less than these.
const STRICTEST_MODES: [&str; 2] = ["plan", "read-only"];

type Chosen = BTreeMap<String, String>;

impl Conversation {
    pub async fn set_option(self: &Arc<Self>, option: String, value: String) -> Result<()> {
        let agent = {
            let state = &mut *self.state.lock();
            let Some(agent) = state.life.peer().cloned() else {
                // It is applied when the agent next starts.
                return self.keep_choice(state, &option, &value, Vec::new());
            };
            agent
        };
        let answer = agent.set_option(&option, &value).await?;
        self.keep_choice(&mut self.state.lock(), &option, &value, answer)
    }

    fn keep_choice(
        &self,
        state: &mut State,
        id: &str,
        value: &str,
        answer: Vec<SessionOption>,
    ) -> Result<()> {
        note_choice(&mut state.session.options, id, value, answer);
        self.emit_session(state);
        self.save(state, |record| {
            let chosen = &mut record.details.options;
            chosen.retain(|old, _| !(MODE_IDS.contains(&id) && MODE_IDS.contains(&old.as_str())));
            chosen.insert(id.to_owned(), value.to_owned());
        })?;
        Ok(())
    }

    /// Once the chat has left the mode that the user chose, a restart must not bring that back.
    pub(super) fn follow_mode(&self, state: &mut State) {
        let Some(now) = mode(&mut state.session.options).cloned() else { return };
        let is_stale =
            |chosen: &Chosen| chosen_mode(chosen, Some(&now)).is_some_and(|old| *old != now.value);
        if state.life.is_listening()
            && self.record().is_ok_and(|record| is_stale(&record.details.options))
        {
            drop(self.keep_choice(state, &now.id, &now.value, Vec::new()));
        }
    }

    /// Gives a new session the user's choices, and then makes it the chat's.
    pub(super) async fn adopt(
        &self,
        agent: &Arc<Peer>,
        mut options: Vec<SessionOption>,
    ) -> Result<()> {
        loop {
            let chosen = self.record()?.details.options;
            let applied = apply(agent, &chosen, &mut options).await;
            let state = &mut *self.state.lock();
            // The user may have chosen again meanwhile.
            if self.record()?.details.options != chosen {
                continue;
            }
            state.session.options = options;
            if applied.is_err() && mode(&mut state.session.options).is_none() {
                // There is no other to choose, so the user is told once.
                self.save(state, |record| {
                    record.details.options.retain(|id, _| !MODE_IDS.contains(&id.as_str()));
                })?;
            }
            applied?;
            if matches!(state.life, Life::Starting) {
                state.life = Life::Ready(agent.clone());
            }
            self.emit_session(state);
            return Ok(());
        }
    }
}

/// The mode goes last, since a change of model can change it.
async fn apply(agent: &Peer, chosen: &Chosen, options: &mut Vec<SessionOption>) -> Result<()> {
    let mode_id = mode(options).map(|option| option.id.clone());
    for (id, value) in chosen.iter().filter(|(id, _)| Some(*id) != mode_id.as_ref()) {
        // A model that the agent no longer offers is no reason to fail.
        drop(set(agent, options, id, value).await);
    }
    let Some(wanted) = chosen_mode(chosen, mode(options).as_deref()) else { return Ok(()) };
    let set = set(agent, options, &mode_id.unwrap_or_default(), wanted).await;
    if mode(options).is_some_and(|option| option.value == *wanted) {
        return Ok(());
    }
    Err(Error::failed(format!(
        "The agent would not take this chat's mode, \"{wanted}\", so nothing was sent. Choose a \
         mode in the chat's window, then try again.{}",
        set.err().map(|error| format!("\n{error}")).unwrap_or_default()
    )))
}

async fn set(agent: &Peer, options: &mut Vec<SessionOption>, id: &str, value: &str) -> Result<()> {
    if options.iter().any(|option| option.id == id && option.value != value) {
        note_choice(options, id, value, agent.set_option(id, value).await?);
    }
    Ok(())
}

pub(super) fn mode(options: &mut [SessionOption]) -> Option<&mut SessionOption> {
    options.iter_mut().find(|option| option.category.as_deref() == Some("mode"))
}

fn chosen_mode<'a>(chosen: &'a Chosen, offered: Option<&SessionOption>) -> Option<&'a String> {
    let mut ids = offered.map(|option| option.id.as_str()).into_iter().chain(MODE_IDS);
    ids.find_map(|id| chosen.get(id))
}

/// What a copy of a chat takes over: a restriction, but never a permission.
pub fn restrictions(mut chosen: Chosen) -> Chosen {
    chosen.retain(|_, value| STRICTEST_MODES.contains(&value.as_str()));
    chosen
}

/// Applies a choice, and whatever the agent answered to it.
fn note_choice(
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
