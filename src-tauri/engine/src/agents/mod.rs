//! One folder for each agent. No other code names one.

mod claude;
mod codex;
mod gemini;
mod opencode;
#[cfg(test)]
mod tests;

use crate::history::History;

pub const HISTORIES: &[&dyn History] =
    &[&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode];
