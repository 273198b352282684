//! Other programs' chats, in the agents' own files: listed, searched, read, copied and forgotten.
//!
//! Nothing here names an agent. Each one says how it stores a chat by implementing [`Transcripts`],
//! and what else it keeps of one by implementing [`History`], or is [`Described`] by data.
//! [`Earlier`] is the way in.
//!
//! **Invariant:** only `forget` and `redact` change an agent's files, and no index is stored.

#![cfg_attr(test, allow(clippy::disallowed_methods))]

mod busy;
mod cleanup;
mod contract;
mod copy;
mod described;
pub mod disk;
mod earlier;
mod folders;
mod forget;
mod holdings;
mod index;
pub mod item;
mod job;
pub mod json;
pub mod lines;
mod marker;
mod misfiled;
mod pages;
mod private_home;
mod prompts;
mod redact;
mod said;
mod search;
mod secrets;
pub mod sqlite;
mod storage;
mod wipe;

pub use busy::{AtWork, running_on};
pub use contract::{
    Base, Cleanup, Destination, Folder, Kind, Messages, Placement, Places, Source, Stream, Summary,
    Transcripts,
};
pub use described::{Described, Description};
pub use earlier::{Earlier, Page, Wanted};
pub use folders::Sought;
pub use forget::{
    Choice, Edit, Erasing, History, Ids, PrivateFolders, Residue, Schema, SharedPage, Site, Stores,
    Target, plan_to_remove,
};
pub use holdings::{Form, Holding, Holdings, Reading};
pub use job::Job;
pub use private_home::{holdings_in_private_home, match_in_private_home, private_home_variables};
pub use redact::Redaction;
pub use search::Query;
pub use secrets::{
    AgentFolder, Arrivals, Findings, NoRows, Rows, Saved, SavedChat, Seen, secrets_in,
};
