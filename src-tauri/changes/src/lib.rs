//! What becomes of the files that were changed in a private place: a layer, or a private home.
//!
//! The [`Table`] names the places. `scan` finds the changes, [`fate`](fate::fate) judges each by the
//! table's `rules`, `questions` gathers what is the user's into whole things, and those are [`Held`].
//!
//! **Invariant:** only what a rule names as records goes unasked. A failed read is an error.

mod checkpoints;
pub mod edits;
mod fate;
pub mod git;
mod held;
mod in_home;
mod in_layer;
mod project;
mod questions;
mod renames;
mod renewals;
mod rules;
mod scan;
pub mod settings;
mod sort;
mod stored;
mod table;
pub mod tokens;
mod words;

pub use held::{Held, Shelf};
pub use in_home::HomeNotes;
pub use in_layer::LayerNotes;
pub use renewals::Renewals;
pub use sort::{Unsorted, sort_out, sort_out_tab};
pub use table::{Place, Row, Table};
