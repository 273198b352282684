//! Reads hooks, plugins and MCP servers from settings. The agents agree on how these are written.

use std::path::{Path, PathBuf};

use model::AddOnKind;
use os::files;
use serde_json::Value;

/// What a private home's settings can do about one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Switch {
    Own,
    /// It goes only with all the others.
    Shared,
    /// An administrator or the project has the last word.
    None,
}

#[derive(Debug, Clone)]
pub struct Found {
    pub kind: AddOnKind,
    /// For a hook, its event.
    pub name: String,
    pub file: PathBuf,
    pub switch: Switch,
    /// As the settings have it.
    pub entry: Value,
    /// A hook's group among its event's, and its place in that group.
    pub position: (usize, usize),
}

impl Found {
    pub fn new(kind: AddOnKind, name: &str, file: &Path, switch: Switch, entry: &Value) -> Self {
        let (name, file, entry) = (name.to_owned(), file.to_owned(), entry.clone());
        Self { kind, name, file, switch, entry, position: (0, 0) }
    }

    /// From `{EVENT: [{hooks: [HOOK]}]}`.
    pub fn hooks(events: &Value, file: &Path, switch: Switch) -> Vec<Self> {
        let mut found = Vec::new();
        for (event, groups) in events.as_object().into_iter().flatten() {
            for (group, hooks) in items(groups).enumerate() {
                found.extend(items(&hooks["hooks"]).enumerate().map(|(place, hook)| Self {
                    position: (group, place),
                    ..Self::new(AddOnKind::Hook, event, file, switch, hook)
                }));
            }
        }
        found
    }

    /// From `{NAME: ENTRY}`, less those that say they are off.
    pub fn named(kind: AddOnKind, entries: &Value, file: &Path, switch: Switch) -> Vec<Self> {
        (entries.as_object().into_iter().flatten())
            .filter(|(_, entry)| **entry != false && entry["enabled"] != false)
            .map(|(name, entry)| Self::new(kind, name, file, switch, entry))
            .collect()
    }

    /// The plugins of an agent that loads each folder in this one.
    pub fn folders(folder: &Path) -> Vec<Self> {
        let plugin = |name: std::ffi::OsString| {
            let (file, name) = (folder.join(&name), name.to_string_lossy());
            let is_one = file.is_dir() && !files::is_hidden(&file);
            is_one.then(|| Self::new(AddOnKind::Plugin, &name, &file, Switch::Own, &Value::Null))
        };
        files::names(folder).into_iter().filter_map(plugin).collect()
    }

    /// What it runs, with the arguments, or else where it connects to.
    pub fn command(&self) -> String {
        let parts = ["command", "args", "url", "httpUrl"].map(|key| &self.entry[key]);
        let words = parts.into_iter().flat_map(|part| items(part).chain([part]));
        words.filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Takes these out of `{EVENT: [{hooks: [HOOK]}]}`.
pub fn remove_hooks<'a>(events: Option<&mut Value>, unwanted: impl Iterator<Item = &'a Found>) {
    let Some(events) = events else { return };
    for hook in unwanted {
        let groups = events.get_mut(&hook.name).and_then(Value::as_array_mut);
        let lists =
            groups.into_iter().flatten().filter_map(|it| it.get_mut("hooks")?.as_array_mut());
        lists.for_each(|list| list.retain(|entry| *entry != hook.entry));
    }
}
