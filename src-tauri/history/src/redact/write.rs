//! Puts the placeholders into a file of each form.

use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use model::{Error, Result};
use os::change::{InPlace, OnReceipt, UsersFile, just_after};
use os::files::Identity;
use ruzstd::encoding::{CompressionLevel, compress_to_vec};

use super::spans::Redaction;
use crate::disk::{refuse_if_huge, unpacked};
use crate::holdings::{At, Form, Holding, Piece};
use crate::sqlite::quoted;
use crate::wipe;

/// Gives a piece's new bytes, which are as many as its old ones, unless it stays as it is.
pub type Change<'a> = dyn Fn(&Piece) -> Option<Vec<u8>> + 'a;

/// Git knows a file by its content, and an agent's undo would write the placeholder into the project.
pub fn is_possible(form: Form) -> bool {
    !matches!(form, Form::GitObject | Form::GitPack)
}

/// The files that have a name besides those in `places`, or may have. It may be in a project.
pub fn linked_elsewhere<'a>(places: impl Iterator<Item = &'a Holding>) -> BTreeSet<Arc<Path>> {
    let mut names = HashMap::<_, Vec<_>>::new();
    for place in places.filter(|place| !place.is_database()) {
        names.entry(Identity::of(&place.path).ok()).or_default().push(place.path.clone());
    }
    names.retain(|file, here| file.is_none_or(|file| file.names > here.len() as u64));
    names.into_values().flatten().collect()
}

/// With `apart`, its other names keep the old content.
pub fn overwrite(
    redaction: &Redaction,
    holding: &Holding,
    change: &Change,
    apart: bool,
) -> Result<()> {
    let path = &*holding.path;
    match holding.form {
        Form::Database(_) | Form::Tables(_) => rows(redaction, holding, change),
        Form::Zstd => replace(path, |packed| {
            let (old, shape) = (unpack(packed)?, holding.shape(&[]));
            let piece = Piece { bytes: &old, at: At::Unpacked, shape: shape.unless_binary(&old) };
            change(&piece).map(|new| pack(&new)).transpose()
        }),
        _ if apart => replace(path, |old| {
            let mut new = old.to_vec();
            each_change(redaction, holding, change, |offset, _, redacted| {
                let there = new.get_mut(offset as usize..offset as usize + redacted.len());
                there.ok_or_else(|| Error::failed("it grew meanwhile"))?.copy_from_slice(redacted);
                Ok(())
            })?;
            Ok((new != old).then_some(new))
        }),
        _ => {
            let mut file = None;
            each_change(redaction, holding, change, |offset, old, new| {
                let open = file.take().map_or_else(|| InPlace::open(path), Ok)?;
                Ok(file.insert(open).put(offset, old, new)?)
            })?;
            Ok(file.map_or(Ok(()), InPlace::finish)?)
        }
    }
}

fn each_change(
    redaction: &Redaction,
    holding: &Holding,
    change: &Change,
    mut put: impl FnMut(u64, &[u8], &[u8]) -> Result<()>,
) -> Result<()> {
    let mut written = Ok(());
    redaction.read(holding, |piece| {
        if let (At::Offset(offset), Some(new)) = (piece.at, change(piece)) {
            written = put(offset, piece.bytes, &new);
        }
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    written
}

fn replace(path: &Path, change: impl FnOnce(&[u8]) -> Result<Option<Vec<u8>>>) -> Result<()> {
    refuse_if_huge(path)?;
    let (modified, file) = (path.metadata()?.modified()?, UsersFile::read(path)?);
    let Some(new) = change(file.bytes())? else { return Ok(()) };
    Ok(file.replace_as_of(just_after(modified), &new, OnReceipt::NotNeeded)?)
}

fn unpack(frames: &[u8]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    unpacked(frames)?.read_to_end(&mut text)?;
    Ok(text)
}

/// It will be the only copy of the chat, so it is read back first.
fn pack(text: &[u8]) -> Result<Vec<u8>> {
    let packed = compress_to_vec(text, CompressionLevel::Fastest);
    if unpack(&packed)? != text {
        return Err(Error::failed("it could not be compressed again"));
    }
    Ok(packed)
}

/// Even with no row to change, this clears the freed pages and the log.
fn rows(redaction: &Redaction, holding: &Holding, change: &Change) -> Result<()> {
    let mut changes = Vec::new();
    redaction.read(holding, |piece| {
        if let (At::Cell { table, column, rowid, .. }, Some(new)) = (piece.at, change(piece)) {
            changes.push((quoted(table), quoted(column), rowid, piece.bytes.to_vec(), new));
        }
        ControlFlow::Continue(())
    })?;
    wipe::erase_rows(&holding.path, |database| {
        for (table, column, rowid, old, new) in &changes {
            let row = if rowid.is_some() { "rowid = ?3" } else { "?3 IS NULL" };
            let update = format!(
                "UPDATE {table} SET {column} = iif(typeof({column}) = 'text', CAST(?1 AS TEXT), ?1)
                 WHERE {row} AND CAST({column} AS BLOB) = ?2"
            );
            // A generated column can't be set, and follows its source.
            if let Ok(mut update) = database.prepare_cached(&update) {
                update.execute((new, old, rowid))?;
            }
        }
        Ok(())
    })
}
