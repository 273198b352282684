//! While an agent runs: tends its home's reconcilers, so that a changed sign-in goes back at once.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use model::{Receipt, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use os::change::OwnFolder;
use os::files;
use parking_lot::Mutex;

use crate::credentials::QUIET;
use crate::hand_back::{hand_back, reconcilers};
use crate::manifest::Manifest;
use crate::recipe::Recipe;
use crate::reconciler::{Outcome, Pace, Reconciler};

/// How often to look at what can't be watched, or when the system has no watch to spare.
const POLL: Duration = Duration::from_millis(500);
/// How often to look again at something unfinished, before waiting for its next change.
const RETRIES: u32 = 7;

enum Signal {
    Changed,
    Stop,
}

/// Stops when dropped.
pub struct Watcher {
    threads: Vec<(Sender<Signal>, JoinHandle<()>)>,
    recipes: &'static [&'static Recipe],
    home: PathBuf,
}

impl Watcher {
    pub fn start(
        recipes: &'static [&'static Recipe],
        home: &Path,
        manifest: Manifest,
    ) -> Result<Self> {
        // macOS reports events under resolved paths.
        let path = home.canonicalize()?;
        let home = OwnFolder::open(&path)?;
        let mut watcher = Self { threads: Vec::new(), recipes, home: path.clone() };
        let mut watched = Vec::new();
        for mut reconciler in reconcilers(recipes, &home, &manifest) {
            let path = path.clone();
            match reconciler.pace(&home) {
                Pace::OnChange(_) => watched.push(reconciler),
                Pace::Polled => watcher.spawn(move |_, inbox| poll(reconciler, &path, &inbox))?,
                Pace::Never => {}
            }
        }
        watcher.spawn(move |changes, inbox| Watch::new(path, watched, changes).run(&inbox))?;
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
        hand_back(self.recipes, &self.home, &mut Receipt::default());
    }
}

fn poll(mut reconciler: Box<dyn Reconciler>, home: &Path, inbox: &Receiver<Signal>) {
    while inbox.recv_timeout(POLL).is_err() {
        if let Ok(home) = OwnFolder::open(home) {
            reconciler.tend(&home);
        }
    }
}

/// The reconcilers that wait for a file to change. They share one watch, of which a user has few.
struct Watch {
    home: PathBuf,
    reconcilers: Vec<Box<dyn Reconciler>>,
    watch: Option<RecommendedWatcher>,
    /// The paths whose events matter.
    wanted: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Watch {
    fn new(home: PathBuf, reconcilers: Vec<Box<dyn Reconciler>>, changes: Sender<Signal>) -> Self {
        let wanted = Arc::<Mutex<BTreeSet<PathBuf>>>::default();
        let paths = wanted.clone();
        let watch = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            let matters = event.map_or(true, |event| {
                let paths = paths.lock();
                let wanted = |path: &PathBuf| {
                    paths.contains(path) || paths.contains(&path.with_file_name("*"))
                };
                event.need_rescan() || (!event.kind.is_access() && event.paths.iter().any(wanted))
            });
            if matters {
                let _ = changes.send(Signal::Changed);
            }
        });
        Self { home, reconcilers, watch: watch.ok(), wanted }
    }

    fn run(mut self, inbox: &Receiver<Signal>) {
        let mut retries = 0;
        loop {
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
        let Ok(home) = &OwnFolder::open(&self.home) else { return true };
        let mut wanted = BTreeSet::new();
        for reconciler in &mut self.reconcilers {
            if let Pace::OnChange(paths) = reconciler.pace(home) {
                wanted.extend(paths);
            }
        }
        let Some(watch) = &mut self.watch else { return false };
        let folders: BTreeSet<_> =
            wanted.iter().map(|path| files::parent(path).to_owned()).collect();
        *self.wanted.lock() = wanted;
        let failures = (folders.iter().filter(|folder| folder.is_dir()))
            .filter(|folder| watch.watch(folder, RecursiveMode::NonRecursive).is_err());
        failures.count() == 0
    }

    /// Whether nothing is left to do. One failure doesn't hold up the rest.
    fn settle(&mut self) -> bool {
        let Ok(home) = &OwnFolder::open(&self.home) else { return true };
        let outcomes = self.reconcilers.iter_mut().map(|reconciler| reconciler.tend(home));
        outcomes.filter(|outcome| *outcome == Outcome::Unfinished).count() == 0
    }
}
