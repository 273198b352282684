//! OpenCode.

mod residue;
mod storage;
mod transcripts;

pub struct OpenCode;
