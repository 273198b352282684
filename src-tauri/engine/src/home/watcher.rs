//! Hands credentials back the moment that an agent changes them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use notify::{RecursiveMode, Watcher as _};

use super::credentials::{Outcome, QUIET};
use super::files;
use super::manifest::Manifest;
use crate::Result;

/// How often to look when the system has no watch to spare, or after a failure.
const RETRY: Duration = Duration::from_millis(500);

enum Signal {
    Changed,
    Stop,
}

/// Stops when dropped.
pub struct Watcher {
    signals: Sender<Signal>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    pub fn start(home: &Path, manifest: Manifest) -> Result<Self> {
        let (signals, inbox) = mpsc::channel();
        let home = home.to_owned();
        let changes = signals.clone();
        let thread = std::thread::Builder::new().name("credentials".into()).spawn(move || {
            let watch = watch(watched_files(&home, &manifest), changes);
            loop {
                let wait = match settle(&home, &manifest) {
                    Ok(Outcome::Unfinished) => QUIET,
                    Ok(Outcome::Settled) if watch.is_ok() => Duration::MAX,
                    // The purge tries once more, and reports what fails.
                    _ => RETRY,
                };
                match inbox.recv_timeout(wait) {
                    Ok(Signal::Changed) | Err(RecvTimeoutError::Timeout) => {}
                    Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => break,
                }
            }
            // A saved chat's agent stops long before its purge.
            if let Err(error) = settle(&home, &manifest) {
                tracing::warn!(%error, "could not hand back a sign-in");
            }
        })?;
        Ok(Self { signals, thread: Some(thread) })
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        let _ = self.signals.send(Signal::Stop);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn watched_files(home: &Path, manifest: &Manifest) -> BTreeSet<PathBuf> {
    // macOS reports events under resolved paths.
    let home = home.canonicalize().unwrap_or_else(|_| home.to_owned());
    manifest.credentials.iter().map(|credential| home.join(&credential.private)).collect()
}

fn watch(paths: BTreeSet<PathBuf>, changes: Sender<Signal>) -> Result<impl notify::Watcher> {
    let folders: BTreeSet<_> = paths.iter().map(|path| files::parent(path).to_owned()).collect();
    let mut watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
        let matters = event.map_or(true, |event| {
            let ours = event.paths.iter().any(|path| paths.contains(path));
            event.need_rescan() || (ours && !event.kind.is_access())
        });
        if matters {
            let _ = changes.send(Signal::Changed);
        }
    })?;
    for folder in &folders {
        watcher.watch(folder, RecursiveMode::NonRecursive)?;
    }
    Ok(watcher)
}

/// One file's failure doesn't hold up the others.
fn settle(home: &Path, manifest: &Manifest) -> Result<Outcome> {
    let mut result = Ok(Outcome::Settled);
    for credential in &manifest.credentials {
        match credential.hand_back(home, true) {
            Ok(Outcome::Settled) => {}
            other => result = other.map_err(Into::into),
        }
    }
    result
}
