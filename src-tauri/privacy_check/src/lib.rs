//! `doctor --privacy`: takes an installed agent through a canary chat, and looks for what escaped.
//!
//! It runs the real `sennight` command as a throwaway user. Finding the canary in the space while
//! the chat is open is the control: without that, finding nothing elsewhere would prove nothing.
//!
//! **Invariant:** it changes only its own temporary folders, and gives no agent an account.

mod mock_model;
mod scan;
mod stage;
mod stranger;
mod trial;

pub use stranger::check_layer;
pub use trial::{Finding, Mode, Verdict, check};
