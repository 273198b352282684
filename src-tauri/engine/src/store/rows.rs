//! A saved chat's rows as they are stored, for finding and overwriting secrets.

use model::Result;
use rusqlite::params;

use super::deletion::truncate_log;
use super::{PIECE_BYTES, Store};

const TABLES: [(&str, &str); 3] = [("details", "0"), ("drafts", "0"), ("entries", "position")];

/// Its row id and its JSON.
type Row = (i64, Vec<u8>);

impl Store {
    /// Other chats get the connection between pieces.
    fn each_piece(
        &self,
        chat: &str,
        mut visit: impl FnMut(&str, &[Row]) -> Result<()>,
    ) -> Result<()> {
        for (table, order) in TABLES {
            let sql = format!(
                "SELECT {order} AS at, rowid, json FROM {table} WHERE chat = ? AND at > ? ORDER BY at"
            );
            let mut last = -1_i64;
            loop {
                let piece = self.read(|db| {
                    let mut query = db.prepare_cached(&sql)?;
                    let (mut rows, mut piece, mut taken) =
                        (query.query(params![chat, last])?, Vec::new(), 0);
                    while taken < PIECE_BYTES
                        && let Some(row) = rows.next()?
                    {
                        let json = row.get_ref(2)?.as_bytes()?;
                        (last, taken) = (row.get(0)?, taken + json.len());
                        piece.push((row.get(1)?, json.to_vec()));
                    }
                    Ok(piece)
                })?;
                if piece.is_empty() {
                    break;
                }
                visit(table, &piece)?;
            }
        }
        Ok(())
    }
}

impl history::Rows for Store {
    fn read(&self, chat: &str, visit: &mut dyn FnMut(&[u8])) -> Result<()> {
        self.each_piece(chat, |_, piece| {
            piece.iter().for_each(|(_, json)| visit(json));
            Ok(())
        })
    }

    fn rewrite(&self, chat: &str, change: &dyn Fn(&[u8]) -> Option<Vec<u8>>) -> Result<()> {
        self.each_piece(chat, |table, piece| {
            let changed = piece.iter().filter_map(|(row, old)| Some((row, old, change(old)?)));
            let changed: Vec<_> = changed.collect();
            let sql = format!(
                "UPDATE {table} SET json = CAST(? AS TEXT) WHERE rowid = ? AND json = CAST(? AS TEXT)"
            );
            self.transact(|db| {
                let mut update = db.prepare_cached(&sql)?;
                changed.iter().try_for_each(|(row, old, new)| update.execute((new, row, old)).map(drop))?;
                Ok(())
            })
        })?;
        self.with_db(|db| truncate_log(db))
    }
}
