//! Recognises keys, tokens and passwords in text, masks them, and finds what is left of known ones.
//!
//! It reads bytes as they are stored. JSON's escapes and colour codes are stepped over, never
//! decoded, so every range that it gives can be overwritten where it lies.
//!
//! **Invariant:** it reads no file, keeps no value and checks none with its provider.

mod armour;
mod found;
mod judge;
mod mask;
mod named;
mod scan;
mod shapes;
#[cfg(test)]
mod tests;
mod text;
mod traces;

pub use armour::ends_inside_key;
pub use found::{Found, Kind, Secret};
pub use mask::{mask, masked_line, replace};
pub use scan::{find, find_all, find_begun};
pub use traces::{SHORTEST, Trace, Traces, placeholder};
