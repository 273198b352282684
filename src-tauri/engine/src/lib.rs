//! Spaces, chats, terminals, retention and the purge.
//!
//! **Invariant:** every rule lives here, with no window system in it. [`api`] is the one door.
//!
//! The modules are listed from the bottom up: each uses only those in the groups before it.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

// What everything else stands on.
mod account_folder;
mod blocking;
mod bus;
mod choices;
pub mod clock;
pub mod config;

mod context;
mod local;
mod store;

// One space's folder, and one process in it.
pub mod space;

mod locate;
mod receipts;
mod seat;

mod earlier;
mod running;
mod terminal;

mod roster;

mod chat;

// The owner of every open space, and what works through it.
mod manager;

mod onboarding;
mod retention;
mod secret_watch;

// The ways in.
pub mod api;

pub mod socket;

mod borrowed_chat;
mod command_space;
mod start;
#[cfg(test)]
mod testing;

pub use borrowed_chat::{AgentCommand, BorrowedChat, ToRun};
pub use changes::Held;
pub use command_space::CommandSpace;
pub use space::layers::Wishes;
