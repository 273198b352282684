//! Gets a queued message to the agent before the running turn is over.

use std::sync::Arc;

use model::{AgentRequest, Answer, Entry, PermissionKind, Result};

use super::turns::{END_TURN, Outcome};
use super::{Conversation, Life, State};

impl Conversation {
    /// While the agent waits for permission, the message takes the place of that step. Otherwise
    /// it joins the turn if the agent can take it, and stays queued if not.
    pub async fn steer(self: Arc<Self>, number: u64) -> Result<()> {
        let (agent, prompt) = {
            let state = &mut *self.state.lock();
            let Some(place) = state.queue.iter().position(|(queued, _)| *queued == number) else {
                return Ok(());
            };
            if self.reject_all(state) {
                state.queue.make_contiguous()[..=place].rotate_right(1);
                state.turn.iter_mut().for_each(|turn| turn.is_replaced = true);
                self.stop_turn(state);
                return self.save_queue(state);
            }
            let (Life::Talking(agent), (_, prompt)) = (&state.life, &state.queue[place]) else {
                return Ok(());
            };
            // A slash command needs a turn of its own.
            if !agent.can_steer() || state.is_steering || prompt.command().is_some() {
                return Ok(());
            }
            state.is_steering = true;
            (agent.clone(), prompt.clone())
        };
        let taken = async { agent.steer(prompt.blocks(&self.home, agent.accepts_images())?).await };
        let taken = taken.await;

        let state = &mut *self.state.lock();
        state.is_steering = false;
        if taken == Ok(true) && !state.life.is_closed() {
            state.queue.retain(|(queued, _)| *queued != number);
            self.keep_images(state, state.transcript.len(), &prompt);
            self.push(state, prompt.entry());
            if let Some(remark) = &prompt.remark {
                self.push(state, Entry::Notice { text: remark.to_string() });
            }
            self.save_new_entries(state);
            self.conclude(state, number, Outcome::unsent(Ok(END_TURN.to_owned())));
            drop(self.save_queue(state));
        }
        self.begin_next(state);
        taken.map(drop)
    }

    /// Returns whether there was any request for permission.
    fn reject_all(self: &Arc<Self>, state: &mut State) -> bool {
        let rejection = |request: &AgentRequest| {
            let AgentRequest::Permission { id, options, .. } = request else { return None };
            let once = Answer::of_kind(PermissionKind::RejectOnce, options);
            Some((*id, once.unwrap_or(Answer::Decline)))
        };
        let answers: Vec<_> = state.session.requests.iter().filter_map(rejection).collect();
        let any = !answers.is_empty();
        answers.into_iter().for_each(|(id, answer)| drop(self.give_answer(state, id, answer)));
        any
    }
}
