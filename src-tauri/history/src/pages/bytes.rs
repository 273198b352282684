//! A transcript that can be read at any place.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use crate::disk::{MAX_DOCUMENT, is_compressed, stream};

pub trait Reader: Read + Seek {}

impl<T: Read + Seek> Reader for T {}

#[derive(Clone)]
pub enum TranscriptBytes {
    OnDisk(Arc<Path>),
    Unpacked(Arc<[u8]>),
}

impl TranscriptBytes {
    pub fn of(path: &Arc<Path>) -> io::Result<Self> {
        if !is_compressed(path) {
            return Ok(Self::OnDisk(path.clone()));
        }
        let mut bytes = Vec::new();
        if stream(path)?.take(MAX_DOCUMENT).read_to_end(&mut bytes)? as u64 == MAX_DOCUMENT {
            return Err(io::Error::other("it unpacks to over 1 GB"));
        }
        Ok(Self::Unpacked(bytes.into()))
    }

    pub fn open(&self) -> io::Result<Box<dyn Reader>> {
        Ok(match self {
            Self::OnDisk(path) => Box::new(File::open(path)?),
            Self::Unpacked(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }
}
