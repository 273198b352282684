//! Deletes a chat's rows from an agent's SQLite database, and their text from its bytes.

use std::collections::HashSet;
use std::path::PathBuf;

use model::{Error, Result};
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, Statement, params_from_iter};

use super::target::Ids;
use crate::{holdings, sqlite, wipe};

/// A table that holds chats, and the condition that picks the rows of the session `?1`. A
/// condition without `?1` picks those of all the sessions at once, by `forgotten(id)`.
type Table = (&'static str, &'static str);

#[derive(Clone, Copy)]
pub struct Schema {
    /// Rows that refer to others come first. Each version has only some of them.
    pub tables: &'static [Table],
    /// Tables that can name a session in passing and hold none of its text.
    pub bookkeeping: &'static [&'static str],
    /// `None` is any.
    pub user_version: Option<i64>,
}

impl Schema {
    pub const fn of(tables: &'static [Table]) -> Self {
        Self { tables, bookkeeping: &[], user_version: Some(0) }
    }

    /// It is kept for as long as the program runs.
    pub(crate) fn described(tables: &'static [holdings::Table]) -> Self {
        let table = |holdings::Table { name, chat, rows }: &'static _| {
            (name.as_str(), &*format!("({rows}) AND forgotten(({chat}))").leak())
        };
        Self { user_version: None, ..Self::of(Vec::from_iter(tables.iter().map(table)).leak()) }
    }
}

pub struct Database {
    pub path: PathBuf,
    pub schema: Schema,
    /// Rows that go though they name no session, by table and row id.
    pub unnamed_rows: Vec<(&'static str, i64)>,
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
        add_forgotten(&database, ids)?;
        let version: i64 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if self.present(&database)?.is_empty()
            || self.schema.user_version.is_some_and(|known| known != version)
        {
            return Err(Error::failed("it is of another version"));
        }
        for table in
            tables.iter().filter(|table| !self.schema.bookkeeping.contains(&table.as_str()))
        {
            match self.schema.tables.iter().find(|(known, _)| known == table) {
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

    /// Whether any row is the chat's.
    pub fn holds(&self, ids: &Ids) -> bool {
        let holds = || -> Result<bool> {
            let database = sqlite::open_to_read(&self.path)?;
            add_forgotten(&database, ids)?;
            for (table, condition) in self.present(&database)? {
                let mut query =
                    database.prepare(&format!("SELECT 1 FROM {table} WHERE {condition}"))?;
                if runs(&query, ids)
                    .into_iter()
                    .any(|id| query.exists(params_from_iter(id)).unwrap_or(true))
                {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        !self.unnamed_rows.is_empty() || holds().unwrap_or(true)
    }

    pub fn erase(&self, ids: &Ids) -> Result<()> {
        wipe::erase_rows(&self.path, |database| self.delete(database, ids))
    }

    fn delete(&self, database: &Connection, ids: &Ids) -> Result<()> {
        add_forgotten(database, ids)?;
        for (table, condition) in self.present(database)? {
            let mut delete = database.prepare(&format!("DELETE FROM {table} WHERE {condition}"))?;
            for id in runs(&delete, ids) {
                delete.execute(params_from_iter(id))?;
            }
        }
        for (table, row) in &self.unnamed_rows {
            database
                .prepare_cached(&format!("DELETE FROM {table} WHERE rowid = ?1"))?
                .execute([row])?;
        }
        Ok(())
    }

    fn present(&self, database: &Connection) -> Result<Vec<Table>> {
        let names = sqlite::tables(database)?;
        let known = self.schema.tables.iter().copied();
        Ok(known.filter(|(table, _)| names.iter().any(|name| name == table)).collect())
    }
}

/// The parameter, if any, of each run of a statement.
fn runs<'a>(statement: &Statement, ids: &'a Ids) -> Vec<Option<&'a str>> {
    if statement.parameter_count() == 0 { vec![None] } else { ids.all().map(Some).collect() }
}

/// A row that several chats share goes only with the last of them.
fn add_forgotten(database: &Connection, ids: &Ids) -> Result<()> {
    let ids = HashSet::<_>::from_iter(ids.all().map(str::to_owned));
    Ok(database.create_scalar_function("forgotten", 1, FunctionFlags::default(), move |call| {
        let owners = holdings::Table::ids_in(call.get_raw(0));
        Ok(!owners.is_empty() && owners.iter().all(|id| ids.contains(id)))
    })?)
}

/// Whether a value in `table` holds one of the ids.
fn mentions(database: &Connection, table: &str, ids: &Ids) -> Result<bool> {
    let mut query = database.prepare(&format!("SELECT * FROM {}", sqlite::quoted(table)))?;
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
