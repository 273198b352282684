//! How far a long piece of work has come, and the way to stop it.

use std::sync::atomic::{AtomicBool, Ordering};

use model::{Error, Result, Work};
use parking_lot::Mutex;

#[derive(Default)]
pub struct Job {
    work: Mutex<Work>,
    is_stopped: AtomicBool,
}

impl Job {
    pub fn progress(&self) -> Work {
        self.work.lock().clone()
    }

    /// The work ends at its next step that leaves everything whole.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// For as long as nothing has been changed.
    pub(crate) fn check(&self) -> Result<()> {
        if self.is_stopped() { Err(Error::failed("Stopped. Nothing was erased.")) } else { Ok(()) }
    }

    /// `files` is zero if they are not counted.
    pub fn begin(&self, doing: &str, files: usize) {
        *self.work.lock() = Work { doing: doing.to_owned(), done: 0, files };
    }

    /// Counts one file, and returns whether to go on with it.
    pub(crate) fn step(&self) -> bool {
        self.work.lock().done += 1;
        !self.is_stopped()
    }
}
