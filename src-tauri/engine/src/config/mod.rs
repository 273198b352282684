//! config.toml: the user's settings and agent profiles.

mod file;
mod folders;
mod local;
pub mod prompts;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use file::ConfigFile;
pub use folders::{Folder, Folders};
use history::{Described, Description, History};
pub use home::Profile;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub default_agent: Option<String>,
    pub quick_shortcut: String,
    pub incognito_shortcut: String,
    /// The launcher's saved prompts, by name.
    pub prompts: BTreeMap<String, String>,
    pub node: NodeSource,
    pub stay_on_top: bool,
    pub theme: model::Theme,
    /// Whether the desktop tells of each new secret in a chat.
    pub watch_secrets: bool,
    pub local: local::LocalSettings,
    /// More folders to make private, whose changes are records.
    pub private: Vec<PathBuf>,
    /// Paths whose changes are records wherever they are private already.
    pub always_discard: Vec<PathBuf>,
    /// The user's own terms, which masking replaces in every folder.
    pub mask: Vec<String>,
    pub agents: BTreeMap<String, Profile>,
    pub folders: Folders,
    /// More tools whose chats Earlier reads.
    tools: BTreeMap<String, Description>,
}

/// Where a Node is fetched from, if one has to be.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NodeSource {
    pub mirror: Option<String>,
    /// For a mirror that has a build of its own.
    pub sha256: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            default_agent: None,
            quick_shortcut: "Ctrl+Alt+Space".to_owned(),
            incognito_shortcut: "Ctrl+Alt+Shift+Space".to_owned(),
            prompts: BTreeMap::new(),
            node: NodeSource::default(),
            stay_on_top: false,
            theme: model::Theme::System,
            watch_secrets: true,
            local: local::LocalSettings::default(),
            private: Vec::new(),
            always_discard: Vec::new(),
            mask: Vec::new(),
            agents: BTreeMap::new(),
            folders: Folders::default(),
            tools: BTreeMap::new(),
        }
    }
}

impl Config {
    /// An error starts with the line that it is on.
    fn parse(text: &str) -> Result<Self, String> {
        let at = |span: Option<std::ops::Range<usize>>, message: &str| {
            let before = &text.as_bytes()[..span.map_or(0, |span| span.start).min(text.len())];
            let number = before.split(|byte| *byte == b'\n').count();
            let line = text.lines().nth(number - 1).unwrap_or_default();
            let hint = match line.contains('\\') && line.contains('"') {
                true => ". A path with backslashes goes in single quotes",
                false => "",
            };
            format!("line {number}: {message}{hint}")
        };
        let document = toml_edit::Document::parse(text).map_err(|e| at(e.span(), e.message()))?;
        let config: Self = toml_edit::de::from_str(text).map_err(|e| at(e.span(), e.message()))?;
        let folders = config.folders.0.keys().cloned().collect();
        for (key, paths) in [
            ("private", &config.private),
            ("always_discard", &config.always_discard),
            ("folders", &folders),
        ] {
            if let Some(path) =
                paths.iter().find(|path| !path.is_absolute() && !path.starts_with("~"))
            {
                let message =
                    format!("\"{}\" is not a full path, such as \"~/.tool\"", path.display());
                let table = document.get(key).and_then(|all| all.get(path.to_str()?));
                let item = table.or(document.get(key));
                return Err(at(item.and_then(toml_edit::Item::span), &message));
            }
        }
        for profile in config.profiles() {
            if let Some(mistake) = mistake(&profile) {
                let table = document.get("agents").and_then(|agents| agents.get(&profile.name));
                let message = format!("the agent \"{}\" {mistake}", profile.name);
                return Err(at(table.and_then(toml_edit::Item::span), &message));
            }
        }
        for (name, tool) in &config.tools {
            let is_taken = agents::HISTORIES.iter().any(|agent| agent.name() == name);
            let taken = is_taken.then(|| "is built in: give yours another name".to_owned());
            if let Some(mistake) = taken.or_else(|| tool.mistake()) {
                let table = document.get("tools").and_then(|tools| tools.get(name));
                let message = format!("the tool \"{name}\" {mistake}");
                return Err(at(table.and_then(toml_edit::Item::span), &message));
            }
        }
        Ok(config)
    }

    /// Every tool whose chats are read.
    pub fn histories(&self) -> Vec<&'static dyn History> {
        let added = self.tools().into_iter().filter(|it| it.is_read()).map(|it| it as &dyn History);
        agents::HISTORIES.iter().copied().chain(added).collect()
    }

    /// They are read-only, since no test has shown that erasing leaves such a tool working.
    pub fn tools(&self) -> Vec<&'static Described> {
        let tool = |(name, mut tool): (String, Description)| {
            tool.to_delete.get_or_insert_with(|| "Delete them in that tool.".to_owned());
            Described::of(&name, tool)
        };
        self.tools.clone().into_iter().map(tool).collect()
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
