//! Sending, queueing, stopping and ending turns.

use std::ops::Range;
use std::sync::Arc;

use model::limits::{self, QUEUED_PROMPTS};
use model::{Attachment, Attention, Entry, Error, Event, Queued, Result, Status};
use tokio_util::sync::CancellationToken;

use super::{Check, Conversation, Life, Prompt, State, cautions, name_from};

pub const END_TURN: &str = "end_turn";
pub const CANCELLED: &str = "cancelled";
/// A caller that follows a turn asks for its outcome long before this many more have run.
const OUTCOMES_KEPT: usize = 4 * QUEUED_PROMPTS;

pub struct Turn {
    pub number: u64,
    pub prompt: Prompt,
    /// The index of the first entry that the turn adds after the user's.
    pub first: usize,
    /// The agent has been given the prompt.
    pub sent: bool,
    /// Someone is reading it in a terminal, so no window needs to draw attention to it.
    pub followed: bool,
    pub stop: CancellationToken,
    /// It was stopped to make way for the next message.
    pub is_replaced: bool,
    /// What the agent has said since it reported that the turn is failing.
    pub failure: Option<String>,
}

pub struct Outcome {
    pub entries: Range<usize>,
    /// The ids of what the agent asked meanwhile.
    pub requests: Range<u64>,
    pub cautions: Vec<String>,
    pub result: Result<String>,
}

impl Outcome {
    pub fn unsent(result: Result<String>) -> Self {
        Self { entries: 0..0, requests: 0..0, cautions: Vec::new(), result }
    }
}

impl State {
    fn in_turn(&self, turn: &Turn) -> impl Iterator<Item = &Entry> {
        let first = turn.first;
        self.transcript.held().filter(move |(index, _)| *index >= first).map(|(_, entry)| entry)
    }

    pub(super) fn has_reply(&self, turn: &Turn) -> bool {
        self.in_turn(turn).any(|e| matches!(e, Entry::Agent { text } if !text.trim().is_empty()))
    }

    /// The index of the turn's last entry, if it only says what the error goes on to say.
    fn echo_of(&self, error: &Error, turn: &Turn) -> Option<usize> {
        let (index, Entry::Agent { text }) = self.transcript.held().next_back()? else {
            return None;
        };
        let before = error.message.trim_end().strip_suffix(text.trim())?;
        (index >= turn.first && before.ends_with(": ")).then_some(index)
    }

    fn has_rejection(&self, turn: &Turn) -> bool {
        self.in_turn(turn).any(|e| matches!(e, Entry::Tool(t) if t.status == Status::Rejected))
    }
}

impl Conversation {
    /// Returns the turn's number. Once this returns, the text is safe with the records.
    pub fn send(
        self: &Arc<Self>,
        text: String,
        attachments: Vec<Attachment>,
        check: &Check,
    ) -> Result<u64> {
        let prompt = self.checked(text, attachments, check)?;
        self.submit(&mut self.state.lock(), prompt)
    }

    pub(super) fn submit(self: &Arc<Self>, state: &mut State, prompt: Prompt) -> Result<u64> {
        self.check_open(state)?;
        let number = state.last_turn + 1;
        if state.turn.is_none() {
            self.begin(state, number, prompt)?;
        } else if state.queue.len() < QUEUED_PROMPTS {
            state.queue.push_back((number, prompt));
            self.save_queue(state).inspect_err(|_| drop(state.queue.pop_back()))?;
        } else {
            return Err(Error::invalid(format!(
                "At most {QUEUED_PROMPTS} messages can wait in a chat."
            )));
        }
        state.last_turn = number;
        Ok(number)
    }

    pub fn retry(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        self.check_open(&state)?;
        if state.turn.is_some() {
            return Ok(());
        }
        match state
            .failed
            .clone()
            .map_or_else(|| self.unanswered(&state), |prompt| Ok(Some(prompt)))?
        {
            Some(prompt) => self.submit(&mut state, prompt).map(drop),
            None => {
                self.want_agent(&mut state);
                Ok(())
            }
        }
    }

    /// After a restart: the last message, if nothing but errors followed it.
    fn unanswered(&self, state: &State) -> Result<Option<Prompt>> {
        let total = state.transcript.len();
        let start = total.saturating_sub(20);
        let recent = self.read(state, start..total)?.into_iter().enumerate();
        let mut said = recent
            .filter(|(_, entry)| !matches!(entry, Entry::Error { .. } | Entry::Notice { .. }));
        Ok(match said.next_back() {
            Some((offset, Entry::User { text, .. })) => {
                Prompt::new(text, Vec::new()).ok().map(|prompt| prompt.at(start + offset))
            }
            _ => None,
        })
    }

    pub fn unqueue(&self, turn: u64) -> Result<String> {
        self.take_from_queue(&mut self.state.lock(), turn)
    }

    fn take_from_queue(&self, state: &mut State, turn: u64) -> Result<String> {
        let place = state.queue.iter().position(|(number, _)| *number == turn);
        let (_, prompt) = place
            .and_then(|place| state.queue.remove(place))
            .ok_or_else(|| Error::not_found("That message is no longer waiting."))?;
        state.outcomes.insert(turn, Outcome::unsent(Ok(CANCELLED.to_owned())));
        self.save_queue(state)?;
        Ok(prompt.text.to_string())
    }

    pub fn stop(self: &Arc<Self>, only: Option<u64>) {
        let mut state = self.state.lock();
        match (&state.turn, only) {
            (Some(turn), Some(number)) if turn.number != number => {
                drop(self.take_from_queue(&mut state, number));
            }
            _ => self.stop_turn(&mut state),
        }
    }

    pub(super) fn stop_turn(self: &Arc<Self>, state: &mut State) {
        match &state.turn {
            Some(turn) if turn.sent => {
                turn.stop.cancel();
                state.life.turn_to(Life::Stopping);
                self.end_open_tools(state, Status::Stopped);
                self.cancel_requests(state);
            }
            _ => self.finish(state, Ok(CANCELLED.to_owned())),
        }
    }

    fn begin(self: &Arc<Self>, state: &mut State, number: u64, mut prompt: Prompt) -> Result<()> {
        let index = state.transcript.len();
        // A prompt that is tried again already has its entry.
        let entry = prompt.position.is_none().then(|| prompt.entry());
        let now = self.context.clock.now();
        let record = state.transcript.save(&*self.records, self.id, entry.as_ref(), |record| {
            record.touch(now);
            if record.details.name.is_empty() {
                record.details.name = name_from(&prompt.title());
            } else if entry.is_some() {
                record.details.name_settled = true;
            }
        })?;
        state.transcript.release();
        prompt.position.get_or_insert(index);
        let (first, stop) = (state.transcript.len(), CancellationToken::new());
        if entry.is_some() {
            self.keep_images(state, index, &prompt);
        }
        let remark = prompt.remark.clone();
        let (sent, followed, is_replaced, failure) = (false, false, false, None);
        state.turn =
            Some(Turn { number, prompt, first, sent, followed, stop, is_replaced, failure });
        state.failed = None;
        state.session.problem = None;
        if let Some(entry) = entry {
            self.emit(state, |chat, rev| Event::Entry { chat, rev, index, entry });
            remark.iter().for_each(|remark| self.push(state, notice(remark)));
        }
        self.announce(state, &record);
        self.want_agent(state);
        self.emit_session(state);
        Ok(())
    }

    /// Ends the running turn, if there is one, and begins the next.
    pub(super) fn finish(self: &Arc<Self>, state: &mut State, mut result: Result<String>) {
        let Some(turn) = state.turn.take() else { return };
        self.add_begun_text(state);
        let echo = result.as_ref().err().and_then(|error| state.echo_of(error, &turn));
        self.show_notices(state);
        if result.as_deref() != Ok(END_TURN) {
            let is_stopped = turn.stop.is_cancelled();
            self.end_open_tools(state, if is_stopped { Status::Stopped } else { Status::Failed });
        }
        let closing = match result.as_deref() {
            Err(error) => Some(Entry::Error { text: error.message.clone() }),
            Ok(_) if turn.is_replaced => None,
            // Codex calls a turn cancelled when it ends at a rejected call.
            Ok(CANCELLED)
                if !turn.stop.is_cancelled()
                    && !state.life.is_closed()
                    && state.has_rejection(&turn) =>
            {
                result = Ok(END_TURN.to_owned());
                Some(notice("The agent ended its turn at the rejected step."))
            }
            Ok(END_TURN) if !state.has_reply(&turn) => {
                Some(notice("The agent ended its turn with no reply."))
            }
            Ok(reason) => remark(reason).map(notice),
        };
        if let Some(entry) = closing {
            self.put(state, echo.unwrap_or(state.transcript.len()), entry);
        }
        // An agent that ends its turn by itself may still want its answers, and withdraws the rest.
        if result.as_deref() != Ok(END_TURN) {
            self.cancel_requests(state);
        }
        let cancelled = result.as_ref().is_ok_and(|reason| reason == CANCELLED);
        let noteworthy = !turn.followed && !cancelled && !state.life.is_closed();
        let now = self.context.clock.now();
        let saved = self.save(state, |record| {
            record.touch(now);
            record.unseen |= noteworthy;
        });
        if let Err(error) = saved {
            self.announce_unchanged(state);
            result = result.and(Err(error));
        }
        if noteworthy {
            self.call_attention(if result.is_ok() {
                Attention::Finished
            } else {
                Attention::Failed
            });
        }
        state.session.problem = result.as_ref().err().cloned();
        let cautions = state.in_turn(&turn).flat_map(cautions::lines).collect();
        state.failed = result.is_err().then_some(turn.prompt);
        if matches!(state.life, Life::Stopping(_)) {
            state.life.turn_to(Life::Talking);
        }
        let entries = turn.first..state.transcript.len();
        let requests = state.earlier_requests + 1..state.last_request + 1;
        state.earlier_requests = state.last_request;
        self.conclude(state, turn.number, Outcome { entries, requests, cautions, result });
        self.begin_next(state);
    }

    pub(super) fn begin_next(self: &Arc<Self>, state: &mut State) {
        if state.life.is_closed() || state.is_steering {
            return;
        }
        let mut unsent = Vec::new();
        let waiting = state.queue.len();
        while state.turn.is_none()
            && let Some((number, prompt)) = state.queue.pop_front()
        {
            let text = prompt.text.clone();
            if let Err(error) = self.begin(state, number, prompt) {
                unsent.push(text);
                self.conclude(state, number, Outcome::unsent(Err(error)));
            }
        }
        // Messages that could not be stored stay in the stored queue, and return as the draft.
        if waiting > 0 && unsent.is_empty() {
            drop(self.save_queue(state));
        }
    }

    pub(super) fn conclude(&self, state: &mut State, turn: u64, outcome: Outcome) {
        state.outcomes.insert(turn, outcome);
        if state.outcomes.len() > OUTCOMES_KEPT {
            state.outcomes.pop_first();
        }
        self.emit_session(state);
    }

    fn end_open_tools(&self, state: &mut State, status: Status) {
        let open = state.transcript.held().filter_map(|(index, entry)| match entry {
            Entry::Tool(tool) if matches!(tool.status, Status::Pending | Status::InProgress) => {
                Some((index, model::Tool { status, ..tool.clone() }))
            }
            _ => None,
        });
        for (index, tool) in open.collect::<Vec<_>>() {
            self.put(state, index, Entry::Tool(tool));
        }
    }

    pub(super) fn save_queue(&self, state: &mut State) -> Result<()> {
        let mut draft = self.records.draft(self.id)?;
        draft.queued = state.queue.iter().map(|(_, prompt)| prompt.text.to_string()).collect();
        self.records.set_draft(self.id, &draft)?;
        let queued = state.queue.iter().map(|(turn, prompt)| Queued {
            turn: *turn,
            preview: limits::shorten(&prompt.title(), 200),
        });
        state.session.queue = queued.collect();
        self.emit_session(state);
        Ok(())
    }

    pub(super) fn call_attention(&self, reason: Attention) {
        let event = Event::Attention { chat: self.id, space: self.incognito(), reason };
        self.context.bus.publish(self.topic(), event);
    }

    /// For a change to `running` or `waiting`, which are not in the record.
    pub(super) fn announce_unchanged(&self, state: &State) {
        if let Ok(record) = self.record() {
            self.announce(state, &record);
        }
    }
}

fn notice(text: &str) -> Entry {
    Entry::Notice { text: text.to_owned() }
}

fn remark(stop_reason: &str) -> Option<&'static str> {
    match stop_reason {
        CANCELLED => Some("Stopped."),
        "max_tokens" => Some("The reply reached the model's length limit."),
        "max_turn_requests" => Some("The agent reached its limit of steps for one turn."),
        "refusal" => Some("The model declined to go on."),
        _ => None,
    }
}
