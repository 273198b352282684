//! The one owner of what is open: incognito spaces, conversations and terminals. It makes them,
//! finds them and purges them, and none of them knows of it.

mod create;
pub mod edits;
mod keep_local;
mod lending;
mod loaded;
mod plan;
mod purge;
mod search;
mod secrets;
mod source;
mod spare;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use changes::Held;
pub use create::NewChat;
use model::{Error, Event, PathNote, Result, SpaceId, Terminal};
use os::environment::Environment;
use os::paths::Paths;
use parking_lot::Mutex;
pub use secrets::ToRedact;
pub use source::{Piece, Source};
pub use spare::Likely;
use tokio::sync::OwnedMutexGuard;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use crate::bus::Topic;
use crate::chat::{Approvals, Pool, Prepared};
use crate::clock::Clock;
use crate::context::Context;
use crate::earlier::EarlierChats;
use crate::locate::Locator;
use crate::receipts::Receipts;
use crate::roster::Roster;
use crate::seat::{Occupant, Seat, SeatServices, SpacesAddOns};
use crate::space::guardian::Guardian;
use crate::space::layers::{Layers, Wishes};
use crate::space::{Space, SpaceLock, erase};
use crate::store::{Memory, Records, Store};
use crate::terminal::Terminals;

/// What an engine takes from outside.
#[derive(Clone)]
pub struct Setup {
    pub paths: Paths,
    pub user: Environment,
    pub clock: Arc<dyn Clock>,
    /// Our own binary, which the guardian runs.
    pub program: Option<PathBuf>,
}

pub struct SpaceManager {
    pub context: Arc<Context>,
    pub services: Arc<SeatServices>,
    pub roster: Arc<Roster>,
    pub earlier: EarlierChats,
    pub terminals: Terminals,
    pub purges: purge::Purges,
    pub receipts: Receipts,
    pool: Arc<Pool>,
    store: Result<Arc<Store>>,
    incognito: Mutex<HashMap<SpaceId, Arc<Incognito>>>,
    /// Never lock a conversation while holding this.
    chats: Mutex<loaded::LoadedChats>,
    pub edits: edits::Watcher,
    spare: spare::Slot,
}

/// How an incognito space was asked for.
#[derive(Default)]
pub struct Opening {
    pub has_window: bool,
    /// Where its chats and terminals work, if not in the scratch folder.
    pub folder: Option<PathBuf>,
    /// The variables of the command that asked, which its chats and terminals start from.
    pub caller: Option<Environment>,
    pub wishes: Wishes,
}

/// An incognito space that is open.
pub struct Incognito {
    pub space: Space,
    pub opening: Opening,
    pub closing: CancellationToken,
    records: Arc<Memory>,
    approvals: Approvals,
    /// The agent that was started in it before it was asked for.
    waiting: Mutex<Option<Prepared>>,
    /// What the receipts of its closed tabs listed, for its own.
    from_tabs: Mutex<Vec<PathNote>>,
    _lock: SpaceLock,
}

impl SpaceManager {
    /// Without a store it still serves incognito spaces.
    pub fn new(setup: Setup, store: Result<Store>) -> Arc<Self> {
        let context = Context::new(setup.paths.clone(), setup.clock);
        let layers = Layers::new(context.clone(), setup.program.clone());
        let (guardian, add_ons) =
            (Guardian::new(setup.program), SpacesAddOns::new(context.clone()));
        let services = Arc::new(SeatServices { guardian, layers, add_ons });
        let locator = Arc::new(Locator::new(setup.paths, setup.user));
        let roster = Arc::new(Roster::new(context.clone(), locator.clone(), services.clone()));
        Arc::new(Self {
            earlier: EarlierChats::new(context.clone(), locator),
            pool: Pool::new(context.clone(), roster.clone()),
            store: store.map(Arc::new),
            context,
            services,
            roster,
            terminals: Default::default(),
            purges: Default::default(),
            receipts: Default::default(),
            incognito: Default::default(),
            chats: Default::default(),
            edits: Default::default(),
            spare: Default::default(),
        })
    }

    pub fn store(&self) -> Result<&Arc<Store>> {
        self.store.as_ref().map_err(Clone::clone)
    }

    pub fn held(&self) -> Held {
        Held::new(&self.context.paths)
    }

    /// Why a chat with no recipe can't be private in this space, if it can't.
    pub async fn check_layer(
        self: &Arc<Self>,
        space: Option<SpaceId>,
        caller: Option<Environment>,
    ) -> Result<()> {
        if let Some(own) = space.and_then(|space| self.services.layers.get(space).pop()) {
            return own.map(drop);
        }
        let (user, services) = (self.roster.locator.user.of(caller).await, self.services.clone());
        spawn_blocking(move || services.layers.check(&user)).await?
    }

    /// An incognito space's chats, or with `None` the saved ones.
    fn records(&self, space: Option<SpaceId>) -> Result<Arc<dyn Records>> {
        Ok(match space {
            Some(id) => self.incognito(id)?.records.clone(),
            None => self.store()?.clone(),
        })
    }

    pub fn open_incognito(&self, opening: Opening) -> Result<Space> {
        let space = Space::incognito(&self.context.paths, SpaceId::new_v4());
        let mut open = self.incognito.lock();
        self.context.check_running()?;
        self.services.guardian.watch(&space)?;
        let _lock = space.create_locked().inspect_err(|_| {
            erase::abandoned(&space);
            self.services.guardian.release(&space);
        })?;
        self.services.layers.set_wishes(space.id, opening.wishes.clone());
        self.services.add_ons.open(space.id, opening.wishes.no_hooks);
        let (closing, records, approvals, waiting, from_tabs) = Default::default();
        let incognito = Incognito {
            space: space.clone(),
            opening,
            closing,
            records,
            approvals,
            waiting,
            from_tabs,
            _lock,
        };
        open.insert(space.id, Arc::new(incognito));
        self.context.bus.publish(Topic::App, Event::StatusChanged);
        Ok(space)
    }

    pub fn incognito(&self, id: SpaceId) -> Result<Arc<Incognito>> {
        let found = self.incognito.lock().get(&id).cloned();
        found.ok_or_else(|| {
            Error::not_found(format!("No incognito window with the id {id} is open."))
        })
    }

    pub fn incognito_spaces(&self) -> Vec<Arc<Incognito>> {
        self.incognito.lock().values().cloned().collect()
    }

    /// Keeps the space from being purged while something is added to it.
    pub async fn hold_incognito(
        &self,
        id: SpaceId,
    ) -> Result<(Arc<Incognito>, OwnedMutexGuard<()>)> {
        let held = self.purges.hold(id).await;
        Ok((self.incognito(id)?, held))
    }

    /// Starts the user's shell in an incognito space.
    pub async fn open_terminal(
        self: &Arc<Self>,
        space: SpaceId,
        cols: u16,
        rows: u16,
        no_layer: bool,
    ) -> Result<Terminal> {
        let user = self.roster.locator.user.of(self.incognito(space)?.opening.caller.clone()).await;
        let (incognito, held) = self.hold_incognito(space).await?;
        let spaces = self.clone();
        let task = spawn_blocking(move || {
            let _held = held;
            let seat = Seat::new(incognito.space.clone(), incognito.opening.folder.clone());
            let profiles = spaces.context.config.load().config.profiles();
            let shell = if no_layer { Occupant::ShellWithoutLayer } else { Occupant::Shell };
            let seated = seat.furnish(shell(&profiles), user, &spaces.services)?;
            spaces.terminals.open(seated, cols, rows)
        });
        task.await?
    }
}
