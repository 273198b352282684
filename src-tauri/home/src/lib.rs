//! Private homes: each agent and shell keeps its records in a folder of its space, and still
//! finds the user's sign-in, settings and skills there.
//!
//! Each agent says what it needs in a [`Recipe`], and callers pass in the list of them.
//!
//! **Invariant:** it names no agent, and changes nothing of the user's without a line on the receipt.

pub mod add_ons;
mod backstop;
mod credentials;
mod hand_back;
mod local;
mod manifest;
mod prepare;
mod profile;
mod recipe;
mod reconciler;
mod shell;
mod sources;
mod unfurnish;
mod watcher;

pub use backstop::backstop;
pub use changes::edits::Keys;
pub use changes::settings;
pub use credentials::{Keyring, Renewal, Renewed};
pub use hand_back::hand_back;
pub use local::Local;
pub use manifest::{record_session, sessions};
pub use prepare::{
    PrivateHome, find_add_ons, for_agent, for_command, for_shell, is_covered, no_recipe,
};
pub use profile::{Account, Profile, is_a_shell, is_general, program_of};
pub use recipe::{
    Builder, Layered, Plan, Recipe, Share, Strays, TEMP, project_folders, project_roots,
};
pub use reconciler::{Outcome, Pace, Reconciler, fail_to_save};
pub use shell::{fold_env, leave_outer_space, quote, version_managers};
pub use sources::Sources;
pub use unfurnish::unfurnish;
