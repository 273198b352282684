//! OpenCode keeps its console login, which brings an organisation's settings, in the database that
//! holds its chats. So those rows alone are copied in, and a renewal is copied both ways.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use history::sqlite;
use home::{Outcome, Pace, Reconciler, fail_to_save, settings};
use model::{Error, Receipt, Result};
use os::change::OwnFolder;
use os::files;
use rusqlite::types::Value;
use rusqlite::{Connection, OptionalExtension, params_from_iter};
use serde::{Deserialize, Serialize};

const NOTES: &str = "console-login.json";
/// Each has the columns `id` and `time_updated`.
const LOGINS: [&str; 2] = ["account", "credential"];
/// Which login and organisation are in use.
const CHOICE: &str = "account_state";
/// Without their rows, OpenCode would make its tables again.
const JOURNALS: [&str; 3] = ["migration", "data_migration", "__drizzle_migrations"];

#[derive(Serialize, Deserialize)]
pub struct ConsoleLogin {
    real: PathBuf,
    private: PathBuf,
    /// The logins that were brought in. One that the user has since ended must not come back.
    known: BTreeSet<String>,
    /// The times of both databases and their logs, when they last agreed.
    #[serde(skip)]
    agreed: Option<[[Option<SystemTime>; 2]; 2]>,
}

struct Login {
    table: &'static str,
    id: String,
    updated: i64,
}

impl Reconciler for ConsoleLogin {
    /// Its database changes with every message, so a watch would fire far more often.
    fn pace(&mut self, _: &OwnFolder) -> Pace {
        if self.known.is_empty() { Pace::Never } else { Pace::Polled }
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        let times = [self.real.clone(), home.join(&self.private)]
            .map(|file| ["", "-wal"].map(|end| files::modified(&sqlite::beside(&file, end))));
        if self.agreed != Some(times) && self.sync(home).is_ok() {
            self.agreed = Some(times);
        }
        Outcome::Settled
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        let Err(cause) = self.hand_back(home) else { return Vec::new() };
        fail_to_save(receipt, &self.real, cause);
        vec![home.join(NOTES), self.unsaved(home)]
    }
}

impl ConsoleLogin {
    pub fn bring_in(home: &OwnFolder, real: &Path, private: &Path) -> Result<()> {
        let private = home.relative(private).to_owned();
        let mut login =
            Self { real: real.to_owned(), private, known: BTreeSet::new(), agreed: None };
        let unreadable = |error| settings::unreadable(real, error);
        let from =
            real.exists().then(|| sqlite::open_to_read(real)).transpose().map_err(unreadable)?;
        let own = from.as_ref().map_or(Ok(Vec::new()), logins).map_err(unreadable)?;
        login.known.extend(own.iter().map(|login| login.id.clone()));
        // What an earlier agent in this home had may since have been signed out of.
        let earlier = login.open_private(home).and_then(|private| logins(&private).ok());
        if earlier.is_some_and(|earlier| !earlier.is_empty()) {
            let to = open_to_write(&private_path(home, &login.private)?)?;
            for table in
                sqlite::tables(&to)?.iter().filter(|t| *t == CHOICE || LOGINS.contains(&t.as_str()))
            {
                to.execute(&format!("DELETE FROM {table}"), [])?;
            }
        }
        if let Some(from) = from.filter(|_| !own.is_empty()) {
            copy(&from, &private_path(home, &login.private)?, &own)?;
        }
        Ok(home.write(NOTES, serde_json::to_vec(&login)?)?)
    }

    /// `None` for a home that OpenCode's recipe was not applied to.
    pub fn of(home: &OwnFolder) -> Option<Self> {
        serde_json::from_slice(&home.read(NOTES).ok()?).ok()
    }

    /// Where a login that could not be saved waits, apart from the chats.
    fn unsaved(&self, home: &OwnFolder) -> PathBuf {
        home.join(&self.private).with_added_extension("held")
    }

    fn sync(&self, home: &OwnFolder) -> Result<()> {
        let Some(private) = self.open_private(home) else { return Ok(()) };
        self.copy_out(home, &private)?;
        let (real, ours) = (sqlite::open_to_read(&self.real)?, logins(&private)?);
        let mut renewed = logins(&real)?;
        renewed.retain(|login| login.is_later_than(&ours) == Some(true));
        if renewed.is_empty() {
            return Ok(());
        }
        copy(&real, &private_path(home, &self.private)?, &renewed)
    }

    /// The cause of a failure names no path.
    fn hand_back(&self, home: &OwnFolder) -> Result<(), &'static str> {
        let unsaved = self.unsaved(home);
        for file in [&unsaved, &home.join(&self.private)].into_iter().filter(|f| home.has_file(f)) {
            let Ok(from) = sqlite::open_to_read(file) else { continue };
            if self.copy_out(home, &from).is_err() {
                if *file != unsaved {
                    let _ = logins(&from)
                        .and_then(|all| copy(&from, &private_path(home, &unsaved)?, &all));
                }
                return Err("the database can't be written to");
            }
        }
        home.unlink(&unsaved).map_err(|_| "its spare copy can't be removed")
    }

    fn open_private(&self, home: &OwnFolder) -> Option<Connection> {
        let file = home.join(&self.private);
        home.has_file(&file).then(|| sqlite::open_to_read(&file).ok())?
    }

    fn copy_out(&self, home: &OwnFolder, from: &Connection) -> Result<()> {
        // A damaged database has no login to give, and must not hold up the purge.
        let mut new = logins(from).unwrap_or_default();
        if new.is_empty() {
            return Ok(());
        }
        let exists = self.real.exists();
        let theirs = if exists { logins(&sqlite::open_to_read(&self.real)?)? } else { Vec::new() };
        new.retain(|login| login.is_later_than(&theirs).unwrap_or(!self.known.contains(&login.id)));
        if !new.is_empty() {
            os::change::create_folder(files::parent(&self.real))?;
            copy(from, &self.real, &new)?;
            home.note_change(&self.real, "a new or renewed sign-in was saved in it");
        }
        Ok(())
    }
}

impl Login {
    /// `None` if the others lack it.
    fn is_later_than(&self, others: &[Self]) -> Option<bool> {
        let same = others.iter().find(|other| (other.table, &other.id) == (self.table, &self.id));
        same.map(|other| self.updated > other.updated)
    }
}

/// SQLite opens files by their paths, so the handle first makes sure of a real file there.
fn private_path(home: &OwnFolder, file: &Path) -> Result<PathBuf> {
    if !home.has_file(file) {
        home.write(file, "")?;
    }
    Ok(home.join(file))
}

fn open_to_write(file: &Path) -> Result<Connection> {
    let database = Connection::open(file)?;
    // To replace an account's row must not clear the choice that refers to it.
    database.pragma_update(None, "foreign_keys", false)?;
    Ok(database)
}

fn logins(database: &Connection) -> Result<Vec<Login>> {
    let (tables, mut all) = (sqlite::tables(database)?, Vec::new());
    for table in LOGINS.into_iter().filter(|table| tables.iter().any(|name| name == table)) {
        let mut query = database.prepare(&format!("SELECT id, time_updated FROM {table}"))?;
        let rows = query
            .query_map([], |row| Ok(Login { table, id: row.get(0)?, updated: row.get(1)? }))?;
        all.extend(rows.collect::<Result<Vec<_>, _>>()?);
    }
    Ok(all)
}

/// Copies the logins, except over a later one. An empty database gets the tables first.
fn copy(from: &Connection, to: &Path, logins: &[Login]) -> Result<()> {
    let mut to = open_to_write(to)?;
    let to = to.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
    let tables = sqlite::tables(from)?;
    let has = |table: &&str| tables.iter().any(|name| name == table);
    if sqlite::tables(&to)?.is_empty() {
        let mut schema = from.prepare(
            "SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' ORDER BY rowid",
        )?;
        for statement in schema.query_map([], |row| row.get::<_, String>(0))? {
            to.execute_batch(&statement?)?;
        }
        JOURNALS.into_iter().filter(has).try_for_each(|table| copy_rows(from, &to, table, None))?;
    }
    for Login { table, id, updated } in logins {
        let later = format!("SELECT 1 FROM {table} WHERE id = ?1 AND time_updated >= ?2");
        if to.query_row(&later, (id, updated), |_| Ok(())).optional()?.is_none() {
            copy_rows(from, &to, table, Some(id))?;
        }
    }
    let chosen = format!("SELECT 1 FROM {CHOICE} WHERE active_account_id NOT NULL");
    if has(&CHOICE) && to.query_row(&chosen, [], |_| Ok(())).optional()?.is_none() {
        copy_rows(from, &to, CHOICE, None)?;
    }
    to.commit().map_err(Error::from)
}

fn copy_rows(from: &Connection, to: &Connection, table: &str, id: Option<&str>) -> Result<()> {
    let only = if id.is_some() { "WHERE id = ?1" } else { "" };
    let mut query = from.prepare(&format!("SELECT * FROM {table} {only}"))?;
    let columns: Vec<_> = query.column_names().map(|name| format!("`{name}`")).collect();
    let places = vec!["?"; columns.len()].join(",");
    let insert =
        format!("INSERT OR REPLACE INTO {table} ({}) VALUES ({places})", columns.join(","));
    let mut rows = query.query(params_from_iter(id))?;
    while let Some(row) = rows.next()? {
        let values = (0..columns.len()).map(|index| row.get::<_, Value>(index));
        to.execute(&insert, params_from_iter(values.collect::<Result<Vec<_>, _>>()?))?;
    }
    Ok(())
}
