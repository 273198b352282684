//! The one reader of every tool whose chats a table describes.

mod document;
mod pattern;
mod residue;
mod row;
mod sql;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use model::{Entry, Error, PathNote, Result};
use os::environment::Environment;
use os::places::variables_in;
use parking_lot::Mutex;
use rusqlite::Connection;
use sha2::{Digest, Sha256};

use self::pattern::Pattern;
use self::residue::Erasable;
pub use self::row::Description;
use crate::contract::{Kind, Messages, Places, Source, Summary, Transcripts};
use crate::disk::{is_plain, text_of};
use crate::item::Item;
use crate::json::Object;
use crate::{lines, sqlite};

/// Begins a root that is in each folder where another chat has worked.
const PROJECT: &str = "$PROJECT";
/// A shorter id could be in any text by chance.
const GENERATED_ID: usize = 16;
const OPENING: usize = 12;

pub struct Described {
    name: &'static str,
    row: &'static Description,
    title: &'static str,
    variables: &'static [&'static str],
    transcripts: Vec<Pattern>,
    opening: String,
    read_only: Option<&'static str>,
    erasable: Erasable,
}

impl Described {
    /// Each distinct description is kept for as long as the program runs.
    pub fn of(name: &str, row: Description) -> &'static Self {
        static KNOWN: Mutex<Vec<&Described>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock();
        if let Some(same) = known.iter().find(|it| it.name == name && *it.row == row) {
            return same;
        }
        let (name, row): (&str, &Description) = (name.to_owned().leak(), Box::leak(row.into()));
        let title = if row.title.is_empty() { name } else { &row.title };
        let places = row.roots.iter().chain(row.listed.iter().map(|listed| &listed.file));
        let only_reads = |how| &*format!("Sennight only reads {title}'s chats. {how}").leak();
        let new = Box::leak(Box::new(Self {
            name,
            row,
            title,
            variables: Vec::from_iter(places.flat_map(|place| variables_in(place))).leak(),
            transcripts: row.transcripts.iter().map(|path| Pattern::new(path)).collect(),
            opening: opening(&row.messages),
            read_only: row.to_delete.as_ref().map(only_reads),
            erasable: Erasable::of(row),
        }));
        known.push(new);
        new
    }

    pub fn is_read(&self) -> bool {
        self.row.unread.is_none()
    }

    /// Its stores that are there and are not read, with the reason.
    pub fn passed_over(&self, user: &Environment) -> Vec<PathNote> {
        let Some(why) = &self.row.unread else { return Vec::new() };
        let there = self.roots(user).filter(|root| root.exists());
        there.map(|root| PathNote::new(root, format!("{}: {why}", self.title))).collect()
    }

    fn roots(&self, user: &Environment) -> impl Iterator<Item = PathBuf> {
        let fixed = self.row.roots.iter().filter(|root| !root.starts_with(PROJECT));
        let listed = self.row.listed.iter().flat_map(|listed| {
            let texts = user.places(&listed.file).into_iter().map(|file| text_of(&file));
            texts.flat_map(|text| sql::on_record(&listed.select, &text, sql::first_column))
        });
        let listed =
            listed.flatten().map(PathBuf::from).filter(|it| it.is_absolute() && it.is_dir());
        fixed.flat_map(|root| user.places(root)).chain(listed)
    }

    fn at(&self, folder: PathBuf) -> Places {
        let database = self.row.database.as_ref().map(PathBuf::from);
        Places { folder, trees: &[""], database, label: None }
    }

    fn kind_at(&self, names: &[&str]) -> Option<Kind> {
        let is_lines = !self.row.replay && names.last()?.ends_with(".jsonl");
        let is_one = self.transcripts.iter().any(|pattern| pattern.matches(names));
        is_one.then_some(if is_lines { Kind::Lines } else { Kind::Document })
    }

    /// `about` and `messages`, for the version that a database is of.
    fn queries_for(&self, database: &Connection) -> Result<(&str, &str)> {
        sql::add_functions(database)?;
        Ok(match &self.row.older {
            Some(older) if database.prepare(&self.row.about).is_err() => {
                (&older.about, &older.messages)
            }
            _ => (&self.row.about, &self.row.messages),
        })
    }

    fn about(&self, record: &str) -> Vec<Summary> {
        sql::on_record(&self.row.about, record, sql::summary).unwrap_or_default()
    }
}

/// The first few of these messages, of which one is nearly always the first prompt.
fn opening(messages: &str) -> String {
    format!("SELECT * FROM ({messages}\n) LIMIT {OPENING}")
}

/// What is known already wins, but for an id, which may so far be only the file's name.
fn complete(summary: &mut Summary, rows: Vec<Summary>) {
    for Summary { id, parent, name, folder, last_activity, .. } in rows {
        if !id.is_empty() {
            summary.id = id;
        }
        summary.parent = summary.parent.take().or(parent);
        summary.name = summary.name.take().or(name);
        summary.folder = summary.folder.take().or(folder);
        summary.last_activity = summary.last_activity.or(last_activity);
    }
}

impl Transcripts for Described {
    fn name(&self) -> &'static str {
        self.name
    }

    fn title(&self) -> &'static str {
        self.title
    }

    fn variables(&self) -> &'static [&'static str] {
        self.variables
    }

    fn places(&self, user: &Environment) -> Vec<Places> {
        self.roots(user).map(|root| self.at(root)).collect()
    }

    fn places_in(&self, project: &Path) -> Vec<Places> {
        let below = self.row.roots.iter().filter_map(|root| root.strip_prefix(PROJECT));
        let roots = below.map(|rest| project.iter().chain(Path::new(rest.trim_start_matches('/'))));
        roots.map(|root| self.at(root.collect())).collect()
    }

    fn read_only(&self) -> Option<&'static str> {
        self.read_only
    }

    fn owns_folder(&self) -> bool {
        !self.row.shares_root && self.read_only.is_none()
    }

    fn may_hold_chats(&self, folders: &[&str]) -> bool {
        folders.is_empty() || self.transcripts.iter().any(|it| it.passes_through(folders))
    }

    fn kind_in_tree(&self, folders: &[&str], stem: &str, extension: &str) -> Option<Kind> {
        self.kind_at(&[folders, &[&format!("{stem}.{extension}")]].concat())
    }

    fn kind_at_top(&self, name: &str) -> Option<Kind> {
        self.kind_at(&[name])
    }

    fn note_path(&self, path: &Path, names: &[&str], summary: &mut Summary) {
        let pattern = self.transcripts.iter().find(|pattern| pattern.matches(names));
        summary.id = match pattern.and_then(|pattern| pattern.id_in(names)) {
            Some(id) => id.to_owned(),
            None => format!("{:.32x}", Sha256::digest(path.as_os_str().as_encoded_bytes())),
        };
        if let Some(beside) = &self.row.beside {
            let file = path.with_file_name(beside.file.replace("{id}", &summary.id));
            let record = file.is_file().then(|| document::record_in(&file, false).ok()?).flatten();
            let rows = record.and_then(|it| sql::on_record(&beside.about, &it, sql::summary).ok());
            complete(summary, rows.unwrap_or_default());
        }
        if self.row.roots.iter().any(|root| root == PROJECT) {
            summary.folder = path.ancestors().nth(names.len()).map(Path::to_owned);
        }
    }

    fn is_generated(&self, id: &str) -> bool {
        id.len() >= GENERATED_ID
            && is_plain(id)
            && id.bytes().filter(u8::is_ascii_digit).count() > 2
    }

    fn items(&self, record: &Object) -> Vec<Item> {
        let entries = sql::on_record(&self.row.messages, &record.to_json(), sql::entry);
        entries.into_iter().flatten().map(Item::from).collect()
    }

    fn note_header(&self, record: &Object, _first: bool, summary: &mut Summary) {
        complete(summary, self.about(&record.to_json()));
    }

    fn name_in(&self, tail: &[u8]) -> Option<String> {
        lines::last_with(tail, self.row.named_in.as_ref()?, |record| {
            self.about(&record.to_json()).into_iter().find_map(|row| row.name)
        })
    }

    fn time_of(&self, record: &Object) -> Option<Timestamp> {
        let is_of_records = self.row.database.is_none();
        let rows = is_of_records.then(|| self.about(&record.to_json()))?;
        rows.into_iter().find_map(|row| row.last_activity)
    }

    fn session_at(&self, path: &Path, mut summary: Summary) -> Result<Option<Summary>> {
        let Some(record) = document::record_in(path, self.row.replay)? else { return Ok(None) };
        let mut entries = sql::on_record(&self.opening, &record, sql::entry)?;
        if entries.is_empty() {
            // Rows with no text, or of a role that is not shown, count among those few.
            entries = sql::on_record(&self.row.messages, &record, sql::entry)?;
        }
        entries.iter().for_each(|entry| summary.note_opening(entry));
        complete(&mut summary, self.about(&record));
        // An editor saves each empty chat, with a mode that reads like a speaker.
        let could_be_new = entries.is_empty() && !self.row.replay;
        if could_be_new && crate::index::has_a_speaker(record.as_bytes()) {
            return Err(Error::failed(crate::index::NEW_FORMAT));
        }
        Ok((!entries.is_empty()).then_some(summary))
    }

    fn sessions_in(&self, database: &Connection) -> Result<Vec<Summary>> {
        let (about, messages) = self.queries_for(database)?;
        let mut all = sql::on_database(about, database, "", sql::summary)?;
        all.retain(|summary| !summary.id.is_empty());
        let prompts = opening(messages);
        for untitled in all.iter_mut().filter(|it| it.name.is_none() && it.parent.is_none()) {
            let entries = sql::on_database(&prompts, database, &untitled.id, sql::entry);
            entries.iter().flatten().for_each(|entry| untitled.note_opening(entry));
        }
        Ok(all)
    }

    fn messages(&self, source: &Source) -> Result<Box<dyn Messages>> {
        let entries: Vec<Entry> = if source.kind == Kind::Database {
            let database = sqlite::open_to_read(&source.path)?;
            let (_, query) = self.queries_for(&database)?;
            sql::on_database(query, &database, &source.summary.id, sql::entry)?
        } else {
            let record = document::record_in(&source.path, self.row.replay)?;
            sql::on_record(&self.row.messages, record.as_deref().unwrap_or("null"), sql::entry)?
        };
        Ok(Box::new(entries))
    }
}
