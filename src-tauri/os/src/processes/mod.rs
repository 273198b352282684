//! Finds and ends every process that was started for a space, and no other. It also tells
//! what else is running, and ends none of that.
//!
//! Tools leave the process group, clear their environment and outlive their parents, and the
//! app that started them may be dead. So each carries a mark that children inherit and that
//! can be worked out again from the space's path alone.

#[cfg(not(target_os = "linux"))]
mod listing;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(unix)]
mod tools;
#[cfg(unix)]
mod unix;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

#[cfg(not(target_os = "linux"))]
pub use listing::{is_alive, is_ending, running, writer_of};
use sha2::{Digest, Sha256};
#[cfg(windows)]
pub use system::{adopt, mark_among, tools};
pub use system::{end, marked_spaces, spawn, spawn_in_terminal};
#[cfg(target_os = "linux")]
pub use system::{is_alive, is_ending, kill, running, with_mark, writer_of};
#[cfg(unix)]
pub use tools::tools;

use crate::environment::Environment;

/// A fixed prefix, 40 bits for the space and 20 for a seat in it. Seat 0 stands for them all.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mark(u64);

const PREFIX: u64 = 0x5 << 60;
const SEATS: u64 = (1 << 20) - 1;

impl Mark {
    /// For what may be started from inside a space but is not part of it, such as the guardian.
    pub const OUTSIDE: Self = Self(PREFIX);

    pub fn of_space(root: &Path) -> Self {
        let digest = Sha256::digest(root.as_os_str().as_encoded_bytes());
        let space = digest[..5].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
        Self(PREFIX | space << 20)
    }

    pub fn seat(self, number: u32) -> Self {
        Self(self.space().0 | (u64::from(number) % SEATS + 1))
    }

    /// As a script sets it.
    pub fn value(self) -> u64 {
        self.0
    }

    pub fn covers(self, other: Self) -> bool {
        other == self || other.space() == self
    }

    fn space(self) -> Self {
        Self(self.0 & !SEATS)
    }
}

/// A process's mark. Only Windows needs to be told which are likely.
#[cfg(unix)]
pub fn mark_among(id: u32, _likely: impl FnOnce() -> Vec<Mark>) -> Option<Mark> {
    system::mark_of(id)
}

/// For a helper that is in no space. On Windows it would open a console if we have none.
pub fn unseen(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

/// One that [`running`] found.
pub struct Running {
    pub id: u32,
    /// Empty if it is another user's.
    pub environment: Environment,
    /// Its working folder, if the system tells.
    pub folder: Option<PathBuf>,
    pub words: Vec<String>,
}

/// How long [`end`] lets processes put their things away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Grace {
    Full,
    /// For an idle agent whose records are to go. It runs its last hooks, and then often just waits
    /// on the network.
    WhileBusy,
}

/// What [`end`] did.
#[derive(Debug, Default)]
pub struct Ended {
    pub count: usize,
    /// What [`tools`] named just before.
    pub tools: BTreeSet<String>,
    /// Ids of processes that would not end, such as one run with sudo.
    pub survivors: Vec<u32>,
}
