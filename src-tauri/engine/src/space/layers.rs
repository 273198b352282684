//! The layers of the open spaces. A space's tabs share one, so that they see the same files, and
//! those that are sealed share another.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use changes::{Place, Renewals};
use layer::{Granted, Layer};
use model::{Context as _, Error, Event, LocalModel, Receipt, Result, SpaceId};
use once_cell::sync::OnceCell;
use os::environment::Environment;
use parking_lot::Mutex;

use super::{Space, erase};
use crate::bus::Topic;
use crate::context::Context;
use crate::local::Relay;

type Slot = Arc<OnceCell<Granted<Arc<OpenLayer>>>>;

pub struct Layers {
    context: Arc<Context>,
    /// Our own binary, which the keeper runs.
    program: Option<PathBuf>,
    open: Mutex<HashMap<SpaceId, Both>>,
    /// How the latest try went.
    latest: Mutex<Option<Result<()>>>,
}

#[derive(Default, Clone)]
struct Both {
    wishes: Wishes,
    /// The sealed one is the second.
    slots: [Slot; 2],
}

/// How private a space was asked to be.
#[derive(Default, Clone)]
pub struct Wishes {
    /// Recipes alone, for sudo and snaps.
    pub no_layer: bool,
    pub sealed: bool,
    /// Its agents start without hooks, plugins and MCP servers.
    pub no_hooks: bool,
    /// More folders whose changes are records.
    pub private: Vec<PathBuf>,
    /// Its programs reach this model and nothing else.
    pub local: Option<LocalModel>,
}

/// What the user has added to the table.
#[derive(Default)]
pub struct Additions {
    /// Folders to cover.
    pub private: Vec<PathBuf>,
    /// Those, and the paths whose changes are always discarded.
    pub records: Vec<Place>,
    /// The rows of the recorders that their agents' settings name.
    pub recorders: BTreeSet<String>,
}

pub struct OpenLayer {
    pub layer: Arc<Layer>,
    /// Until the layer closes. Hold it while adding to the layer's mounts and notes.
    pub renewals: Mutex<Option<Renewals>>,
    /// The one way out of a local layer.
    pub relay: Option<Relay>,
}

impl Layers {
    pub fn new(context: Arc<Context>, program: Option<PathBuf>) -> Self {
        Self { context, program, open: Mutex::default(), latest: Mutex::default() }
    }

    pub fn set_wishes(&self, space: SpaceId, wishes: Wishes) {
        let refusal = || Arc::new(Err(Error::failed("it was started with --no-layer")).into());
        let slots = if wishes.no_layer { [refusal(), refusal()] } else { Default::default() };
        self.open.lock().insert(space, Both { wishes, slots });
    }

    pub fn wishes(&self, space: SpaceId) -> Wishes {
        self.open.lock().get(&space).map(|both| both.wishes.clone()).unwrap_or_default()
    }

    pub fn additions(&self, space: SpaceId, user: &Environment) -> Result<Additions> {
        let config = self.context.config.load().config;
        let resolve = |path: &PathBuf| os::files::resolved(&user.expand(path));
        let private = config.private.iter().map(resolve);
        let private: Vec<_> =
            private.chain(self.wishes(space).private.iter().map(resolve)).collect();
        let all: Vec<_> =
            private.iter().cloned().chain(config.always_discard.iter().map(resolve)).collect();
        if let Some(path) = all.iter().find(|path| resolve(&user.home()).starts_with(path)) {
            return Err(Error::invalid(format!(
                "{} holds your home folder, so its changes can't all be discarded. Name a tool's own \
                 folder, or use --sealed.",
                path.display()
            )));
        }
        let records = all.into_iter().map(Place::of_records).collect();
        Ok(Additions { private, records, ..Additions::default() })
    }

    /// Builds it on first use, and so blocks. After a failure, the next call tries again.
    pub fn of(
        &self,
        space: &Space,
        is_sealed: bool,
        local: Option<&LocalModel>,
        user: &Environment,
    ) -> Result<Granted<Arc<OpenLayer>>> {
        let slot =
            self.open.lock().entry(space.id).or_default().slots[usize::from(is_sealed)].clone();
        let build = || {
            let built = self
                .build(space, is_sealed, local, user)
                .context("Could not make the private folders")?;
            // A kernel may refuse a network of its own, and grant all else.
            if local.is_none() {
                self.note(built.as_ref().map(drop).map_err(Clone::clone));
            }
            Ok(built)
        };
        slot.get_or_try_init(build).cloned()
    }

    /// Those that it has, or has been refused.
    pub fn get(&self, space: SpaceId) -> Vec<Granted<Arc<OpenLayer>>> {
        let open = self.open.lock();
        open.get(&space)
            .iter()
            .flat_map(|both| &both.slots)
            .filter_map(|slot| slot.get().cloned())
            .collect()
    }

    /// Why this space has no layer or, with `None`, why the latest could not be built.
    pub fn problem(&self, space: Option<SpaceId>) -> Option<Error> {
        match space.and_then(|space| self.get(space).pop()) {
            Some(own) => own.err(),
            None => self.latest.lock().clone()?.err(),
        }
    }

    /// Whether a layer can be built here. It blocks, unless one has been tried.
    pub fn check(&self, user: &Environment) -> Result<()> {
        let latest = layer::enclosing().map(|_| Ok(())).or(self.latest.lock().clone());
        latest.unwrap_or_else(|| self.probe(user))
    }

    /// Tries it afresh, and so blocks.
    pub fn probe(&self, user: &Environment) -> Result<()> {
        let paths = &self.context.paths;
        let tried = paths
            .prepare_runtime()
            .and_then(|()| layer::probe(self.program()?, &paths.ram(), user));
        self.note(tried.clone());
        tried
    }

    /// What it returns is for [`erase`].
    pub fn close(&self, space: SpaceId) -> Vec<Arc<Layer>> {
        let open = self.get(space).into_iter().flatten();
        self.open.lock().remove(&space);
        open.inspect(|open| drop(open.renewals.lock().take()))
            .map(|open| open.layer.clone())
            .collect()
    }

    fn note(&self, outcome: Result<()>) {
        let before = self.latest.lock().replace(outcome.clone());
        if before.unwrap_or(Ok(())) != outcome {
            self.context.bus.publish(Topic::App, Event::StatusChanged);
        }
    }

    fn program(&self) -> Result<&PathBuf> {
        self.program.as_ref().ok_or_else(|| Error::failed("there is no program to keep one"))
    }

    fn build(
        &self,
        space: &Space,
        is_sealed: bool,
        local: Option<&LocalModel>,
        user: &Environment,
    ) -> Result<Granted<Arc<OpenLayer>>> {
        let (at, ignored) = (layer::folder_in(&space.root, is_sealed), &mut Receipt::default());
        // A saved chat's last one is still there if its changes could not be held.
        if !space.incognito && !erase::hold_changes(space, &[], &[], ignored) {
            return Err(Error::failed("the last ones' changes are still waiting for room"));
        }
        os::change::create_folder(&at)?;
        let built = match self.program() {
            Ok(program) => Layer::build(program, &at, user, local.map(|it| it.port)),
            Err(refusal) => Ok(Err(refusal)),
        };
        if !matches!(built, Ok(Ok(_))) {
            erase::drop_layer(&at);
        }
        let layer = match built? {
            Ok(layer) => Arc::new(layer),
            Err(refusal) => return Ok(Err(refusal)),
        };
        let renewals = Mutex::new(Some(Renewals::start(&agents::TABLE, &layer, &space.root)?));
        let relay = local.map(|it| Relay::start(layer.door()?, it.clone(), &self.context.runtime));
        Ok(Ok(Arc::new(OpenLayer { relay: relay.transpose()?, layer, renewals })))
    }
}
