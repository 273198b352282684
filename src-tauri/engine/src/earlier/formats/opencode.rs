//! OpenCode: sessions, messages and parts, as rows of `opencode.db` or, in older versions, as
//! one JSON file each under `storage/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::{Connection, Row};

use super::{Summary, agent, error, finish, joined, notice, thought, title, tool_call, user};
use crate::Result;
use crate::earlier::json::{Object, decode};
use crate::earlier::lines::read_document;
use crate::earlier::sqlite;
use crate::model::Entry;

/// One message's JSON, and that of its parts.
pub struct Message {
    pub id: String,
    pub info: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

/// The sessions that have a message: OpenCode also records those that never had a prompt.
pub fn sessions_in_database(path: &Path) -> Result<Vec<Summary>> {
    let database = sqlite::open_to_read(path)?;
    // A database that is being created has no tables yet.
    if sqlite::tables(&database)?.is_empty() {
        return Ok(Vec::new());
    }
    let mut sessions = database.prepare(
        "SELECT id, parent_id, title, directory, time_updated FROM session
         WHERE EXISTS (SELECT 1 FROM message WHERE session_id = session.id)",
    )?;
    let summaries = sessions.query_map([], |row| {
        let text = |column| row.get::<_, String>(column).ok().filter(|text| !text.is_empty());
        Ok(Summary {
            id: row.get(0)?,
            parent: text(1),
            name: text(2).as_deref().and_then(chosen_title),
            folder: text(3).map(Into::into),
            last_activity: row.get(4).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok()),
            ..Summary::default()
        })
    })?;
    let mut summaries = summaries.collect::<Result<Vec<_>, _>>()?;
    for summary in summaries.iter_mut().filter(|summary| summary.name.is_none()) {
        let first = messages_in_database(&database, &summary.id, 1)?;
        entries(&first).iter().for_each(|entry| summary.note_opening(entry));
    }
    Ok(summaries)
}

pub fn session_in_file(path: &Path, session: &Object) -> Option<Summary> {
    let time = session.object("time");
    let mut summary = Summary {
        id: session.get("id").non_empty()?,
        parent: session.get("parentID").non_empty(),
        name: chosen_title(&session.text("title")),
        folder: session.get("directory").non_empty().map(Into::into),
        last_activity: time.any(&["updated", "created"]).time(),
        ..Summary::default()
    };
    if summary.name.is_none() {
        let messages = messages_in_files(path, &summary.id);
        entries(&messages).iter().for_each(|entry| summary.note_opening(entry));
    }
    Some(summary)
}

fn chosen_title(text: &str) -> Option<String> {
    title(text).filter(|title| !title.starts_with("New session - "))
}

pub fn messages_in_database(database: &Connection, id: &str, limit: u32) -> Result<Vec<Message>> {
    let data = |row: &Row| Ok(row.get_ref("data")?.as_bytes().unwrap_or_default().to_vec());
    let mut messages = database.prepare(
        "SELECT id, data FROM message WHERE session_id = ?1 ORDER BY time_created, id LIMIT ?2",
    )?;
    let mut parts = database.prepare("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    let messages = messages.query_map((id, limit), |row| {
        let id: String = row.get("id")?;
        let parts = parts.query_map([&id], data)?.collect::<Result<_, _>>()?;
        Ok(Message { id, info: data(row)?, parts })
    })?;
    Ok(messages.collect::<Result<_, _>>()?)
}

/// `storage/`, from the path of a session's file in it.
pub fn storage_of(session_file: &Path) -> &Path {
    let tree = session_file.ancestors().skip(1).take(2).find(|folder| folder.ends_with("session"));
    tree.and_then(Path::parent).unwrap_or(session_file)
}

/// Whether an id read from a file is safe to use as a file name.
pub fn is_plain(id: &str) -> bool {
    !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

pub fn messages_in_files(session_file: &Path, id: &str) -> Vec<Message> {
    let storage = storage_of(session_file);
    let documents = |folder: &str, id: &str| -> Vec<Vec<u8>> {
        let paths = if is_plain(id) { json_files(&storage.join(folder).join(id)) } else { vec![] };
        paths.iter().filter_map(|path| read_document(path).ok()).collect()
    };
    let mut loose_parts: HashMap<String, Vec<Vec<u8>>> = HashMap::new();
    for (_, message, part) in loose_parts_of(storage) {
        loose_parts.entry(message).or_default().push(part);
    }
    let message = |info: Vec<u8>| {
        let id = Object::parse(&decode(&info))?.get("id").non_empty()?;
        let mut parts = documents("part", &id);
        parts.extend(loose_parts.remove(&id).unwrap_or_default());
        Some(Message { id, info, parts })
    };
    documents("message", id).into_iter().filter_map(message).collect()
}

/// The path, message id and JSON of each part in the oldest layout, which has no folder per
/// message.
pub fn loose_parts_of(storage: &Path) -> Vec<(PathBuf, String, Vec<u8>)> {
    let folder = storage.join("part");
    // The later layout has only folders here, and too many to list for every chat.
    let mut first = std::fs::read_dir(&folder).into_iter().flatten().flatten().take(32);
    if first.all(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        return Vec::new();
    }
    let part = |path: PathBuf| {
        let bytes = read_document(&path).ok()?;
        let message = Object::parse(&decode(&bytes))?.get("messageID").non_empty()?;
        Some((path, message, bytes))
    };
    json_files(&folder).into_iter().filter_map(part).collect()
}

/// In order of name, which is the order of creation.
fn json_files(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let is_json = |path: &PathBuf| path.extension().is_some_and(|end| end == "json");
    let mut paths: Vec<_> = paths.filter(|path| is_json(path) && path.is_file()).collect();
    paths.sort();
    paths
}

pub fn entries(messages: &[Message]) -> Vec<Entry> {
    messages.iter().flat_map(message_entries).collect()
}

fn message_entries(message: &Message) -> Vec<Entry> {
    let info = decode(&message.info);
    let info = Object::parse(&info).unwrap_or_default();
    let parts: Vec<_> = message.parts.iter().map(|part| decode(part)).collect();
    let parts = parts.iter().filter_map(|part| Object::parse(part));
    if info.text("role") != "user" {
        let failure = joined(info.object("error").object("data").get("message"));
        return parts.filter_map(|part| reply_part(&part)).chain(error(failure)).collect();
    }
    let (mut said, mut attachments) = (Vec::new(), Vec::new());
    for part in parts.filter(|part| !part.get("synthetic").is_true()) {
        match &*part.text("type") {
            "text" => said.extend(part.get("text").non_empty()),
            "file" => attachments.extend(part.any(&["filename", "mime"]).non_empty()),
            _ => {}
        }
    }
    if message.parts.is_empty() {
        said.extend(info.object("summary").any(&["body", "title"]).non_empty());
    }
    user(said, attachments).into_iter().collect()
}

fn reply_part(part: &Object) -> Option<Entry> {
    match &*part.text("type") {
        "text" => agent(joined(part.get("text"))),
        "reasoning" => thought(joined(part.get("text"))),
        "compaction" => notice("The conversation was compacted."),
        "tool" => {
            let state = part.object("state");
            let mut tool = tool_call(&part.text("callID"), &part.text("tool"), state.get("input"));
            let status = state.text("status");
            if !matches!(&*status, "pending" | "running") {
                finish(&mut tool, status == "error", joined(state.any(&["output", "error"])));
            }
            Some(Entry::Tool(tool))
        }
        _ => None,
    }
}
