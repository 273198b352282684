//! Opens the database, or says why not and leaves it as it is.

use std::path::Path;
use std::time::Duration;

use model::{Error, Result};
use os::paths::{self, Paths};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite_migration::{M, Migrations};

use super::Store;
use super::reserve::Reserve;

const MIGRATIONS: &[M] = &[
    M::up(include_str!("migrations/001_chats.sql")),
    M::up(include_str!("migrations/002_last_warning.sql")),
];

impl Store {
    pub fn open(paths: &Paths) -> Result<Self> {
        let path = paths.database();
        let has_chats = || !paths::spaces_in(&paths.chats()).is_empty();
        let opened = if path.metadata().is_ok_and(|file| file.len() == 0) && has_chats() {
            Err(damaged("the file is empty"))
        } else {
            connect(&path)
        };
        let store = |db| Self::new(db, Reserve::new(paths.data.join("reserve")));
        opened.map(store).map_err(|cause| {
            Error::failed(format!(
                "Saved chats are unavailable. The database {} {cause}. It has been left \
                 untouched, and so have the chats' folders. Incognito still works.",
                path.display()
            ))
        })
    }
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("is damaged or can't be read ({cause})")
}

fn connect(path: &Path) -> Result<Connection, String> {
    let mut db = Connection::open(path).map_err(damaged)?;
    let version = inspect(&db).map_err(damaged)?;
    if version > MIGRATIONS.len() {
        return Err("was written by a newer version of Sennight; upgrade to open it".to_owned());
    }
    verify(&db, version).map_err(damaged)?;
    configure(&db).map_err(damaged)?;
    Migrations::from_slice(MIGRATIONS).to_latest(&mut db).map_err(damaged)?;
    // So that a deleted chat's space goes back to the disk. It takes one rebuild of the file, and
    // with no room for that the next start tries again.
    if db.pragma_query_value(None, "auto_vacuum", |row| row.get(0)) == Ok(0) {
        drop(db.execute_batch("PRAGMA auto_vacuum = FULL; VACUUM"));
        drop(db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)"));
    }
    Ok(db)
}

/// Returns the schema's version. Until `configure`, nothing writes to the file, closing included.
fn inspect(db: &Connection) -> rusqlite::Result<usize> {
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.busy_timeout(Duration::from_secs(2))?;
    db.pragma_query_value(None, "user_version", |row| Ok(row.get::<_, u32>(0)? as usize))
}

fn verify(db: &Connection, version: usize) -> Result<()> {
    if version == 0 {
        let foreign = db.prepare("SELECT 1 FROM sqlite_schema")?.exists([])?;
        return if foreign { Err(Error::failed("it is not Sennight's")) } else { Ok(()) };
    }
    db.prepare("SELECT 1 FROM chats, details, drafts, entries")?;
    let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if verdict == "ok" { Ok(()) } else { Err(Error::failed(verdict.replace('\n', " "))) }
}

fn configure(db: &Connection) -> rusqlite::Result<()> {
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    // The page size must match the padding in the schema. Temporary files would hold text.
    db.execute_batch(
        "PRAGMA page_size = 1024;
         PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA foreign_keys = ON;",
    )
}
