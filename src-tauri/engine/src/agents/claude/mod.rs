//! Claude Code.

mod residue;
mod transcripts;

pub struct Claude;
