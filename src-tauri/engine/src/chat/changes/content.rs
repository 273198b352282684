//! What a file held at some moment.

use std::io::Read;
use std::path::Path;

use model::limits::MB;
use os::files::Stamp;
use serde::{Deserialize, Serialize};

/// A larger file is listed, but not compared.
pub const FILE_BYTES: usize = MB;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Absent,
    Text(String),
    /// It is no text, is too large or could not be read.
    Opaque(Option<Stamp>),
    /// Whatever this commit has at its path, so that no copy is needed.
    Committed(String),
}

impl Content {
    /// A link is not followed: its text is its target, as in git.
    pub fn of(path: &Path, most: usize) -> Self {
        let Some(file) = path.symlink_metadata().ok().filter(|file| !file.is_dir()) else {
            return Self::Absent;
        };
        let text = if file.is_symlink() {
            path.read_link().ok().map(|target| target.display().to_string())
        } else if file.is_file() && file.len() <= most.min(FILE_BYTES) as u64 {
            fs_err::File::open(path).ok().and_then(text_of)
        } else {
            None
        };
        text.map_or(Self::Opaque(Some(Stamp::of(&file))), Self::Text)
    }

    pub fn is_still_at(&self, path: &Path) -> bool {
        match self {
            Self::Opaque(stamp) => stamp.is_some() && *stamp == Stamp::at(path),
            _ => *self == Self::of(path, FILE_BYTES),
        }
    }

    pub fn bytes(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 0 }
    }
}

pub fn text_of(source: impl Read) -> Option<String> {
    let text = std::io::read_to_string(source.take(FILE_BYTES as u64 + 1)).ok()?;
    (text.len() <= FILE_BYTES && !text.contains('\0')).then_some(text)
}
