//! Finds text in the transcripts themselves.
//!
//! Ripgrep's searcher finds the lines that hold the text in any JSON spelling. Only those are
//! parsed, to check that somebody said it and that it is not a key, an id or a system prompt.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, SearcherBuilder, Sink, SinkMatch};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use rusqlite::Connection;

use super::folders::{Agent, Kind};
use super::formats::{self, Item, opencode};
use super::index::Source;
use super::json::Json;
use super::{sqlite, transcript};
use crate::model::{Entry, ToolContent};
use crate::text::Needle;
use crate::{Error, Result};

/// One search. Each thread takes a clone.
#[derive(Clone)]
pub struct Query {
    in_json: RegexMatcher,
    in_text: Needle,
}

/// A thread's buffers and open database.
pub struct Search {
    query: Query,
    searcher: Searcher,
    database: Option<(Arc<Path>, Connection)>,
}

impl Query {
    pub fn new(text: &str) -> Result<Self> {
        let in_text = Needle::new(text)?;
        let in_json = RegexMatcherBuilder::new()
            .case_insensitive(true)
            .line_terminator(Some(b'\n'))
            .build(&text.chars().map(spellings).collect::<String>());
        let in_json = in_json.map_err(|_| Error::invalid("This search is too long."))?;
        Ok(Self { in_json, in_text })
    }

    pub fn start(&self) -> Search {
        let searcher = SearcherBuilder::new().line_number(false).bom_sniffing(false).build();
        Search { query: self.clone(), searcher, database: None }
    }

    pub fn snippet(&self, text: &str) -> Option<String> {
        self.in_text.snippet(text)
    }

    fn snippet_in(&self, entry: &Entry) -> Option<String> {
        match entry {
            Entry::User { text, .. }
            | Entry::Agent { text }
            | Entry::Thought { text }
            | Entry::Notice { text }
            | Entry::Error { text } => self.snippet(text),
            Entry::Tool(tool) => {
                let input = tool.input.as_deref().unwrap_or_default();
                let arguments = Json::parse(input).filter(|json| json.is_object());
                let values = arguments.map_or_else(|| vec![input.into()], Json::strings);
                let outputs = tool.content.iter().filter_map(|content| match content {
                    ToolContent::Text { text } => Some(text.as_str()),
                    ToolContent::Diff { .. } => None,
                });
                let mut texts = values.iter().map(AsRef::as_ref).chain(outputs);
                texts.find_map(|text| self.snippet(text))
            }
            Entry::Plan { .. } => None,
        }
    }

    fn snippet_in_any(&self, entries: &[Entry]) -> Option<String> {
        entries.iter().find_map(|entry| self.snippet_in(entry))
    }

    /// Whether `json` has a match outside its keys. A word like "type" is a key on every line,
    /// and this costs far less than parsing them all.
    fn may_be_in(&self, json: &[u8]) -> bool {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut outside = false;
        let searched = self.in_json.find_iter(json, |found| {
            let rest = &json[found.start()..];
            let word = rest.iter().take_while(|byte| in_word(byte)).count();
            outside = word < found.len() || !rest[word..].starts_with(b"\":");
            !outside
        });
        outside || searched.is_err()
    }
}

impl Search {
    /// A snippet of the first match in `source`.
    pub fn find(&mut self, source: &Source) -> Result<Option<String>> {
        match source.kind {
            Kind::Lines => self.in_lines(source),
            Kind::Database => self.in_database(source),
            Kind::Document if source.agent == Agent::OpenCode => self.in_whole(source),
            Kind::Document => {
                let mut likely = false;
                let sink = UntilTrue(|_: &[u8]| {
                    likely = true;
                    true
                });
                self.searcher.search_path(&self.query.in_json, &source.path, sink)?;
                if likely { self.in_whole(source) } else { Ok(None) }
            }
            Kind::Compressed | Kind::Names | Kind::Marker => Ok(None),
        }
    }

    fn in_whole(&self, source: &Source) -> Result<Option<String>> {
        Ok(self.query.snippet_in_any(&transcript::read_whole(source)?))
    }

    fn in_lines(&mut self, source: &Source) -> Result<Option<String>> {
        let mut snippet = None;
        let sink = UntilTrue(|line: &[u8]| {
            if !self.query.may_be_in(line) {
                return false;
            }
            let mut entries =
                formats::items_in_line(source.agent, line).into_iter().map(Item::into_entry);
            snippet = entries.find_map(|entry| self.query.snippet_in(&entry));
            snippet.is_some()
        });
        self.searcher.search_file(&self.query.in_json, &File::open(&source.path)?, sink)?;
        Ok(snippet)
    }

    fn in_database(&mut self, source: &Source) -> Result<Option<String>> {
        let open = match self.database.take().filter(|(path, _)| *path == source.path) {
            Some(open) => open,
            None => (source.path.clone(), sqlite::open_to_read(&source.path)?),
        };
        let (_, database) = self.database.insert(open);
        let id = &source.summary.id;
        let mut parts = database.prepare("SELECT data FROM part WHERE session_id = ?1")?;
        let mut rows = parts.query([id])?;
        while let Some(row) = rows.next()? {
            if self.query.may_be_in(row.get_ref(0)?.as_bytes().unwrap_or_default()) {
                let messages = opencode::messages_in_database(database, id, u32::MAX)?;
                return Ok(self.query.snippet_in_any(&opencode::entries(&messages)));
            }
        }
        Ok(None)
    }
}

/// Passes matching lines to a function until it returns true.
pub struct UntilTrue<F>(pub F);

impl<F: FnMut(&[u8]) -> bool> Sink for UntilTrue<F> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> std::io::Result<bool> {
        Ok(!self.0(line.bytes()))
    }
}

/// A pattern for the ways that JSON can spell `letter`.
fn spellings(letter: char) -> String {
    // No writer escapes these, and leaving them literal keeps the search on its fastest path.
    if letter.is_ascii_alphanumeric() || " -_.,:".contains(letter) {
        return regex::escape(&letter.to_string());
    }
    let escaped = |text: &str| {
        let quoted = serde_json::json!(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let mut forms = vec![escaped(&letter.to_string())];
    forms.extend((letter == '/').then(|| r"\/".to_owned()));
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
    cases.case_fold_simple();
    for case in cases.iter().flat_map(|range| range.start()..=range.end()) {
        let mut units = [0; 2];
        forms.push(case.encode_utf16(&mut units).iter().map(|u| format!(r"\u{u:04x}")).collect());
    }
    // A tool call's arguments can be JSON inside a JSON string, and so escaped twice.
    let both = forms.iter().flat_map(|form| [form.clone(), escaped(form)]);
    let patterns: BTreeSet<_> = both.map(|form| regex::escape(&form)).collect();
    format!("(?:{})", Vec::from_iter(patterns).join("|"))
}
