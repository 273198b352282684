//! Copies a transcript into a private home, so that the agent can go on with it there.
//!
//! The copy gets an id of its own. Nothing that later goes by that id, such as the purge's
//! backstop, can then reach the original.

use std::io::{BufWriter, Write};
use std::path::Path;

use model::Result;
use os::change::OwnFolder;

use super::contract::{Destination, Kind, Placement, Segment, Source};
use super::disk::{is_uuid, stream};
use super::json::{Object, decode};
use super::lines::Lines;

/// The copy's id, or `None` for a format that today's agent cannot load from a file.
pub fn copy(
    source: &Source,
    bases: &[Segment],
    folder: &Path,
    work: &Path,
) -> Result<Option<String>> {
    let (agent, original) = (source.agent, &source.summary);
    // With an id of the same length, the length of a base stays right.
    if source.kind != Kind::Lines || !is_uuid(&original.id) {
        return Ok(None);
    }
    let id = agent.id_for_copy(&original.id);
    let work = os::files::plain(fs_err::canonicalize(work)?);
    let to = Destination { original, id: &id, folder, work: &work };
    let mut loadable = false;
    for segment in bases.iter().chain([&(source.path.clone(), u64::MAX)]) {
        let Some(placement) = agent.place_copy(&segment.0, &to) else { return Ok(None) };
        loadable |= copy_lines(segment, &to, placement)?;
    }
    Ok(loadable.then_some(id))
}

/// Copies the whole lines, one at a time. Returns whether the agent would find history in them.
fn copy_lines((from, length): &Segment, to: &Destination, placement: Placement) -> Result<bool> {
    let Placement { path, is_history, last_line, side_file } = placement;
    let from = stream(from)?;
    let folder = OwnFolder::make(to.folder)?;
    let mut copy = BufWriter::new(folder.new_file(&path)?);
    // In quotes, so that paths to the original's side files still lead there.
    let (old, new) = (format!("\"{}\"", to.original.id), format!("\"{}\"", to.id));
    let mut loadable = false;
    let mut lines = Lines::new(from, 0..*length);
    while let Some(line) = lines.read()? {
        let text = decode(line.bytes);
        if line.is_cut() || !line.ended && Object::parse(&text).is_none() {
            continue;
        }
        loadable = loadable || Object::parse(&text).is_some_and(|record| is_history(&record));
        copy.write_all(text.replace(&old, &new).as_bytes())?;
        copy.write_all(if line.ended { b"" } else { b"\n" })?;
    }
    if loadable {
        last_line.iter().try_for_each(|line| writeln!(copy, "{line}"))?;
        side_file.iter().try_for_each(|(path, text)| folder.write(path, text))?;
    }
    copy.flush()?;
    Ok(loadable)
}
