//! A chat to read or to copy, one of ours or an Earlier one. Neither is ever whole in memory.

use std::path::PathBuf;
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
    /// The user's folder that it worked in, which may have gone since.
    pub fn folder(&self) -> Result<Option<PathBuf>> {
        Ok(match self {
            Self::Chat(chat) => chat.record()?.details.folder,
            Self::Earlier(_, chat) => chat.folder.clone(),
        })
    }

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

    /// With the personal details that were masked, so never for a copy.
    pub fn piece_to_show(&self, start: usize) -> Result<Piece> {
        self.piece(start).map(|piece| Piece { entries: self.restored(piece.entries), ..piece })
    }

    pub fn pieces_to_show(&self) -> impl Iterator<Item = Result<Vec<Entry>>> {
        self.pieces_before(usize::MAX).map(|entries| entries.map(|it| self.restored(it)))
    }

    fn restored(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        if let Self::Chat(chat) = self {
            chat.restore_details(&mut entries);
        }
        entries
    }

    pub fn pieces_before(&self, end: usize) -> impl Iterator<Item = Result<Vec<Entry>>> {
        let (mut next, mut room) = (Some(0), end);
        std::iter::from_fn(move || {
            Some(self.piece(next.take().filter(|_| room > 0)?).map(|mut piece| {
                piece.entries.truncate(room);
                (next, room) = (piece.next, room - piece.entries.len());
                piece.entries
            }))
        })
    }
}
