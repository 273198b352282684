//! The database's part in a purge.

use jiff::Timestamp;
use model::{ChatId, Context, Error, Result};
use rusqlite::{Connection, params};

use super::Store;

impl Store {
    /// Marks a chat as closing, and returns whether it is. With `idle_since`, the same statement
    /// checks that it is still due, so a message that arrived after the sweep's query saves it.
    pub fn mark_closing(&self, id: ChatId, idle_since: Option<Timestamp>) -> Result<bool> {
        let sql = "UPDATE chats SET closing = 1 WHERE id = ?1 AND (
             ?2 IS NULL OR closing OR (kind = 'quick' AND NOT archived AND last_activity < ?2)
         )";
        let values = params![id.to_string(), idle_since.map(Timestamp::as_millisecond)];
        let db = self.db.lock();
        let changed = self.reserve.backing(|| db.execute(sql, values));
        Ok(changed.context("Could not mark the chat for deletion in the database")? > 0)
    }

    /// Takes a closing chat's text out of the database's bytes. Unless `finished`, its mark stays.
    pub fn erase(&self, id: ChatId, finished: bool) -> Result<()> {
        let id = id.to_string();
        let db = self.db.lock();
        for table in ["entries", "drafts", "details"] {
            let delete = |limit: i32| {
                let rows = format!("SELECT rowid FROM {table} WHERE chat = ? LIMIT ?");
                db.execute(&format!("DELETE FROM {table} WHERE rowid IN ({rows})"), (&id, limit))
            };
            // Zeroed pages go through the log, so a full disk has room for only a few at a time.
            if self.reserve.backing(|| delete(-1)).is_err() {
                while truncate_log(&db).and_then(|()| Ok(delete(1)?))? > 0 {}
            }
        }
        // The mark outlives this step, so that a crash here is finished at the next start.
        truncate_log(&db)?;
        if finished {
            db.execute("DELETE FROM chats WHERE id = ?", [&id])?;
            truncate_log(&db)?;
        }
        self.reserve.refill();
        Ok(())
    }

    /// Chats whose purge was cut short, and others whose agent was running.
    pub fn interrupted(&self) -> Result<(Vec<ChatId>, Vec<ChatId>)> {
        Ok((self.ids_where("closing")?, self.ids_where("live AND NOT closing")?))
    }
}

/// Until the log is truncated, it holds the old pages.
fn truncate_log(db: &Connection) -> Result<()> {
    match db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
        0 => Ok(()),
        _ => Err(Error::failed("another program is reading the database")),
    }
}
