//! Finds text in the transcripts themselves.
//!
//! Ripgrep's searcher finds the lines that hold the text in any JSON spelling. Only those are
//! parsed, to check that somebody said it and that it is not a key, an id or a system prompt.

use std::io;
use std::path::Path;
use std::sync::Arc;

use grep_regex::RegexMatcher;
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use model::{EarlierChat, PathNote, Result};
use parking_lot::Mutex;
use rayon::prelude::*;
use rusqlite::Connection;

use super::contract::{Kind, Source};
use super::index::UNTITLED;
use super::item::Item;
use super::query::Query;
use super::sqlite;

/// The chats whose sources or title hold a match, each with its snippet.
pub fn chats(
    query: &Query,
    chats: Vec<(EarlierChat, Vec<Arc<Source>>)>,
    unreadable: &mut Vec<PathNote>,
) -> Vec<EarlierChat> {
    let unreadable = Mutex::new(unreadable);
    let matches = chats.into_par_iter().map_init(
        || Search::new(query.clone()),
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
            let titled = chat.title != UNTITLED;
            chat.snippet = Some(said.or_else(|| query.snippet(&chat.title).filter(|_| titled))?);
            Some(chat)
        },
    );
    matches.flatten_iter().collect()
}

/// A thread's buffers and open database.
struct Search {
    query: Query,
    searcher: Searcher,
    database: Option<(Arc<Path>, Connection)>,
}

impl Search {
    fn new(query: Query) -> Self {
        Self { query, searcher: searcher(), database: None }
    }

    /// A snippet of the first match in `source`.
    fn find(&mut self, source: &Source) -> Result<Option<String>> {
        match source.kind {
            Kind::Lines => self.in_lines(source),
            Kind::Database => self.in_database(source),
            Kind::Document if !holds(&mut self.searcher, &self.query.in_json, &source.path)? => {
                Ok(None)
            }
            Kind::Document | Kind::Header => {
                self.query.snippet_in_any(source.agent.messages(source)?.read(0)?)
            }
            Kind::Compressed | Kind::Names | Kind::Marker => Ok(None),
        }
    }

    fn in_lines(&mut self, source: &Source) -> Result<Option<String>> {
        let mut snippet = None;
        let sink = UntilTrue(|line: &[u8]| {
            if !self.query.may_be_in(line) {
                return false;
            }
            let mut entries = source.agent.items_in_line(line).into_iter().map(Item::into_entry);
            snippet = entries.find_map(|entry| self.query.snippet_in(&entry));
            snippet.is_some()
        });
        self.searcher.search_path(&self.query.in_json, &source.path, sink)?;
        Ok(snippet)
    }

    fn in_database(&mut self, source: &Source) -> Result<Option<String>> {
        let open = match self.database.take().filter(|(path, _)| *path == source.path) {
            Some(open) => open,
            None => (source.path.clone(), sqlite::open_to_read(&source.path)?),
        };
        let (_, database) = self.database.insert(open);
        source.agent.search(database, &source.summary.id, &self.query)
    }
}

pub fn searcher() -> Searcher {
    SearcherBuilder::new().line_number(false).bom_sniffing(false).build()
}

/// Whether any line of a file matches.
pub fn holds(searcher: &mut Searcher, matcher: &RegexMatcher, path: &Path) -> io::Result<bool> {
    let mut found = false;
    let sink = UntilTrue(|_: &[u8]| {
        found = true;
        true
    });
    searcher.search_path(matcher, path, sink)?;
    Ok(found)
}

/// Passes matching lines to a function until it returns true.
struct UntilTrue<F>(F);

impl<F: FnMut(&[u8]) -> bool> Sink for UntilTrue<F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        Ok(!self.0(line.bytes()))
    }
}
