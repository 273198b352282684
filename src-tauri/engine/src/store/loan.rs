//! What is stored of a chat while a terminal has it, so that any later engine can take it back.

use std::collections::BTreeMap;

use model::Holder;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Loan {
    pub holder: Holder,
    /// The chat was made for this terminal.
    pub is_new: bool,
    /// The index of the first entry that comes from the terminal.
    pub start: usize,
    /// The agent's session that held the conversation.
    pub session: Option<String>,
    /// What each of the agent's sessions held already, by its id.
    pub seen: BTreeMap<String, Seen>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Seen {
    pub entries: usize,
    /// A short hash of each prompt, by which a rewind is noticed.
    pub prompts: Vec<u16>,
}
