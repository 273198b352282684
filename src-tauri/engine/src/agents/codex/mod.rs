//! Codex.

mod residue;
mod streamed;
mod transcripts;

pub struct Codex;
