//! Fetches a session's messages one at a time: from rows of `opencode.db` or, in older versions,
//! from one JSON file each under `storage/`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use history::disk::{children, is_plain, read_document};
use history::json::{Object, decode};
use history::{Kind, Source, Stream, sqlite};
use model::Result;
use rusqlite::{Connection, OptionalExtension, Row};

/// One message's JSON, and that of its parts.
#[derive(Default)]
pub struct Message {
    pub id: String,
    pub info: Vec<u8>,
    pub parts: Vec<Vec<u8>>,
}

/// Where a session's messages are, in order.
pub enum Stored {
    Rows { database: PathBuf, ids: Vec<String> },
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
                    Some(Message { id, info, parts })
                };
                Box::new(
                    messages.iter().skip(first).map(move |path| Ok(read(path).unwrap_or_default())),
                )
            }
        })
    }
}

pub fn message_ids(database: &Connection, session: &str) -> Result<Vec<String>> {
    let mut ids = database
        .prepare_cached("SELECT id FROM message WHERE session_id = ?1 ORDER BY time_created, id")?;
    Ok(ids.query_map([session], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

pub fn message_in_rows(database: &Connection, id: &str) -> Result<Message> {
    let data = |row: &Row| Ok(row.get_ref(0)?.as_bytes().unwrap_or_default().to_vec());
    let mut info = database.prepare_cached("SELECT data FROM message WHERE id = ?1")?;
    let mut parts =
        database.prepare_cached("SELECT data FROM part WHERE message_id = ?1 ORDER BY id")?;
    Ok(Message {
        id: id.to_owned(),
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
        let bytes = read_document(&path).unwrap_or_default();
        let message =
            Object::parse(&decode(&bytes)).and_then(|part| part.get("messageID").non_empty());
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
