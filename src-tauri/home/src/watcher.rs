//! While an agent runs: hands a changed sign-in back at once, and takes approvals out of projects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{
    Receiver, RecvTimeoutError, Sender, {self},
};
use std::thread::JoinHandle;
use std::time::Duration;

use model::{Receipt, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use os::files;
use parking_lot::Mutex;

use super::approvals::Projects;
use super::credentials::{Outcome, QUIET};
use super::handle::Home;
use super::keyring::Twins;
use super::manifest::Manifest;
use super::recipes::opencode::ConsoleLogin;

/// How often to look when the system has no watch to spare.
const POLL: Duration = Duration::from_millis(500);
/// gnome-keyring doesn't announce a changed secret, and nor do macOS and Windows.
const KEYRING_POLL: Duration = Duration::from_millis(500);
/// How often to look again at something unfinished, before waiting for its next change.
const RETRIES: u32 = 7;

enum Signal {
    Changed,
    Stop,
}

/// Stops when dropped.
pub struct Watcher {
    threads: Vec<(Sender<Signal>, JoinHandle<()>)>,
    home: PathBuf,
}

impl Watcher {
    pub fn start(home: &Path, manifest: Manifest) -> Result<Self> {
        // macOS reports events under resolved paths.
        let home = home.canonicalize()?;
        let mut watcher = Self { threads: Vec::new(), home: home.clone() };
        if let Some(twins) = manifest.keyring.clone() {
            watcher.spawn(move |_, inbox| follow_keyring(&twins, &inbox))?;
        }
        if let Some(login) = manifest.console.clone().filter(ConsoleLogin::is_in_use) {
            let home = home.clone();
            watcher.spawn(move |_, inbox| follow_console_login(&login, &home, &inbox))?;
        }
        watcher.spawn(move |changes, inbox| Duties::new(home, manifest, changes).run(&inbox))?;
        Ok(watcher)
    }

    fn spawn(
        &mut self,
        work: impl FnOnce(Sender<Signal>, Receiver<Signal>) + Send + 'static,
    ) -> Result<()> {
        let (signals, inbox) = mpsc::channel();
        let own = signals.clone();
        let thread = std::thread::Builder::new().name("home".into()).spawn(|| work(own, inbox))?;
        self.threads.push((signals, thread));
        Ok(())
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        for (signals, thread) in self.threads.drain(..) {
            let _ = signals.send(Signal::Stop);
            let _ = thread.join();
        }
        // A saved chat's agent stops long before its purge, which reports what fails.
        super::hand_back(&self.home, &mut Receipt::default());
    }
}

fn follow_keyring(twins: &Twins, inbox: &Receiver<Signal>) {
    let mut store = None;
    while inbox.recv_timeout(KEYRING_POLL).is_err() {
        // After a failure it connects again: the keyring may have restarted.
        store = store.or_else(|| twins.connect().ok()).filter(|store| twins.sync(store).is_ok());
    }
}

/// Its database changes with every message, so a watch would fire far more often than this.
fn follow_console_login(login: &ConsoleLogin, home: &Path, inbox: &Receiver<Signal>) {
    let mut settled = None;
    while inbox.recv_timeout(POLL).is_err() {
        let times = Some(login.times(home));
        if times != settled && Home::open(home).is_ok_and(|home| login.sync(&home).is_ok()) {
            settled = times;
        }
    }
}

struct Duties {
    home: PathBuf,
    manifest: Manifest,
    projects: Option<Projects>,
    watch: Option<RecommendedWatcher>,
    /// The paths whose events matter.
    wanted: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Duties {
    fn new(home: PathBuf, manifest: Manifest, changes: Sender<Signal>) -> Self {
        let wanted = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let (paths, sessions) = (wanted.clone(), Projects::sessions_folder(&home));
        let watch = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let matters = event.map_or(true, |event| {
                let paths = paths.lock();
                let wanted = |path: &PathBuf| paths.contains(path) || path.starts_with(&sessions);
                event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(wanted))
            });
            if matters {
                let _ = changes.send(Signal::Changed);
            }
        });
        let projects = Home::open(&home).ok().and_then(|home| Projects::of(&home));
        Self { projects, home, manifest, watch: watch.ok(), wanted }
    }

    fn run(mut self, inbox: &Receiver<Signal>) {
        let mut retries = 0;
        loop {
            if let (Some(projects), Ok(home)) = (&mut self.projects, Home::open(&self.home)) {
                // A failure is met again by the purge, which reports it.
                let _ = projects.note_running_sessions(&home);
            }
            let watching = self.watch_folders();
            let mut wait = if watching { Duration::MAX } else { POLL };
            if !self.settle() && retries < RETRIES {
                wait = wait.min(QUIET * (1 << retries));
                retries += 1;
            }
            match inbox.recv_timeout(wait) {
                Ok(Signal::Changed) => retries = 0,
                Err(RecvTimeoutError::Timeout) => {}
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => break,
            }
            if inbox.try_iter().any(|signal| matches!(signal, Signal::Stop)) {
                break;
            }
        }
    }

    /// Watching again is harmless, and catches a folder that was made or replaced meanwhile.
    fn watch_folders(&mut self) -> bool {
        let Some(watch) = &mut self.watch else { return false };
        let credentials = self.manifest.credentials.iter().map(|credential| &credential.private);
        let settings = self.manifest.sign_in_settings.iter().map(|settings| &settings.private);
        let mut wanted: BTreeSet<_> =
            credentials.chain(settings).map(|private| self.home.join(private)).collect();
        for file in self.projects.iter().flat_map(Projects::settings_files) {
            wanted.extend([files::parent(&file).to_owned(), file]);
        }
        let mut folders: BTreeSet<_> =
            wanted.iter().map(|path| files::parent(path).to_owned()).collect();
        folders.insert(Projects::sessions_folder(&self.home));
        *self.wanted.lock() = wanted;
        let failures = (folders.iter().filter(|folder| folder.is_dir()))
            .filter(|folder| watch.watch(folder, RecursiveMode::NonRecursive).is_err());
        failures.count() == 0
    }

    /// Whether nothing is left to do. One failure doesn't hold up the rest.
    fn settle(&mut self) -> bool {
        let Self { home, manifest, projects, .. } = self;
        let Ok(home) = &Home::open(home) else { return true };
        let mut settled = true;
        for credential in &manifest.credentials {
            settled &= matches!(credential.hand_back(home, true), Ok(Outcome::Settled));
        }
        for settings in &manifest.sign_in_settings {
            settled &= settings.hand_back(home).is_ok();
        }
        if let Some(projects) = projects {
            for file in projects.settings_files() {
                settled &= matches!(projects.take_back(home, &file), Ok(Outcome::Settled));
            }
        }
        settled
    }
}
