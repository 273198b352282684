//! Sennight's rules, with no window system in them. [`api`] is the one door.

mod agent;
mod agents;
pub mod api;
mod bus;
mod chat;
pub mod clock;
pub mod config;
pub mod environment;
mod error;
mod files;
pub mod history;
pub mod home;
mod hub;
pub mod limits;
pub mod model;
pub mod paths;
pub mod privacy_check;
mod purge;
pub mod retention;
mod roster;
pub mod socket;
pub mod space;
mod store;
mod terminal;
#[cfg(all(test, unix))]
mod testing;
pub mod text;

pub use error::{Code, Context, Error, Result};
