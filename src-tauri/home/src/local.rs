//! What the agents of a local chat, window or run are pointed at.

use model::LocalModel;

pub struct Local {
    pub model: LocalModel,
    /// The size of its context.
    pub tokens: u64,
    /// What the user should know of its server.
    pub notice: Option<String>,
}

impl Local {
    /// For an agent that starts only with a key, or would send the user's own.
    pub const KEY: &str = "local";
}
