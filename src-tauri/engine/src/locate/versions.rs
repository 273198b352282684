//! The versions of the Nodes and agents found so far. Asking one takes longer than opening a chat.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use os::environment::Environment;
use tokio::sync::Mutex;

type Version = [u32; 3];

#[derive(Default)]
pub struct Versions(Mutex<HashMap<PathBuf, (Option<SystemTime>, Version)>>);

impl Versions {
    /// One that was too old is asked again: a version manager may have changed what it runs.
    pub async fn of(&self, program: &Path, user: &Environment, least: Version) -> Option<Version> {
        let modified = program.metadata().and_then(|file| file.modified()).ok();
        let mut known = self.0.lock().await;
        if let Some(&(then, version)) = known.get(program)
            && then == modified
            && version >= least
        {
            return Some(version);
        }
        let version = ask_version(program, user).await?;
        known.insert(program.to_owned(), (modified, version));
        Some(version)
    }

    pub async fn forget(&self) {
        self.0.lock().await.clear();
    }
}

async fn ask_version(program: &Path, user: &Environment) -> Option<Version> {
    let mut command = tokio::process::Command::from(os::shims::command(program, user));
    os::processes::unseen(command.as_std_mut());
    command.arg("--version").stdin(Stdio::null()).kill_on_drop(true);
    let output =
        tokio::time::timeout(Duration::from_secs(10), command.output()).await.ok()?.ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse);
    Some([numbers.next()?, numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)])
}
