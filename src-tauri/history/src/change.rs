//! Every change that Forget or Continue makes to a file, short of what an agent's own delete
//! command does.

use std::fs::{File, Metadata};
use std::io::{
    Write, {self},
};
use std::path::Path;
use std::time::Duration;

use model::{Error, Receipt, Result};
use os::files;
use os::files::Stamp;
use rusqlite::{Connection, ErrorCode, OpenFlags};

/// `VACUUM` works on a copy. Up to this size, the copy stays off the disk.
const MAX_COPY_IN_MEMORY: u64 = 512 << 20;

/// A file, a link or a whole folder.
pub fn remove(path: &Path, receipt: &mut Receipt) {
    os::remove::tree(path, receipt);
}

/// A new file in a private home. It fails if anything has that name.
pub fn create(path: &Path) -> io::Result<impl Write + use<>> {
    files::create_folder(files::parent(path))?;
    fs_err::File::create_new(path)
}

/// Writes `path` atomically. With `before`, keeps its access and fails if it has changed since.
pub fn replace(path: &Path, content: &[u8], before: Option<&Metadata>) -> io::Result<()> {
    files::create_folder(files::parent(path))?;
    // A fixed name, so that the next run clears what a crash left.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let draft = path.with_file_name(format!(".{name}.sennight-draft"));
    let _ = std::fs::remove_file(&draft);
    let write = || {
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&draft)?;
        file.write_all(content)?;
        if let Some(before) = before {
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                // Only root can give a file away, and only root needs to.
                let _ = std::os::unix::fs::fchown(&file, Some(before.uid()), Some(before.gid()));
            }
            file.set_permissions(before.permissions())?;
        }
        file.sync_all()?;
        drop(file);
        if let Some(before) = before
            && Stamp::of(before) != Stamp::of(&path.metadata()?)
        {
            return Err(io::Error::other("another program wrote to it meanwhile"));
        }
        std::fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(std::fs::remove_file(&draft)))?;
    // Windows cannot open a folder, and needs no such step.
    path.parent().and_then(|folder| File::open(folder).ok()).inspect(|f| drop(f.sync_all()));
    Ok(())
}

/// Runs `delete` as one transaction, then wipes the freed pages and the log.
pub fn erase_rows(path: &Path, delete: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    let mut database = lock(path)?;
    database.pragma_update(None, "secure_delete", true)?;
    database.pragma_update(None, "foreign_keys", true)?;
    if path.metadata()?.len() <= MAX_COPY_IN_MEMORY {
        database.pragma_update(None, "temp_store", "MEMORY")?;
    }
    let change = database.transaction()?;
    delete(&change)?;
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
