//! The table of agents and recorders. `agents/src/table.toml` has its rows, and explains their keys.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};

use crate::checkpoints::Checkpoints;
use crate::stored::Stored;

#[derive(Default, Deserialize)]
pub struct Table(pub BTreeMap<String, Row>);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    pub title: String,
    pub commands: Vec<String>,
    places: Vec<String>,
    record_places: Vec<String>,
    pub records: Vec<String>,
    pub bookkeeping: BTreeMap<String, Vec<String>>,
    pub sign_in: Vec<String>,
    pub collections: Vec<String>,
    pub real: Vec<String>,
    pub worktrees: Option<String>,
    pub variables: BTreeMap<String, String>,
    pub histories: Vec<String>,
    pub in_project: Vec<String>,
    pub(crate) checkpoints: Option<Checkpoints>,
    pub plugins: Vec<String>,
    pub hooks: Vec<String>,
    pub servers: Vec<String>,
    pub signs: Vec<String>,
    pub moves: Vec<String>,
    pub caveat: Option<String>,
    /// For Earlier.
    chats: serde::de::IgnoredAny,
}

/// A folder that is private, or a file in one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    pub(crate) path: Stored,
    /// The row that says what is what in it. With none, it is all records.
    pub(crate) row: Option<String>,
}

impl Place {
    pub fn of_records(path: PathBuf) -> Self {
        Self { path: Stored(path), row: None }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn resolved(self) -> Self {
        Self { path: Stored(files::resolved(&self.path)), ..self }
    }
}

impl Table {
    pub fn parse(text: &str) -> Result<Self, toml_edit::de::Error> {
        toml_edit::de::from_str(text)
    }

    /// The name of the row of the agent that this program starts.
    pub fn agent(&self, program: &str) -> Option<&str> {
        let mut rows = self.0.iter();
        rows.find(|(_, row)| row.commands.iter().any(|it| it == program)).map(|(name, _)| &**name)
    }

    /// Where this user's are, whether or not they exist.
    pub fn places_of(&self, name: &str, user: &Environment) -> Vec<Place> {
        let Some(row) = self.0.get(name) else { return Vec::new() };
        let folders = |texts: &[String]| texts.iter().flat_map(|it| user.places(it)).collect();
        let (mixed, records): (Vec<_>, Vec<_>) =
            (folders(&row.places), folders(&row.record_places));
        let mixed = mixed.into_iter().map(|it| Place { path: Stored(it), row: Some(name.into()) });
        mixed.chain(records.into_iter().map(Place::of_records)).collect()
    }

    pub fn places(&self, user: &Environment) -> Vec<Place> {
        self.0.keys().flat_map(|name| self.places_of(name, user)).collect()
    }

    pub fn row_of(&self, place: &Place) -> Option<&Row> {
        self.0.get(place.row.as_ref()?)
    }
}

impl Row {
    /// Whether this entry of its place holds records, a sign-in or worktrees.
    pub fn is_its_own(&self, name: &str) -> bool {
        let mut all = self.records.iter().chain(&self.sign_in).chain(&self.worktrees);
        all.any(|pattern| glob::Pattern::new(pattern).is_ok_and(|it| it.matches(name)))
    }
}
