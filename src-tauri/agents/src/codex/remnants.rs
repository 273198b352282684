//! Codex keeps each chat in its databases too, and there it stays when the transcript is removed.

use std::path::{Path, PathBuf};

use history::item::{agent, finish, joined, thought, title, tool_call, user};
use history::json::Object;
use history::{Messages, Source, Stream, Summary, sqlite};
use jiff::Timestamp;
use model::{Entry, Result};
use rusqlite::{Connection, OptionalExtension};

use super::wrappers;

pub const THREADS: &str = "state_5.sqlite";
pub const ITEMS: &str = "thread_history_1.sqlite";

/// Those in which something was asked.
pub fn sessions(database: &Connection) -> Result<Vec<Summary>> {
    let mut threads = database.prepare(
        "SELECT id, substr(title, 1, 8000), cwd, updated_at, source FROM threads WHERE title != ''",
    )?;
    let summaries = threads.query_map([], |row| {
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        Ok(Summary {
            id: row.get(0)?,
            parent: Object::parse(&text(4)).and_then(|source| parent_in(&source)),
            opening: title(wrappers::request(&text(1))),
            folder: Some(text(2)).filter(|folder| !folder.is_empty()).map(Into::into),
            last_activity: row.get(3).ok().and_then(|time| Timestamp::from_second(time).ok()),
            is_remnant: true,
            ..Summary::default()
        })
    })?;
    Ok(summaries.collect::<Result<_, _>>()?)
}

/// Whose sub-agent a session's `source` says that it is.
pub fn parent_in(source: &Object) -> Option<String> {
    let kind = source.object("subagent");
    let is_review = kind.text("other") == "guardian";
    let spawned_by = kind.object("thread_spawn").get("parent_thread_id").non_empty();
    spawned_by.or_else(|| is_review.then(|| Summary::UNKNOWN_PARENT.to_owned()))
}

struct Items {
    database: PathBuf,
    rows: Vec<i64>,
}

/// Older versions kept only the first prompt.
pub fn messages(source: &Source) -> Result<Box<dyn Messages>> {
    let (database, id) = (source.path.with_file_name(ITEMS), &source.summary.id);
    let rows = if database.is_file() { rows(&database, id)? } else { Vec::new() };
    if !rows.is_empty() {
        return Ok(Box::new(Items { database, rows }));
    }
    let first = "SELECT title FROM threads WHERE id = ?1";
    let first: String = sqlite::open_to_read(&source.path)?.query_row(first, [id], |r| r.get(0))?;
    Ok(Box::new(Vec::from_iter(user(vec![wrappers::request(&first).to_owned()], Vec::new()))))
}

fn rows(database: &Path, thread: &str) -> Result<Vec<i64>> {
    let database = sqlite::open_to_read(database)?;
    let mut rows = database
        .prepare("SELECT rowid FROM thread_items WHERE thread_id = ?1 ORDER BY rollout_ordinal")?;
    Ok(rows.query_map([thread], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

impl Messages for Items {
    fn read(&self, first: usize) -> Result<Stream<'_, Vec<Entry>>> {
        let database = sqlite::open_to_read(&self.database)?;
        Ok(Box::new(self.rows.iter().skip(first).map(move |row| {
            let mut item =
                database.prepare_cached("SELECT item_json FROM thread_items WHERE rowid = ?1")?;
            let item: Option<String> = item.query_row([row], |row| row.get(0)).optional()?;
            Ok(Vec::from_iter(item.as_deref().and_then(entry)))
        })))
    }
}

fn entry(json: &str) -> Option<Entry> {
    let item = Object::parse(json)?;
    match &*item.text("type") {
        "userMessage" => {
            user(vec![wrappers::request(&joined(item.get("content"))).to_owned()], Vec::new())
        }
        "agentMessage" | "plan" => agent(item.text("text").into()),
        "reasoning" => thought(joined(item.get("summary"))),
        "contextCompaction" => history::item::notice("The conversation was compacted."),
        kind => {
            let mut tool = tool_call(&item.text("id"), kind, history::json::Json::parse(json)?);
            finish(
                &mut tool,
                item.text("status") == "failed",
                item.text("aggregatedOutput").into(),
            );
            Some(Entry::Tool(tool))
        }
    }
}
