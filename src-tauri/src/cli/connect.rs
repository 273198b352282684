//! Reaches the engine, and starts one if there is none.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use sennight_engine::model::SpaceId;
use sennight_engine::paths::Paths;
use sennight_engine::socket::Connection;
use sennight_engine::space::processes::{self, Mark};
use sennight_engine::{Context, Error, Result};

/// The process that holds `space`: a `sennight run`, or else the engine.
pub async fn owner(paths: &Paths, space: Option<SpaceId>) -> Result<Connection> {
    if let Some(space) = space
        && let Ok(run) = Connection::open(&paths.run_socket(space)).await
    {
        return Ok(run);
    }
    engine(paths).await
}

pub async fn engine(paths: &Paths) -> Result<Connection> {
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
    // It outlives this command, so it should hold no folder open and belong to no space.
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
