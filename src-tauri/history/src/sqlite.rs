//! Opens another program's database without changing it or getting in its way.

use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use model::{Error, Result};
use rusqlite::{Connection, OpenFlags, ffi};

/// After a writer has crashed, even a reader rebuilds the log's index. With no whole frame in the
/// log, SQLite copies 32 KB of a new block to the `-shm` file as it is, and a new block holds
/// whatever was freed last: any chat's text. So it is given only zeroed blocks.
///
/// # Safety
/// No other thread may exist, and SQLite must not have been used yet.
pub unsafe fn zero_new_memory() {
    static ALLOCATE: OnceLock<unsafe extern "C" fn(c_int) -> *mut c_void> = OnceLock::new();
    unsafe extern "C" fn zeroed(size: c_int) -> *mut c_void {
        // SAFETY: SQLite asks for a positive size, and its allocator gives that much or null.
        unsafe {
            let block = ALLOCATE.wait()(size);
            if !block.is_null() {
                block.cast::<u8>().write_bytes(0, size as usize);
            }
            block
        }
    }
    // SAFETY: all its fields may be null, and SQLite copies it.
    unsafe {
        let mut methods: ffi::sqlite3_mem_methods = std::mem::zeroed();
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_GETMALLOC, &raw mut methods);
        ALLOCATE.get_or_init(|| methods.xMalloc.replace(zeroed).expect("SQLite is not yet in use"));
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MALLOC, &raw const methods);
    }
}

/// `path` with `-wal` or the like after it.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Close it soon: an open connection keeps its owner from removing the write-ahead log.
pub fn open_to_read(path: &Path) -> Result<Connection> {
    let path = std::fs::canonicalize(path)?;
    let mut address = url::Url::from_file_path(&path)
        .map_err(|()| Error::failed("its path cannot be given to SQLite"))?;
    // Even a read-only connection would create the log and its index, and leave them. With no
    // log, nobody has the database open. If somebody then writes, the watcher reads it again.
    let in_use = ["-wal", "-journal"].iter().any(|suffix| beside(&path, suffix).exists());
    address.set_query(Some(if in_use { "mode=ro" } else { "immutable=1" }));
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
        | OpenFlags::SQLITE_OPEN_URI
        | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let database = Connection::open_with_flags(address.as_str(), flags)?;
    database.busy_timeout(Duration::from_millis(200))?;
    // A sort must not spill text into a temporary file.
    database.pragma_update(None, "temp_store", "MEMORY")?;
    Ok(database)
}

/// Without the parts of a full-text index, and such indexes as have no text of their own.
pub fn tables(database: &Connection) -> Result<Vec<String>> {
    let mut names = database.prepare(
        "SELECT name FROM sqlite_schema WHERE type = 'table'
         AND name NOT IN (SELECT name FROM pragma_table_list WHERE type = 'shadow')
         AND replace(sql, ' ', '') NOT LIKE 'CREATEVIRTUAL%content=%'",
    )?;
    Ok(names.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub fn columns(database: &Connection, table: &str) -> Result<Vec<String>> {
    let mut names =
        database.prepare("SELECT name FROM pragma_table_xinfo(?1) WHERE hidden != 1")?;
    Ok(names.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// What is wrong with a query, without all of its text.
pub(crate) fn without_query(error: rusqlite::Error) -> Error {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => Error::failed(msg),
        error => error.into(),
    }
}

/// A table's or a column's name, for a statement.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
