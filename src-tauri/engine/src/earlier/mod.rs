//! Other programs' chats, read from the agents' own files. Nothing here writes to those files,
//! and nothing of a chat is stored on disk.

mod copy;
pub(crate) mod folders;
pub(crate) mod formats;
pub(crate) mod index;
pub(crate) mod json;
pub(crate) mod lines;
mod live;
pub(crate) mod search;
pub(crate) mod sqlite;
mod summary;
#[cfg(test)]
pub(crate) mod tests;
pub(crate) mod transcript;
mod watch;

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Once};

use parking_lot::Mutex;
use rayon::prelude::*;

use self::folders::{Agent, Folder, Kind};
use self::index::Source;
use self::live::Live;
use self::search::Query;
use self::transcript::{Segment, Transcript};
use crate::environment::Environment;
use crate::model::{EarlierChat, EarlierList, EarlierView, Entry, PathNote, ToolContent};
use crate::{Context, Error, Result};

/// The variables that say where agents keep their records.
pub const PLACE_VARS: [&str; 8] = [
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "GEMINI_CLI_HOME",
    "OPENCODE_DB",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];
/// Entries in a page, when the caller names no range and at most.
const PAGE: (usize, usize) = (200, 1000);
/// A page shows this many bytes of one text. `read_all` gives all of it.
const PAGE_TEXT: usize = 256 << 10;
/// How many transcripts stay ready for their next page.
const OPEN_TRANSCRIPTS: usize = 8;

/// The methods block. Nothing is read or watched until one of them is first called.
pub struct Earlier {
    shared: Arc<Shared>,
    started: Once,
}

struct Shared {
    user: Environment,
    live: Live,
    on_change: Box<dyn Fn(Vec<String>) + Send + Sync>,
    watched: Mutex<HashSet<String>>,
    /// The most recently read is last.
    open: Mutex<Vec<(String, Arc<Mutex<Transcript>>)>>,
}

impl Earlier {
    /// `on_change` gets the ids of the chats that appeared, grew or vanished.
    pub fn new(user: Environment, on_change: impl Fn(Vec<String>) + Send + Sync + 'static) -> Self {
        let live = Live::new(Agent::ALL.map(|agent| Folder::of(agent, &user)).into());
        let on_change = Box::new(on_change);
        let (watched, open) = Default::default();
        let shared = Arc::new(Shared { user, live, on_change, watched, open });
        Self { shared, started: Once::new() }
    }

    /// Lists the chats, or those in which `text` was said, newest first.
    pub fn list(
        &self,
        text: Option<&str>,
        limit: Option<usize>,
        skip: &HashSet<String>,
    ) -> Result<EarlierList> {
        let text = text.map(str::trim).filter(|text| !text.is_empty());
        let query = text.map(Query::new).transpose()?;
        let limit = limit.unwrap_or(usize::MAX);
        let index = self.live().index();
        let mut unreadable = index.unreadable();
        let mut found: Vec<_> = index.chats().filter(|c| !skip.contains(&c.summary.id)).collect();
        found.sort_unstable_by_key(|chat| (Reverse(chat.summary.last_activity), &chat.summary.id));
        let Some(query) = query else {
            let chats = found.iter().take(limit).map(|chat| index.describe(chat)).collect();
            return Ok(EarlierList { chats, total: found.len(), unreadable });
        };
        let found: Vec<_> = found.iter().map(|c| (index.describe(c), index.family(c))).collect();
        drop(index);
        let mut chats = search_chats(&query, found, &mut unreadable);
        let total = chats.len();
        chats.truncate(limit);
        Ok(EarlierList { chats, total, unreadable })
    }

    /// A page of a chat: by default its last entries.
    pub fn read(&self, id: &str, start: Option<usize>, end: Option<usize>) -> Result<EarlierView> {
        let (chat, source, bases) = self.find(id)?;
        let transcript = self.shared.transcript(id);
        let mut transcript = transcript.lock();
        transcript.update(&source, bases).context(reading(&source))?;
        let total = transcript.len();
        let end = end.or(start.map(|start| start.saturating_add(PAGE.1)));
        let end = end.unwrap_or(total).min(total);
        let start = start.unwrap_or(end.saturating_sub(PAGE.0)).min(end);
        let page = start..end.min(start + PAGE.1);
        let entries = transcript.entries(source.agent, page, clipped).context(reading(&source))?;
        Ok(EarlierView { chat, total, start, entries })
    }

    pub fn read_all(&self, id: &str) -> Result<(EarlierChat, Vec<Entry>)> {
        let (chat, source, bases) = self.find(id)?;
        Ok((chat, transcript::read(&source, bases).context(reading(&source))?))
    }

    /// The chats that have been read in this run.
    pub fn watched(&self) -> HashSet<String> {
        self.shared.watched.lock().clone()
    }

    /// Copies a chat into `agent_folder`, the private twin of its agent's folder, for a chat that
    /// works in `work`. Returns the session id to load there, or `None` if the agent must be
    /// given the history as text.
    pub fn copy_for_continue(
        &self,
        id: &str,
        agent_folder: &Path,
        work: &Path,
    ) -> Result<Option<String>> {
        let (_, source, bases) = self.find(id)?;
        copy::copy(&source, &bases, agent_folder, work).context("Could not copy the transcript")
    }

    pub(crate) fn user(&self) -> &Environment {
        &self.shared.user
    }

    /// The index, checked against every file rather than trusted to the watcher.
    pub(crate) fn rescanned(&self) -> impl std::ops::Deref<Target = index::Index> {
        self.live().rescanned()
    }

    fn live(&self) -> &Live {
        self.started.call_once(|| {
            let shared = self.shared.clone();
            std::thread::spawn(move || shared.live.follow(|ids, rows| shared.report(ids, rows)));
        });
        &self.shared.live
    }

    fn find(&self, id: &str) -> Result<(EarlierChat, Arc<Source>, Vec<Segment>)> {
        let index = self.live().index();
        let source = index.chat(id).ok_or_else(|| unknown_chat(id))?;
        self.shared.watched.lock().insert(id.to_owned());
        Ok((index.describe(source), source.clone(), index.bases(source)))
    }
}

impl Drop for Earlier {
    fn drop(&mut self) {
        self.shared.live.inbox.close();
    }
}

impl Shared {
    fn transcript(&self, id: &str) -> Arc<Mutex<Transcript>> {
        let mut open = self.open.lock();
        let known = open.extract_if(.., |(open, _)| open == id).next();
        let (id, transcript) = known.unwrap_or_else(|| (id.to_owned(), Arc::default()));
        if open.len() == OPEN_TRANSCRIPTS {
            open.remove(0);
        }
        open.push((id, transcript.clone()));
        transcript
    }

    fn report(&self, mut ids: HashSet<String>, database_changed: bool) {
        let index = self.live.index();
        self.open.lock().retain(|(id, _)| {
            let Some(chat) = index.chat(id) else { return false };
            if database_changed && chat.kind == Kind::Database {
                ids.insert(id.clone());
            }
            true
        });
        drop(index);
        if !ids.is_empty() {
            (self.on_change)(ids.into_iter().collect());
        }
    }
}

pub(crate) fn unknown_chat(id: &str) -> Error {
    Error::not_found(format!("There is no chat with the id {id}."))
}

fn reading(source: &Source) -> String {
    format!("Could not read {}", source.path.display())
}

/// The chats whose sources or title hold a match, each with its snippet.
fn search_chats(
    query: &Query,
    chats: Vec<(EarlierChat, Vec<Arc<Source>>)>,
    unreadable: &mut Vec<PathNote>,
) -> Vec<EarlierChat> {
    let unreadable = Mutex::new(unreadable);
    let matches = chats.into_par_iter().map_init(
        || query.start(),
        |search, (mut chat, sources)| {
            let said = sources.iter().find_map(|source| {
                search.find(source).unwrap_or_else(|error| {
                    let mut notes = unreadable.lock();
                    if source.path.exists() && notes.iter().all(|note| note.path != *source.path) {
                        notes.push(PathNote::new(&*source.path, error));
                    }
                    None
                })
            });
            let titled = chat.title != index::UNTITLED;
            chat.snippet = Some(said.or_else(|| query.snippet(&chat.title).filter(|_| titled))?);
            Some(chat)
        },
    );
    matches.flatten_iter().collect()
}

fn clipped(mut entry: Entry) -> Entry {
    let clip = |text: &mut String| {
        if text.len() > PAGE_TEXT {
            let kept = &text[..text.floor_char_boundary(PAGE_TEXT)];
            let more = (text.len() - kept.len()).div_ceil(1024);
            *text = format!("{kept}\n\n[{more} KB more. Export the chat to read all of it.]");
        }
    };
    match &mut entry {
        Entry::User { text, .. }
        | Entry::Agent { text }
        | Entry::Thought { text }
        | Entry::Notice { text }
        | Entry::Error { text } => clip(text),
        Entry::Tool(tool) => {
            tool.input.iter_mut().for_each(clip);
            for content in &mut tool.content {
                if let ToolContent::Text { text } = content {
                    clip(text);
                }
            }
        }
        Entry::Plan { .. } => {}
    }
    entry
}
