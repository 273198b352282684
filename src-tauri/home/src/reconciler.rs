//! Something of the user's that an agent changes from inside its home, and that must be put right.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use model::Receipt;
use os::change::OwnFolder;

/// It is made anew from what the home holds, so that any process can finish it after a crash.
pub trait Reconciler: Send {
    /// When to call [`Self::tend`]. It is asked again before each call, but must keep to one kind.
    fn pace(&mut self, home: &OwnFolder) -> Pace;

    /// While the agent runs. A failure is met again by [`Self::finish`], which reports it.
    fn tend(&mut self, home: &OwnFolder) -> Outcome;

    /// Once the home's processes have ended. It can be repeated.
    ///
    /// After a failure, it returns the paths in the home that another try would need. A failure's
    /// reason may be logged, so it gives only the kind of an error, whose text may hold a path.
    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf>;
}

pub enum Pace {
    /// Whenever one of these changes. A last part of `*` stands for any name.
    OnChange(Vec<PathBuf>),
    /// Twice a second, on a thread of its own.
    Polled,
    Never,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Settled,
    /// It is worth another look soon: the agent may still be writing.
    Unfinished,
}

pub fn fail_to_save(receipt: &mut Receipt, real: &Path, cause: impl Display) {
    receipt.fail(real, format!("the new sign-in could not be saved: {cause}"));
}
