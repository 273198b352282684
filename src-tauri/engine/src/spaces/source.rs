//! A chat to read or to copy, one of ours or an Earlier one. Neither is ever whole in memory.

use std::sync::Arc;

use history::Earlier;
use model::{EarlierChat, Entry, Result};

use crate::chat::Conversation;

#[derive(Clone)]
pub enum Source {
    Chat(Arc<Conversation>),
    Earlier(Arc<Earlier>, Box<EarlierChat>),
}

/// A run of a chat's entries.
pub struct Piece {
    pub entries: Vec<Entry>,
    /// Where the next starts, unless this is the last.
    pub next: Option<usize>,
}

impl Source {
    /// It blocks.
    pub fn piece(&self, start: usize) -> Result<Piece> {
        match self {
            Self::Chat(chat) => {
                let total = chat.len();
                let entries = chat.piece(start..total)?;
                let next =
                    Some(start + entries.len()).filter(|next| start < *next && *next < total);
                Ok(Piece { entries, next })
            }
            Self::Earlier(earlier, chat) => {
                let page = earlier.page(&chat.id, start)?;
                Ok(Piece { entries: page.entries, next: page.next })
            }
        }
    }

    pub fn pieces(&self) -> impl Iterator<Item = Result<Vec<Entry>>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let piece = self.piece(next.take()?);
            Some(piece.inspect(|piece| next = piece.next).map(|piece| piece.entries))
        })
    }
}
