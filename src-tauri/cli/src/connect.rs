//! Reaches the engine, and starts one if there is none.

use std::io::{BufRead, BufReader, IsTerminal};
use std::process::{Command, Stdio};

use engine::socket::Connection;
use engine::space::Enclosing;
use model::text::counted;
use model::{Code, Context, Error, ExpiryNews, Request, Result, SpaceId};
use os::environment::Environment;
use os::paths::Paths;
use os::processes::{self, Mark};

use super::output::note;

/// The process that holds `space`: a `sennight run`, or else the engine.
pub async fn owner(paths: &Paths, space: Option<SpaceId>) -> Result<Connection> {
    let run = match space {
        Some(space) => Connection::open(&paths.run_socket(space)).await.ok(),
        None => None,
    };
    let mut connection = match run {
        Some(run) => run,
        None => running_engine(paths).await?,
    };
    let variables = std::env::vars_os().collect();
    match connection.call(Request::Introduce { variables }).await {
        Ok(()) => tell_of_expiry(&mut connection).await.map(|()| connection),
        Err(error) if error.code == Code::NotFound => {
            Err(Error::failed("An older Sennight is still running. `sennight quit` stops it."))
        }
        Err(error) => Err(error),
    }
}

pub async fn engine(paths: &Paths) -> Result<Connection> {
    owner(paths, None).await
}

/// Someone who uses only commands has no tray to warn them.
async fn tell_of_expiry(engine: &mut Connection) -> Result<()> {
    if !std::io::stderr().is_terminal() {
        return Ok(());
    }
    // A database that can't be read is for the command itself to report.
    let news: ExpiryNews = engine.call(Request::ExpiryNews {}).await.unwrap_or_default();
    if news.expired > 0 {
        note(&format!("· {} expired.", counted(news.expired, "quick chat", "quick chats")));
    }
    if news.overdue > 0 {
        let chats = counted(news.overdue, "quick chat is", "quick chats are");
        let files = match news.with_files {
            0 => String::new(),
            holding => format!(" ({} files)", counted(holding, "holds", "hold")),
        };
        note(&format!(
            "· {chats} overdue{files}, and will be deleted within a day. \
             See `sennight list --expiring`."
        ));
    }
    Ok(())
}

async fn running_engine(paths: &Paths) -> Result<Connection> {
    let socket = paths.socket();
    if let Some(engine) = Connection::open_if_serving(&socket).await {
        return Ok(engine);
    }
    let words = vec![std::env::current_exe()?.into(), "outside".into()];
    match (layer::enclosing(), Enclosing::of_this_process(paths)) {
        // In here, saved chats would be written to the layer and go with it.
        (Some(inside), _) => drop(crate::outside::start(paths, &inside, &words).await?),
        // In here, the engine would end with the run.
        (None, Enclosing::Space(space)) if cfg!(windows) => {
            match Connection::open(&paths.run_socket(space)).await {
                Ok(owner) => drop(crate::outside::ask(owner, words).await?),
                Err(_) => start_engine()?,
            }
        }
        _ => start_engine()?,
    }
    Connection::open(&socket)
        .await
        .context(format!("Could not reach the engine at {}", socket.display()))
}

fn start_engine() -> Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command
        .args(["serve", "--background"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    // It outlives this command, so it takes neither its variables, its folder nor its space.
    command.env_clear().envs(Environment::of_this_process().for_an_engine().iter());
    command.current_dir(std::env::home_dir().filter(|home| home.is_dir()).unwrap_or("/".into()));
    let mut child =
        processes::spawn(&mut command, Mark::OUTSIDE).context("Could not start the engine")?;
    let said = child.stdout.take().and_then(|stdout| BufReader::new(stdout).lines().next());
    if said.is_some() {
        return Ok(());
    }
    // It exits quietly if another engine started first.
    let output = child.wait_with_output()?;
    if output.status.success() {
        return Ok(());
    }
    let cause = String::from_utf8_lossy(&output.stderr);
    Err(Error::failed(format!(
        "The engine did not start: {}",
        cause.trim().trim_start_matches("sennight: ")
    )))
}
