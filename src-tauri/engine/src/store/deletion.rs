//! The database's part in a purge.

use jiff::Timestamp;
use model::{ChatId, Context, Error, Result};
use rusqlite::{Connection, params};

use super::sqlite::put_chat;
use super::{PIECE_BYTES, Record, Store};

impl Store {
    /// Marks a chat as closing, and returns whether it is. With `idle_since`, the same statement
    /// checks that it is still due, so a message that arrived after the sweep's query saves it.
    pub fn mark_closing(&self, id: ChatId, idle_since: Option<Timestamp>) -> Result<bool> {
        let sql = "UPDATE chats SET closing = 1 WHERE id = ?1 AND (
             ?2 IS NULL OR closing OR (kind = 'quick' AND NOT archived AND last_activity < ?2)
         )";
        let values = params![id.to_string(), idle_since.map(Timestamp::as_millisecond)];
        let changed = self.with_db(|db| self.reserve.backing(|| db.execute(sql, values)));
        Ok(changed.context("Could not mark the chat for deletion in the database")? > 0)
    }

    /// A row for a folder that has no chat yet. Unless one is inserted, the next start purges it.
    pub fn hold_place(&self, record: &Record) -> Result<()> {
        self.transact(|db| {
            put_chat(db, record)?;
            Ok(db.execute("UPDATE chats SET closing = 1 WHERE id = ?", [record.id.to_string()])?)
        })
        .map(drop)
    }

    /// Takes a closing chat's text out of the database's bytes. Unless `finished`, its mark stays.
    pub fn erase(&self, id: ChatId, finished: bool) -> Result<()> {
        let id = id.to_string();
        for table in ["entries", "drafts", "details"] {
            while self.with_db(|db| self.delete_piece(db, table, &id))? > 0 {}
        }
        self.with_db(|db| {
            // The mark outlives this step, so that a crash here is finished at the next start.
            truncate_log(db)?;
            if finished {
                db.execute("DELETE FROM chats WHERE id = ?", [&id])?;
                truncate_log(db)?;
            }
            Result::<()>::Ok(())
        })?;
        self.reserve.refill();
        Ok(())
    }

    /// The newest rows go first: they are at the file's end, which can then be cut off as it is.
    fn delete_piece(&self, db: &Connection, table: &str, id: &str) -> Result<usize> {
        let sql = format!(
            "DELETE FROM {table} WHERE rowid IN (
                 SELECT row FROM (
                     SELECT rowid AS row, sum(octet_length(json)) OVER (
                         ORDER BY rowid DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
                     ) AS before
                     FROM {table} WHERE rowid IN (
                         SELECT rowid FROM {table} WHERE chat = ? ORDER BY rowid DESC LIMIT ?
                     )
                 ) WHERE ifnull(before, 0) < {PIECE_BYTES}
             )"
        );
        // Zeroed pages go through the log, so a full disk has room for only a few at a time.
        self.reserve.backing(|| db.execute(&sql, (id, 500))).or_else(|_| {
            truncate_log(db)?;
            Ok(db.execute(&sql, (id, 1))?)
        })
    }

    /// Chats whose purge was cut short, and others whose agent was running.
    pub fn interrupted(&self) -> Result<(Vec<ChatId>, Vec<ChatId>)> {
        Ok((self.ids_where("closing")?, self.ids_where("live AND NOT closing")?))
    }
}

/// Until the log is truncated, it holds the old pages.
pub(super) fn truncate_log(db: &Connection) -> Result<()> {
    match db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        0 => Ok(()),
        _ => Err(Error::failed("another program is reading the database")),
    }
}
