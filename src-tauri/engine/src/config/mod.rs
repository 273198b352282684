//! config.toml: the user's settings and agent profiles.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How to start one agent, and how to keep its records in a private home.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// The table's key. `claude`, `codex`, `gemini` and `opencode` have built-in recipes.
    #[serde(skip)]
    pub name: String,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The variable that points the agent at its private home.
    pub home_env: Option<String>,
    /// The user's files and folders that are linked into that home. `~` is allowed.
    pub share: Vec<String>,
}
