//! Takes in what the agent says and asks, and passes the user's answers back.

use std::sync::Arc;
use std::time::Duration;

use super::{Conversation, State, approvals, name_from};
use crate::agent::{Ask, Listener, Responder, Update};
use crate::bus::Topic;
use crate::limits::{ENTRY_BYTES, MB, OPEN_REQUESTS, TURN_BYTES, TURN_ENTRIES};
use crate::model::{
    AgentRequest, Answer, Attention, Entry, Event, PermissionKind, Phase, SessionOption, Tool,
};
use crate::{Error, Result};

/// The most of a streaming reply that a crash can lose.
const SAVE_DELAY: Duration = Duration::from_secs(1);

impl Listener for Arc<Conversation> {
    fn update(&self, update: Update) {
        let state = &mut *self.state.lock();
        match update {
            Update::Commands(commands) => state.session.commands = commands,
            Update::Options(options) => merge_options(&mut state.session.options, options),
            Update::Usage(usage) => state.session.usage = Some(usage),
            Update::Mode(mode) => {
                let mut options = state.session.options.iter_mut();
                if let Some(option) =
                    options.find(|option| option.category.as_deref() == Some("mode"))
                {
                    option.value = mode;
                }
            }
            said if state.listening => return self.take_in(state, said),
            _ => return,
        }
        self.emit_session(state);
    }

    fn ask(&self, ask: Ask, responder: Responder) {
        let approved = self.approvals_in_space();
        let state = &mut *self.state.lock();
        if !state.listening
            || state.session.phase == Phase::Stopping
            || state.responders.len() >= OPEN_REQUESTS
        {
            return;
        }
        state.last_request += 1;
        let id = state.last_request;
        let request = match ask {
            Ask::Question { message, fields } => AgentRequest::Question { id, message, fields },
            Ask::Permission { tool: change, mut options } => {
                let (_, mut tool) = held_tool(state, &change.id());
                change.apply(&mut tool);
                if let Some(approval) = self.approval(&tool, &options) {
                    match approvals::allow_once(&options) {
                        Some(option) if approved.contains(&approval) => {
                            return responder.answer(Answer::Option { option });
                        }
                        _ => approvals::relabel(&mut options),
                    }
                }
                AgentRequest::Permission { id, tool, options }
            }
        };
        state.session.requests.push(request);
        state.responders.insert(id, responder);
        self.requests_changed(state);
        if !state.turn.as_ref().is_some_and(|turn| turn.followed) {
            self.call_attention(Attention::NeedsAnswer);
        }
    }
}

impl Conversation {
    fn take_in(self: &Arc<Self>, state: &mut State, said: Update) {
        match said {
            Update::Text { text, thought, message } => self.add_text(state, text, thought, message),
            Update::Tool(change) => {
                let (index, mut tool) = held_tool(state, &change.id());
                change.apply(&mut tool);
                // With no title, this is news of a call from a turn that has been put away.
                if index < state.transcript.len() || !tool.title.is_empty() {
                    self.put(state, index, Entry::Tool(tool));
                }
            }
            Update::Plan(steps) => {
                let plan =
                    state.transcript.held().rfind(|(_, entry)| matches!(entry, Entry::Plan { .. }));
                let index = plan.map_or(state.transcript.len(), |(index, _)| index);
                self.put(state, index, Entry::Plan { steps });
            }
            Update::Notice(text) => self.push(state, Entry::Notice { text }),
            // Some agents title a session with the start of its first prompt, our preamble included.
            Update::Title(title) if !title.trim().is_empty() && !title.starts_with('<') => {
                return drop(self.save(state, |record| {
                    if !record.details.renamed {
                        record.details.name = name_from(&title);
                    }
                }));
            }
            _ => return,
        }
        if state.transcript.is_full() {
            let limit = format!("{} MB or {TURN_ENTRIES} steps", TURN_BYTES / MB);
            let error = Error::failed(format!(
                "The agent was stopped: one turn passed the limit of {limit}."
            ));
            self.retire(state);
            self.finish(state, Err(error));
        }
        self.save_soon(state);
    }

    fn add_text(&self, state: &mut State, text: String, thought: bool, message: Option<String>) {
        let same_message = message.is_none() || message == state.message;
        state.message = message;
        let continued = match state.transcript.held().next_back() {
            Some((index, Entry::Agent { text })) if !thought => Some((index, text.len())),
            Some((index, Entry::Thought { text })) if thought => Some((index, text.len())),
            _ => None,
        };
        match continued {
            _ if text.is_empty() => {}
            Some((index, bytes)) if same_message && bytes < ENTRY_BYTES => {
                state.transcript.extend(&text);
                self.emit(state, |chat, rev| Event::Text { chat, rev, index, text });
            }
            _ if thought => self.push(state, Entry::Thought { text }),
            _ => self.push(state, Entry::Agent { text }),
        }
    }

    fn save_soon(self: &Arc<Self>, state: &mut State) {
        if state.transcript.is_saved() || std::mem::replace(&mut state.save_is_due, true) {
            return;
        }
        let chat = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(SAVE_DELAY).await;
            let mut state = chat.state.lock();
            state.save_is_due = false;
            chat.save_new_entries(&mut state);
        });
    }

    /// A failure is left for the end of a turn, which tries again and reports it.
    pub(super) fn save_new_entries(&self, state: &mut State) {
        if !state.transcript.is_saved() {
            let now = self.hub.clock.now();
            drop(self.save(state, |record| record.touch(now)));
        }
    }

    pub fn answer(&self, id: u64, mut answer: Answer) -> Result<()> {
        let state = &mut *self.state.lock();
        let place = state.session.requests.iter().position(|request| request.id() == id);
        let place =
            place.ok_or_else(|| Error::not_found("The agent is no longer waiting for that."))?;
        let fits = match (&state.session.requests[place], &answer) {
            (AgentRequest::Permission { options, .. }, Answer::Option { option }) => {
                options.iter().any(|offered| offered.id == *option)
            }
            (AgentRequest::Question { .. }, Answer::Form { .. }) | (_, Answer::Decline) => true,
            _ => false,
        };
        if !fits {
            return Err(Error::invalid("That is not one of the answers that the agent offered."));
        }
        if let AgentRequest::Permission { tool, options, .. } = state.session.requests.remove(place)
            && let Answer::Option { option } = &mut answer
            && options.iter().any(|o| o.id == *option && o.kind == PermissionKind::AllowAlways)
            && let Some(approval) = self.approval(&tool, &options)
            && let Some(once) = approvals::allow_once(&options)
        {
            self.approvals.lock().insert(approval);
            *option = once;
        }
        if let Some(responder) = state.responders.remove(&id) {
            responder.answer(answer);
        }
        self.requests_changed(state);
        Ok(())
    }

    pub(super) fn cancel_requests(&self, state: &mut State) {
        if state.responders.is_empty() {
            return self.emit_session(state);
        }
        state.responders.clear();
        state.session.requests.clear();
        self.requests_changed(state);
    }

    fn requests_changed(&self, state: &mut State) {
        self.emit_session(state);
        self.announce_unchanged(state);
        self.hub.bus.publish(Topic::App, Event::StatusChanged);
    }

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
fn merge_options(options: &mut Vec<SessionOption>, new: Vec<SessionOption>) {
    if !new.is_empty() {
        options.retain(|old| {
            old.id.starts_with('_') && new.iter().all(|new| new.category != old.category)
        });
        options.splice(..0, new);
    }
}

/// The call with this id and its index, or else a blank one and the next index.
fn held_tool(state: &State, id: &str) -> (usize, Tool) {
    let found = state.transcript.held().rev().find_map(|(index, entry)| match entry {
        Entry::Tool(tool) if tool.id == id => Some((index, tool.clone())),
        _ => None,
    });
    found.unwrap_or_else(|| (state.transcript.len(), Tool::default()))
}
