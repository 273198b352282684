//! What the agent is waiting for: permissions, questions and links.

use std::sync::Arc;
use std::time::Duration;

use acp::{Ask, Asked, Responder};
use model::limits::OPEN_REQUESTS;
use model::{
    AgentRequest, Answer, Attention, Entry, Error, Event, PermissionKind, Result, Status, Tool,
};

use super::listener::{changed_tool, held_tool};
use super::{Conversation, Life, State, always};
use crate::bus::Topic;

/// An agent has nothing to wait for after a rejection, so it goes on well within this.
const AFTER_REJECTION: Duration = Duration::from_secs(15);

impl Conversation {
    pub(super) fn open_request(&self, ask: Ask, responder: Responder) {
        let approved = self.unstored.lock().approvals.clone();
        let state = &mut *self.state.lock();
        if !state.life.is_awake()
            || matches!(state.life, Life::Stopping(_))
            || state.responders.len() >= OPEN_REQUESTS
        {
            return;
        }
        state.last_request += 1;
        let id = state.last_request;
        let request = match ask {
            Ask::Question { message, fields } => AgentRequest::Question { id, message, fields },
            Ask::Link(link) => AgentRequest::Link { id, link },
            Ask::Permission { tool: change, mut options } => {
                let (_, tool) = changed_tool(state, change);
                if let Some(approval) = self.approval(&tool, &options) {
                    match Answer::of_kind(PermissionKind::AllowOnce, &options) {
                        _ if !approval.is_exact() => {
                            options.retain(|option| option.kind != PermissionKind::AllowAlways);
                        }
                        Some(once) if approved.lock().contains(&approval) => {
                            return responder.answer(once);
                        }
                        _ => always::relabel(&mut options),
                    }
                }
                AgentRequest::Permission { id, tool, options }
            }
        };
        self.show_notices(state);
        state.session.requests.push(request);
        state.responders.insert(id, responder);
        self.requests_changed(state);
        if !state.turn.as_ref().is_some_and(|turn| turn.followed) {
            self.call_attention(Attention::NeedsAnswer);
        }
    }

    /// The agent has stopped waiting for the request that it sent with this id.
    pub(super) fn withdraw_request(&self, state: &mut State, sent_as: &Asked) {
        let withdrawn = state.responders.extract_if(|_, one| one.answers(sent_as)).next();
        if let Some((id, _)) = withdrawn {
            state.session.requests.retain(|request| request.id() != id);
            self.requests_changed(state);
        }
    }

    pub fn answer(self: &Arc<Self>, id: u64, answer: Answer) -> Result<()> {
        self.give_answer(&mut self.state.lock(), id, answer)
    }

    pub(super) fn give_answer(
        self: &Arc<Self>,
        state: &mut State,
        id: u64,
        mut answer: Answer,
    ) -> Result<()> {
        let place = state.session.requests.iter().position(|request| request.id() == id);
        let place =
            place.ok_or_else(|| Error::not_found("The agent is no longer waiting for that."))?;
        let fits = match (&state.session.requests[place], &answer) {
            (AgentRequest::Permission { options, .. }, Answer::Option { option }) => {
                options.iter().any(|offered| offered.id == *option)
            }
            (AgentRequest::Question { .. }, Answer::Form { .. })
            | (AgentRequest::Link { .. }, Answer::Accept)
            | (_, Answer::Decline) => true,
            _ => false,
        };
        if !fits {
            return Err(Error::invalid("That is not one of the answers that the agent offered."));
        }
        let mut is_rejection = false;
        match state.session.requests.remove(place) {
            AgentRequest::Permission { tool, options, .. } => {
                let is_chosen =
                    |id: &str| matches!(&answer, Answer::Option { option } if option == id);
                match options.iter().find(|option| is_chosen(&option.id)).map(|option| option.kind)
                {
                    Some(PermissionKind::AllowOnce) => {}
                    Some(PermissionKind::AllowAlways) => {
                        if let Some(approval) = self.approval(&tool, &options)
                            && let Some(once) = Answer::of_kind(PermissionKind::AllowOnce, &options)
                        {
                            self.unstored.lock().approvals.lock().insert(approval);
                            answer = once;
                        }
                    }
                    _ => {
                        is_rejection = true;
                        self.note_rejection(state, tool);
                    }
                }
            }
            // The message may hold a code that the page asks for.
            AgentRequest::Link { link, .. } if answer == Answer::Accept => {
                self.notify(state, format!("{} ({})", link.message, link.host));
            }
            _ => {}
        }
        self.save_new_entries(state);
        if let Some(responder) = state.responders.remove(&id) {
            responder.answer(answer);
        }
        self.requests_changed(state);
        if is_rejection && state.life.peer().is_some_and(|agent| agent.quirks().loses_answers) {
            self.context.runtime.spawn(self.clone().stop_if_still_at(state.rev));
        }
        Ok(())
    }

    async fn stop_if_still_at(self: Arc<Self>, rev: u64) {
        tokio::time::sleep(AFTER_REJECTION).await;
        let state = &mut *self.state.lock();
        if state.rev == rev && state.turn.is_some() && state.responders.is_empty() {
            let text = "The agent did not go on after the rejected step.".to_owned();
            self.push(state, Entry::Notice { text });
            self.stop_turn(state);
        }
    }

    fn note_rejection(&self, state: &mut State, tool: Tool) {
        if state.life.is_listening() {
            let (index, _) = held_tool(state, &tool.id);
            self.put(state, index, Entry::Tool(Tool { status: Status::Rejected, ..tool }));
        }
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
        self.context.bus.publish(Topic::App, Event::StatusChanged);
    }
}
