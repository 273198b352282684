//! Paths, variables, processes and files, on each system.
//!
//! **Invariant:** every change to a file is made in [`change`]. Nothing here knows of a chat or an agent.

pub mod change;
pub mod environment;
pub mod files;
pub mod paths;
pub mod places;
pub mod processes;
pub mod shims;
pub mod turn;

/// For a rule that differs between systems, so that it can be tested on any of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub const THIS: Self = cfg_select! {
        windows => Self::Windows,
        target_os = "macos" => Self::MacOs,
        _ => Self::Linux,
    };
}
