//! Deletes a chat's rows from an agent's SQLite database, and their text from its bytes.

use std::path::PathBuf;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags};

use super::target::Ids;
use crate::earlier::folders::Agent;
use crate::earlier::sqlite;
use crate::{Error, Result};

/// `VACUUM` works on a copy. Up to this size, the copy stays off the disk.
const MAX_COPY_IN_MEMORY: u64 = 512 << 20;

/// The tables that hold chats, each with the condition that picks the rows of the session `?1`.
/// Rows that refer to others come first. The last table must exist; the others came with
/// later versions.
pub type Schema = &'static [(&'static str, &'static str)];

/// Tables that can name a session in passing and hold none of its text.
const BOOKKEEPING: &[&str] = &["backfill_state", "rollout_migration_state"];

pub struct Database {
    pub path: PathBuf,
    schema: Schema,
    /// Rows of the last table that are the chat's, though they name no session.
    pub unnamed_rows: Vec<i64>,
}

impl Database {
    /// Fails, with the reason, if the chat may be stored in a way that `schema` does not cover.
    pub fn known(path: PathBuf, schema: Schema, ids: &Ids) -> Result<Self> {
        let this = Self { path, schema, unnamed_rows: Vec::new() };
        match this.check(ids) {
            // Locked databases are refused next, with a better message.
            Err(_) if this.is_locked() => Ok(this),
            checked => checked.map(|()| this),
        }
    }

    fn is_locked(&self) -> bool {
        let read = sqlite::open_to_read(&self.path).and_then(|database| sqlite::tables(&database));
        read.is_err_and(|error| error.message.contains("locked"))
    }

    fn check(&self, ids: &Ids) -> Result<()> {
        let database = sqlite::open_to_read(&self.path)?;
        let tables = sqlite::tables(&database)?;
        let version: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
        let main = self.schema.last().filter(|(main, _)| tables.iter().any(|table| table == main));
        if main.is_none_or(|(main, _)| version != user_version(main)) {
            return Err(Error::failed("it is of another version"));
        }
        for table in tables.iter().filter(|table| !BOOKKEEPING.contains(&table.as_str())) {
            match self.schema.iter().find(|(known, _)| known == table) {
                Some((_, condition)) => {
                    let query = format!("SELECT 1 FROM {table} WHERE {condition}");
                    let other = |_| Error::failed(format!("its table {table} has other columns"));
                    database.prepare(&query).map_err(other)?;
                }
                None if mentions(&database, table, ids)? => {
                    return Err(Error::failed(format!("its table {table} holds the chat")));
                }
                None => {}
            }
        }
        Ok(())
    }

    pub fn is_log(&self) -> bool {
        matches!(self.schema, [("logs", _)])
    }

    /// Whether any row is the chat's.
    pub fn holds(&self, ids: &Ids) -> bool {
        let holds = || -> Result<bool> {
            let database = sqlite::open_to_read(&self.path)?;
            for (table, condition) in self.present(&database)? {
                let mut query =
                    database.prepare(&format!("SELECT 1 FROM {table} WHERE {condition}"))?;
                if ids.all().any(|id| query.exists([id]).unwrap_or(true)) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        !self.unnamed_rows.is_empty() || holds().unwrap_or(true)
    }

    pub fn refuse_if_busy(&self, agent: Agent) -> Result<()> {
        match self.lock() {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                // Codex's terminal interface starts a server that outlives it.
                let server = " and run `codex app-server daemon stop`";
                let also = if agent == Agent::Codex { server } else { "" };
                Err(Error::failed(format!(
                    "{} is busy: another program has it open. Close {}{also}, then try again. \
                     Nothing was erased.",
                    self.path.display(),
                    agent.title()
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn erase(&self, ids: &Ids) -> Result<()> {
        let mut database = self.lock()?;
        database.pragma_update(None, "secure_delete", true)?;
        database.pragma_update(None, "foreign_keys", true)?;
        if self.path.metadata()?.len() <= MAX_COPY_IN_MEMORY {
            database.pragma_update(None, "temp_store", "MEMORY")?;
        }
        let change = database.transaction()?;
        for (table, condition) in self.present(&change)? {
            let mut delete = change.prepare(&format!("DELETE FROM {table} WHERE {condition}"))?;
            for id in ids.all() {
                delete.execute([id])?;
            }
        }
        if let Some((table, _)) = self.schema.last().filter(|_| !self.unnamed_rows.is_empty()) {
            let mut delete = change.prepare(&format!("DELETE FROM {table} WHERE rowid = ?1"))?;
            for row in &self.unnamed_rows {
                delete.execute([row])?;
            }
        }
        change.commit()?;
        // The agent freed pages of this chat without wiping them, at every update of a row.
        database.execute_batch("VACUUM")?;
        let blocked: bool =
            database.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if blocked {
            return Err(Error::failed("its write-ahead log is in use"));
        }
        Ok(database.close().map_err(|(_, error)| error)?)
    }

    /// Fails while any other connection is open, even an idle one.
    fn lock(&self) -> rusqlite::Result<Connection> {
        let database = Connection::open_with_flags(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
        // Long enough for our own index to finish a read.
        database.busy_timeout(Duration::from_secs(2))?;
        database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")?;
        Ok(database)
    }

    fn present(&self, database: &Connection) -> Result<Vec<(&'static str, &'static str)>> {
        let tables = sqlite::tables(database)?;
        Ok(self
            .schema
            .iter()
            .copied()
            .filter(|(name, _)| tables.iter().any(|t| t == name))
            .collect())
    }
}

/// The `user_version` of the database whose last table is `main`. Only one of them sets it.
fn user_version(main: &str) -> i64 {
    if main == "turns" { 4096 } else { 0 }
}

/// Whether a value in `table` holds one of the ids.
fn mentions(database: &Connection, table: &str, ids: &Ids) -> Result<bool> {
    let mut query =
        database.prepare(&format!("SELECT * FROM \"{}\"", table.replace('"', "\"\"")))?;
    let columns = query.column_count();
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        for column in 0..columns {
            let value =
                String::from_utf8_lossy(row.get_ref(column)?.as_bytes().unwrap_or_default());
            if ids.contains(&value) || ids.occur_in(&value) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
