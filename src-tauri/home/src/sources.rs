//! What an agent was started from, to tell whether one started now would be the same.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use os::files;
use serde_json::Value;

/// Deep enough for `skills/NAME/SKILL.md`.
const DEPTH: usize = 3;

type HasChanged = Box<dyn Fn(SystemTime) -> bool + Send + Sync>;

/// The user's files that a recipe took in, or that its agent reads where they are.
pub struct Sources(Option<Vec<HasChanged>>);

impl Sources {
    pub(crate) fn noted() -> Self {
        Self(Some(Vec::new()))
    }

    /// For a terminal or a command, which is never started ahead of need.
    pub(crate) fn ignored() -> Self {
        Self(None)
    }

    /// A file, or a folder's list of names. It may be missing.
    pub fn file(&mut self, path: &Path) {
        let Some(checks) = &mut self.0 else { return };
        let (path, existed) = (path.to_owned(), path.exists());
        checks.push(Box::new(move |since| path.exists() != existed || is_newer(&path, since)));
    }

    /// A folder with what is in it, but for the names that the agent writes there by itself.
    pub fn tree(&mut self, path: &Path, own: &'static [&'static str]) {
        let path = path.to_owned();
        let list = move || {
            let entries = walkdir::WalkDir::new(&path).follow_links(true).max_depth(DEPTH);
            (entries.min_depth(1).into_iter())
                .filter_entry(|entry| !own.iter().any(|name| entry.file_name() == *name))
                .filter_map(|entry| Some(entry.ok()?.into_path()))
                .collect()
        };
        self.listed(list);
    }

    /// Whichever files `list` gives at the time.
    pub(crate) fn listed(&mut self, list: impl Fn() -> Vec<PathBuf> + Send + Sync + 'static) {
        let Some(checks) = &mut self.0 else { return };
        let count = list().len();
        checks.push(Box::new(move |since| {
            let now = list();
            now.len() != count || now.iter().any(|path| is_newer(path, since))
        }));
    }

    /// A file that its agent rewrites all the time. Only what `read` gives of it counts.
    pub fn gist(
        &mut self,
        path: &Path,
        gist: Value,
        read: impl Fn() -> Value + Send + Sync + 'static,
    ) {
        let Some(checks) = &mut self.0 else { return };
        let path = path.to_owned();
        checks.push(Box::new(move |since| is_newer(&path, since) && read() != gist));
    }

    /// `time` is by the clock that stamps files.
    pub(crate) fn changed_since(&self, time: SystemTime) -> bool {
        self.0.as_ref().is_none_or(|checks| checks.iter().any(|has_changed| has_changed(time)))
    }
}

fn is_newer(path: &Path, time: SystemTime) -> bool {
    let both = [path.symlink_metadata(), path.metadata()];
    both.iter().flatten().any(|found| files::changed(found) >= time)
}
