//! The contents of the files in a git repository. Git itself would also read the objects that a
//! snapshot borrows from the user's project.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;
use std::rc::Rc;

use flate2::bufread::ZlibDecoder;
use model::{Error, Result};

const BLOB: u8 = 3;
const OFFSET_DELTA: u8 = 6;
const NAMED_DELTA: u8 = 7;
const MAX_OBJECT: usize = 256 << 20;
/// Git's own limit on a chain of deltas.
const MAX_DEPTH: usize = 4095;
/// Of the objects kept for the deltas that follow them.
const KEPT_BYTES: usize = 16 << 20;

type Visit<'a> = dyn FnMut(&mut dyn Read) -> Result<ControlFlow<()>> + 'a;
/// Its type and content.
type Object = (u8, Rc<Vec<u8>>);

pub fn loose(path: &Path, visit: &mut Visit) -> Result<()> {
    let mut object = BufReader::new(ZlibDecoder::new(BufReader::new(File::open(path)?)));
    let mut header = Vec::new();
    (&mut object).take(32).read_until(0, &mut header)?;
    if header.starts_with(b"blob ") { visit(&mut object).map(drop) } else { Ok(()) }
}

pub fn pack(path: &Path, visit: &mut Visit) -> Result<()> {
    let mut file = BufReader::new(File::open(path)?);
    let mut header = [0; 12];
    file.read_exact(&mut header)?;
    let [b'P', b'A', b'C', b'K', _, _, _, _, count @ ..] = header else { return Err(damaged()) };
    let (mut kept, mut kept_bytes) = (HashMap::new(), 0);
    for _ in 0..u32::from_be_bytes(count) {
        let offset = file.stream_position()?;
        let (kind, content) = object(&mut file, &kept)?;
        if kind == BLOB && visit(&mut content.as_slice())?.is_break() {
            break;
        }
        if kept_bytes > KEPT_BYTES {
            (kept, kept_bytes) = (HashMap::new(), 0);
        }
        kept_bytes += content.len();
        kept.insert(offset, (kind, content));
    }
    Ok(())
}

/// Reads the next object, and leaves `file` after it.
fn object(file: &mut BufReader<File>, kept: &HashMap<u64, Object>) -> Result<Object> {
    let (mut kind, mut content, mut base) = entry(file)?;
    let end = file.stream_position()?;
    let mut deltas = Vec::new();
    while let Some(offset) = base.filter(|_| deltas.len() <= MAX_DEPTH) {
        deltas.push(content);
        (kind, content, base) = if let Some((kind, content)) = kept.get(&offset) {
            (*kind, content.to_vec(), None)
        } else {
            file.seek(SeekFrom::Start(offset))?;
            entry(file)?
        };
    }
    if file.stream_position()? != end {
        file.seek(SeekFrom::Start(end))?;
    }
    let whole = deltas.iter().rev().try_fold(content, |base, delta| patched(&base, delta));
    Ok((kind, Rc::new(whole.filter(|_| base.is_none()).ok_or_else(damaged)?)))
}

/// Its type, its data and, for a delta, where its base is.
fn entry(file: &mut BufReader<File>) -> Result<(u8, Vec<u8>, Option<u64>)> {
    let start = file.stream_position()?;
    let mut next = || file.by_ref().bytes().next().ok_or_else(damaged)?.map_err(Error::from);
    let mut byte = next()?;
    let kind = byte >> 4 & 7;
    while byte >= 0x80 {
        byte = next()?;
    }
    let mut base = None;
    if kind == OFFSET_DELTA {
        byte = next()?;
        let mut back = u64::from(byte & 0x7f);
        while byte >= 0x80 {
            byte = next()?;
            back = back.wrapping_add(1) << 7 | u64::from(byte & 0x7f);
        }
        base = Some(start.checked_sub(back).ok_or_else(damaged)?);
    } else if kind == NAMED_DELTA {
        return Err(Error::failed("it is a kind of git pack that Sennight does not read"));
    }
    let mut data = Vec::new();
    ZlibDecoder::new(file).take(MAX_OBJECT as u64).read_to_end(&mut data)?;
    if data.len() == MAX_OBJECT {
        return Err(Error::failed("it holds a file of over 256 MB"));
    }
    Ok((kind, data, base))
}

fn patched(base: &[u8], delta: &[u8]) -> Option<Vec<u8>> {
    let mut delta = delta.iter();
    // The lengths before and after.
    delta.by_ref().filter(|byte| **byte < 0x80).nth(1)?;
    let mut result = Vec::new();
    while let Some(&step) = delta.next().filter(|_| result.len() < MAX_OBJECT) {
        if step < 0x80 {
            let (added, rest) = delta.as_slice().split_at_checked(step.into())?;
            result.extend_from_slice(added);
            delta = rest.iter();
            continue;
        }
        let mut number = |first: u8, bytes: u8| {
            let mut present = (0..bytes).filter(|n| step >> (first + n) & 1 == 1);
            present.try_fold(0, |sum, n| Some(sum | usize::from(*delta.next()?) << (8 * n)))
        };
        let (start, length) = (number(0, 4)?, number(4, 3)?);
        let length = if length == 0 { 0x10000 } else { length };
        result.extend_from_slice(base.get(start..)?.get(..length)?);
    }
    Some(result)
}

fn damaged() -> Error {
    Error::failed("it is a damaged git pack")
}
