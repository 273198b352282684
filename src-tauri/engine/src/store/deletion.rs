//! The database's part in a purge.

use jiff::Timestamp;
use rusqlite::params;

use super::Store;
use crate::model::ChatId;
use crate::{Context, Error, Result};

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
        let mut db = self.db.lock();
        let transaction = db.transaction()?;
        for table in ["entries", "drafts", "details"] {
            transaction.execute(&format!("DELETE FROM {table} WHERE chat = ?"), [&id])?;
        }
        transaction.commit()?;
        // Until the log is truncated it holds the old pages. The mark outlives that step, so
        // that a crash here is finished at the next start.
        let truncate_log =
            || match db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))? {
                0 => Ok(()),
                _ => Err(Error::failed("another program is reading the database")),
            };
        truncate_log()?;
        if finished {
            db.execute("DELETE FROM chats WHERE id = ?", [&id])?;
            truncate_log()?;
        }
        self.reserve.refill();
        Ok(())
    }

    /// Chats whose purge was cut short, and others whose agent was running.
    pub fn interrupted(&self) -> Result<(Vec<ChatId>, Vec<ChatId>)> {
        Ok((self.ids_where("closing")?, self.ids_where("live AND NOT closing")?))
    }
}
