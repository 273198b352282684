//! What a private home notes about itself, so that any later process can finish with it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::credentials::Credential;
use super::files;
use super::keyring::Twins;
use super::sign_in::SignInSettings;
use crate::Result;

const MANIFEST: &str = "manifest.json";
const SESSIONS: &str = "sessions.jsonl";
pub const FILES: [&str; 2] = [MANIFEST, SESSIONS];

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
    pub keyring: Option<Twins>,
    /// The user's data folder, and the entries of its twin that hold our records.
    pub data_folder: Option<(PathBuf, BTreeSet<String>)>,
    /// A short path to the temporary folder, outside the home.
    pub temp_link: Option<PathBuf>,
    /// What was copied or linked in, to be taken out again when the original has gone.
    pub shared: BTreeSet<PathBuf>,
}

impl Manifest {
    /// A home that was never prepared has an empty one.
    pub fn read(home: &Path) -> Result<Self> {
        match fs_err::read(home.join(MANIFEST)) {
            Ok(bytes) => Ok(serde_json::from_slice(&bytes)?),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            Err(error) => Err(error.into()),
        }
    }

    pub fn write(&self, home: &Path) -> Result<()> {
        Ok(files::write_private(&home.join(MANIFEST), &serde_json::to_vec(self)?)?)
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
    let mut file = fs_err::File::options().create(true).append(true).open(home.join(SESSIONS))?;
    // The newline comes first, so that a line cut short by a crash spoils no other.
    Ok(file.write_all(format!("\n{line}").as_bytes())?)
}

pub fn sessions(home: &Path) -> Vec<Session> {
    let text = fs_err::read_to_string(home.join(SESSIONS)).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}
