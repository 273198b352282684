//! Runs the engine in this process, and adds the desktop when a window is first asked for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use engine::api::{Engine, Setup, Window, WindowRequest};
use engine::clock::SystemClock;
use engine::socket::Connection;
use engine::space::Enclosing;
use model::{Error, Request, Result};
use os::environment::{Environment, SPACE_VAR};
use os::paths::Paths;
use tokio::runtime::Runtime;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::{desktop, logging};

/// What a process needs to reach the user's desktop.
const DISPLAY_VARS: [&str; 8] = [
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "DBUS_SESSION_BUS_ADDRESS",
    "XDG_CURRENT_DESKTOP",
    "XDG_SESSION_TYPE",
    "DESKTOP_STARTUP_ID",
    "XDG_ACTIVATION_TOKEN",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Launch {
    App {
        tray: bool,
    },
    Serve,
    /// Started by a command. It lets go of its stdio once ready, and shows the tray if it can.
    Background,
}

pub fn display() -> BTreeMap<String, String> {
    let set = |name: &str| {
        Some((name.to_owned(), std::env::var(name).ok().filter(|value| !value.is_empty())?))
    };
    DISPLAY_VARS.into_iter().filter_map(set).collect()
}

fn has_display(display: &BTreeMap<String, String>) -> bool {
    !cfg!(target_os = "linux")
        || display.contains_key("DISPLAY")
        || display.contains_key("WAYLAND_DISPLAY")
}

pub fn require_display() -> Result<()> {
    if has_display(&display()) {
        return Ok(());
    }
    Err(Error::failed(
        "There is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY is set. \
         `sennight ask`, `run` and `serve` work without one.",
    ))
}

/// On Linux, a path to our own binary that holds even after an upgrade has replaced it.
pub fn program() -> Result<std::path::PathBuf> {
    Ok(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? })
}

pub fn setup(paths: Paths) -> Result<Setup> {
    let mut user = Environment::of_this_process();
    user.remove(SPACE_VAR);
    Ok(Setup { paths, user, clock: Arc::new(SystemClock), program: Some(program()?) })
}

pub fn runtime() -> Result<Runtime> {
    Ok(tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?)
}

pub fn run(paths: Paths, launch: Launch) -> Result<()> {
    if matches!(launch, Launch::App { .. }) {
        require_display()?;
    }
    let user = own_variables(&paths, launch);
    logging::start(&paths);
    let runtime = runtime()?;
    // Listen first, so that a signal during start-up is not fatal to the purge of leftovers.
    let signalled = runtime.block_on(async { termination() })?;
    let Some((engine, windows)) = runtime.block_on(start_or_defer(&paths, &user, launch))? else {
        return Ok(());
    };
    let stoppable = engine.clone();
    runtime.spawn(async move {
        signalled.await;
        stoppable.shut_down().await
    });
    let outcome = serve(&runtime, &engine, windows, launch);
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
    paths: &Paths,
    user: &Environment,
    launch: Launch,
) -> Result<Option<(Engine, UnboundedReceiver<WindowRequest>)>> {
    let deadline = Instant::now() + Duration::from_secs(15);
    while Instant::now() < deadline {
        let setup = Setup { user: user.clone(), ..setup(paths.clone())? };
        if let Some(started) = Engine::start(setup).await? {
            return Ok(Some(started));
        }
        // If the other engine doesn't answer, it is just starting or just quitting.
        if let Some(mut other) = Connection::open_if_serving(&paths.socket()).await {
            return match launch {
                Launch::App { tray } => other.call(show(tray)).await.map(|()| None),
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

fn show(tray: bool) -> Request {
    Request::WindowShow { tray: Some(tray), display: Some(display()) }
}

fn serve(
    runtime: &Runtime,
    engine: &Engine,
    mut windows: UnboundedReceiver<WindowRequest>,
    launch: Launch,
) -> Result<()> {
    if !matches!(launch, Launch::App { .. }) {
        drop(std::io::Write::write_all(&mut std::io::stdout(), b"ready\n"));
    }
    if launch == Launch::Background {
        release_stdio()?;
    }
    let window = match launch {
        Launch::App { tray: false } => Some(Window::Main),
        Launch::App { tray: true } => Some(Window::Tray),
        Launch::Background => Some(Window::None),
        Launch::Serve => None,
    };
    let mut first = window.map(|window| WindowRequest {
        window,
        display: display(),
        done: tokio::sync::oneshot::channel().0,
    });
    loop {
        let next = first.take().or_else(|| {
            runtime.block_on(async {
                tokio::select! {
                    request = windows.recv() => request,
                    () = engine.stopped() => None,
                }
            })
        });
        let Some(request) = next else { return Ok(()) };
        let own = display();
        for (name, value) in
            request.display.iter().filter(|(name, value)| own.get(*name) != Some(value))
        {
            if DISPLAY_VARS.contains(&name.as_str()) && !value.contains('\0') {
                // SAFETY: the engine's threads never read this process's environment through C.
                unsafe { std::env::set_var(name, value) };
            }
        }
        match require_display().and_then(|()| desktop::connect()) {
            Ok(()) => {
                return desktop::run(engine.clone(), runtime.handle().clone(), request, windows);
            }
            Err(error) if matches!(launch, Launch::App { .. }) => return Err(error),
            Err(error) => drop(request.done.send(Err(error))),
        }
    }
}

/// Resolves at the first request to end. Later ones are ignored, so they can't cut a purge short.
#[cfg(unix)]
pub fn termination() -> Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn termination() -> Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close, ctrl_shutdown};
    let (mut interrupt, mut close, mut shutdown) = (ctrl_c()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// The command that started us is about to stop reading.
fn release_stdio() -> Result<()> {
    #[cfg(unix)]
    {
        use std::os::fd::AsRawFd;
        let null = std::fs::OpenOptions::new().write(true).open("/dev/null")?;
        for stream in [libc::STDOUT_FILENO, libc::STDERR_FILENO] {
            // SAFETY: both descriptors are open.
            unsafe { libc::dup2(null.as_raw_fd(), stream) };
        }
    }
    Ok(())
}
