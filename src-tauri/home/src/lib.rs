//! Private homes: each agent and shell keeps its records in a folder of its space, and still
//! finds the user's sign-in, settings and skills there.
//!
//! Each agent says what it needs in a [`Recipe`], and callers pass in the list of them.
//!
//! **Invariant:** it names no agent, and changes nothing of the user's without a line on the receipt.

pub mod add_ons;
mod backstop;
mod changes;
mod credentials;
mod duty;
mod edits;
mod furnished;
mod hand_back;
mod held;
mod manifest;
mod other;
mod prepare;
mod profile;
mod project;
mod recipe;
pub mod settings;
mod shell;
mod sources;
mod unfurnish;
mod watcher;

pub use backstop::backstop;
pub use changes::{LayerNotes, WriteThrough, forget_prompts, hold_from_home, note_prompt};
pub use credentials::{Keyring, Renewal, Renewed};
pub use duty::{Duty, Outcome, Pace, fail_to_save};
pub use edits::Keys;
pub use hand_back::hand_back;
pub use held::Held;
pub use manifest::{record_session, sessions};
pub use other::{Checkpoints, Other};
pub use prepare::{
    PrivateHome, find_add_ons, for_agent, for_command, for_shell, is_covered, no_recipe,
};
pub use profile::Profile;
pub use recipe::{
    Builder, Layered, Plan, Recipe, Share, Strays, TEMP, project_folders, project_roots, seats_temp,
};
pub use shell::{leave_outer_space, quote};
pub use sources::Sources;
pub use unfurnish::unfurnish;
