//! The agent's warnings. They are no part of its reply, and don't split it.

use std::sync::Arc;
use std::time::Duration;

use model::Entry;

use super::{Conversation, State};

const MOST_HELD: usize = 50;
/// A reply that pauses for this long may be waiting for what the notice explains.
const PAUSE: Duration = Duration::from_secs(2);

impl Conversation {
    /// One that comes before the first prompt waits for it, so that an unused chat stays empty.
    pub(super) fn notify(self: &Arc<Self>, state: &mut State, text: String) {
        if state.notices.len() < MOST_HELD {
            state.notices.push(text);
        }
        let last = state.transcript.held().next_back();
        let is_replying = state.turn.is_some() && matches!(last, Some((_, Entry::Agent { .. })));
        if !is_replying {
            self.show_notices(state);
        } else if state.notices.len() == 1 {
            self.context.runtime.spawn(self.clone().show_notices_at_pause());
        }
    }

    pub(super) fn show_notices(&self, state: &mut State) {
        if state.life.is_listening() {
            for text in std::mem::take(&mut state.notices) {
                self.push(state, Entry::Notice { text });
            }
        }
    }

    async fn show_notices_at_pause(self: Arc<Self>) {
        while tokio::time::timeout(PAUSE, self.changed.notified()).await.is_ok() {
            if self.state.lock().notices.is_empty() {
                return;
            }
        }
        let state = &mut *self.state.lock();
        self.show_notices(state);
        self.save_new_entries(state);
    }
}
