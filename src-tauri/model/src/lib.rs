//! Requests, replies, errors and limits. The UI's types are generated from them.
//!
//! **Invariant:** plain data. Nothing here reads a file, a variable or the clock.

mod account;
mod add_on;
mod agent;
mod changes;
mod chat;
mod earlier;
mod entry;
mod error;
mod event;
pub mod limits;
mod local;
mod receipt;
mod request;
mod secret;
mod session;
pub mod text;
mod time_left;

pub use account::*;
pub use add_on::*;
pub use agent::*;
pub use changes::*;
pub use chat::*;
pub use earlier::*;
pub use entry::*;
pub use error::*;
pub use event::*;
pub use local::*;
pub use receipt::*;
pub use request::*;
pub use secret::*;
pub use session::*;
pub use time_left::*;

pub type SpaceId = uuid::Uuid;
/// A saved chat's id is also its space's id.
pub type ChatId = uuid::Uuid;
pub type TerminalId = uuid::Uuid;

/// Declares API data: serializable both ways, with a TypeScript type.
macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        $item
    )*};
}
pub(crate) use data;
