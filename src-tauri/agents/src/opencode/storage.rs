//! Fetches a session's messages one at a time: from rows of `opencode.db` or, in older versions,
//! from one JSON file each under `storage/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use history::disk::{children, is_plain, read_document, text_of};
use history::json::{Object, decode};
use history::{Kind, Source, Stream, sqlite};
use model::Result;
use rusqlite::{Connection, OptionalExtension, Row};

/// One message's JSON, and that of its parts.
#[derive(Default)]
pub struct Message {
    pub id: String,
    /// Set from version 2 on, in which a message holds its parts.
    pub kind: Option<String>,
    pub info: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

/// Where a session's messages are, in order.
pub enum Stored {
    Rows { database: PathBuf, ids: Vec<MessageId> },
    Files { storage: PathBuf, messages: Vec<PathBuf>, loose_parts: HashMap<String, Vec<PathBuf>> },
}

impl Stored {
    pub fn of(source: &Source) -> Result<Self> {
        let (path, id) = (&*source.path, &source.summary.id);
        if source.kind != Kind::Database {
            return Ok(Self::in_files(path, id));
        }
        let ids = message_ids(&sqlite::open_to_read(path)?, id)?;
        Ok(Self::Rows { database: path.to_owned(), ids })
    }

    pub fn in_files(session_file: &Path, id: &str) -> Self {
        let tree = session_file.ancestors().skip(1).take(2).find(|up| up.ends_with("session"));
        let storage = tree.and_then(Path::parent).unwrap_or(session_file).to_owned();
        let (messages, loose_parts) = (files_of(&storage, "message", id), loose_parts(&storage));
        Self::Files { storage, messages, loose_parts }
    }

    /// From the `first` on. A message that is gone or damaged is empty.
    pub fn messages(&self, first: usize) -> Result<Stream<'_, Message>> {
        Ok(match self {
            Self::Rows { database, ids } => {
                let database = sqlite::open_to_read(database)?;
                Box::new(ids.iter().skip(first).map(move |id| message_in_rows(&database, id)))
            }
            Self::Files { storage, messages, loose_parts } => {
                let read = move |path: &PathBuf| {
                    let info = read_document(path).ok()?;
                    let id = Object::parse(&decode(&info))?.get("id").non_empty()?;
                    let own = files_of(storage, "part", &id);
                    let paths = own.iter().chain(loose_parts.get(&id).into_iter().flatten());
                    let parts = paths.filter_map(|path| read_document(path).ok()).collect();
                    Some(Message { id, kind: None, info, parts })
                };
                Box::new(
                    messages.iter().skip(first).map(move |path| Ok(read(path).unwrap_or_default())),
                )
            }
        })
    }
}

/// The files and folders of a session of the older versions. Its parts come first, because they
/// are found through its messages.
pub fn message_files(session: &Source) -> Vec<PathBuf> {
    let id = &session.summary.id;
    let Stored::Files { storage, messages, mut loose_parts } = Stored::in_files(&session.path, id)
    else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for message in
        messages.iter().filter_map(|path| Object::parse(&text_of(path))?.get("id").non_empty())
    {
        paths.extend(is_plain(&message).then(|| storage.join("part").join(&message)));
        paths.extend(loose_parts.remove(&message).unwrap_or_default());
    }
    paths.extend(is_plain(id).then(|| storage.join("message").join(id)));
    paths
}

pub enum MessageId {
    First(String),
    Second(String),
}

/// Version 2 copies each session into tables of its own. The first version may then go on with it.
pub fn message_ids(database: &Connection, session: &str) -> Result<Vec<MessageId>> {
    let ids = |table: &str, query: &str| -> Result<Vec<(String, i64)>> {
        if !database.table_exists(None, table)? {
            return Ok(Vec::new());
        }
        let query = format!("SELECT id, time_created FROM {table} WHERE session_id = ?1 {query}");
        let mut ids = database.prepare_cached(&query)?;
        Ok(ids.query_map([session], |row| row.try_into())?.collect::<Result<_, _>>()?)
    };
    let first = ids("message", "ORDER BY time_created, id")?;
    let has_second = first.is_empty() || database.table_exists(None, "session_v2")?;
    let said = "AND type IN ('user', 'assistant', 'shell', 'compaction') ORDER BY seq";
    let second = if has_second { ids("session_message", said)? } else { Vec::new() };
    let copied_until = second.iter().map(|(_, time)| *time).max();
    let later = first.into_iter().filter(|(_, time)| Some(*time) > copied_until);
    let second = second.into_iter().map(|(id, _)| MessageId::Second(id));
    Ok(second.chain(later.map(|(id, _)| MessageId::First(id))).collect())
}

pub fn message_in_rows(database: &Connection, id: &MessageId) -> Result<Message> {
    match id {
        MessageId::First(id) => with_parts(database, id),
        MessageId::Second(id) => {
            let mut row =
                database.prepare_cached("SELECT type, data FROM session_message WHERE id = ?1")?;
            let row = row.query_row([id], |row| <(String, String)>::try_from(row)).optional()?;
            let (kind, data) = row.unwrap_or_default();
            let parts = Object::parse(&data).unwrap_or_default().get("content").items();
            let parts = parts.into_iter().map(|part| part.raw().into()).collect();
            Ok(Message { id: id.clone(), kind: Some(kind), info: data.into(), parts })
        }
    }
}

fn with_parts(database: &Connection, id: &str) -> Result<Message> {
    let data = |row: &Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
    let mut info = database.prepare_cached("SELECT data FROM message WHERE id = ?1")?;
    let mut parts =
        database.prepare_cached("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    Ok(Message {
        id: id.to_owned(),
        kind: None,
        info: info.query_row([id], data).optional()?.unwrap_or_default(),
        parts: parts.query_map([id], data)?.collect::<Result<_, _>>()?,
    })
}

/// The parts in the oldest layout, which has no folder per message, by their message's id.
fn loose_parts(storage: &Path) -> HashMap<String, Vec<PathBuf>> {
    let (folder, mut parts) = (storage.join("part"), HashMap::<_, Vec<_>>::new());
    // The later layout has only folders here, and too many to list for every chat.
    let mut first = std::fs::read_dir(&folder).into_iter().flatten().flatten().take(32);
    if first.all(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
        return parts;
    }
    for path in json_files(&folder) {
        let message =
            Object::parse(&text_of(&path)).and_then(|part| part.get("messageID").non_empty());
        if let Some(message) = message {
            parts.entry(message).or_default().push(path);
        }
    }
    parts
}

fn files_of(storage: &Path, folder: &str, id: &str) -> Vec<PathBuf> {
    if is_plain(id) { json_files(&storage.join(folder).join(id)) } else { Vec::new() }
}

/// In order of name, which is the order of creation.
fn json_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths = children(folder);
    paths.retain(|path| path.extension().is_some_and(|end| end == "json") && path.is_file());
    paths
}
