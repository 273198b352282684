//! Reads the agents' files, whatever state they are in.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use os::environment::Environment;
use ruzstd::decoding::StreamingDecoder;

use super::json::decode;

/// A file that is one JSON document, as the older formats are.
pub fn read_document(path: &Path) -> io::Result<Vec<u8>> {
    refuse_if_huge(path)?;
    std::fs::read(path)
}

pub(crate) fn refuse_if_huge(path: &Path) -> io::Result<()> {
    const MAX_DOCUMENT: u64 = 1 << 30;
    if std::fs::metadata(path)?.len() > MAX_DOCUMENT {
        return Err(io::Error::other("it is one JSON document of over 1 GB"));
    }
    Ok(())
}

/// What is in `folder`, in order. Empty if it cannot be listed.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// A small file as text. Empty if it cannot be read.
pub fn text_of(path: &Path) -> String {
    let bytes = path.is_file().then(|| read_document(path).ok()).flatten();
    decode(&bytes.unwrap_or_default()).into_owned()
}

/// Whether an id read from a file is safe to use as a file name.
pub fn is_plain(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// In the one spelling that agents use.
pub fn is_uuid(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
}

pub(crate) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "zst")
}

/// What a file that [`is_compressed`] holds.
pub(crate) fn unpacked(file: File) -> io::Result<impl Read> {
    let damaged = |_| io::Error::other("it is not in the zstd format");
    StreamingDecoder::new(BufReader::new(file)).map_err(damaged)
}

/// The folder that an agent uses for temporary files.
pub(crate) fn temporary(user: &Environment) -> PathBuf {
    let named = ["TMPDIR", "TMP", "TEMP"].iter().find_map(|name| user.get(name));
    named.map_or_else(|| "/tmp".into(), PathBuf::from)
}
