//! Paths, variables, processes and files, on each system.
//!
//! **Invariant:** every change to a file is made in [`change`]. Nothing here knows of a chat or an agent.

pub mod change;
pub mod environment;
pub mod files;
pub mod paths;
pub mod processes;
