//! When an agent deletes its own chats.

use jiff::SignedDuration;

/// It deletes a chat at its next start, once that has been idle for so long.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Cleanup {
    /// By the time of the transcript's file.
    AfterLastWrite(SignedDuration),
    /// By the times in the transcript.
    AfterLastMessage(SignedDuration),
}
