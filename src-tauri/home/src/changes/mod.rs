//! What becomes of the files that a space changed, in its layer and in its private homes.
//!
//! What is plainly the user's is written through at once, what looks like their work is held for
//! them to keep or discard, and records are discarded.

mod checkpoints;
mod in_home;
mod in_layer;
mod links;
mod names;
mod sort;
mod tokens;
mod write_through;
mod zones;

pub use self::in_home::{forget_prompts, hold_from_home, note_prompt};
pub use self::in_layer::LayerNotes;
pub use self::write_through::WriteThrough;
