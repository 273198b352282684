//! What a private home notes about itself, so that any later process can finish with it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::Result;
use os::change::OwnFolder;
use os::files;
use serde::{Deserialize, Serialize};

use crate::credentials::{Credential, SignInSettings, Twins};

const MANIFEST: &str = "manifest.json";
const SESSIONS: &str = "sessions.jsonl";
pub const FILES: [&str; 3] = [MANIFEST, SESSIONS, OwnFolder::CHANGES];

/// Private paths are relative to the home, so that a home can be moved or copied.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    /// When the latest agent was about to start. No session of its can be older.
    pub started: Option<SystemTime>,
    /// The user's normal agent folders, by agent.
    pub agent_folders: BTreeMap<String, PathBuf>,
    pub credentials: Vec<Credential>,
    pub sign_in_settings: Vec<SignInSettings>,
    pub keyrings: Vec<Twins>,
    /// Version 0.1 knew of one agent with a keyring.
    #[serde(skip_serializing)]
    pub keyring: Option<Twins>,
    /// Where agents' installers put links to their programs.
    pub commands: Vec<PathBuf>,
    /// The user's data folder, in a home of version 0.1, which moved it for every program.
    #[serde(skip_serializing)]
    pub data_folder: Option<(PathBuf, BTreeSet<String>)>,
    /// The stand-ins' folder, if it has to be outside the home.
    pub programs: Option<PathBuf>,
    /// A short path to the temporary folder, outside the home.
    pub temp_link: Option<PathBuf>,
    /// What was copied or linked in, to be taken out again when the original has gone.
    pub shared: BTreeSet<PathBuf>,
}

impl Manifest {
    /// A home that was never prepared has an empty one.
    pub fn read(home: &Path) -> std::io::Result<Self> {
        Ok(files::load_json(&home.join(MANIFEST))?.unwrap_or_default())
    }

    pub fn write(&self, home: &OwnFolder) -> Result<()> {
        Ok(home.write(MANIFEST, serde_json::to_vec(self)?)?)
    }

    pub fn twins(&self) -> impl Iterator<Item = &Twins> {
        self.keyrings.iter().chain(&self.keyring)
    }

    pub fn command_folders(&self) -> impl Iterator<Item = PathBuf> {
        let old = self.data_folder.iter().map(|(data, _)| data.with_file_name("bin"));
        self.commands.iter().cloned().chain(old)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Session {
    pub id: String,
    pub started: SystemTime,
}

/// Notes an agent's session for the backstop.
pub fn record_session(home: &Path, session: &str) -> Result<()> {
    if sessions(home).iter().any(|known| known.id == session) {
        return Ok(());
    }
    let started = Manifest::read(home)?.started.unwrap_or_else(SystemTime::now);
    let line = serde_json::to_string(&Session { id: session.to_owned(), started })?;
    Ok(OwnFolder::open(home)?.append_line(SESSIONS, &line)?)
}

pub fn sessions(home: &Path) -> Vec<Session> {
    let text = fs_err::read_to_string(home.join(SESSIONS)).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
