//! Reads a JSON Lines file from either end, in bounded memory.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;

use super::json::{Object, decode};

/// No record is read past this size. A pasted image takes about a tenth of it.
pub(super) const MAX_RECORD: u64 = 64 << 20;

pub(super) struct Line<'a> {
    pub span: Range<u64>,
    /// Cut at [`MAX_RECORD`].
    pub bytes: &'a [u8],
    /// False for a last line with no newline, which may still be half written.
    pub ended: bool,
}

impl Line<'_> {
    pub fn is_cut(&self) -> bool {
        self.span.end - self.span.start > self.bytes.len() as u64
    }
}

pub(super) struct Lines<R> {
    reader: BufReader<io::Take<R>>,
    offset: u64,
    buffer: Vec<u8>,
}

impl<R: Read> Lines<R> {
    /// `from` is at the start of `span`.
    pub fn new(from: R, span: Range<u64>) -> Self {
        let part = from.take(span.end.saturating_sub(span.start));
        let reader = BufReader::with_capacity(16 << 10, part);
        Self { reader, offset: span.start, buffer: Vec::new() }
    }

    pub fn read(&mut self) -> io::Result<Option<Line<'_>>> {
        self.buffer.clear();
        let mut length = (&mut self.reader).take(MAX_RECORD).read_until(b'\n', &mut self.buffer)?;
        let mut ended = self.buffer.ends_with(b"\n");
        if length as u64 == MAX_RECORD && !ended {
            length += self.reader.skip_until(b'\n')?;
            ended = true;
        }
        let span = self.offset..self.offset + length as u64;
        self.offset = span.end;
        Ok((length > 0).then_some(Line { span, bytes: &self.buffer, ended }))
    }
}

pub fn read_span(mut file: impl Read + Seek, span: Range<u64>) -> io::Result<Vec<u8>> {
    let length = span.end.saturating_sub(span.start).min(MAX_RECORD);
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(span.start))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The lines in `bytes`, last first.
pub(super) fn backwards(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = bytes.len();
    let starts = memchr::memrchr_iter(b'\n', bytes).map(|newline| newline + 1).chain([0]);
    starts.map(move |start| &bytes[start..std::mem::replace(&mut end, start)])
}

/// What `pick` finds in the last record of `bytes` that has it. Only lines that hold `clue` are parsed.
pub fn last_with<T>(bytes: &[u8], clue: &str, pick: impl Fn(&Object) -> Option<T>) -> Option<T> {
    let finder = memchr::memmem::Finder::new(clue);
    finder.find(bytes)?;
    let mut lines = backwards(bytes).filter(|line| finder.find(line).is_some());
    lines.find_map(|line| pick(&Object::parse(&decode(line))?))
}

pub fn has(line: &[u8], text: &str) -> bool {
    memchr::memmem::find(line, text.as_bytes()).is_some()
}

/// The line that the byte `at` is in, without its newline.
pub(crate) fn line_at(bytes: &[u8], at: usize) -> Range<usize> {
    let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
    start..memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |newline| at + newline)
}
