//! A terminal's latest output, in memory, so that a reloaded page can draw it again.

use std::collections::VecDeque;

use model::limits::MB;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

const KEPT_BYTES: usize = 2 * MB;
/// The program waits once the page is this far behind, as it would for a slow terminal.
const UNREAD_BYTES: u64 = MB as u64;
const READ_BYTES: usize = 256 * 1024;

#[derive(Default)]
pub struct Scrollback {
    state: Mutex<State>,
    was_read: Condvar,
    grew: Notify,
}

#[derive(Default)]
struct State {
    bytes: VecDeque<u8>,
    /// Offsets count from the terminal's first byte.
    end: u64,
    read: u64,
    ended: bool,
}

impl Scrollback {
    pub fn write(&self, more: &[u8]) {
        let mut state = self.state.lock();
        self.was_read
            .wait_while(&mut state, |state| state.end - state.read > UNREAD_BYTES && !state.ended);
        state.bytes.extend(more);
        state.end += more.len() as u64;
        let excess = state.bytes.len().saturating_sub(KEPT_BYTES);
        state.bytes.drain(..excess);
        self.grew.notify_waiters();
    }

    pub fn end(&self) {
        self.state.lock().ended = true;
        self.was_read.notify_all();
        self.grew.notify_waiters();
    }

    /// Waits for what follows `offset`. Returns it, the next offset, and whether that is the last.
    pub async fn read(&self, offset: u64) -> (Vec<u8>, u64, bool) {
        loop {
            let grew = self.grew.notified();
            {
                let mut state = self.state.lock();
                if offset < state.end || state.ended {
                    let first = state.end - state.bytes.len() as u64;
                    let from = offset.clamp(first, state.end);
                    let wanted = state.bytes.range((from - first) as usize..).take(READ_BYTES);
                    let bytes: Vec<u8> = wanted.copied().collect();
                    let next = from + bytes.len() as u64;
                    state.read = state.read.max(next);
                    self.was_read.notify_all();
                    return (bytes, next, state.ended && next == state.end);
                }
            }
            grew.await;
        }
    }
}
