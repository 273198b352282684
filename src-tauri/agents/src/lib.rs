//! One folder for each agent: how it starts, its recipe, its transcripts and its quirks.
//!
//! **Invariant:** no code outside these folders names an agent.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod agent;
mod common;
mod offer;
mod resuming;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use acp::Quirks;
use changes::Table;
use history::{History, Holdings};
use home::{Account, Profile, Recipe};

pub use self::agent::{Accounts, Adapter, Agent, Launch, Rehearsal};
pub use self::offer::{OFFERS, Offer};
pub use self::resuming::{Meant, Resuming};
pub use self::tools::TOOLS;

mod claude;
mod codex;
mod gemini;
mod opencode;
mod qwen;

/// The first that is installed is the default.
pub const ALL: &[&dyn Agent] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode, &qwen::Qwen];

const TABLE_TEXT: &str = include_str!("table.toml");
pub static TABLE: LazyLock<Table> =
    LazyLock::new(|| Table::parse(TABLE_TEXT).expect("every test reads it"));
pub static RECIPES: LazyLock<Vec<&Recipe>> =
    LazyLock::new(|| ALL.iter().map(|agent| agent.recipe()).collect());
pub static HISTORIES: LazyLock<Vec<&dyn History>> = LazyLock::new(|| {
    let tools = TOOLS.iter().filter(|tool| tool.is_read()).map(|tool| *tool as &dyn History);
    ALL.iter().filter_map(|agent| agent.history()).chain(tools).collect()
});

/// Completes a table of config.toml. One of another name gets a built-in agent's recipe by naming
/// that agent's own variable.
pub fn resolve(name: String, mut table: Profile) -> Profile {
    let variable = table.own_variable();
    let named = ALL.iter().find(|agent| agent.name() == name);
    let agent =
        named.or_else(|| ALL.iter().find(|agent| Some(agent.recipe().variable) == variable));
    if let Some(agent) = named.filter(|_| table.command.is_empty()) {
        table.command = agent.launch().command.iter().map(ToString::to_string).collect();
    }
    let account = agent.filter(|_| named.is_none()).and_then(|it| account(*it, &name, &table));
    Profile { name, agent: agent.map(|agent| agent.name()), account, ..table }
}

/// A table is an account if it also gives that variable a folder.
fn account(agent: &dyn Agent, name: &str, table: &Profile) -> Option<Account> {
    let variable = agent.recipe().variable;
    let own = name.strip_prefix(&format!("{}-", agent.name())).unwrap_or(name);
    Some(Account {
        title: format!("{} ({own})", agent.launch().title),
        variable,
        folder: table.env.get(variable).filter(|folder| !folder.is_empty())?.clone(),
        overriding: agent.accounts()?.overriding,
    })
}

pub fn of(profile: &Profile) -> Option<&'static dyn Agent> {
    ALL.iter().copied().find(|agent| profile.agent == Some(agent.name()))
}

pub fn title(profile: &Profile) -> &str {
    let built_in = of(profile).filter(|_| profile.is_built_in());
    let account = profile.account.as_ref().map(|account| account.title.as_str());
    let known = built_in.map(|agent| agent.launch().title).or(account);
    known.or(offer_of(profile).map(|offer| offer.title)).unwrap_or(&profile.name)
}

pub fn offer_of(profile: &Profile) -> Option<&'static Offer> {
    OFFERS.iter().find(|offer| offer.made(profile))
}

/// How the profile's command is installed, if it is a built-in agent's.
pub fn launch_of(profile: &Profile) -> Option<&'static Launch> {
    let program = profile.command.first()?;
    ALL.iter().map(|agent| agent.launch()).find(|launch| launch.command[0] == program)
}

/// What takes the place of an agent's folder in a private home.
pub fn private_folder(home: &Path, agent: &str) -> PathBuf {
    let recipe = RECIPES.iter().find(|recipe| recipe.name == agent);
    recipe.map_or_else(|| home.to_owned(), |recipe| recipe.private_folder(home))
}

/// What an agent has recorded of its chats in a private home.
pub fn holdings_in(home: &Path, agent: &dyn Agent) -> Option<Holdings> {
    let Recipe { variable, name_in_home, .. } = agent.recipe();
    Some(history::holdings_in_private_home(
        agent.history()?,
        home,
        (variable, &home.join(name_in_home)),
    ))
}

/// An agent's sessions in a private home, followed for as long as this is kept.
pub fn chats_in(
    home: &Path,
    agent: &dyn Agent,
    on_change: impl Fn() + Send + Sync + 'static,
) -> Option<history::Earlier> {
    let Recipe { variable, name_in_home, .. } = agent.recipe();
    let user = history::private_home_variables(home, (variable, &home.join(name_in_home)));
    let sought = history::Sought { agents: vec![agent.history()?], ..Default::default() };
    Some(history::Earlier::new(sought, user, move |_| on_change()))
}

pub fn quirks_of(greeting: &str) -> &'static Quirks {
    let found = ALL.iter().filter_map(|agent| agent.quirks()).find(|(name, _)| *name == greeting);
    found.map_or(&Quirks::NONE, |(_, quirks)| quirks)
}
