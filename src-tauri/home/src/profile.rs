//! One `[agents.…]` table of config.toml.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use os::System;
use os::environment::Environment;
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
    /// Set, likewise, if it is one more account of that agent.
    #[serde(skip)]
    pub account: Option<Account>,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The variable that points the agent at its private home.
    pub home_env: Option<String>,
    /// The user's files and folders that are linked into that home. `~` is allowed.
    pub share: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Account {
    /// The agent's, and then its own name in brackets.
    pub title: String,
    /// The variable that leads the agent to `folder`, in which `~` is allowed.
    pub variable: &'static str,
    pub folder: String,
    /// The user's variables that would have it use their first account after all.
    pub overriding: &'static [&'static str],
}

impl Account {
    pub fn choose(&self, user: &mut Environment) {
        self.overriding.iter().for_each(|name| user.remove(name));
        user.set(self.variable, user.expand(&self.folder));
    }
}

impl Profile {
    pub fn set_variables(&self, user: &mut Environment) {
        self.account.iter().for_each(|account| account.choose(user));
        let chosen = self.account.as_ref().map(|account| account.variable);
        let rest = self.env.iter().filter(|(name, _)| Some(name.as_str()) != chosen);
        rest.for_each(|(name, value)| user.set(name, value));
    }

    /// Whether it exists even without a table.
    pub fn is_built_in(&self) -> bool {
        self.agent == Some(&self.name)
    }

    pub fn has_recipe(&self) -> bool {
        self.agent.is_some() || self.home_env.is_some()
    }

    /// The variable in `home_env`, unless other programs than one agent go by it.
    pub fn own_variable(&self) -> Option<&str> {
        self.home_env.as_deref().filter(|variable| !is_general(variable))
    }

    /// Whether `command` is its own, as when that is `node agent.js`.
    pub(crate) fn is_started_by(&self, command: &[OsString]) -> bool {
        !self.command.is_empty()
            && self
                .command
                .iter()
                .map(OsString::from)
                .eq(command.iter().take(self.command.len()).cloned())
    }

    pub(crate) fn program(&self) -> String {
        self.command.first().map_or_else(|| self.name.clone(), program_name)
    }
}

/// Whether other programs than one agent go by this variable.
pub fn is_general(variable: &str) -> bool {
    ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"].contains(&variable)
        || variable.starts_with("XDG_")
}

/// These start the program that one of their arguments names.
pub const RUNNERS: [&str; 6] = ["bunx", "env", "node", "nohup", "npx", "uvx"];

/// The name of the program that `command` starts, past `env`, `npx` and their like.
pub fn program_of(command: &[OsString]) -> String {
    let mut words = command.iter().map(|word| word.to_string_lossy());
    while let Some(word) = words.next() {
        let name = program_name(&*word);
        if ["-u", "--unset"].contains(&&*word) {
            words.next();
        } else if !word.starts_with('-') && !word.contains('=') && !RUNNERS.contains(&&*name) {
            return name;
        }
    }
    command.first().map(program_name).unwrap_or_default()
}

pub fn is_a_shell(program: &str, user: &Environment) -> bool {
    ["bash", "dash", "fish", "ksh", "nu", "pwsh", "sh", "tcsh", "zsh"].contains(&program)
        || user.get("SHELL").is_some_and(|shell| program_name(shell) == program)
}

/// `tool`, from `/bin/tool`, `tool.exe` or `@scope/tool@1.2`.
pub fn program_name(word: impl AsRef<Path>) -> String {
    name_on(System::THIS, &word.as_ref().file_name().unwrap_or_default().to_string_lossy())
}

fn name_on(system: System, file: &str) -> String {
    let name = if system == System::Windows { file.to_lowercase() } else { file.to_owned() };
    let name = name.split('@').next().unwrap_or_default();
    [".exe", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_alone_ignores_the_case_of_a_programs_name() {
        assert_eq!(name_on(System::Windows, "Tool.CMD"), "tool");
        assert_eq!(name_on(System::Linux, "Tool.CMD"), "Tool.CMD");
    }
}
