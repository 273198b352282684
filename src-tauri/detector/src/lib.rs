//! Recognises secrets and personal details in text, masks them, and finds what is left of known ones.
//!
//! It reads bytes as they are stored. Every range that it gives is of those bytes, escapes and
//! all, so it can be overwritten where it lies.
//!
//! **Invariant:** it reads no file, keeps no value and checks none with its provider.

mod armour;
mod claim;
mod extent;
mod found;
mod judge;
mod mask;
mod named;
mod names;
mod personal;
mod phrase;
mod pieces;
mod placeholders;
mod plain;
mod scan;
mod shapes;
mod sieve;
mod slots;
#[cfg(test)]
mod tests;
mod text;
mod traces;
mod value;
mod words;

pub use armour::ends_inside_key;
pub use found::{Found, Kind, Secret};
pub use judge::SHORTEST;
pub use mask::{mask, replace};
pub use personal::{Class, Detail};
pub use placeholders::{Masks, Placeholder};
pub use scan::{find, find_all, find_begun};
pub use traces::{Trace, Traces, placeholder};
