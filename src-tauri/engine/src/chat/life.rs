//! Where a conversation's agent is in its life, and the steps from one state to the next.
//!
//! ```text
//! Asleep ─▶ Starting ─▶ Ready ─▶ Talking ⇄ Stopping
//!    ▲         ▲          (any of these four)
//!    │         │                  ▼
//!    └─────────┴─────────────── Ending          any state ─▶ Closing ─▶ Closed
//! ```

use std::sync::Arc;

use acp::Peer;
use model::{Phase, Receipt, Result, Session};

use super::turns::{CANCELLED, Outcome};
use super::{Conversation, State};

#[derive(Default)]
pub enum Life {
    /// It has no agent. The next message starts one.
    #[default]
    Asleep,
    Starting,
    /// The agent has a session and has had no prompt, so whatever it says is a replay.
    Ready(Arc<Peer>),
    Talking(Arc<Peer>),
    /// Stop was pressed, and the turn is not over yet.
    Stopping(Arc<Peer>),
    /// The agent is being ended. `again`: another is wanted after it.
    Ending {
        again: bool,
    },
    /// The chat is over, and its agent is being ended.
    Closing,
    Closed,
}

impl Life {
    pub fn peer(&self) -> Option<&Arc<Peer>> {
        match self {
            Self::Ready(peer) | Self::Talking(peer) | Self::Stopping(peer) => Some(peer),
            _ => None,
        }
    }

    /// Whether it has an agent that is meant to go on.
    pub fn is_awake(&self) -> bool {
        matches!(self, Self::Starting) || self.peer().is_some()
    }

    /// Whether what the agent says belongs in the transcript.
    pub fn is_listening(&self) -> bool {
        matches!(self, Self::Talking(_) | Self::Stopping(_))
    }

    pub fn is_closed(&self) -> bool {
        matches!(self, Self::Closing | Self::Closed)
    }

    /// Moves between the states that have a session. In any other it does nothing.
    pub fn turn_to(&mut self, next: fn(Arc<Peer>) -> Self) {
        if let Some(peer) = self.peer().cloned() {
            *self = next(peer);
        }
    }
}

impl State {
    /// A turn is running, or the agent awaits an answer.
    pub(super) fn is_at_work(&self) -> bool {
        self.turn.is_some() || !self.responders.is_empty()
    }

    pub(super) fn session(&self) -> Session {
        let phase = match self.life {
            Life::Starting => Phase::Starting,
            Life::Ready(_) | Life::Talking(_) => Phase::Ready,
            Life::Stopping(_) => Phase::Stopping,
            Life::Asleep | Life::Ending { .. } | Life::Closing | Life::Closed => Phase::Stopped,
        };
        let can_steer = self.life.peer().is_some_and(|agent| agent.can_steer());
        Session { phase, can_steer, ..self.session.clone() }
    }
}

impl Conversation {
    pub fn wake(self: &Arc<Self>) -> Result<()> {
        let state = &mut *self.state.lock();
        self.check_open(state)?;
        self.want_agent(state);
        Ok(())
    }

    pub(super) fn want_agent(self: &Arc<Self>, state: &mut State) {
        state.note_use();
        match &mut state.life {
            Life::Asleep => {
                state.life = Life::Starting;
                self.context.runtime.spawn(self.clone().drive());
            }
            Life::Ending { again } => *again = true,
            _ => {}
        }
    }

    /// Has the present agent ended. The next turn starts another.
    pub(super) fn retire(&self, state: &mut State) {
        self.show_notices(state);
        state.mark = None;
        if state.life.is_awake() {
            state.life = Life::Ending { again: false };
        }
        self.cancel_requests(state);
    }

    /// Resolves once no agent is being ended.
    pub(super) async fn agent_ended(&self) {
        let has_ended = |life: &Life| !matches!(life, Life::Ending { .. } | Life::Closing);
        self.wait_for(|state| has_ended(&state.life).then_some(())).await;
    }

    /// The agent has gone. Returns whether to start another.
    pub(super) fn after_agent(&self, state: &mut State) -> bool {
        state.life = match state.life {
            Life::Closing => Life::Closed,
            Life::Ending { again } if again || state.turn.is_some() => Life::Starting,
            _ => Life::Asleep,
        };
        if !state.life.is_awake() {
            state.transcript.release();
            self.emit_session(state);
        }
        state.life.is_awake()
    }

    pub(super) fn begin_closing(&self, state: &mut State) {
        if let Some(peer) = state.life.peer().filter(|_| state.turn.is_some()) {
            peer.cancel();
        }
        self.retire(state);
        let has_agent = !matches!(state.life, Life::Asleep | Life::Closed);
        state.life = if has_agent { Life::Closing } else { Life::Closed };
    }

    /// Ends the turn and the agent for good. Returns what it ended.
    pub async fn close(self: &Arc<Self>) -> Receipt {
        {
            let state = &mut *self.state.lock();
            self.begin_closing(state);
            self.finish(state, Ok(CANCELLED.to_owned()));
            for (number, _) in std::mem::take(&mut state.queue) {
                self.conclude(state, number, Outcome::unsent(Ok(CANCELLED.to_owned())));
            }
        }
        let ended = |state: &mut State| {
            matches!(state.life, Life::Closed).then(|| std::mem::take(&mut state.ended))
        };
        self.wait_for(ended).await
    }
}
