//! The user's environment variables, as agents and shells should start from them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// Names the space that a process runs in.
pub const SPACE_VAR: &str = "SENNIGHT_SPACE";
/// Holds, as JSON, the values that a space's redirects replaced.
const OUTER_VAR: &str = "SENNIGHT_OUTER";

/// A whole environment. The engine never reads the process's own, so tests pass a cleared one.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn of_this_process() -> Self {
        std::env::vars_os().collect()
    }

    /// An empty value counts as unset, as it does for the agents and in the XDG rules.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let value = self.0.get(&key(name))?;
        (!value.is_empty()).then_some(value)
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.0.insert(key(name), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.0.remove(&key(name));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.0.iter()
    }

    pub fn home(&self) -> PathBuf {
        let name = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        let home = self.get(name).map(PathBuf::from);
        home.or_else(std::env::home_dir).unwrap_or_default()
    }

    /// The folder that `name` points at, or else `default` under the home folder.
    pub fn folder(&self, name: &str, default: &str) -> PathBuf {
        self.get(name).map_or_else(|| self.home().join(default), |path| self.expand(path))
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        self.get("PATH").iter().flat_map(std::env::split_paths).collect()
    }

    /// Sets PATH, keeping only the first of any folder that is listed twice.
    pub fn set_search_path(&mut self, mut folders: Vec<PathBuf>) {
        let mut seen = std::collections::HashSet::new();
        folders.retain(|folder| seen.insert(folder.clone()));
        if let Ok(path) = std::env::join_paths(folders) {
            self.set("PATH", path);
        }
    }

    /// Resolves a leading `~`.
    pub fn expand(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.home().join(rest))
    }

    /// Sets a variable for a space, and notes the user's own value for [`Self::outer_values`].
    pub fn redirect(&mut self, name: &str, value: impl Into<OsString>) {
        let mut outer = self.outer_values();
        let own = self.0.get(&key(name));
        outer
            .entry(name.to_owned())
            .or_insert_with(|| own.map(|value| value.to_string_lossy().into_owned()));
        self.set(OUTER_VAR, serde_json::json!(outer).to_string());
        self.set(name, value);
    }

    /// What each redirected variable was outside the space. `None` stands for unset.
    ///
    /// A `sennight` started inside a space restores these, or it would take the space's
    /// folders for the user's.
    pub fn outer_values(&self) -> BTreeMap<String, Option<String>> {
        let noted = self.get(OUTER_VAR).and_then(OsStr::to_str);
        let mut outer: BTreeMap<_, _> =
            noted.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        outer.insert(OUTER_VAR.to_owned(), None);
        outer
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(k, v)| (key(k), v.into())).collect())
    }
}

/// Windows ignores letter case in variable names.
fn key(name: impl Into<OsString>) -> OsString {
    let name = name.into();
    if cfg!(windows) { name.to_ascii_uppercase() } else { name }
}
