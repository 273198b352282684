//! Takes in what the agent says.

use std::sync::Arc;
use std::time::Duration;

use acp::{Ask, Listener, Responder, ToolChange, Update};
use model::limits::{ENTRY_BYTES, MB, TURN_BYTES, TURN_ENTRIES, shorten};
use model::{Entry, Error, Event, Tool};

use super::changes::number_lines;
use super::options::{merge_options, mode};
use super::{Conversation, State, cautions, name_from};

/// The most of a streaming reply that a crash can lose.
const SAVE_DELAY: Duration = Duration::from_secs(1);
const FAILURE_BYTES: usize = 2000;

impl Listener for Conversation {
    fn update(self: &Arc<Self>, update: Update) {
        let state = &mut *self.state.lock();
        match update {
            Update::Commands(commands) => state.session.commands = commands,
            Update::Options(options) => merge_options(&mut state.session.options, options),
            Update::Usage(usage) => state.session.usage = Some(usage),
            Update::Mode(new) => {
                if let Some(option) = mode(&mut state.session.options) {
                    option.value = new;
                }
            }
            Update::Notice(text) if !state.life.is_listening() => return self.notify(state, text),
            Update::Withdrawn(request) => return self.withdraw_request(state, &request),
            said if state.life.is_listening() => return self.take_in(state, said),
            _ => return,
        }
        self.follow_mode(state);
        self.emit_session(state);
    }

    fn ask(self: &Arc<Self>, ask: Ask, responder: Responder) {
        self.open_request(ask, responder);
    }
}

impl Conversation {
    fn take_in(self: &Arc<Self>, state: &mut State, said: Update) {
        state.note_use();
        match said {
            Update::Text { text, thought, message } => {
                match state.turn.as_mut().and_then(|turn| turn.failure.as_mut()) {
                    Some(said) if !thought && message.is_none() => {
                        *said = shorten(&format!("{said}{text}"), FAILURE_BYTES);
                    }
                    _ => self.add_whole_text(state, text, thought, message),
                }
            }
            Update::Failing(is_failing) => {
                if let Some(turn) = &mut state.turn {
                    turn.failure = is_failing.then(|| turn.failure.take().unwrap_or_default());
                }
            }
            Update::Tool(change) => {
                self.add_begun_text(state);
                self.show_notices(state);
                let (index, tool) = changed_tool(state, change);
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
            Update::Notice(text) | Update::Noise(text) => self.notify(state, text),
            // Some agents title a session with the start of its first prompt, our preamble included.
            Update::Title(title) if !title.trim().is_empty() && !title.starts_with('<') => {
                return drop(self.save(state, |record| {
                    if !record.details.renamed && !record.details.name_settled {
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

    pub(super) fn add_text(
        &self,
        state: &mut State,
        text: String,
        thought: bool,
        message: Option<String>,
    ) {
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
            let now = self.context.clock.now();
            drop(self.save(state, |record| record.touch(now)));
        }
    }
}

/// The call as the change leaves it, and its index.
pub(super) fn changed_tool(state: &State, change: ToolChange) -> (usize, Tool) {
    let (index, mut tool) = held_tool(state, &change.id());
    change.apply(&mut tool);
    number_lines(&mut tool);
    cautions::add(&mut tool, &state.masks);
    (index, tool)
}

/// The call with this id and its index, or else a blank one and the next index.
pub(super) fn held_tool(state: &State, id: &str) -> (usize, Tool) {
    let found = state.transcript.held().rev().find_map(|(index, entry)| match entry {
        Entry::Tool(tool) if tool.id == id => Some((index, tool.clone())),
        _ => None,
    });
    found.unwrap_or_else(|| (state.transcript.len(), Tool::default()))
}
