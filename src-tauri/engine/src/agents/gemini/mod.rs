//! Gemini CLI.

mod residue;
mod transcripts;

pub struct Gemini;
