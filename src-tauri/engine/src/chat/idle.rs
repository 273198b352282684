//! Stops the agents of saved chats that nobody is using.

use std::collections::BTreeSet;
use std::time::Duration;

use os::processes;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Conversation, State};
use crate::hub::Hub;

/// A saved chat's agent takes hundreds of megabytes, and can be started again.
const IDLE_TIME: Duration = Duration::from_secs(600);
const MOST_IDLE: usize = 4;
/// How often to look whether the tools that spared an agent still run.
const TOOL_CHECK: Duration = Duration::from_secs(60);

impl State {
    pub(super) fn note_use(&mut self) {
        self.driver.iter_mut().for_each(|driver| driver.last_used = Instant::now());
    }

    /// `None` while a turn or a request is open, and with no agent.
    fn idle_since(&self) -> Option<Instant> {
        let driver = self.driver.as_ref().filter(|driver| !driver.retire.is_cancelled())?;
        (self.turn.is_none() && self.responders.is_empty()).then_some(driver.last_used)
    }
}

impl Conversation {
    /// An agent whose tools still run is not idle.
    pub(super) fn stop_if_idle(&self) {
        if !self.tools().is_empty() {
            return;
        }
        let state = &mut *self.state.lock();
        if state.idle_since().is_some() {
            self.retire(state);
        }
    }

    /// The programs, such as a dev server, that would end with its agent.
    pub fn tools(&self) -> BTreeSet<String> {
        let mark = self.state.lock().driver.as_ref().and_then(|driver| driver.mark);
        mark.map(processes::tools).unwrap_or_default()
    }

    /// An agent can go on working, and asking, after its turn.
    pub(super) async fn idle_for_long(&self) {
        loop {
            let since = self.wait_for(|state| state.idle_since()).await;
            if since.elapsed() < IDLE_TIME {
                sleep_until(since + IDLE_TIME).await;
            } else if self.tools().is_empty() {
                return;
            } else {
                sleep(TOOL_CHECK).await;
            }
        }
    }
}

/// Ends the least recently used agents of saved chats, beyond the few that may stay idle.
pub(super) fn trim_idle_agents(hub: &Hub) {
    let saved = hub.conversations().into_iter().filter(|chat| !chat.space.incognito);
    let mut idle: Vec<_> = saved
        .filter_map(|chat| {
            let since = chat.state.lock().idle_since()?;
            Some((since, chat))
        })
        .collect();
    idle.sort_by_key(|(since, _)| std::cmp::Reverse(*since));
    idle.iter().skip(MOST_IDLE).for_each(|(_, chat)| chat.stop_if_idle());
}
