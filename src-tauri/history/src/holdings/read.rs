//! Reads a holding of any form, a piece at a time.

use std::borrow::Cow;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::ops::ControlFlow;
use std::path::Path;

use model::Result;

use super::{Form, Holding, Table, git};
use crate::disk::{MAX_DOCUMENT, name_of, read_document, unpacked};
use crate::json::Json;
use crate::lines::MAX_RECORD;
use crate::said::{Reader, Shape};
use crate::sqlite;

/// A search often ends in a file's first lines, and the later blocks still fit the processor's cache.
const BLOCKS: (usize, usize) = (8 << 10, 128 << 10);
/// No session's id is longer.
const MAX_KEY: usize = 64;
const ZSTD: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Whole lines of a file, a whole document, one value of a document, or one cell of a row. JSON is still escaped.
pub struct Piece<'a> {
    pub bytes: &'a [u8],
    pub at: At<'a>,
    pub shape: Shape,
}

impl<'a> Piece<'a> {
    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.bytes, self.shape)
    }
}

#[derive(Clone, Copy)]
pub enum At<'a> {
    /// Where the piece starts in the file.
    Offset(u64),
    /// The file is compressed, so these bytes are nowhere in it.
    Unpacked,
    Cell {
        table: &'a str,
        column: &'a str,
        /// `None` in a table `WITHOUT ROWID`.
        rowid: Option<i64>,
        /// The row's short texts, which say whose it is.
        keys: &'a [&'a [u8]],
    },
}

type Visit<'a> = dyn FnMut(Piece) -> ControlFlow<()> + 'a;

impl Holding {
    /// Gives `visit` all of it in order, until that breaks. `buffer` saves an allocation when it
    /// is passed again. A file that has since been removed is empty.
    pub fn read(
        &self,
        buffer: &mut Vec<u8>,
        mut visit: impl FnMut(Piece) -> ControlFlow<()>,
    ) -> Result<()> {
        let is_there = || self.path.try_exists().unwrap_or(true);
        self.try_read(buffer, &mut visit)
            .or_else(|error| if is_there() { Err(error) } else { Ok(()) })
    }

    fn try_read(&self, buffer: &mut Vec<u8>, visit: &mut Visit) -> Result<()> {
        let path = &*self.path;
        let mut read = |from: &mut dyn Read| self.blocks(from, buffer, visit);
        match self.form {
            Form::Plain | Form::Data | Form::Bytes => read(&mut File::open(path)?).map(drop),
            Form::Zstd => read(&mut unpacked(File::open(path)?)?).map(drop),
            Form::GitObject => git::loose(path, &mut read),
            Form::GitPack => git::pack(path, &mut read),
            Form::Values(pick) => values(path, pick, visit),
            Form::Database(is_of_chats) => {
                cells(path, &|name, columns| is_of_chats(name, columns).then_some(None), visit)
            }
            Form::Tables(tables) => cells(
                path,
                &|name, _| tables.all.iter().find(|it| it.name == name).map(Some),
                visit,
            ),
        }
    }

    fn has_extension(&self, wanted: &str) -> bool {
        name_of(&self.path).split('.').skip(1).any(|extension| extension == wanted)
    }

    /// Of a file that begins with `start`.
    pub(crate) fn shape(&self, start: &[u8]) -> Shape {
        match (self.form, self.has_extension("json") || self.has_extension("jsonl")) {
            (Form::Bytes, _) => Shape::Text,
            (Form::Data, true) => Shape::Data,
            (_, true) => Shape::Records,
            (_, false) => Shape::Text.unless_binary(start),
        }
    }

    /// Only a line or a document of over [`MAX_RECORD`] is cut.
    fn blocks(
        &self,
        from: &mut dyn Read,
        buffer: &mut Vec<u8>,
        visit: &mut Visit,
    ) -> Result<ControlFlow<()>> {
        let is_packed = matches!(self.form, Form::Zstd | Form::GitObject | Form::GitPack);
        // What a value in a document is depends on the lines above it.
        let is_document = !matches!(self.form, Form::Bytes) && self.has_extension("json");
        let (mut offset, mut kept, mut block, mut shape) = (0, 0, BLOCKS.0, None);
        loop {
            if buffer.len() < kept + block {
                buffer.resize(kept + block, 0);
            }
            let count = match from.read(&mut buffer[kept..kept + block]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                count => count?,
            };
            let filled = kept + count;
            let shape = *shape.get_or_insert_with(|| self.shape(&buffer[..filled]));
            let is_full = filled as u64 >= MAX_RECORD;
            let whole = match memchr::memrchr(b'\n', &buffer[kept..filled]) {
                Some(newline) if is_full || !is_document => kept + newline + 1,
                _ if count == 0 || is_full => filled,
                _ => 0,
            };
            let at = if is_packed { At::Unpacked } else { At::Offset(offset) };
            if whole > 0 && visit(Piece { bytes: &buffer[..whole], at, shape }).is_break() {
                return Ok(ControlFlow::Break(()));
            }
            if count == 0 {
                return Ok(ControlFlow::Continue(()));
            }
            if whole > 0 {
                buffer.copy_within(whole..filled, 0);
            }
            (offset, kept, block) = (offset + whole as u64, filled - whole, BLOCKS.1);
        }
    }
}

fn values(path: &Path, pick: fn(Json) -> Vec<Json>, visit: &mut Visit) -> Result<()> {
    let bytes = read_document(path)?;
    let text = str::from_utf8(&bytes).map(|text| text.trim_start_matches('\u{feff}').trim());
    if text == Ok("") {
        return Ok(());
    }
    let document = text.ok().and_then(Json::parse);
    let document = document.ok_or_else(|| model::Error::failed("it is not valid JSON"))?;
    let _ = pick(document).into_iter().filter(|value| !value.is_null()).try_for_each(|value| {
        let offset = value.raw().as_ptr().addr() - bytes.as_ptr().addr();
        visit(Piece {
            bytes: value.raw().as_bytes(),
            at: At::Offset(offset as u64),
            shape: Shape::Records,
        })
    });
    Ok(())
}

/// By a table's name and columns: `None` to pass over it, or else its description, if it has one.
type Pick<'a> = dyn Fn(&str, &[String]) -> Option<Option<&'static Table>> + 'a;

fn cells(path: &Path, pick: &Pick, visit: &mut Visit) -> Result<()> {
    let database = sqlite::open_to_read(path)?;
    for table in &sqlite::tables(&database)? {
        let columns = sqlite::columns(&database, table)?;
        let Some(described) = pick(table, &columns) else { continue };
        let (chat, wanted) = described.map_or(("NULL", "true"), |it| (&it.chat, &it.rows));
        let from = sqlite::quoted(table);
        let select = |rowid| format!("SELECT *, {rowid}, ({chat}) FROM {from} WHERE {wanted}");
        let query =
            database.prepare(&select("rowid")).or_else(|_| database.prepare(&select("NULL")));
        let mut query = query.map_err(sqlite::without_query)?;
        let mut rows = query.query([])?;
        while let Some(row) = rows.next()? {
            let text = |column| row.get_ref(column).ok()?.as_bytes().ok().map(unpacked_cell);
            let cells: Vec<_> = (0..columns.len()).map(text).collect();
            let (rowid, ids) =
                (row.get(columns.len())?, Table::ids_in(row.get_ref(columns.len() + 1)?));
            // A row that several chats share is seen once for each.
            let mut owners: Vec<Vec<_>> = ids.iter().map(|id| vec![id.as_bytes()]).collect();
            if owners.is_empty() {
                let short =
                    cells.iter().flatten().filter(|it| described.is_none() && it.len() <= MAX_KEY);
                owners.push(short.map(|cell| &**cell).collect());
            }
            for (column, cell) in columns.iter().zip(&cells) {
                let Some(bytes) = cell.as_deref() else { continue };
                for keys in &owners {
                    let at = At::Cell { table, column, rowid, keys };
                    if visit(Piece { bytes, at, shape: Shape::of_cell(column, bytes) }).is_break() {
                        return Ok(());
                    }
                }
            }
        }
    }
    Ok(())
}

fn unpacked_cell(cell: &[u8]) -> Cow<'_, [u8]> {
    let mut text = Vec::new();
    let mut unpack = || unpacked(cell)?.take(MAX_DOCUMENT).read_to_end(&mut text);
    if cell.starts_with(&ZSTD) && unpack().is_ok() { text.into() } else { cell.into() }
}
