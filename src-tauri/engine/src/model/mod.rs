//! The plain data that crosses the API. The UI's types are generated from it.

mod agent;
mod chat;
mod earlier;
mod entry;
mod event;
mod receipt;
mod session;

pub use {agent::*, chat::*, earlier::*, entry::*, event::*, receipt::*, session::*};

pub type SpaceId = uuid::Uuid;
/// A saved chat's id is also its space's id.
pub type ChatId = uuid::Uuid;
pub type TerminalId = uuid::Uuid;

/// Declares API data: serializable both ways, with a TypeScript twin.
macro_rules! data {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        $item
    )*};
}
pub(crate) use data;
