//! What the engine's parts share.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use agents::HISTORIES;
use history::Earlier;
use model::{ChatId, Error, Event, Result, SpaceId};
use os::environment::Environment;
use os::paths::Paths;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use crate::agent::UserEnvironment;
use crate::agent::locate::Nodes;
use crate::bus::{Bus, Topic};
use crate::chat::Conversation;
use crate::clock::Clock;
use crate::config::ConfigFile;
use crate::purge::Purges;
use crate::retention::Retention;
use crate::roster::Roster;
use crate::space::guardian::Guardian;
use crate::space::{Space, SpaceLock};
use crate::store::{Memory, Records, Store, no_such_chat};
use crate::terminal::Terminals;

/// What an engine takes from outside.
pub struct Setup {
    pub paths: Paths,
    pub user: Environment,
    pub clock: Arc<dyn Clock>,
    /// Our own binary, which the guardian runs.
    pub program: Option<PathBuf>,
}

pub struct Hub {
    pub paths: Paths,
    pub clock: Arc<dyn Clock>,
    pub runtime: Handle,
    pub bus: Arc<Bus>,
    pub config: ConfigFile,
    pub user: UserEnvironment,
    pub nodes: Nodes,
    pub guardian: Guardian,
    pub roster: Roster,
    pub purges: Purges,
    pub retention: Retention,
    pub terminals: Terminals,
    /// Every incognito chat, and the saved ones that have been used since the start.
    /// Never lock a conversation while holding this.
    pub chats: Mutex<HashMap<ChatId, Arc<Conversation>>>,
    /// Cancelled when the engine begins to quit.
    pub stopping: CancellationToken,
    /// This engine holds the lock on the data folder, whether or not the database opens.
    pub owns_saved_chats: bool,
    store: Result<Arc<Store>>,
    spaces: Mutex<HashMap<SpaceId, Arc<Incognito>>>,
    /// One for each place that callers keep their agents' folders in, which is nearly always one.
    earlier: Mutex<Vec<(Environment, Arc<Earlier>)>>,
}

/// An incognito space that is open.
pub struct Incognito {
    pub space: Space,
    pub records: Arc<Memory>,
    pub has_window: bool,
    /// Where its chats and terminals work, if not in the scratch folder.
    pub folder: Option<PathBuf>,
    /// The variables of the command that opened it, which its chats and terminals start from.
    pub caller: Option<Environment>,
    pub closing: CancellationToken,
    _lock: SpaceLock,
}

impl Hub {
    pub fn new(setup: Setup, store: Result<Store>, owns_saved_chats: bool) -> Arc<Self> {
        Arc::new(Self {
            config: ConfigFile::new(setup.paths.config_file()),
            paths: setup.paths,
            clock: setup.clock,
            runtime: Handle::current(),
            bus: Arc::default(),
            user: UserEnvironment::new(setup.user),
            nodes: Nodes::default(),
            guardian: Guardian::new(setup.program),
            roster: Roster::default(),
            purges: Purges::default(),
            retention: Retention::default(),
            terminals: Terminals::default(),
            chats: Mutex::default(),
            stopping: CancellationToken::new(),
            owns_saved_chats,
            store: store.map(Arc::new),
            spaces: Mutex::default(),
            earlier: Mutex::default(),
        })
    }

    pub fn store(&self) -> Result<&Arc<Store>> {
        self.store.as_ref().map_err(Clone::clone)
    }

    /// An incognito space's chats, or with `None` the saved ones.
    pub fn records(&self, space: Option<SpaceId>) -> Result<Arc<dyn Records>> {
        Ok(match space {
            Some(id) => self.incognito(id)?.records.clone(),
            None => self.store()?.clone(),
        })
    }

    pub fn conversation(self: &Arc<Self>, id: ChatId) -> Result<Arc<Conversation>> {
        // Held across the query, so that a purge either hides the row or finds this in the map.
        let mut chats = self.chats.lock();
        if let Some(chat) = chats.get(&id) {
            return Ok(chat.clone());
        }
        let store = match self.store() {
            Err(_) if !self.paths.chat(id).exists() => return Err(no_such_chat(id)),
            store => store?,
        };
        let chat = Conversation::load(self, Space::saved(&self.paths, id), store.clone(), id)?;
        chats.insert(id, chat.clone());
        Ok(chat)
    }

    pub fn conversations(&self) -> Vec<Arc<Conversation>> {
        self.chats.lock().values().cloned().collect()
    }

    pub fn check_running(&self) -> Result<()> {
        if self.stopping.is_cancelled() {
            Err(Error::failed("Sennight is quitting."))
        } else {
            Ok(())
        }
    }

    pub fn open_incognito(&self, has_window: bool, folder: Option<PathBuf>) -> Result<Space> {
        self.open_incognito_for(None, has_window, folder)
    }

    pub fn open_incognito_for(
        &self,
        caller: Option<Environment>,
        has_window: bool,
        folder: Option<PathBuf>,
    ) -> Result<Space> {
        let space = Space::incognito(&self.paths, SpaceId::new_v4());
        let mut spaces = self.spaces.lock();
        self.check_running()?;
        self.guardian.watch(&space)?;
        let lock = space.create_locked(&self.paths).inspect_err(|_| {
            crate::purge::abandoned(&space);
            self.guardian.release(&space);
        })?;
        let incognito = Incognito {
            space: space.clone(),
            records: Arc::default(),
            has_window,
            folder,
            caller,
            closing: CancellationToken::new(),
            _lock: lock,
        };
        spaces.insert(space.id, Arc::new(incognito));
        self.bus.publish(Topic::App, Event::StatusChanged);
        Ok(space)
    }

    pub fn incognito(&self, id: SpaceId) -> Result<Arc<Incognito>> {
        let found = self.spaces.lock().get(&id).cloned();
        found.ok_or_else(|| {
            Error::not_found(format!("No incognito space with the id {id} is open."))
        })
    }

    /// Keeps the space from being purged while something is added to it.
    pub async fn hold_incognito(
        &self,
        id: SpaceId,
    ) -> Result<(Arc<Incognito>, OwnedMutexGuard<()>)> {
        let held = self.purges.hold(id).await;
        Ok((self.incognito(id)?, held))
    }

    pub fn incognito_spaces(&self) -> Vec<Arc<Incognito>> {
        self.spaces.lock().values().cloned().collect()
    }

    pub fn remove_incognito(&self, id: SpaceId) {
        self.spaces.lock().remove(&id);
        self.bus.publish(Topic::App, Event::StatusChanged);
    }

    /// Other programs' chats, where the caller's own agents would keep them.
    pub async fn earlier(&self, caller: Option<Environment>) -> Arc<Earlier> {
        let moving: Vec<_> =
            HISTORIES.iter().flat_map(|agent| agent.variables()).copied().collect();
        let places = self.user.of(caller).await.only(&moving);
        let rest = self.user.usual().await.without(&moving);
        let mut known = self.earlier.lock();
        if let Some((_, earlier)) = known.iter().find(|(known, _)| *known == places) {
            return earlier.clone();
        }
        let bus = self.bus.clone();
        let changed = move |ids| bus.publish(Topic::App, Event::EarlierChanged { ids });
        let user = rest.iter().chain(places.iter()).collect();
        let earlier = Arc::new(Earlier::new(&HISTORIES, user, changed));
        known.push((places, earlier.clone()));
        earlier
    }

    /// The session ids of Earlier chats that have been looked at. No purge touches those.
    pub fn watched_earlier(&self) -> HashSet<String> {
        self.earlier.lock().iter().flat_map(|(_, earlier)| earlier.watched()).collect()
    }
}
