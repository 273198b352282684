//! Reaches the engine, and starts one if there is none.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use sennight_engine::api::Request;
use sennight_engine::environment::Environment;
use sennight_engine::model::SpaceId;
use sennight_engine::paths::Paths;
use sennight_engine::socket::Connection;
use sennight_engine::space::processes::{self, Mark};
use sennight_engine::{Code, Context, Error, Result};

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
    let variables = Environment::of_this_process();
    match connection.call(Request::Introduce { variables }).await {
        Ok(()) => Ok(connection),
        Err(error) if error.code == Code::NotFound => {
            Err(Error::failed("An older Sennight is still running. `sennight quit` stops it."))
        }
        Err(error) => Err(error),
    }
}

pub async fn engine(paths: &Paths) -> Result<Connection> {
    owner(paths, None).await
}

async fn running_engine(paths: &Paths) -> Result<Connection> {
    let socket = paths.socket();
    if let Some(engine) = Connection::open_if_serving(&socket).await {
        return Ok(engine);
    }
    start_engine()?;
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
