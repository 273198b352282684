//! An agent that is started, and has a session, before there is a chat for it.

use std::sync::Arc;

use acp::{Ask, Listener, Responder, Update};
use home::Profile;
use model::Result;
use os::environment::Environment;
use os::processes::Grace;
use parking_lot::Mutex;

use super::Conversation;
use crate::blocking::blocking;
use crate::roster::Roster;
use crate::running::Running;
use crate::seat::Seat;

/// An agent says a handful of things as it starts. More than this is noise.
const MOST_KEPT: usize = 100;

pub struct Prepared {
    pub profile: Profile,
    pub seat: Seat,
    running: Running,
    relay: Arc<Relay>,
}

impl Prepared {
    /// It returns once the process runs. The session opens meanwhile.
    pub async fn start(
        roster: &Roster,
        profile: Profile,
        caller: Option<Environment>,
        seat: Seat,
    ) -> Result<Self> {
        let located = roster.locator.locate(&profile, caller).await?;
        let relay = Arc::new(Relay(Mutex::new(Audience::Awaited(Vec::new()))));
        let running = roster.run(&profile, located, seat.clone(), relay.clone()).await?;
        let (peer, work) = (running.peer.clone(), seat.work());
        // After a failure the chat tries again, and reports it.
        tokio::spawn(async move {
            peer.initialize().await?;
            peer.new_session(&work).await
        });
        Ok(Self { profile, seat, running, relay })
    }

    /// Whether it is what starting `profile` would give now.
    pub fn is_as_new(&self, profile: &Profile) -> bool {
        self.profile == *profile
            && !self.running.peer.has_ended()
            && self.running.seated.iter().all(|seated| blocking(|| seated.home.is_current()))
    }

    pub async fn stop(self) {
        self.running.stop(Grace::WhileBusy).await;
    }

    /// The chat hears all that it has said so far.
    pub(super) fn give_to(self, chat: &Arc<Conversation>) -> Running {
        let audience = &mut *self.relay.0.lock();
        if let Audience::Awaited(said) = std::mem::replace(audience, Audience::Chat(chat.clone())) {
            said.into_iter().for_each(|tell| tell(chat));
        }
        self.running
    }
}

type Tell = Box<dyn FnOnce(&Arc<Conversation>) + Send>;

enum Audience {
    Awaited(Vec<Tell>),
    Chat(Arc<Conversation>),
}

struct Relay(Mutex<Audience>);

impl Relay {
    fn pass(&self, tell: Tell) {
        match &mut *self.0.lock() {
            Audience::Chat(chat) => tell(chat),
            Audience::Awaited(said) => said.extend((said.len() < MOST_KEPT).then_some(tell)),
        }
    }
}

impl Listener for Relay {
    fn update(self: &Arc<Self>, update: Update) {
        self.pass(Box::new(|chat| Listener::update(chat, update)));
    }

    fn ask(self: &Arc<Self>, ask: Ask, responder: Responder) {
        self.pass(Box::new(|chat| chat.ask(ask, responder)));
    }
}
