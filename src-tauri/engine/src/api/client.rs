//! One caller of the API, and what it may reach.

use std::sync::{Arc, Weak};

use history::Job;
use model::{ChatId, Error, Event, Receipt, Result, SpaceId};
use os::environment::Environment;
use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::Engine;
use crate::bus::{Subscription, Topic};
use crate::chat::Conversation;
use crate::manager::{Likely, SpaceManager};
use crate::space::Enclosing;
use crate::store::no_such_chat;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Scope {
    /// The user's own programs. They may ask something of an incognito chat whose id they were
    /// given, and read the answer, but nothing else of it.
    Socket,
    /// The tray and the window manager. It hears of everything but conversations.
    Shell,
    /// The quick-chat window's page: saved chats only.
    Main,
    /// An incognito window's page: its own space only.
    Incognito(SpaceId),
}

pub struct Client {
    pub(super) engine: Engine,
    pub(super) scope: Scope,
    subscription: Mutex<Option<Arc<Subscription>>>,
    /// Spaces with no window, which go when this caller does.
    opened: Arc<Mutex<Vec<SpaceId>>>,
    program: Mutex<Program>,
    /// Its searches and erasures, oldest first.
    jobs: Mutex<Vec<Weak<Job>>>,
    gone: CancellationToken,
}

/// What is known of the program at the other end of the socket.
#[derive(Default)]
struct Program {
    enclosing: Enclosing,
    variables: Option<Environment>,
    turns: Vec<(ChatId, u64)>,
    /// What to prepare for when it has gone.
    likely: Option<Likely>,
}

impl Client {
    pub(super) fn new(engine: Engine, scope: Scope) -> Self {
        let gone = engine.done.child_token();
        let (subscription, opened, program, jobs) = Default::default();
        Self { engine, scope, subscription, opened, program, jobs, gone }
    }

    /// A caller on the socket, whose process tells which space it runs in.
    pub(crate) fn of_process(engine: Engine, process: Option<u32>) -> Self {
        let enclosing =
            process.map(|process| Enclosing::of_process(&engine.spaces.context.paths, process));
        let client = Self::new(engine, Scope::Socket);
        client.program.lock().enclosing = enclosing.unwrap_or_default();
        client
    }

    pub(super) fn introduce(&self, variables: &Environment) {
        let mut program = self.program.lock();
        program.enclosing = program.enclosing.or_named_in(&self.spaces().context.paths, variables);
        program.variables = Some(variables.for_a_chat());
    }

    pub(super) fn enclosing(&self) -> Enclosing {
        self.program.lock().enclosing
    }

    /// The variables that this caller's chats start from, if not the engine's own.
    pub(super) fn variables(&self) -> Option<Environment> {
        let of_window =
            || self.spaces().incognito(self.window_space()?).ok()?.opening.caller.clone();
        self.program.lock().variables.clone().or_else(of_window)
    }

    pub(super) fn note_sent(&self, chat: ChatId, turn: u64) {
        if self.scope == Scope::Socket {
            self.program.lock().turns.push((chat, turn));
        }
    }

    /// A command that starts a chat in a scratch folder will often be run again.
    pub(super) fn note_new(&self, agent: &str, space: Option<SpaceId>) {
        let is_own = space.is_none_or(|space| self.has_opened(space));
        let program = &mut *self.program.lock();
        if is_own && program.enclosing == Enclosing::None && program.variables.is_some() {
            let (agent, caller) = (agent.to_owned(), program.variables.clone());
            program.likely = Some(Likely { agent, incognito: space.is_some(), caller });
        }
    }

    pub(super) fn has_sent(&self, chat: ChatId, turn: Option<u64>) -> bool {
        let is_it = |sent: &(ChatId, u64)| sent.0 == chat && turn.is_none_or(|turn| turn == sent.1);
        self.program.lock().turns.iter().any(is_it)
    }

    pub(super) fn has_opened(&self, space: SpaceId) -> bool {
        self.opened.lock().contains(&space)
    }

    /// It counts as running until it is dropped.
    pub(super) fn new_job(&self) -> Arc<Job> {
        let (job, mut jobs) = (Arc::default(), self.jobs.lock());
        jobs.retain(|job| job.strong_count() > 0);
        jobs.push(Arc::downgrade(&job));
        job
    }

    pub(super) fn jobs(&self) -> Vec<Arc<Job>> {
        self.jobs.lock().iter().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn spaces(&self) -> &Arc<SpaceManager> {
        &self.engine.spaces
    }

    pub(super) fn is_page(&self) -> bool {
        matches!(self.scope, Scope::Main | Scope::Incognito(_))
    }

    /// The space of the incognito window that is calling.
    pub(super) fn window_space(&self) -> Option<SpaceId> {
        match self.scope {
            Scope::Incognito(space) => Some(space),
            _ => None,
        }
    }

    /// The space that this caller's terminals open in.
    pub(super) fn own_space(&self) -> Result<SpaceId> {
        let space = self.window_space().or(self.opened.lock().last().copied());
        space.ok_or_else(|| Error::invalid("Terminals open only in an incognito window."))
    }

    /// A chat that is out of reach looks just like one that doesn't exist.
    pub(super) fn chat(&self, id: ChatId) -> Result<Arc<Conversation>> {
        let chat = self.spaces().conversation(id)?;
        if self.may_reach(chat.incognito()) { Ok(chat) } else { Err(no_such_chat(id)) }
    }

    pub(super) async fn open_space(&self, local: Option<String>) -> Result<SpaceId> {
        let local = self.spaces().local_model(local, self.variables()).await?;
        let id = self.spaces().open_for_command(self.variables(), local).await?;
        self.opened.lock().push(id);
        Ok(id)
    }

    pub(super) async fn purge(&self, id: &str) -> Result<Receipt> {
        let malformed = || {
            Error::invalid(
                "That is not the id of a window or chat, which is a UUID such as 7c9e6679-7425-40de-944b-e07fc1f90ae7.",
            )
        };
        let id = id.parse::<uuid::fmt::Hyphenated>().map_err(|_| malformed())?.into_uuid();
        let is_retry =
            self.scope == Scope::Main && self.spaces().purges.unfinished().contains_key(&id);
        if !self.may_reach(Some(id)) && !is_retry {
            return Err(Error::not_found("A window can delete only itself."));
        }
        self.spaces().purge(id).await
    }

    pub(super) fn subscribe(&self) {
        let (scope, opened) = (self.scope, self.opened.clone());
        let may_see = move |topic, event: &Event| match (scope, topic) {
            (Scope::Shell, _) => {
                !matches!(event, Event::Entry { .. } | Event::Text { .. } | Event::Session { .. })
            }
            (Scope::Incognito(_), Topic::App) => !matches!(event, Event::Purged { .. }),
            (_, Topic::App) | (Scope::Main | Scope::Socket, Topic::Saved) => true,
            (Scope::Socket, Topic::Incognito(space)) => opened.lock().contains(&space),
            (Scope::Incognito(own), Topic::Incognito(space)) => own == space,
            _ => false,
        };
        let subscription = self.spaces().context.bus.subscribe(may_see);
        if scope == Scope::Shell {
            self.engine.retention.add_desktop();
        }
        if let Some(previous) = self.subscription.lock().replace(subscription) {
            previous.end();
        }
    }

    pub(super) async fn events(&self) -> Result<Vec<Event>> {
        let subscription = self.subscription.lock().clone();
        let subscription = subscription.ok_or_else(|| Error::invalid("Call subscribe first."))?;
        Ok(self.wait(subscription.next()).await.unwrap_or_default())
    }

    /// Gives up if the caller goes or the engine stops.
    pub(super) async fn wait<T>(&self, future: impl Future<Output = T>) -> Result<T> {
        tokio::select! {
            biased;
            output = future => Ok(output),
            () = self.gone.cancelled() => Err(Error::failed("Sennight has quit.")),
        }
    }

    pub(super) fn hung_up(&self) -> CancellationToken {
        self.gone.clone()
    }

    pub fn stop_waiting(&self) {
        self.gone.cancel();
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        for space in std::mem::take(&mut *self.opened.lock()) {
            self.spaces().purge_later(space);
        }
        if let Some(likely) = self.program.lock().likely.take() {
            self.spaces().keep_spare(likely);
        }
    }
}
