//! Private homes: each agent and shell keeps its records in a folder of its space, and still
//! finds the user's sign-in, settings and skills there.
//!
//! **Invariant:** it names no agent, and changes nothing of the user's without a line on the receipt.

mod approvals;
pub mod backstop;
mod builder;
mod commands;
mod credentials;
mod hand_back;
mod handle;
mod keyring;
pub(crate) mod manifest;
mod outside;
mod profile;
pub mod recipes;
mod renewal;
mod settings;
mod shell;
mod sign_in;
#[cfg(all(test, unix))]
mod tests;
mod watcher;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use builder::Builder;
pub use hand_back::hand_back;
pub use handle::Home;
pub use manifest::record_session;
use model::{Context, Error, Result};
use os::environment::Environment;
pub use profile::Profile;
use recipes::RECIPES;
pub use recipes::Recipe;
pub use renewal::Renewal;
use sha2::{Digest, Sha256};
pub use shell::leave_outer_space;
use shell::programs;

const PREPARING: &str = "Could not prepare the private home";

pub struct Plan<'a> {
    /// Every built-in agent's.
    pub recipes: &'static [&'static Recipe],
    pub user: &'a Environment,
    /// An existing folder for one chat, terminal or command. It may have been prepared before.
    pub home: &'a Path,
    pub work: &'a Path,
    /// `work` is our own folder.
    pub scratch: bool,
    pub incognito: bool,
}

/// Keep it for as long as the child runs: it hands refreshed credentials back.
pub struct PrivateHome {
    /// The child's whole environment.
    pub env: Environment,
    /// Set for an agent's own home, where we know how it renews its sign-in.
    pub renewal: Option<Renewal>,
    /// What the user should know about how the agent was started.
    pub notice: Option<String>,
    _watcher: watcher::Watcher,
}

pub fn require_recipe(profile: &Profile) -> Result<()> {
    if profile.has_recipe() { Ok(()) } else { Err(no_recipe(&profile.name)) }
}

pub fn for_agent(plan: &Plan, profile: &Profile) -> Result<PrivateHome> {
    if plan.incognito {
        require_recipe(profile)?;
    }
    let prepare = || {
        let mut builder = Builder::new(plan, Some(profile))?;
        let own = built_in(profile);
        // One agent often runs another, as a tool or an MCP server.
        for recipe in RECIPES {
            let is_own = own.is_some_and(|own| own.name == recipe.name);
            if is_own || (profile.has_recipe() && real_folder(&builder.user, recipe).is_dir()) {
                builder.apply(recipe)?;
            }
        }
        builder.apply_profile(profile, own)?;
        for name in own.iter().map(|recipe| recipe.name).chain([program_name(profile).as_str()]) {
            programs::enter(&mut builder, name)?;
        }
        let renewal = own.and_then(|recipe| builder.renewal(recipe));
        Result::<_>::Ok(PrivateHome { renewal, ..builder.finish()? })
    };
    prepare().context(PREPARING)
}

/// Prepares for any command, and returns the arguments to run in its place.
pub fn for_command(
    plan: &Plan,
    profiles: &[Profile],
    command: &[OsString],
) -> Result<(PrivateHome, Vec<OsString>)> {
    let prepare = || {
        let mut builder = with_every_recipe(plan, profiles, command, shell::is_shell(command))?;
        let command = programs::enter_command(&mut builder, command)?;
        let command = shell::prepare(&mut builder, &command)?;
        Result::<_>::Ok((builder.finish()?, command))
    };
    prepare().context(PREPARING)
}

/// Prepares for a terminal tab, and returns the arguments that start the user's shell.
pub fn for_shell(plan: &Plan, profiles: &[Profile]) -> Result<(PrivateHome, Vec<OsString>)> {
    let prepare = || {
        let mut builder = with_every_recipe(plan, profiles, &[], true)?;
        shell::enclose_terminal(&mut builder);
        let command = shell::users_shell(&builder.user);
        let command = shell::prepare(&mut builder, &command)?;
        shell::stand_in_for_shell(&mut builder);
        Result::<_>::Ok((builder.finish()?, command))
    };
    prepare().context(PREPARING)
}

fn with_every_recipe<'a>(
    plan: &'a Plan,
    profiles: &[Profile],
    command: &[OsString],
    any_project: bool,
) -> Result<Builder<'a>> {
    let mut builder = Builder::new(plan, None)?;
    builder.any_project = any_project;
    RECIPES.iter().try_for_each(|recipe| builder.apply(recipe))?;
    for profile in profiles.iter().filter(|profile| applies_to(profile, command)) {
        builder.apply_profile(profile, built_in(profile))?;
    }
    Ok(builder)
}

/// The private twin of a built-in agent's folder, such as `~/.claude`.
pub fn agent_folder(home: &Path, agent: &str) -> PathBuf {
    match RECIPES.iter().find(|recipe| recipe.name == agent) {
        Some(recipe) => inside(home.join(recipe.twin), recipe),
        None => home.to_owned(),
    }
}

/// The built-in agent whose recipe the profile has.
pub fn built_in_name(profile: &Profile) -> Option<&'static str> {
    built_in(profile).map(|recipe| recipe.name)
}

/// Claude Code's name for a project's folder. It counts in UTF-16, as JavaScript does.
pub fn claude_slug(project: &Path) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    project.to_string_lossy().encode_utf16().map(|u| plain(u).unwrap_or(b'-') as char).collect()
}

/// The built-in agents' normal folders.
pub fn real_folders(user: &Environment) -> impl Iterator<Item = PathBuf> {
    RECIPES.iter().map(|recipe| real_folder(user, recipe))
}

fn real_folder(user: &Environment, recipe: &Recipe) -> PathBuf {
    let folder = user.folder(recipe.variable, recipe.default);
    inside(std::path::absolute(&folder).unwrap_or(folder), recipe)
}

fn inside(folder: PathBuf, recipe: &Recipe) -> PathBuf {
    if recipe.inner.is_empty() { folder } else { folder.join(recipe.inner) }
}

fn built_in(profile: &Profile) -> Option<&'static Recipe> {
    RECIPES.into_iter().find(|recipe| profile.agent == Some(recipe.name))
}

/// Whether other programs than one agent go by this variable.
pub fn is_general(variable: &str) -> bool {
    ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].contains(&variable)
        || variable.starts_with("XDG_")
}

/// What a profile adds to a built-in recipe is for its own command alone.
fn applies_to(profile: &Profile, command: &[OsString]) -> bool {
    built_in(profile).is_none()
        || command.first().map(programs::name_of) == Some(program_name(profile))
}

fn program_name(profile: &Profile) -> String {
    profile.command.first().map_or_else(|| profile.name.clone(), programs::name_of)
}

fn no_recipe(name: &str) -> Error {
    Error::invalid(format!(
        "\"{name}\" has no recipe, so its records would outlive an incognito chat. \
         Give it one in config.toml:\n\n\
         [agents.{name}]\n\
         home_env = \"MY_AGENT_HOME\"         # the variable that moves the agent's folder\n\
         share = [\"~/.my-agent/auth.json\"]  # what to link into the private one"
    ))
}

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
