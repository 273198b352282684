//! Runs the engine in this process.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use engine::api::{Engine, Setup, WindowRequest};
use engine::clock::SystemClock;
use engine::socket::Connection;
use engine::space::Enclosing;
use model::{Error, Request, Result};
use os::environment::{Environment, SPACE_VAR};
use os::paths::Paths;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{display, logging, process, programs};

#[derive(Clone, Copy, PartialEq)]
pub enum Launch {
    App {
        tray: bool,
    },
    Serve,
    /// Started by a command. It lets go of its stdio once ready, and shows the tray if it can.
    Background,
}

/// A running engine.
pub struct Host<'a> {
    pub runtime: &'a Runtime,
    pub engine: &'a Engine,
    pub requests: UnboundedReceiver<WindowRequest>,
}

pub fn setup(paths: Paths) -> Result<Setup> {
    let mut user = Environment::of_this_process();
    user.remove(SPACE_VAR);
    Ok(Setup { paths, user, clock: Arc::new(SystemClock), program: Some(programs::own()?) })
}

pub fn runtime() -> Result<Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?)
}

/// For a command that only talks to an engine. It starts no worker.
pub fn command_runtime() -> Result<Runtime> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

/// Shuts the engine down once `serve` returns. `guardian` is the program that cleans up a crash.
pub fn run(
    paths: Paths,
    launch: Launch,
    guardian: PathBuf,
    serve: impl FnOnce(Host) -> Result<()>,
) -> Result<()> {
    if layer::enclosing().is_some() {
        return Err(Error::failed(
            "The engine can't run inside an incognito window or run, where saved chats would go with it.",
        ));
    }
    let user = own_variables(&paths, launch);
    logging::start(&paths);
    let runtime = runtime()?;
    // Listen first, so that a signal during start-up is not fatal to the purge of leftovers.
    let signalled = runtime.block_on(async { process::termination() })?;
    let setup = Setup { user, program: Some(guardian), ..setup(paths)? };
    let Some((engine, requests)) = runtime.block_on(start_or_defer(&setup, launch))? else {
        return Ok(());
    };
    let stoppable = engine.clone();
    runtime.spawn(async move {
        signalled.await;
        stoppable.shut_down().await
    });
    let outcome = serve(Host { runtime: &runtime, engine: &engine, requests });
    runtime.block_on(async {
        engine.shut_down().await;
        engine.stopped().await;
    });
    // Open connections close as the process exits, which is how `quit` knows that it has.
    std::mem::forget(runtime);
    outcome
}

/// The variables that the engine's chats start from. An engine outlives the command or the
/// incognito shell that started it, and their secrets must not.
fn own_variables(paths: &Paths, launch: Launch) -> Environment {
    let all = Environment::of_this_process();
    let clean =
        launch == Launch::Background || Enclosing::of_this_process(paths) != Enclosing::None;
    let kept = if clean { all.for_an_engine() } else { all.without(&[SPACE_VAR]) };
    for (name, _) in all.iter().filter(|(name, _)| kept.iter().all(|(kept, _)| kept != *name)) {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var(name) };
    }
    if clean { kept.of_the_session() } else { kept }
}

/// Starts the engine, or else passes the launch to the one that is running and returns `None`.
async fn start_or_defer(
    setup: &Setup,
    launch: Launch,
) -> Result<Option<(Engine, UnboundedReceiver<WindowRequest>)>> {
    let paths = &setup.paths;
    let deadline = Instant::now() + Duration::from_secs(15);
    while Instant::now() < deadline {
        if let Some(started) = Engine::start(setup.clone()).await? {
            return Ok(Some(started));
        }
        // If the other engine doesn't answer, it is just starting or just quitting.
        if let Some(mut other) = Connection::open_if_serving(&paths.socket()).await {
            return match launch {
                Launch::App { tray } => {
                    let show =
                        Request::WindowShow { tray: Some(tray), display: Some(display::own()?) };
                    other.call(show).await.map(|()| None)
                }
                Launch::Serve => {
                    Err(Error::failed("Sennight is already running. `sennight quit` stops it."))
                }
                Launch::Background => Ok(None),
            };
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Err(Error::failed(format!(
        "Another Sennight is running, but does not answer on {}.",
        paths.socket().display()
    )))
}
