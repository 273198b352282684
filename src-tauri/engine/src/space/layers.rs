//! The layers of the open spaces. A space has one, so that its tabs see the same files.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use home::{LayerNotes, WriteThrough};
use layer::{Granted, Layer, Plan, Upper};
use model::{Context as _, Error, Event, Receipt, Result, SpaceId};
use once_cell::sync::OnceCell;
use os::environment::Environment;
use parking_lot::Mutex;

use super::{Space, erase};
use crate::bus::Topic;
use crate::context::Context;

/// How soon a change is written through. With very many files, it is twenty times the look.
const PACE: Duration = Duration::from_millis(200);

type Slot = Arc<OnceCell<Granted<Arc<OpenLayer>>>>;

pub struct Layers {
    context: Arc<Context>,
    /// Our own binary, which the keeper runs.
    program: Option<PathBuf>,
    open: Mutex<HashMap<SpaceId, Slot>>,
    /// How the latest try went.
    latest: Mutex<Option<Result<()>>>,
}

pub struct OpenLayer {
    pub layer: Layer,
    pub notes: LayerNotes,
    /// Until the layer closes.
    through: Mutex<Option<WriteThrough>>,
    /// A program that fails for want of room often tidies up before anyone looks.
    was_full: OnceLock<Error>,
}

impl Layers {
    pub fn new(context: Arc<Context>, program: Option<PathBuf>) -> Self {
        Self { context, program, open: Mutex::default(), latest: Mutex::default() }
    }

    /// Builds it on first use, and so blocks. After a failure, the next call tries again.
    pub fn of(&self, space: &Space, user: &Environment) -> Result<Granted<Arc<OpenLayer>>> {
        let slot = self.open.lock().entry(space.id).or_default().clone();
        let build = || {
            let built = self.build(space, user).context("Could not build this space's layer")?;
            self.note(built.as_ref().map(drop).map_err(Clone::clone));
            Ok(built)
        };
        slot.get_or_try_init(build).cloned()
    }

    /// For a space that is to have recipes alone.
    pub fn forgo(&self, space: SpaceId) {
        let refusal = Err(Error::failed("it was started with --no-layer"));
        self.open.lock().insert(space, Arc::new(refusal.into()));
    }

    pub fn get(&self, space: SpaceId) -> Option<Granted<Arc<OpenLayer>>> {
        self.open.lock().get(&space)?.get().cloned()
    }

    /// Why this space has no layer or, with `None`, why the latest could not be built.
    pub fn problem(&self, space: Option<SpaceId>) -> Option<Error> {
        match space.and_then(|space| self.get(space)) {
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
            .and_then(|()| layer::probe(self.program()?, &paths.ram(), plan(user)));
        self.note(tried.clone());
        tried
    }

    /// Stops writing through. What it returns is for [`erase::layer`].
    pub fn close(&self, space: SpaceId) -> Option<Arc<OpenLayer>> {
        let open = self.open.lock().remove(&space)?.get()?.clone().ok()?;
        open.through.lock().take();
        Some(open)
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

    fn build(&self, space: &Space, user: &Environment) -> Result<Granted<Arc<OpenLayer>>> {
        // A saved chat's last one is still there if its changes could not be held.
        let mut earlier = Receipt::new(space.id);
        if !erase::layer(space, space.find_layer(), &mut earlier) {
            return Err(Error::failed("the last one's changes are still waiting for room in RAM"));
        }
        let (notes, mut plan) = (space.layer_notes(), plan(user));
        plan.make_real(&self.context.paths.runtime);
        plan.make_real(&space.root);
        os::change::create_folder(&space.layer_ram())?;
        let built = match self.program() {
            Ok(program) => Layer::build(program, &space.layer_ram(), plan),
            Err(refusal) => Ok(Err(refusal)),
        };
        if !matches!(built, Ok(Ok(_))) {
            erase::layer(space, None, &mut earlier);
        }
        built?.map_or_else(|refusal| Ok(Err(refusal)), |layer| OpenLayer::new(layer, notes).map(Ok))
    }
}

impl OpenLayer {
    fn new(layer: Layer, notes: LayerNotes) -> Result<Arc<Self>> {
        let through = Mutex::new(Some(WriteThrough::new(notes.clone(), layer.upper().clone())));
        let open = Arc::new(Self { layer, notes, through, was_full: OnceLock::new() });
        let weak = Arc::downgrade(&open);
        std::thread::Builder::new().name("layer".into()).spawn(move || tend(&weak))?;
        Ok(open)
    }

    pub fn write_through(&self) {
        if let Some(through) = &mut *self.through.lock() {
            through.pass(Some(&self.layer));
        }
        if let Err(full) = self.layer.check_room() {
            let _ = self.was_full.set(full);
        }
    }

    pub fn upper(&self) -> Upper {
        self.layer.upper().clone()
    }

    /// The error, if it is full or has been.
    pub fn was_full(&self) -> Option<Error> {
        self.layer.check_room().err().or(self.was_full.get().cloned())
    }
}

fn plan(user: &Environment) -> Plan {
    Plan::new(user, &agents::folders(user))
}

fn tend(open: &Weak<OpenLayer>) {
    let mut pause = PACE;
    loop {
        std::thread::sleep(pause);
        let Some(open) = open.upgrade() else { return };
        let start = Instant::now();
        open.write_through();
        pause = PACE.max(start.elapsed() * 20).min(PACE * 25);
    }
}
