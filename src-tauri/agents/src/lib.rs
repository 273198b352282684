//! One folder for each agent: how it starts, its recipe, its transcripts and its quirks.
//!
//! **Invariant:** no code outside these folders names an agent.

#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use acp::Quirks;
use history::History;
use home::{Profile, Recipe};

mod claude;
mod codex;
mod gemini;
mod opencode;

/// The first that is installed is the default.
pub const ALL: &[&dyn Agent] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode];

pub static RECIPES: LazyLock<Vec<&Recipe>> =
    LazyLock::new(|| ALL.iter().map(|agent| agent.recipe()).collect());
pub static HISTORIES: LazyLock<Vec<&dyn History>> =
    LazyLock::new(|| ALL.iter().filter_map(|agent| agent.history()).collect());

pub trait Agent: Sync {
    fn launch(&self) -> &'static Launch;

    /// How to keep its records in a private home.
    fn recipe(&self) -> &'static Recipe;

    /// How Earlier reads its chats, and how Forget erases one.
    fn history(&self) -> Option<&'static dyn History> {
        None
    }

    /// The name in its greeting, and where it departs from ACP.
    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        None
    }

    /// Whether it keeps an "always allow" in memory or in its private home, and not in the project.
    fn keeps_approvals_private(&self) -> bool {
        false
    }

    /// The name of its profile and of its own command.
    fn name(&self) -> &'static str {
        self.recipe().name
    }
}

pub struct Launch {
    pub title: &'static str,
    /// Starts it as an ACP agent.
    pub command: &'static [&'static str],
    /// The npm package of that command.
    pub package: &'static str,
    /// Set if that command is an adapter, which Sennight offers to install.
    pub adapter: Option<Adapter>,
}

/// It comes with a copy of its agent, but can drive the user's own.
pub struct Adapter {
    /// The variable that names the program to drive.
    pub variable: &'static str,
    /// The oldest release that it can drive.
    pub oldest: [u32; 3],
}

/// Completes a table of config.toml. One of another name gets a built-in agent's recipe by naming
/// that agent's own variable.
pub fn resolve(name: String, mut table: Profile) -> Profile {
    let variable = table.home_env.as_deref().filter(|variable| !home::is_general(variable));
    let named = ALL.iter().find(|agent| agent.name() == name);
    let agent =
        named.or_else(|| ALL.iter().find(|agent| Some(agent.recipe().variable) == variable));
    if let Some(agent) = named.filter(|_| table.command.is_empty()) {
        table.command = agent.launch().command.iter().map(ToString::to_string).collect();
    }
    Profile { name, agent: agent.map(|agent| agent.name()), ..table }
}

pub fn of(profile: &Profile) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| profile.agent == Some(agent.name()))
}

pub fn title(profile: &Profile) -> &str {
    let built_in = of(profile).filter(|_| profile.is_built_in());
    built_in.map_or(&profile.name, |agent| agent.launch().title)
}

/// How the profile's command is installed, if it is a built-in agent's.
pub fn launch_of(profile: &Profile) -> Option<&'static Launch> {
    let program = profile.command.first()?;
    ALL.iter().map(|agent| agent.launch()).find(|launch| launch.command[0] == program)
}

pub fn quirks_of(greeting: &str) -> &'static Quirks {
    let found = ALL.iter().filter_map(|agent| agent.quirks()).find(|(name, _)| *name == greeting);
    found.map_or(&Quirks::NONE, |(_, quirks)| quirks)
}
