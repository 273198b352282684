//! Limits on input and output, each far above real use. docs/cli.md lists them.

use crate::{Error, Result};

pub const MB: usize = 1 << 20;

/// A prompt with its pasted attachments, or a draft.
pub const PROMPT_BYTES: usize = 32 * MB;
/// One line from an agent or a socket client. It leaves room for a whole prompt's JSON escapes.
pub const MESSAGE_BYTES: usize = 64 * MB;
/// What an agent may add to a conversation in one turn.
pub const TURN_BYTES: usize = 64 * MB;
pub const TURN_ENTRIES: usize = 20_000;
/// Longer text continues in a new entry, and longer tool output is cut.
pub const ENTRY_BYTES: usize = MB;
pub const QUEUED_PROMPTS: usize = 50;
pub const OPEN_REQUESTS: usize = 64;
pub const NAME_CHARS: usize = 200;
pub const SEARCH_CHARS: usize = 2000;

pub fn check_prompt_size(bytes: usize) -> Result<()> {
    if bytes <= PROMPT_BYTES {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The prompt is too large: the limit is {} MB. Put the text in a file and name that instead.",
        PROMPT_BYTES / MB
    )))
}

/// A control character takes six bytes in a message, so such a prompt can be too large sooner.
pub fn check_prompt(text: &str) -> Result<()> {
    check_prompt_size(text.len())?;
    if serde_json::to_string(text)?.len() < MESSAGE_BYTES - MB {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "The prompt is too large: with its control characters escaped it passes {} MB. \
         Put the text in a file and name that instead.",
        MESSAGE_BYTES / MB - 1
    )))
}

/// The start of `text`, with an ellipsis if anything is left off.
pub fn shorten(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)])
}
