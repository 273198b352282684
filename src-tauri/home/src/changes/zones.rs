//! What is known of a folder before anything in it is looked at.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Zone {
    /// Its changes are written through.
    Plain,
    /// An agent's settings, skills and plugins.
    Yours,
    Unknown,
    /// The rest of an agent's own folder.
    Agents,
    Temporary,
    /// Caches and logs.
    Records,
}

/// Paths have their links resolved. Of those above a path, the deepest decides.
#[derive(Default)]
pub struct Zones {
    pub known: BTreeMap<PathBuf, Zone>,
    /// Its visible names are plain.
    pub home: PathBuf,
}

impl Zones {
    /// The zone that begins at exactly this path, if any.
    pub fn at(&self, path: &Path) -> Option<Zone> {
        let known = self.known.get(path).copied();
        let is_visible = path.parent() == Some(&self.home) && !os::files::is_hidden(path);
        known.or(is_visible.then_some(Zone::Plain))
    }

    /// Whether a zone that may hold work begins below this folder.
    pub fn has_work_below(&self, folder: &Path) -> bool {
        let is_work = |zone: &Zone| matches!(zone, Zone::Plain | Zone::Yours | Zone::Agents);
        let below = self
            .known
            .range(folder.to_owned()..)
            .take_while(|(known, _)| known.starts_with(folder));
        below.filter(|(known, _)| *known != folder).any(|(_, zone)| is_work(zone))
    }

    /// An overlay's top folder is never plain: a visible one is overlaid as a hidden link's target.
    pub fn add_root(&mut self, root: PathBuf) {
        let above = self.known.iter().filter(|(known, _)| root.starts_with(known));
        // A home folder that is under /tmp is not temporary.
        let mut above = above
            .filter(|(known, _)| !self.home.starts_with(known) || !root.starts_with(&self.home));
        let zone = above.next_back().map_or(Zone::Unknown, |(_, zone)| *zone);
        self.known.insert(root, zone);
    }
}
