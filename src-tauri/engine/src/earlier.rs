//! Other programs' chats, where each caller's own agents would keep them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use agents::{HISTORIES, TABLE, TOOLS};
use history::{Earlier, Sought};
use model::{ChatStore, Event, PathNote};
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
        let config = self.context.config.load().config;
        let agents = config.histories();
        let moving: Vec<_> = agents.iter().flat_map(|agent| agent.variables()).copied().collect();
        let places = self.locator.user.of(caller).await.only(&moving);
        let rest = self.locator.user.of(None).await.without(&moving);
        let variables = |set: BTreeMap<String, String>| {
            set.into_iter().map(|(name, value)| (name, rest.expand(value))).collect()
        };
        let profiles = config.agents.into_iter().map(|(name, it)| (name, variables(it.env)));
        let sought = Sought { agents, profiles: profiles.collect() };
        let mut known = self.known.lock();
        if let Some((_, earlier)) = known.iter().find(|(known, _)| *known == places) {
            earlier.seek(sought);
            return earlier.clone();
        }
        let context = self.context.clone();
        let changed = move |ids| context.bus.publish(Topic::App, Event::EarlierChanged { ids });
        let user = rest.iter().chain(places.iter()).collect();
        let earlier = Arc::new(Earlier::new(sought, user, changed));
        known.push((places, earlier.clone()));
        earlier
    }

    /// The accounts and tools in a broken config.toml may have been missed.
    pub fn unread_settings(&self) -> Option<PathNote> {
        let (path, problem) =
            (self.context.paths.config_file(), self.context.config.load().problem?);
        let cause = problem.strip_prefix(&format!("{}, ", path.display())).unwrap_or(&problem);
        Some(PathNote::new(&path, format!("its accounts and tools may be missed: {cause}")))
    }

    /// The folders that may hold chats, and are not among those that are `read`.
    pub fn passed_over(&self, user: &Environment, read: &[ChatStore]) -> Vec<PathNote> {
        let tools = TOOLS.iter().copied().chain(self.context.config.load().config.tools());
        let mut notes: Vec<_> = tools.flat_map(|tool| tool.passed_over(user)).collect();
        let covered: BTreeSet<_> = read
            .iter()
            .map(|it| it.path.clone())
            .chain(notes.iter().map(|it| it.path.clone()))
            .collect();
        let is_read = |name: &str| HISTORIES.iter().any(|agent| agent.name() == name);
        for (name, row) in TABLE.0.iter().filter(|(name, _)| !is_read(name)) {
            for path in TABLE.places_of(name, user).iter().map(changes::Place::path) {
                if path.exists() && !covered.iter().any(|known| path.starts_with(known)) {
                    notes.push(PathNote::new(
                        path,
                        format!("{}: its format is not known", row.title),
                    ));
                }
            }
        }
        notes
    }

    /// The session ids of those that have been looked at. No purge touches them.
    pub fn watched(&self) -> HashSet<String> {
        self.known.lock().iter().flat_map(|(_, earlier)| earlier.watched()).collect()
    }
}
