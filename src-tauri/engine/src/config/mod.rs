//! config.toml: the user's settings and agent profiles.

mod file;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use file::ConfigFile;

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

const BUILT_IN: [(&str, &str, &[&str]); 4] = [
    ("claude", "Claude Code", &["claude-agent-acp"]),
    ("codex", "Codex", &["codex-acp"]),
    ("gemini", "Gemini CLI", &["gemini", "--acp"]),
    ("opencode", "OpenCode", &["opencode", "acp"]),
];

impl Profile {
    pub fn is_built_in(&self) -> bool {
        BUILT_IN.iter().any(|(name, ..)| *name == self.name)
    }

    pub fn title(&self) -> &str {
        let built_in = BUILT_IN.iter().find(|(name, ..)| *name == self.name);
        built_in.map_or(&self.name, |(_, title, _)| title)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub default_agent: Option<String>,
    pub quick_shortcut: String,
    pub incognito_shortcut: String,
    pub agents: BTreeMap<String, Profile>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            default_agent: None,
            quick_shortcut: "Ctrl+Alt+Space".to_owned(),
            incognito_shortcut: "Ctrl+Alt+Shift+Space".to_owned(),
            agents: BTreeMap::new(),
        }
    }
}

impl Config {
    /// An error starts with the line that it is on.
    fn parse(text: &str) -> Result<Self, String> {
        let at = |span: Option<std::ops::Range<usize>>, message: &str| {
            let before = &text.as_bytes()[..span.map_or(0, |span| span.start).min(text.len())];
            format!("line {}: {message}", before.split(|byte| *byte == b'\n').count())
        };
        let document = toml_edit::Document::parse(text).map_err(|e| at(e.span(), e.message()))?;
        let config: Self = toml_edit::de::from_str(text).map_err(|e| at(e.span(), e.message()))?;
        for profile in config.profiles() {
            if let Some(mistake) = profile.mistake() {
                let table = document.get("agents").and_then(|agents| agents.get(&profile.name));
                let message = format!("the agent \"{}\" {mistake}", profile.name);
                return Err(at(table.and_then(toml_edit::Item::span), &message));
            }
        }
        Ok(config)
    }

    /// The built-in agents, with the file's changes to them, and then the user's own.
    pub fn profiles(&self) -> Vec<Profile> {
        let mut own = self.agents.clone();
        let built_in = BUILT_IN.map(|(name, _, command)| {
            let mut profile = own.remove(name).unwrap_or_default();
            if profile.command.is_empty() {
                profile.command = command.iter().map(|word| (*word).to_owned()).collect();
            }
            (name.to_owned(), profile)
        });
        built_in.into_iter().chain(own).map(|(name, profile)| Profile { name, ..profile }).collect()
    }
}

impl Profile {
    fn mistake(&self) -> Option<&'static str> {
        let is_variable = |name: &String| !name.is_empty() && !name.contains(['=', '\0']);
        if self.name.trim().is_empty() {
            Some("needs a name")
        } else if self.command.first().is_none_or(String::is_empty) {
            Some("needs a command, such as command = [\"my-agent\", \"--acp\"]")
        } else if !self.home_env.iter().chain(self.env.keys()).all(is_variable) {
            Some("has a variable name that is empty or holds \"=\"")
        } else if !self.share.is_empty() && self.home_env.is_none() && !self.is_built_in() {
            Some("has `share` but no `home_env` to share into")
        } else {
            None
        }
    }
}
