//! Reads the agents' files, whatever state they are in.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::json::decode;

/// No more of a file is ever held in memory.
pub(crate) const MAX_DOCUMENT: u64 = 1 << 30;

/// A file that is one JSON document, as the older formats are.
pub fn read_document(path: &Path) -> io::Result<Vec<u8>> {
    refuse_if_huge(path)?;
    std::fs::read(path)
}

pub(crate) fn refuse_if_huge(path: &Path) -> io::Result<()> {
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

/// All that would be counted as a file if `path` were removed. No link is followed.
pub fn files_under(path: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(walkdir::DirEntry::into_path)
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
pub(crate) fn unpacked(file: impl Read) -> io::Result<impl Read> {
    let mut frames = Frames { file: BufReader::new(file), frame: FrameDecoder::new() };
    frames.frame.reset(&mut frames.file).map_err(not_zstd)?;
    Ok(frames)
}

/// The library's own reader stops after a file's first frame.
struct Frames<R> {
    file: BufReader<R>,
    frame: FrameDecoder,
}

impl<R: Read> Read for Frames<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                let step = BlockDecodingStrategy::UptoBlocks(1);
                self.frame.decode_blocks(&mut self.file, step).map_err(not_zstd)?;
            } else if self.file.fill_buf()?.is_empty() {
                break;
            } else {
                self.frame.reset(&mut self.file).map_err(not_zstd)?;
            }
        }
        self.frame.read(into)
    }
}

fn not_zstd(_: impl std::error::Error) -> io::Error {
    io::Error::other("it is not a whole zstd file")
}

/// A transcript from its start, whether or not it is compressed.
pub(crate) fn stream(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(if is_compressed(path) { Box::new(unpacked(file)?) } else { Box::new(file) })
}

/// Those of `all` for which `test` holds. It is asked of many at once, and few are expected.
pub(crate) fn culprits<'a, T>(all: &'a [T], test: &impl Fn(&[T]) -> bool) -> Vec<&'a T> {
    match all {
        _ if all.is_empty() || !test(all) => Vec::new(),
        [one] => vec![one],
        _ => all.chunks(all.len().div_ceil(2)).flat_map(|half| culprits(half, test)).collect(),
    }
}
