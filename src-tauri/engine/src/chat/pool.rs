//! Where conversations get their agents, and when an idle one is stopped.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use acp::Peer;
use futures::future::BoxFuture;
use home::Profile;
use model::Result;
use os::environment::Environment;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, sleep_until};

use super::{Conversation, State};
use crate::context::Context;
use crate::locate::Locator;
use crate::roster::Roster;
use crate::running::Running;
use crate::seat::{self, Seat};

/// A saved chat's agent takes hundreds of megabytes, and can be started again.
pub const IDLE_TIME: Duration = Duration::from_secs(600);
const MOST_IDLE: usize = 4;
/// How often to look whether the tools that spared an agent still run.
const TOOL_CHECK: Duration = Duration::from_secs(60);

/// The user's real agents, or in tests a stub.
pub trait AgentSource: Send + Sync {
    /// `None` if the chat stopped wanting one first.
    fn start<'a>(
        &'a self,
        chat: &'a Arc<Conversation>,
        profile: &'a Profile,
        seat: Seat,
    ) -> BoxFuture<'a, Result<Option<Running>>>;

    /// Takes note of whether an agent works.
    fn learn(self: Arc<Self>, _: Profile, _: Arc<Peer>, _: Result<()>) {}
}

impl AgentSource for Roster {
    fn start<'a>(
        &'a self,
        chat: &'a Arc<Conversation>,
        profile: &'a Profile,
        seat: Seat,
    ) -> BoxFuture<'a, Result<Option<Running>>> {
        Box::pin(async move {
            let prepared = chat.prepared.lock().take();
            if let Some(prepared) = prepared {
                // Its processes are also found by their mark.
                drop(chat.records.set_live(chat.id, true));
                return Ok(Some(prepared.give_to(chat)));
            }
            let mut located = tokio::select! {
                biased;
                () = chat.retired() => return Ok(None),
                located = self.locator.locate(profile, chat.unstored().caller) => located?,
            };
            let folder = chat.record()?.details.account_folder;
            crate::account_folder::choose(folder.as_deref(), profile, &mut located.user);
            chat.records.set_live(chat.id, true)?;
            self.run(profile, located, seat, chat.clone()).await.map(Some)
        })
    }

    fn learn(self: Arc<Self>, profile: Profile, peer: Arc<Peer>, outcome: Result<()>) {
        tokio::spawn(async move { Roster::learn(&self, &profile, &peer, outcome).await });
    }
}

pub struct Pool {
    pub(super) context: Arc<Context>,
    pub(super) source: Arc<dyn AgentSource>,
    /// While a redaction holds this, no saved chat's agent starts.
    pub starts: tokio::sync::RwLock<()>,
    /// The saved chats that have had an agent.
    saved: Mutex<Vec<Weak<Conversation>>>,
    has_spare: AtomicBool,
}

impl Pool {
    pub fn new(context: Arc<Context>, source: Arc<dyn AgentSource>) -> Arc<Self> {
        let (starts, saved, has_spare) = Default::default();
        Arc::new(Self { context, source, starts, saved, has_spare })
    }

    /// A spare agent counts among the idle ones.
    pub fn make_room(&self, has_spare: bool) {
        self.has_spare.store(has_spare, Ordering::Relaxed);
        self.trim();
    }

    pub(super) fn add(&self, chat: &Arc<Conversation>) {
        let (mut saved, new) = (self.saved.lock(), Arc::downgrade(chat));
        saved.retain(|known| known.strong_count() > 0 && !known.ptr_eq(&new));
        saved.extend((!chat.space.incognito).then_some(new));
    }

    /// Ends the least recently used agents, beyond the few that may stay idle.
    pub(super) fn trim(&self) {
        let saved: Vec<_> = self.saved.lock().iter().filter_map(Weak::upgrade).collect();
        let mut idle: Vec<_> =
            saved.iter().filter_map(|chat| Some((chat.state.lock().idle_since()?, chat))).collect();
        idle.sort_by_key(|(since, _)| std::cmp::Reverse(*since));
        let most = MOST_IDLE - usize::from(self.has_spare.load(Ordering::Relaxed));
        idle.iter().skip(most).for_each(|(_, chat)| chat.stop_if_idle());
    }
}

impl State {
    pub(super) fn note_use(&mut self) {
        self.last_used = Some(Instant::now());
    }

    /// `None` while a turn or a request is open, and with no agent.
    fn idle_since(&self) -> Option<Instant> {
        self.last_used.filter(|_| self.life.is_awake() && !self.is_at_work())
    }
}

impl Conversation {
    /// The programs, such as a dev server, that would end with its agent. An agent that is already
    /// being ended has none: what it runs as it goes is nobody's work.
    pub fn tools(&self) -> BTreeSet<String> {
        let mark = self.state.lock().mark;
        let tools = seat::tools(mark);
        if self.state.lock().mark == mark { tools } else { BTreeSet::new() }
    }

    /// Has the next turn run under `variables`. An agent that is at work keeps the ones it has.
    pub async fn take_variables(&self, variables: Environment, locator: &Locator) {
        let before = self.unstored.lock().caller.replace(variables.clone());
        if locator.user.settled(before).await != locator.user.settled(Some(variables)).await {
            self.stop_if_idle();
        }
    }

    /// An agent whose tools still run is not idle.
    fn stop_if_idle(&self) {
        if !self.tools().is_empty() {
            return;
        }
        let state = &mut *self.state.lock();
        if state.idle_since().is_some() {
            self.retire(state);
        }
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
