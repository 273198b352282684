//! `agents` and `doctor`: what works on this machine, and what doesn't.

use std::process::ExitCode;

use engine::socket::Connection;
use model::{AgentInfo, AgentState, EngineStatus, Receipt, Request, Result, Settings, SpaceId};
use os::paths::{Paths, RAM_FOLDER, is_in_ram};
use serde::Serialize;

use super::connect;
use super::output::{Output, exit_code, table};

#[derive(Serialize)]
struct Check {
    name: String,
    level: Level,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    /// Sennight works without it.
    Note,
    Problem,
}

fn check(name: &str, level: Level, detail: impl Into<String>) -> Check {
    Check { name: name.to_owned(), level, detail: detail.into() }
}

pub async fn agents(mut engine: Connection, out: Output) -> Result<ExitCode> {
    let agents: Vec<AgentInfo> = engine.call(Request::AgentList {}).await?;
    let row =
        |agent: &AgentInfo| [agent.name.clone(), state(agent).to_owned(), agent.command.join(" ")];
    out.result(&agents, || table(agents.iter().map(row)))
}

pub async fn doctor(paths: &Paths, out: Output) -> Result<ExitCode> {
    let mut engine = connect::engine(paths).await?;
    let status: EngineStatus = engine.call(Request::Status {}).await?;
    let settings: Settings = engine.call(Request::SettingsGet {}).await?;
    let or_problem = |name, problem: Option<String>, path: std::path::PathBuf| match problem {
        Some(problem) => check(name, Level::Problem, problem),
        None => check(name, Level::Ok, path.display().to_string()),
    };
    let mut checks = vec![
        or_problem("settings", settings.problem, settings.path),
        or_problem("saved chats", status.store_problem, paths.database()),
        ram_folder(&mut engine, paths).await,
        match engine.call::<Option<String>>(Request::LayerCheck {}).await? {
            None => check(
                "layer",
                Level::Ok,
                "agents' folders can be made private, and any other program sealed",
            ),
            Some(why) => check(
                "layer",
                Level::Note,
                format!("no folder can be made private, so only the built-in agents are: {why}"),
            ),
        },
        if crate::tray_host::is_running().await {
            check("tray", Level::Ok, "a tray host is running")
        } else {
            check(
                "tray",
                Level::Note,
                "no tray host; the main window lists what expires and has Quit",
            )
        },
    ];
    for failed in status.unfinished.iter().flat_map(|receipt| &receipt.failed) {
        checks.push(check(
            "purge",
            Level::Problem,
            format!("{}: {}", failed.path.display(), failed.reason),
        ));
    }
    for listed in engine.call::<Vec<AgentInfo>>(Request::AgentList {}).await? {
        let agent: AgentInfo = engine.call(Request::AgentCheck { name: listed.name }).await?;
        let optional = agent.built_in && agent.name != settings.default_agent;
        let level = match agent.state {
            AgentState::Ready => Level::Ok,
            AgentState::Missing | AgentState::NeedsAdapter | AgentState::NeedsSignIn
                if optional =>
            {
                Level::Note
            }
            _ => Level::Problem,
        };
        let detail = agent.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        checks.push(check(&agent.name, level, format!("{}{detail}", state(&agent))));
    }
    let row = |check: &Check| {
        let level = match check.level {
            Level::Ok => "ok",
            Level::Note => "note",
            Level::Problem => "PROBLEM",
        };
        [level.to_owned(), check.name.clone(), check.detail.clone()]
    };
    out.result(&checks, || table(checks.iter().map(row)))?;
    Ok(exit_code(checks.iter().all(|check| check.level != Level::Problem)))
}

/// Makes a real space there, and purges it.
async fn ram_folder(engine: &mut Connection, paths: &Paths) -> Check {
    let tried = async {
        let space: SpaceId = engine.call(Request::SpaceOpen { local: None }).await?;
        engine.call::<Receipt>(Request::WorkspacePurge { workspace_id: space.to_string() }).await
    };
    let place = paths.spaces().display().to_string();
    match tried.await {
        Err(error) => check(RAM_FOLDER, Level::Problem, error.message),
        Ok(_) if is_in_ram(&paths.spaces()) => check(RAM_FOLDER, Level::Ok, place),
        Ok(_) => check(
            RAM_FOLDER,
            Level::Note,
            format!("{place} is on a disk, so incognito chats touch it until they are deleted"),
        ),
    }
}

fn state(agent: &AgentInfo) -> &'static str {
    match agent.state {
        AgentState::Found => "installed",
        AgentState::Checking => "being checked",
        AgentState::Ready => "ready",
        AgentState::NeedsSignIn => "needs sign-in",
        AgentState::NeedsAdapter => "needs its adapter",
        AgentState::Installing => "installing",
        AgentState::NodeTooOld => "Node too old",
        AgentState::Missing => "not installed",
        AgentState::Failed => "failed",
    }
}
