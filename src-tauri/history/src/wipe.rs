//! Deletes rows from an agent's database so that their text is gone from its files too.

use std::path::Path;
use std::time::Duration;

use model::{Error, Result};
use rusqlite::{Connection, ErrorCode, OpenFlags};

/// `VACUUM` works on a copy. Up to this size, the copy stays off the disk.
const MAX_COPY_IN_MEMORY: u64 = 512 << 20;

/// Runs `delete` as one transaction, then wipes the freed pages and the log.
pub fn erase_rows(path: &Path, delete: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    let mut database = lock(path)?;
    database.pragma_update(None, "secure_delete", true)?;
    database.pragma_update(None, "foreign_keys", true)?;
    if path.metadata()?.len() <= MAX_COPY_IN_MEMORY {
        database.pragma_update(None, "temp_store", "MEMORY")?;
    }
    let change = database.transaction()?;
    change.pragma_update(None, "defer_foreign_keys", true)?;
    delete(&change)?;
    rebuild_indexes(&change)?;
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

/// A full-text index keeps the words of deleted rows.
fn rebuild_indexes(database: &Connection) -> Result<()> {
    let mut names =
        database.prepare("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL%fts%'")?;
    let names: Result<Vec<String>, _> = names.query_map([], |row| row.get(0))?.collect();
    for index in names?.iter().map(|name| crate::sqlite::quoted(name)) {
        let order =
            |order| database.execute(&format!("INSERT INTO {index}({index}) VALUES (?1)"), [order]);
        // One that is made from no table can only be merged.
        order("rebuild").or_else(|_| order("optimize"))?;
    }
    Ok(())
}

/// Whether [`erase_rows`] would find another program in its way.
pub fn is_busy(database: &Path) -> bool {
    lock(database).is_err_and(|error| error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
}

/// Fails while any other connection is open, even an idle one.
fn lock(path: &Path) -> rusqlite::Result<Connection> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    // Long enough for our own index to finish a read.
    database.busy_timeout(Duration::from_secs(2))?;
    database.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")?;
    Ok(database)
}
