//! Sennight's rules, with no window system in them. [`api`] is the one door.

pub mod api;
pub mod config;
pub mod earlier;
pub mod environment;
mod error;
pub mod forget;
pub mod home;
pub mod model;

pub use error::{Code, Context, Error, Result};
pub mod purge {
    pub mod backstop;
}
