//! Sennight's rules, with no window system in them. [`api`] is the one door.

mod agent;
pub mod api;
mod bus;
mod chat;
pub mod clock;
pub mod config;
mod hub;
mod purge;
pub mod retention;
mod roster;
pub mod socket;
pub mod space;
mod store;
mod terminal;
#[cfg(all(test, unix))]
mod testing;
