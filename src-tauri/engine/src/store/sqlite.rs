//! Saved chats, in SQLite.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use model::{ChatId, Entry, Error, Result};
use parking_lot::FairMutex;
use rusqlite::{Connection, OptionalExtension, Params, Row, params};

use super::reserve::Reserve;
use super::{Draft, Pieces, Record, Records, no_such_chat};
use crate::blocking::blocking;

pub struct Store {
    /// Fair, so that a long import or erasure lets every waiting chat in between its pieces.
    db: FairMutex<Connection>,
    pub(super) reserve: Reserve,
}

impl Store {
    pub(super) fn new(db: Connection, reserve: Reserve) -> Self {
        Self { db: FairMutex::new(db), reserve }
    }

    /// Folds the log into the database, so that the one file is whole. Later queries fail.
    pub fn disconnect(&self) {
        if let Ok(nothing) = Connection::open_in_memory() {
            *self.db.lock() = nothing;
        }
    }

    pub(super) fn with_db<T>(&self, work: impl FnOnce(&mut Connection) -> T) -> T {
        blocking(|| work(&mut self.db.lock()))
    }

    pub(super) fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let read = match self.db.try_lock() {
            Some(db) => query(&db),
            None => self.with_db(|db| query(db)),
        };
        read.map_err(|error| explain(error, "Could not read the database"))
    }

    pub(super) fn transact<T>(&self, change: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        let run = |db: &mut Connection| {
            let transaction =
                db.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            let result = change(&transaction)?;
            transaction.commit()?;
            Ok(result)
        };
        self.with_db(run).map_err(|error| explain(error, "Could not save to the database"))
    }

    /// Every chat's id, whether or not it is being purged.
    pub fn ids(&self) -> Result<Vec<ChatId>> {
        self.ids_where("true")
    }

    pub(super) fn ids_where(&self, condition: &str) -> Result<Vec<ChatId>> {
        self.read(|db| {
            let mut query = db.prepare(&format!("SELECT id FROM chats WHERE {condition}"))?;
            query.query_and_then([], |row| parse(row.get(0)?))?.collect()
        })
    }
}

impl Records for Store {
    /// Until its last piece is in, the chat is marked as closing, so a crash leaves none of it.
    fn insert(&self, record: &Record, pieces: Pieces) -> Result<()> {
        let (mut pieces, mut record) = (pieces.peekable(), Record { entries: 0, ..record.clone() });
        let id = record.id;
        let mut insert = || loop {
            let piece = pieces.next().transpose()?.unwrap_or_default();
            let (start, has_more) = (record.entries, pieces.peek().is_some());
            record.entries += piece.len();
            self.transact(|db| {
                put_chat(db, &record)?;
                put_json(db, "details", id, &record.details)?;
                db.execute(
                    "UPDATE chats SET closing = ? WHERE id = ?",
                    (has_more, id.to_string()),
                )?;
                (start..).zip(&piece).try_for_each(|(at, entry)| put_entry(db, id, at, entry))
            })?;
            if !has_more {
                return Ok(());
            }
        };
        insert().inspect_err(|_| drop(self.erase(id, true)))
    }

    fn get(&self, id: ChatId) -> Result<Record> {
        self.read(|db| get(db, id))
    }

    fn list(&self) -> Result<Vec<Record>> {
        let mut records = self.read(|db| select(db, "ORDER BY chats.rowid DESC", []))?;
        records.sort_by_key(|record| std::cmp::Reverse(record.last_activity));
        Ok(records)
    }

    fn write(
        &self,
        id: ChatId,
        entries: &[(usize, &Entry)],
        change: &mut dyn FnMut(&mut Record),
    ) -> Result<Record> {
        self.transact(|db| {
            let before = get(db, id)?;
            let mut record = before.clone();
            change(&mut record);
            if record != before {
                put_chat(db, &record)?;
            }
            if record.details != before.details {
                put_json(db, "details", id, &record.details)?;
            }
            if record.entries < before.entries {
                let sql = "DELETE FROM entries WHERE chat = ? AND position >= ?";
                db.execute(sql, params![id.to_string(), record.entries as i64])?;
            }
            entries.iter().try_for_each(|(at, entry)| put_entry(db, id, *at, entry))?;
            Ok(record)
        })
    }

    fn entries(&self, id: ChatId, range: Range<usize>, bytes: usize) -> Result<Vec<Entry>> {
        self.read(|db| {
            let mut query = db.prepare_cached(
                "SELECT json FROM entries WHERE chat = ? AND position >= ? AND position < ?
                 ORDER BY position",
            )?;
            let bounds = params![id.to_string(), range.start as i64, range.end as i64];
            let (mut rows, mut entries, mut taken) = (query.query(bounds)?, Vec::new(), 0);
            while taken < bytes
                && let Some(row) = rows.next()?
            {
                taken += row.get_ref(0)?.as_bytes()?.len();
                entries.push(from_json(row, 0)?);
            }
            Ok(entries)
        })
    }

    fn draft(&self, id: ChatId) -> Result<Draft> {
        self.read(|db| {
            let mut query = db.prepare_cached("SELECT json FROM drafts WHERE chat = ?")?;
            let found =
                query.query_row([id.to_string()], |row| Ok(from_json(row, 0))).optional()?;
            found.unwrap_or_else(|| Ok(Draft::default()))
        })
    }

    fn set_draft(&self, id: ChatId, draft: &Draft) -> Result<()> {
        self.transact(|db| get(db, id).and_then(|_| put_json(db, "drafts", id, draft)))
    }

    fn set_live(&self, id: ChatId, live: bool) -> Result<()> {
        let sql = "UPDATE chats SET live = ?2 WHERE id = ?1";
        self.transact(|db| Ok(db.execute(sql, params![id.to_string(), live]).map(drop)?))
    }
}

/// "No such chat" needs no more said.
fn explain(error: Error, attempt: &str) -> Error {
    match error.code {
        model::Code::NotFound => error,
        _ => error.while_trying(attempt),
    }
}

fn get(db: &Connection, id: ChatId) -> Result<Record> {
    select(db, "AND id = ?", [id.to_string()])?.pop().ok_or_else(|| no_such_chat(id))
}

pub(super) fn select(db: &Connection, rest: &str, params: impl Params) -> Result<Vec<Record>> {
    let mut query = db.prepare_cached(&format!(
        "SELECT id, kind, archived, agent, last_activity, overdue_since, warned, unseen, entries, json,
             shown, deletes_at, spared_until
         FROM chats CROSS JOIN details ON chat = id WHERE NOT closing {rest}"
    ))?;
    let time =
        |ms| Timestamp::from_millisecond(ms).map_err(|error| Error::failed(error.to_string()));
    let records = query.query_and_then(params, |row| {
        Ok(Record {
            id: parse(row.get(0)?)?,
            kind: parse(row.get(1)?)?,
            archived: row.get(2)?,
            agent: row.get(3)?,
            last_activity: time(row.get(4)?)?,
            overdue_since: row.get::<_, Option<i64>>(5)?.map(time).transpose()?,
            shown: SignedDuration::from_millis(row.get(10)?),
            deletes_at: row.get::<_, Option<i64>>(11)?.map(time).transpose()?,
            spared_until: row.get::<_, Option<i64>>(12)?.map(time).transpose()?,
            warned: row.get(6)?,
            unseen: row.get(7)?,
            entries: row.get::<_, u32>(8)? as usize,
            details: from_json(row, 9)?,
        })
    })?;
    records.collect()
}

pub(super) fn put_chat(db: &Connection, record: &Record) -> Result<()> {
    let mut statement = db.prepare_cached(
        "INSERT INTO chats
             (id, kind, archived, agent, last_activity, overdue_since, warned, unseen, entries,
              shown, deletes_at)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
         ON CONFLICT DO UPDATE SET
             (kind, archived, last_activity, overdue_since, warned, unseen, entries, shown, deletes_at)
             = (?2, ?3, ?5, ?6, ?7, ?8, ?9, ?10, ?11)",
    )?;
    statement.execute(params![
        record.id.to_string(),
        serde_json::to_value(record.kind)?.as_str(),
        record.archived,
        record.agent,
        record.last_activity.as_millisecond(),
        record.overdue_since.map(Timestamp::as_millisecond),
        record.warned,
        record.unseen,
        record.entries as i64,
        record.shown.as_millis() as i64,
        record.deletes_at.map(Timestamp::as_millisecond),
    ])?;
    Ok(())
}

fn put_json(db: &Connection, table: &str, id: ChatId, value: &impl serde::Serialize) -> Result<()> {
    let sql = format!("REPLACE INTO {table} (chat, json) VALUES (?, ?)");
    db.prepare_cached(&sql)?.execute([id.to_string(), serde_json::to_string(value)?])?;
    Ok(())
}

fn put_entry(db: &Connection, id: ChatId, position: usize, entry: &Entry) -> Result<()> {
    db.prepare_cached("REPLACE INTO entries (chat, position, json) VALUES (?, ?, ?)")?
        .execute(params![id.to_string(), position as i64, serde_json::to_string(entry)?])?;
    Ok(())
}

fn parse<T: serde::de::DeserializeOwned>(text: String) -> Result<T> {
    Ok(serde_json::from_value(text.into())?)
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    // Serde's own message could quote the text, and these errors are logged.
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|_| Error::failed("a row is damaged"))
}
