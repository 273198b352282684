//! The contents of the files in a git repository. Git itself would also read the objects that a
//! snapshot borrows from the user's project.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use flate2::bufread::ZlibDecoder;
use gix_pack::Bundle;
use gix_pack::cache::lru::MemoryCappedHashmap;
use model::{Error, Result};

const MAX_OBJECT: usize = 256 << 20;
/// Of the objects kept for the deltas that follow them.
const KEPT_BYTES: usize = 16 << 20;

type Visit<'a> = dyn FnMut(&mut dyn Read) -> Result<ControlFlow<()>> + 'a;

/// As a stream, where gix would hold the whole file in memory.
pub fn loose(path: &Path, visit: &mut Visit) -> Result<()> {
    let mut object = BufReader::new(ZlibDecoder::new(BufReader::new(File::open(path)?)));
    let mut header = Vec::new();
    (&mut object).take(32).read_until(0, &mut header)?;
    if header.starts_with(b"blob ") { visit(&mut object).map(drop) } else { Ok(()) }
}

pub fn pack(path: &Path, visit: &mut Visit) -> Result<()> {
    let unread = |_| Error::failed("it is a damaged git pack, or holds a file of over 256 MB");
    let mut bundle = Bundle::at(path, gix_hash::Kind::Sha1).map_err(unread)?;
    bundle.pack = bundle.pack.with_alloc_limit_bytes(Some(MAX_OBJECT));
    // In the pack's own order, a delta comes soon after its base.
    let mut order = Vec::from_iter(0..bundle.index.num_objects());
    order.sort_by_key(|index| bundle.index.pack_offset_at_index(*index));
    let (mut content, mut inflate) = Default::default();
    let mut kept = MemoryCappedHashmap::new(KEPT_BYTES);
    for index in order {
        let object = bundle.get_object_by_index(index, &mut content, &mut inflate, &mut kept);
        let (mut object, _) = object.map_err(unread)?;
        if object.kind.is_blob() && visit(&mut object.data)?.is_break() {
            break;
        }
    }
    Ok(())
}
