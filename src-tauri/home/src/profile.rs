//! One `[agents.…]` table of config.toml.

use std::collections::BTreeMap;

use serde::Deserialize;

/// How to start one agent, and how to keep its records in a private home.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The table's key.
    #[serde(skip)]
    pub name: String,
    /// The built-in agent that it starts, if any. This is decided once, as the file is read.
    #[serde(skip)]
    pub agent: Option<&'static str>,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The variable that points the agent at its private home.
    pub home_env: Option<String>,
    /// The user's files and folders that are linked into that home. `~` is allowed.
    pub share: Vec<String>,
}

impl Profile {
    /// Whether it exists even without a table.
    pub fn is_built_in(&self) -> bool {
        self.agent == Some(&self.name)
    }

    pub fn has_recipe(&self) -> bool {
        self.agent.is_some() || self.home_env.is_some()
    }
}
