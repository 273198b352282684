//! What the agent is waiting for: permissions and questions.

use serde_json::Value;

use super::listener::held_tool;
use super::{Conversation, State, approvals};
use crate::agent::{Ask, Responder};
use crate::bus::Topic;
use crate::limits::OPEN_REQUESTS;
use crate::model::{AgentRequest, Answer, Attention, Event, PermissionKind, Phase};
use crate::{Error, Result};

impl Conversation {
    pub(super) fn open_request(&self, ask: Ask, responder: Responder) {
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

    /// The agent has stopped waiting for the request that it sent with this id.
    pub(super) fn withdraw_request(&self, state: &mut State, sent_as: &Value) {
        let withdrawn = state.responders.extract_if(|_, one| one.answers(sent_as)).next();
        if let Some((id, _)) = withdrawn {
            state.session.requests.retain(|request| request.id() != id);
            self.requests_changed(state);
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
        state.note_use();
        self.emit_session(state);
        self.announce_unchanged(state);
        self.hub.bus.publish(Topic::App, Event::StatusChanged);
    }
}
