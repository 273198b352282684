//! The Agent Client Protocol: the wire, and typed calls over it.
//!
//! **Invariant:** it starts no process and names no agent. No other crate knows the protocol.

mod elicitation;
mod incoming;
mod line;
mod peer;
mod quirks;
mod sign_in;
mod updates;
mod wire;

pub use incoming::{Listener, Responder};
pub use peer::{Block, Peer};
pub use quirks::Quirks;
pub use updates::{Ask, Asked, MODE_OPTION, ToolChange, Update};
pub use wire::Streams;
