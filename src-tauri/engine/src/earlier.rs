//! Other programs' chats, where each caller's own agents would keep them.

use std::collections::HashSet;
use std::sync::Arc;

use agents::HISTORIES;
use history::Earlier;
use model::Event;
use os::environment::Environment;
use parking_lot::Mutex;

use crate::bus::Topic;
use crate::context::Context;
use crate::locate::Locator;

pub struct EarlierChats {
    context: Arc<Context>,
    locator: Arc<Locator>,
    /// By the variables that move the agents' folders. There is nearly always just one.
    known: Mutex<Vec<(Environment, Arc<Earlier>)>>,
}

impl EarlierChats {
    pub fn new(context: Arc<Context>, locator: Arc<Locator>) -> Self {
        Self { context, locator, known: Mutex::default() }
    }

    pub async fn of(&self, caller: Option<Environment>) -> Arc<Earlier> {
        let moving: Vec<_> =
            HISTORIES.iter().flat_map(|agent| agent.variables()).copied().collect();
        let places = self.locator.user.of(caller).await.only(&moving);
        let rest = self.locator.user.of(None).await.without(&moving);
        let mut known = self.known.lock();
        if let Some((_, earlier)) = known.iter().find(|(known, _)| *known == places) {
            return earlier.clone();
        }
        let context = self.context.clone();
        let changed = move |ids| context.bus.publish(Topic::App, Event::EarlierChanged { ids });
        let user = rest.iter().chain(places.iter()).collect();
        let earlier = Arc::new(Earlier::new(&HISTORIES, user, changed));
        known.push((places, earlier.clone()));
        earlier
    }

    /// The session ids of those that have been looked at. No purge touches them.
    pub fn watched(&self) -> HashSet<String> {
        self.known.lock().iter().flat_map(|(_, earlier)| earlier.watched()).collect()
    }
}
