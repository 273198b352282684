//! Finds an agent's program, and a Node that is new enough to run it.

mod login_shell;
pub mod own_node;
mod versions;

use std::io::Read;
use std::path::{Path, PathBuf};

use home::Profile;
use login_shell::UserEnvironment;
use model::{AgentState, Code, Error};
use os::environment::Environment;
use os::paths::Paths;

pub const NODE_MAJOR: u32 = 22;

pub struct Located {
    pub program: PathBuf,
    /// The user's environment, with a PATH on which the program works.
    pub user: Environment,
}

pub struct Unavailable {
    pub state: AgentState,
    pub message: String,
    /// A newer Node is needed too.
    pub lacks_node: bool,
}

impl From<Unavailable> for Error {
    fn from(unavailable: Unavailable) -> Self {
        Self::new(Code::NeedsSetup, unavailable.message)
    }
}

/// The pinned npm package of the profile's adapter, if it uses one.
fn adapter(profile: &Profile) -> Option<&'static str> {
    agents::launch_of(profile)
        .filter(|launch| launch.adapter.is_some())
        .map(|launch| launch.package)
}

/// The pinned npm package that Sennight would install for the profile.
pub fn package(profile: &Profile) -> Option<&'static str> {
    adapter(profile).or(agents::offer_of(profile).map(|offer| offer.package))
}

pub struct Locator {
    pub user: UserEnvironment,
    paths: Paths,
    versions: versions::Versions,
}

impl Locator {
    pub fn new(paths: Paths, inherited: Environment) -> Self {
        Self { user: UserEnvironment::new(inherited), paths, versions: Default::default() }
    }

    /// `caller` holds the variables of the command that asked, which the agent then starts from.
    pub async fn locate(
        &self,
        profile: &Profile,
        caller: Option<Environment>,
    ) -> Result<Located, Unavailable> {
        let mut user = self.user.of(caller).await;
        if let Ok(located) = self.search(profile, user.clone()).await {
            return Ok(located);
        }
        let shell = self.user.with_shell().await;
        user.set_search_path([user.search_path(), shell.env.search_path()].concat());
        let mut why = match self.search(profile, user.clone()).await {
            Ok(located) => return Ok(located),
            Err(why) => why,
        };
        if !why.lacks_node
            && package(profile).is_some()
            && let Err(node) = self.prefer_node(&mut user, NODE_MAJOR, "It").await
        {
            (why.message, why.lacks_node) = (format!("{}\n{}", why.message, node.message), true);
        }
        why.message.extend(shell.problem.iter().flat_map(|problem| ["\n", problem]));
        Err(why)
    }

    async fn search(
        &self,
        profile: &Profile,
        mut user: Environment,
    ) -> Result<Located, Unavailable> {
        home::leave_outer_space(&mut user);
        let name = profile.command.first().map_or("", String::as_str);
        let own_path = profile.env.get("PATH").map(|path| std::env::split_paths(path).collect());
        let mut folders: Vec<_> = own_path.unwrap_or_else(|| user.search_path());
        // An agent's accounts share its adapter.
        let owners = [profile.name.as_str()].into_iter().chain(profile.agent);
        folders.extend(owners.map(|owner| self.paths.adapter_programs(owner)));
        let (offer, installed) = (agents::offer_of(profile), self.paths.adapter(&profile.name));
        // Where npm puts the commands of a global installation.
        folders.push(if cfg!(windows) { installed.clone() } else { installed.join("bin") });
        let Some(program) = find(&user.expand(name), &folders, &user.home()) else {
            let title = agents::title(profile);
            let program = agents::of(profile).map_or(name, |agent| agent.name());
            let is_installed = || find(program.as_ref(), &folders, &user.home()).is_some();
            let (state, message) = match (
                adapter(profile),
                agents::launch_of(profile).map(|launch| launch.package).or(package(profile)),
            ) {
                (Some(package), _) if !is_installed() => (
                    AgentState::Missing,
                    format!("{title} was not found. To install it, run:\nnpm install -g {package}"),
                ),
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
            return Err(Unavailable { state, message, lacks_node: false });
        };
        if let Some((name, value)) = offer.map(|offer| offer.pinning)
            && program.starts_with(installed)
        {
            user.set(name, value);
        }
        let is_known = profile.is_built_in() || profile.account.is_some() || offer.is_some();
        if is_known && is_node_script(&program) {
            let least = if package(profile).is_some() { NODE_MAJOR } else { 20 };
            self.prefer_node(&mut user, least, agents::title(profile)).await?;
        }
        Ok(Located { program, user })
    }

    /// Makes the first Node on the PATH one of version `least` or newer, if there is any.
    /// The one that Sennight has fetched is the last choice.
    pub async fn prefer_node(
        &self,
        user: &mut Environment,
        least: u32,
        needed_by: &str,
    ) -> Result<(), Unavailable> {
        let (folders, own) =
            (user.search_path(), own_node::programs(&own_node::folder(&self.paths)));
        let mut too_old = None;
        for folder in folders.iter().chain([&own]) {
            let Some(node) = find("node".as_ref(), std::slice::from_ref(folder), folder) else {
                continue;
            };
            let major = self.versions.of(&node, user, [least, 0, 0]).await.map(|[major, ..]| major);
            if major.is_none_or(|major| major < least) {
                let version = major
                    .map_or("of an unknown version".to_owned(), |major| format!("Node {major}"));
                too_old.get_or_insert(format!("{} is {version}", node.display()));
                continue;
            }
            if too_old.is_some() || *folder == own {
                user.set_search_path([std::slice::from_ref(folder), &folders].concat());
            }
            return Ok(());
        }
        let found = too_old.unwrap_or_else(|| "no Node was found".to_owned());
        let mut message = format!("{needed_by} needs Node {least} or newer, but {found}.");
        if own_node::archive().is_some() {
            message += " Sennight's window can fetch one for its own use.";
        }
        Err(Unavailable { state: AgentState::NodeTooOld, message, lacks_node: true })
    }

    /// For a check after the user may have installed something.
    pub async fn locate_afresh(
        &self,
        profile: &Profile,
        caller: Option<Environment>,
    ) -> Result<Located, Unavailable> {
        self.versions.forget().await;
        if self.locate(profile, caller.clone()).await.is_err() {
            self.user.forget_shell();
        }
        self.locate(profile, caller).await
    }

    /// An adapter comes with a copy of its agent. A chat runs the user's own instead, as their shell
    /// would, if that is new enough for the adapter.
    pub async fn prefer_own_program(&self, profile: &Profile, user: &mut Environment) {
        let Some(agent) = agents::of(profile) else { return };
        let Some(agents::Adapter { variable, oldest }) = agent.launch().adapter else { return };
        let is_chosen = user.get(variable).is_some() || profile.env.contains_key(variable);
        let found = find(agent.name().as_ref(), &user.search_path(), &user.home());
        let words = found.map(|it| os::shims::words(&[it.into()], user, &user.home()));
        // An adapter is given one program, and can't start a batch file.
        let program = match words.as_deref() {
            Some([program]) if !is_chosen && !os::shims::is_batch_file(program.as_ref()) => {
                PathBuf::from(program)
            }
            _ => return,
        };
        // An agent may write to its home even to give its version, unless that folder is missing.
        let mut homeless = user.clone();
        homeless.set(agent.recipe().variable, self.paths.runtime.join("none"));
        if self.versions.of(&program, &homeless, oldest).await.is_some_and(|found| found >= oldest)
        {
            user.set(variable, program);
        }
    }
}

pub fn find(program: &Path, folders: &[PathBuf], base: &Path) -> Option<PathBuf> {
    which::which_in(program, std::env::join_paths(folders).ok(), base).ok()
}

fn is_node_script(program: &Path) -> bool {
    let mut start = [0; 19];
    let read = std::fs::File::open(program).and_then(|mut file| file.read_exact(&mut start));
    (read.is_ok() && &start == b"#!/usr/bin/env node") || os::shims::is_batch_file(program)
}
