//! How the desktop comes to run.
//!
//! With no engine running, `sennight` becomes `sennight-desktop`, which embeds one. A headless
//! engine can't move its agents to another process, so it starts `sennight-desktop` as its child.

use std::process::{Child, Stdio};
use std::time::Duration;

use engine::api::{Engine, Window, WindowRequest};
use engine::socket::Connection;
use engine::socket::link::{self, Link, Wanted};
use engine::space::Enclosing;
use model::{Context, Error, Request, Result};
use os::paths::Paths;
use os::processes::{self, Mark};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};
use tokio::process::{ChildStdin, ChildStdout};
use tokio::runtime::Handle;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::args::DesktopCli;
use crate::display::{self, Display};
use crate::host::{self, Host, Launch};
use crate::programs::{self, DESKTOP, VERSION};
use crate::{logging, process};

const PIPE_BYTES: usize = 64 << 10;
const START_PATIENCE: Duration = Duration::from_secs(30);
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// The windows and the tray, which only `sennight-desktop` has.
pub trait Desktop {
    fn open_display(&self) -> Result<()>;
    /// Runs on the main thread until the engine has gone.
    fn run(&self, link: Link, wanted: UnboundedReceiver<Wanted>, runtime: Handle) -> Result<()>;
}

/// `sennight` with no command.
pub fn app(paths: &Paths, tray: bool) -> Result<()> {
    let show = Request::WindowShow { tray: Some(tray), display: Some(display::own()?) };
    let runtime = host::command_runtime()?;
    if let Some(mut engine) = runtime.block_on(Connection::open_if_serving(&paths.socket())) {
        return runtime.block_on(engine.call(show));
    }
    // An engine that this process became, or started itself, would end with the space.
    if layer::enclosing().is_some() || Enclosing::of_this_process(paths) != Enclosing::None {
        return runtime.block_on(async { crate::connect::engine(paths).await?.call(show).await });
    }
    let mut desktop = programs::desktop()?;
    desktop.args(tray.then_some("--tray"));
    #[cfg(unix)]
    let started = {
        use std::os::unix::process::CommandExt;
        Err(desktop.arg0("sennight").exec())
    };
    #[cfg(windows)]
    let started = {
        // It outlives this command, so it must hold no pipe of the caller's.
        desktop.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        processes::spawn(&mut desktop, Mark::OUTSIDE).map(drop)
    };
    started.context(format!("Could not start {DESKTOP}"))
}

/// `sennight --launcher`.
pub fn launcher(paths: &Paths) -> Result<()> {
    let show = Request::WindowLauncher { display: Some(display::own()?) };
    let runtime = host::command_runtime()?;
    runtime.block_on(async { crate::connect::engine(paths).await?.call(show).await })
}

/// `sennight serve`.
pub fn headless(paths: Paths, launch: Launch) -> Result<()> {
    host::run(paths, launch, programs::own()?, |Host { runtime, engine, mut requests }| {
        drop(std::io::Write::write_all(&mut std::io::stdout(), b"ready\n"));
        let mut first = None;
        if launch == Launch::Background {
            // The command that started us is about to stop reading.
            process::silence(&[process::STDOUT, process::STDERR])?;
            first = display::own().ok().map(|display| unawaited(Window::None, display));
        }
        runtime.block_on(async {
            loop {
                let request = match first.take() {
                    Some(request) => request,
                    None => tokio::select! {
                        biased;
                        () = engine.stopped() => return Ok(()),
                        Some(request) = requests.recv() => request,
                    },
                };
                serve_child(engine, request, &mut requests).await;
            }
        })
    })
}

/// Starts a desktop for `first`, and returns when it has ended.
async fn serve_child(
    engine: &Engine,
    first: WindowRequest,
    requests: &mut UnboundedReceiver<WindowRequest>,
) {
    let mut child = match spawn_child(&first.display) {
        Ok(child) => child,
        Err(error) => return refuse(first, error),
    };
    let pipes = tokio::select! {
        pipes = greet(&mut child) => pipes,
        () = engine.stopped() => Err(Error::failed("Sennight has quit.")),
    };
    match pipes {
        Ok(pipes) => link::serve(engine, pipes, first, requests).await,
        Err(error) => refuse(first, error),
    }
    // Its pipes have closed, which tells it to exit.
    let exited = async {
        while matches!(child.try_wait(), Ok(None)) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    if tokio::time::timeout(EXIT_PATIENCE, exited).await.is_err() {
        drop(child.kill().and_then(|()| child.wait()));
    }
}

fn refuse(request: WindowRequest, error: Error) {
    tracing::warn!("{error}");
    drop(request.done.send(Err(error)));
}

/// It inherits the engine's variables, which are as clean as the engine's launch made them.
fn spawn_child(callers: &Display) -> Result<Child> {
    let display = display::with(callers)?;
    let mut desktop = programs::desktop()?;
    desktop.arg("--attached").envs(display).stdin(Stdio::piped()).stdout(Stdio::piped());
    processes::spawn(&mut desktop, Mark::OUTSIDE).context(format!("Could not start {DESKTOP}"))
}

/// The child's first line says whether it has reached the display.
async fn greet(child: &mut Child) -> Result<(BufReader<ChildStdout>, ChildStdin)> {
    let (input, output) = child.stdout.take().zip(child.stdin.take()).expect("both are piped");
    let mut input = BufReader::new(ChildStdout::from_std(input)?);
    let mut line = String::new();
    drop(tokio::time::timeout(START_PATIENCE, input.read_line(&mut line)).await);
    serde_json::from_str::<Result<()>>(&line).unwrap_or_else(|_| {
        let said = format!("{DESKTOP} did not start. Run it in a terminal to see why.");
        Err(Error::failed(said))
    })?;
    Ok((input, ChildStdin::from_std(output)?))
}

/// `sennight-desktop`.
pub fn desktop(paths: Paths, args: DesktopCli, desktop: &dyn Desktop) -> Result<()> {
    let version = match args.for_version.filter(|wanted| wanted != VERSION) {
        None => Ok(()),
        Some(wanted) => Err(Error::failed(format!(
            "{DESKTOP} is version {VERSION}, but sennight is {wanted}. After an upgrade, run \
             `sennight quit` and try again. Otherwise install Sennight again."
        ))),
    };
    if args.attached {
        return attached(&paths, version, desktop);
    }
    version.and_then(|()| embedding(paths, args.tray, desktop))
}

fn attached(paths: &Paths, version: Result<()>, desktop: &dyn Desktop) -> Result<()> {
    logging::start(paths);
    // A read that is still waiting on the pipe must not hold up the exit.
    let runtime = std::mem::ManuallyDrop::new(host::runtime()?);
    let (input, mut output) = runtime.block_on(async { process::take_stdio() })?;
    let ready = version.and_then(|()| desktop.open_display());
    let greeting = serde_json::to_string(&ready)? + "\n";
    runtime.block_on(async {
        output.write_all(greeting.as_bytes()).await.and(output.flush().await)
    })?;
    ready?;
    let (link, wanted) = Link::open(runtime.handle(), BufReader::new(input), output);
    desktop.run(link, wanted, runtime.handle().clone())
}

fn embedding(paths: Paths, tray: bool, desktop: &dyn Desktop) -> Result<()> {
    let first = unawaited(if tray { Window::Tray } else { Window::Main }, display::own()?);
    let guardian = programs::guardian_of_desktop()?;
    host::run(paths, Launch::App { tray }, guardian, |Host { runtime, engine, mut requests }| {
        desktop.open_display()?;
        let ((to_engine, calls), (to_desktop, replies)) = (duplex(PIPE_BYTES), duplex(PIPE_BYTES));
        let engine = engine.clone();
        runtime.spawn(async move {
            link::serve(&engine, (BufReader::new(calls), to_desktop), first, &mut requests).await
        });
        let (link, wanted) = Link::open(runtime.handle(), BufReader::new(replies), to_engine);
        desktop.run(link, wanted, runtime.handle().clone())
    })
}

fn unawaited(window: Window, display: Display) -> WindowRequest {
    WindowRequest { window, display, done: tokio::sync::oneshot::channel().0 }
}
