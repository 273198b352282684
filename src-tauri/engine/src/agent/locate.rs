//! Finds an agent's program, and a Node that is new enough to run it.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use home::Profile;
use model::{AgentState, Code, Error};
use os::environment::Environment;
use tokio::sync::Mutex;

use crate::hub::Hub;

pub const NODE_MAJOR: u32 = 22;

pub struct Located {
    pub program: PathBuf,
    /// The user's environment, with a PATH on which the program works.
    pub user: Environment,
}

pub struct Unavailable {
    pub state: AgentState,
    pub message: String,
}

impl From<Unavailable> for Error {
    fn from(unavailable: Unavailable) -> Self {
        Self::new(Code::NeedsSetup, unavailable.message)
    }
}

/// The pinned npm package of the profile's adapter, if it uses one.
pub fn adapter(profile: &Profile) -> Option<&'static str> {
    agents::launch_of(profile)
        .filter(|launch| launch.adapter.is_some())
        .map(|launch| launch.package)
}

pub async fn locate(hub: &Hub, profile: &Profile) -> Result<Located, Unavailable> {
    locate_for(hub, profile, None).await
}

/// `caller` holds the variables of the command that asked, which the agent then starts from.
pub async fn locate_for(
    hub: &Hub,
    profile: &Profile,
    caller: Option<Environment>,
) -> Result<Located, Unavailable> {
    let mut user = hub.user.of(caller).await;
    if let Ok(located) = search(hub, profile, user.clone()).await {
        return Ok(located);
    }
    let shell = hub.user.with_shell().await;
    user.set_search_path([user.search_path(), shell.env.search_path()].concat());
    search(hub, profile, user).await.map_err(|mut unavailable| {
        unavailable.message.extend(shell.problem.iter().flat_map(|problem| ["\n", problem]));
        unavailable
    })
}

async fn search(
    hub: &Hub,
    profile: &Profile,
    mut user: Environment,
) -> Result<Located, Unavailable> {
    home::leave_outer_space(&mut user);
    let name = profile.command.first().map_or("", String::as_str);
    let own_path = profile.env.get("PATH").map(|path| std::env::split_paths(path).collect());
    let mut folders: Vec<_> = own_path.unwrap_or_else(|| user.search_path());
    folders.push(hub.paths.adapter_programs(&profile.name));
    let Some(program) = find(&user.expand(name), &folders, &user.home()) else {
        let title = agents::title(profile);
        let (state, message) = match (
            adapter(profile),
            agents::launch_of(profile).map(|launch| launch.package),
        ) {
            (Some(package), _) => (
                AgentState::NeedsAdapter,
                format!(
                    "{title} needs its adapter, {name}, which was not found. With Node {NODE_MAJOR} or newer, run:\nnpm install -g {package}"
                ),
            ),
            (None, Some(package)) => (
                AgentState::Missing,
                format!(
                    "{title} ({name}) was not found. To install it, run:\nnpm install -g {package}"
                ),
            ),
            (None, None) => (
                AgentState::Missing,
                format!(
                    "The command of the agent \"{title}\" was not found, or can't be run: {name}"
                ),
            ),
        };
        return Err(Unavailable { state, message });
    };
    if profile.is_built_in() && is_node_script(&program) {
        let least = if adapter(profile).is_some() { NODE_MAJOR } else { 20 };
        prefer_node(hub, &mut user, least, agents::title(profile)).await?;
    }
    Ok(Located { program, user })
}

pub fn find(program: &Path, folders: &[PathBuf], base: &Path) -> Option<PathBuf> {
    which::which_in(program, std::env::join_paths(folders).ok(), base).ok()
}

fn is_node_script(program: &Path) -> bool {
    let mut start = [0; 19];
    let read = std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    (read.is_ok() && &start == b"#!/usr/bin/env node")
        || program.extension().is_some_and(|e| e == "cmd")
}

/// Makes the first Node on the PATH one of version `least` or newer, if there is any.
pub async fn prefer_node(
    hub: &Hub,
    user: &mut Environment,
    least: u32,
    needed_by: &str,
) -> Result<(), Unavailable> {
    let folders = user.search_path();
    let mut too_old = None;
    for folder in &folders {
        let Some(node) = find("node".as_ref(), std::slice::from_ref(folder), folder) else {
            continue;
        };
        let major = hub.nodes.version(&node, user, [least, 0, 0]).await.map(|[major, ..]| major);
        if major.is_none_or(|major| major < least) {
            let version =
                major.map_or("of an unknown version".to_owned(), |major| format!("Node {major}"));
            too_old.get_or_insert(format!("{} is {version}", node.display()));
            continue;
        }
        if too_old.is_some() {
            user.set_search_path([std::slice::from_ref(folder), &folders].concat());
        }
        return Ok(());
    }
    let found = too_old.unwrap_or_else(|| "no Node was found".to_owned());
    let message = format!("{needed_by} needs Node {least} or newer, but {found}.");
    Err(Unavailable { state: AgentState::NodeTooOld, message })
}

pub type Version = [u32; 3];

/// The versions of the Nodes and agents found so far. Asking one takes longer than opening a chat.
#[derive(Default)]
pub struct Nodes(Mutex<HashMap<PathBuf, (Option<SystemTime>, Version)>>);

impl Nodes {
    /// One that was too old is asked again: a version manager may have changed what it runs.
    pub(super) async fn version(
        &self,
        program: &Path,
        user: &Environment,
        least: Version,
    ) -> Option<Version> {
        let modified = program.metadata().and_then(|file| file.modified()).ok();
        let mut known = self.0.lock().await;
        if let Some(&(then, version)) = known.get(program)
            && then == modified
            && version >= least
        {
            return Some(version);
        }
        let version = ask_version(program, user).await?;
        known.insert(program.to_owned(), (modified, version));
        Some(version)
    }

    pub async fn forget(&self) {
        self.0.lock().await.clear();
    }
}

async fn ask_version(program: &Path, user: &Environment) -> Option<Version> {
    let mut command = tokio::process::Command::new(program);
    command.arg("--version").env_clear().envs(user.iter()).stdin(Stdio::null()).kill_on_drop(true);
    let output =
        tokio::time::timeout(Duration::from_secs(10), command.output()).await.ok()?.ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
    Some([numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)])
}
