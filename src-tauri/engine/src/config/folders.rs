//! The `[folders."…"]` tables of config.toml: what holds in a folder and below it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use model::{FolderRule, FolderSetting};
use os::environment::Environment;
use os::files;
use serde::Deserialize;

/// A key that is left out has the value of the nearest folder above that sets it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Folder {
    /// The profile that its new chats get.
    pub agent: Option<String>,
    pub incognito: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(transparent)]
pub struct Folders(pub BTreeMap<PathBuf, Folder>);

impl Folders {
    /// The tables of `dir` and of the folders above it, nearest first. Links are followed.
    fn around(&self, dir: &Path, user: &Environment) -> Vec<(&Path, &Folder)> {
        let dir = files::resolved(&user.expand(dir));
        let real = self.0.iter().map(|(key, it)| (files::resolved(&user.expand(key)), key, it));
        let mut around: Vec<_> = real.filter(|(real, ..)| dir.starts_with(real)).collect();
        // Of two names for one folder, the more private wins.
        around.sort_by_key(|(real, _, it)| (real.components().count(), it.incognito));
        around.into_iter().rev().map(|(_, key, it)| (key.as_path(), it)).collect()
    }

    pub fn rule(&self, dir: &Path, user: &Environment) -> FolderRule {
        let around = self.around(dir, user);
        let marked = around.iter().find(|(_, it)| it.incognito.is_some());
        FolderRule {
            agent: around.iter().find_map(|(_, it)| it.agent.clone()),
            incognito: marked.filter(|(_, it)| it.incognito == Some(true)).map(|(key, _)| {
                format!("{} is always incognito, so no chat there is saved.", key.display())
            }),
        }
    }

    /// The key that `dir` has, by whatever name, or else the one that it would get.
    pub fn key_of(&self, dir: &Path, user: &Environment) -> PathBuf {
        let real = files::resolved(&user.expand(dir));
        let is_it = |key: &&PathBuf| files::resolved(&user.expand(key)) == real;
        let known = self.0.keys().find(|key| *key == dir).or_else(|| self.0.keys().find(is_it));
        known.cloned().unwrap_or_else(|| user.shorten(dir))
    }

    pub fn settings(&self, user: &Environment) -> Vec<FolderSetting> {
        let describe = |(dir, folder): (&PathBuf, &Folder)| FolderSetting {
            dir: dir.clone(),
            agent: folder.agent.clone(),
            incognito: self.rule(dir, user).incognito.is_some(),
        };
        self.0.iter().map(describe).collect()
    }
}
