//! Runs a description's queries, on a database or on one JSON record.

use std::io::Read;
use std::path::PathBuf;

use jiff::Timestamp;
use model::{Entry, Result};
use rusqlite::functions::FunctionFlags;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row, Statement};

use crate::contract::Summary;
use crate::disk::unpacked;
use crate::item::{self, Item};
use crate::json::{Json, decode};
use crate::sqlite;

/// A number below this counts seconds, and any other milliseconds.
const LAST_SECOND: f64 = 1e11;
/// Room for every query of every tool.
const QUERIES: usize = 128;

thread_local! {
    static SCRATCH: Connection = {
        let scratch = Connection::open_in_memory().expect("it needs only memory");
        // A sort must not spill text into a temporary file.
        scratch.pragma_update(None, "temp_store", "MEMORY").expect("it is a known pragma");
        scratch.set_prepared_statement_cache_capacity(QUERIES);
        add_functions(&scratch).expect("they need only memory");
        scratch
    };
}

fn over_record(query: &str) -> String {
    format!("WITH rec(j) AS (SELECT ?1) SELECT * FROM ({query}\n)")
}

pub fn check(query: &str) -> Result<()> {
    SCRATCH.with(|it| it.prepare(&over_record(query)).map(drop).map_err(sqlite::without_query))
}

/// `record` is the `j` of the one row in `rec`.
pub fn on_record<T>(query: &str, record: &str, read: fn(&Row) -> Option<T>) -> Result<Vec<T>> {
    if query.is_empty() {
        return Ok(Vec::new());
    }
    SCRATCH.with(|scratch| {
        let mut query = scratch.prepare_cached(&over_record(query))?;
        query.raw_bind_parameter(1, record)?;
        rows(&mut query, read)
    })
}

pub fn add_functions(database: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_DETERMINISTIC;
    database.create_scalar_function("inside", 2, flags, |call| {
        let [text, tag] = [0, 1].map(|at| call.get_raw(at).as_bytes().ok().map(decode));
        Ok(text.zip(tag).map(|(text, tag)| inside(&text, &tag).unwrap_or(&text).to_owned()))
    })?;
    Ok(database.create_scalar_function("unzstd", 1, flags, |call| {
        let (packed, mut text) = (call.get_raw(0).as_bytes().unwrap_or_default(), String::new());
        let read = unpacked(packed).and_then(|mut frames| frames.read_to_string(&mut text));
        Ok(read.is_ok().then_some(text))
    })?)
}

/// What is between the first `<tag>` and the last `</tag>`.
fn inside<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    let opening = format!("<{tag}");
    let mut rests = text.match_indices(&opening).map(|(at, _)| &text[at + opening.len()..]);
    let (_, rest) = rests.find(|rest| rest.starts_with(['>', ' ']))?.split_once('>')?;
    Some(rest.rsplit_once(&format!("</{tag}>")).map_or(rest, |(within, _)| within).trim())
}

pub fn on_database<T>(
    query: &str,
    database: &Connection,
    id: &str,
    read: fn(&Row) -> Option<T>,
) -> Result<Vec<T>> {
    let query = database.prepare_cached(&format!("SELECT * FROM ({query}\n)"));
    let mut query = query.map_err(sqlite::without_query)?;
    if let Some(index) = query.parameter_index(":id")? {
        query.raw_bind_parameter(index, id)?;
    }
    rows(&mut query, read)
}

fn rows<T>(query: &mut Statement, read: fn(&Row) -> Option<T>) -> Result<Vec<T>> {
    let (mut rows, mut all) = (query.raw_query(), Vec::new());
    while let Some(row) = rows.next()? {
        all.extend(read(row));
    }
    Ok(all)
}

pub fn first_column(row: &Row) -> Option<String> {
    text(row, 0)
}

/// Of a row of `about`. Its id is empty if the row has none.
pub fn summary(row: &Row) -> Option<Summary> {
    Some(Summary {
        id: text(row, 0).unwrap_or_default(),
        name: text(row, 1).and_then(|name| item::title(&name)),
        folder: text(row, 2).and_then(folder),
        last_activity: text(row, 3).and_then(|text| time(&text)),
        parent: text(row, 4),
        ..Summary::default()
    })
}

/// Of a row of `messages`.
pub fn entry(row: &Row) -> Option<Entry> {
    let (role, said) = (text(row, 0)?, text(row, 1)?);
    match role.as_str() {
        "user" => item::user(vec![said], Vec::new()),
        "agent" | "assistant" | "model" => item::agent(said),
        "thought" => item::thought(said),
        "call" => {
            let quoted = serde_json::to_string(&said).ok()?;
            let mut call =
                item::tool_call("", &text(row, 2).unwrap_or_default(), Json::parse(&quoted)?);
            item::finish(&mut call, false, String::new());
            Some(Entry::Tool(call))
        }
        "result" => {
            Some(Item::Outcome { call: String::new(), failed: false, text: said }.into_entry())
        }
        _ => None,
    }
}

fn text(row: &Row, column: usize) -> Option<String> {
    let text = match row.get_ref(column).ok()? {
        ValueRef::Null => return None,
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => decode(bytes).into_owned(),
    };
    (!text.trim().is_empty()).then_some(text)
}

/// A folder on another machine has an address of another kind, and is none of this one's.
fn folder(text: String) -> Option<PathBuf> {
    if text.contains("://") {
        url::Url::parse(&text).ok().filter(|it| it.scheme() == "file")?.to_file_path().ok()
    } else {
        Some(text.into())
    }
}

fn time(text: &str) -> Option<Timestamp> {
    match text.parse::<f64>() {
        Ok(count) if count <= 0.0 => None,
        Ok(seconds) if seconds < LAST_SECOND => Timestamp::from_second(seconds as i64).ok(),
        Ok(milliseconds) => Timestamp::from_millisecond(milliseconds as i64).ok(),
        Err(_) => text.parse().or_else(|_| format!("{text}Z").parse()).ok(),
    }
}
