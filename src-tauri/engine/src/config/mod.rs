//! config.toml: the user's settings and agent profiles.

mod file;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use file::ConfigFile;
pub use home::Profile;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub default_agent: Option<String>,
    pub quick_shortcut: String,
    pub incognito_shortcut: String,
    pub stay_on_top: bool,
    /// Whether the desktop tells of each new secret in a chat.
    pub watch_secrets: bool,
    /// More folders to make private, whose changes are records.
    pub private: Vec<PathBuf>,
    /// Paths whose changes are records wherever they are private already.
    pub always_discard: Vec<PathBuf>,
    pub agents: BTreeMap<String, Profile>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            default_agent: None,
            quick_shortcut: "Ctrl+Alt+Space".to_owned(),
            incognito_shortcut: "Ctrl+Alt+Shift+Space".to_owned(),
            stay_on_top: false,
            watch_secrets: true,
            private: Vec::new(),
            always_discard: Vec::new(),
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
        for (key, paths) in
            [("private", &config.private), ("always_discard", &config.always_discard)]
        {
            if let Some(path) =
                paths.iter().find(|path| !path.is_absolute() && !path.starts_with("~"))
            {
                let message =
                    format!("\"{}\" is not a full path, such as \"~/.tool\"", path.display());
                return Err(at(document.get(key).and_then(toml_edit::Item::span), &message));
            }
        }
        for profile in config.profiles() {
            if let Some(mistake) = mistake(&profile) {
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
        let built_in = agents::ALL.iter().map(|agent| agent.name());
        let built_in: Vec<_> =
            built_in.map(|name| (name.to_owned(), own.remove(name).unwrap_or_default())).collect();
        built_in.into_iter().chain(own).map(|(name, table)| agents::resolve(name, table)).collect()
    }
}

fn mistake(profile: &Profile) -> Option<&'static str> {
    let is_variable = |name: &String| !name.is_empty() && !name.contains(['=', '\0']);
    if profile.name.trim().is_empty() {
        Some("needs a name")
    } else if profile.command.first().is_none_or(String::is_empty) {
        Some("needs a command, such as command = [\"my-agent\", \"--acp\"]")
    } else if !profile.home_env.iter().chain(profile.env.keys()).all(is_variable) {
        Some("has a variable name that is empty or holds \"=\"")
    } else if !profile.share.is_empty() && profile.home_env.is_none() && !profile.is_built_in() {
        Some("has `share` but no `home_env` to share into")
    } else {
        None
    }
}
