//! How a home was when its occupant started, to tell afterwards what was changed in it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use os::change::OwnFolder;
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edits::Keys;

/// Its times are by the clock that stamps files. It is removed once the changes are held.
#[derive(Serialize, Deserialize)]
pub struct Furnished {
    pub started: SystemTime,
    #[serde(skip, default = "epoch")]
    pub finished: SystemTime,
    /// Paths in the home, each with the real one that it stands for.
    pub yours: Vec<(PathBuf, PathBuf)>,
    pub temp: Option<(PathBuf, PathBuf)>,
    /// Each agent's private folder by its full path, with its real one.
    pub twins: Vec<(PathBuf, PathBuf)>,
    pub settings: Vec<WatchedSettings>,
    /// The project's top folders, each with the hidden names that it had.
    pub projects: Vec<(PathBuf, BTreeSet<String>)>,
}

#[derive(Serialize, Deserialize)]
pub struct WatchedSettings {
    pub private: PathBuf,
    pub real: PathBuf,
    pub keys: Keys,
    pub before: Value,
}

fn epoch() -> SystemTime {
    UNIX_EPOCH
}

impl Default for Furnished {
    fn default() -> Self {
        let (yours, temp, twins, settings, projects) = Default::default();
        Self { started: epoch(), finished: epoch(), yours, temp, twins, settings, projects }
    }
}

impl Furnished {
    pub const FILE: &str = "furnished.json";

    pub fn begin(home: &OwnFolder) -> std::io::Result<Self> {
        home.write(Self::FILE, "")?;
        Ok(Self { started: home.join(Self::FILE).metadata()?.modified()?, ..Self::default() })
    }

    pub fn write(&self, home: &OwnFolder) -> std::io::Result<()> {
        home.write(Self::FILE, serde_json::to_vec(self)?)
    }

    pub fn read(home: &Path) -> Option<Self> {
        let read: Self =
            serde_json::from_slice(&std::fs::read(home.join(Self::FILE)).ok()?).ok()?;
        Some(Self { finished: files::modified(&home.join(Self::FILE))?, ..read })
    }

    pub fn forget(home: &Path) {
        drop(OwnFolder::open(home).and_then(|home| home.unlink(Self::FILE)));
    }
}
