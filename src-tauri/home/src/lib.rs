//! Private homes: each agent and shell keeps its records in a folder of its space, and still
//! finds the user's sign-in, settings and skills there.
//!
//! Each agent says what it needs in a [`Recipe`], and callers pass in the list of them.
//!
//! **Invariant:** it names no agent, and changes nothing of the user's without a line on the receipt.

mod backstop;
mod credentials;
mod duty;
mod hand_back;
mod manifest;
mod prepare;
mod profile;
mod recipe;
pub mod settings;
mod shell;
mod watcher;

pub use backstop::backstop;
pub use credentials::{Keyring, Renewal, Renewed};
pub use duty::{Duty, Outcome, Pace, fail_to_save};
pub use hand_back::hand_back;
pub use manifest::record_session;
pub use prepare::{PrivateHome, for_agent, for_command, for_shell, require_recipe};
pub use profile::Profile;
pub use recipe::{Builder, Plan, Recipe, Share, Strays, project_roots};
pub use shell::leave_outer_space;
