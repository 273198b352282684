//! A chat's entries, read a page at a time.
//!
//! Of a JSON Lines transcript only the place of each entry is kept, and only new lines are read
//! as it grows, so its size hardly matters.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::folders::{Agent, Kind};
use super::formats::{self, Item, gemini, opencode};
use super::index::{Source, Stamp};
use super::json::{Object, decode};
use super::lines::{Line, Lines, read_document, read_span};
use super::sqlite;
use crate::model::Entry;
use crate::{Error, Result};

/// How much of the last line read is compared, to notice a file that was rewritten in place.
const SEAM: u64 = 256;

/// Some of a file, from its start.
pub type Segment = (Arc<Path>, u64);

/// The `nth` item of a line.
#[derive(Clone, PartialEq)]
struct Place {
    segment: u32,
    nth: u32,
    span: Range<u64>,
}

struct Row {
    entry: Place,
    outcome: Option<Place>,
}

#[derive(Default)]
pub struct Transcript {
    segments: Vec<Segment>,
    stamp: Option<Stamp>,
    /// Where reading goes on in the last segment, and a hash of what lies just before.
    resume: (u64, u64),
    rows: Vec<Row>,
    /// Rows by the hash of their key.
    keyed: HashMap<u64, usize>,
    /// The last message of the user and of the agent: its hash, and whether it was an echo.
    unpaired: [Option<(u64, bool)>; 2],
    /// A tool call with no id, which the next outcome with none belongs to.
    open_call: Option<usize>,
    hasher: RandomState,
    /// The entries of a format that cannot be read in parts.
    whole: Vec<Entry>,
}

impl Transcript {
    /// Catches up with `source`, whose history begins in `bases`.
    pub fn update(&mut self, source: &Source, mut bases: Vec<Segment>) -> Result<()> {
        if source.kind != Kind::Lines {
            *self = Self { whole: read_whole(source)?, ..Self::default() };
            return Ok(());
        }
        bases.push((source.path.clone(), u64::MAX));
        let file = File::open(&source.path)?;
        let stamp = Stamp::of(&file.metadata()?);
        let (offset, seam) = self.resume;
        let continues =
            |old: Stamp| old == stamp || old.inode == stamp.inode && old.length < stamp.length;
        let last = bases.len() - 1;
        if self.segments != bases
            || !self.stamp.is_some_and(continues)
            || self.seam(&file, offset)? != seam
        {
            *self = Self::default();
            for (segment, (path, length)) in bases[..last].iter().enumerate() {
                self.scan(source.agent, segment, &File::open(path)?, 0..*length)?;
            }
            self.segments = bases;
        }
        // Until the scan has succeeded, the rows cannot be built on.
        self.stamp = None;
        let offset = self.scan(source.agent, last, &file, self.resume.0..stamp.length)?;
        self.resume = (offset, self.seam(&file, offset)?);
        self.stamp = Some(stamp);
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.rows.len() + self.whole.len()
    }

    /// Passes each entry in `range` through `each` as it is read.
    pub fn entries<T>(
        &self,
        agent: Agent,
        range: Range<usize>,
        mut each: impl FnMut(Entry) -> T,
    ) -> Result<Vec<T>> {
        if self.rows.is_empty() {
            return Ok(self.whole[range].iter().cloned().map(each).collect());
        }
        let files = self.segments.iter().map(|(path, _)| File::open(path));
        let files = files.collect::<Result<Vec<_>, _>>()?;
        // Neighbouring rows often share a line, so the last one read stays parsed.
        let mut lines = [(None, Vec::new()), (None, Vec::new())];
        let mut item = |place: &Place, slot: usize| -> Result<Option<Item>> {
            let (start, items) = &mut lines[slot];
            if start.replace((place.segment, place.span.start)) != *start {
                let line = read_span(&files[place.segment as usize], place.span.clone())?;
                *items = formats::items_in_line(agent, &line).into_iter().map(Some).collect();
            }
            Ok(items.get_mut(place.nth as usize).and_then(Option::take))
        };
        let mut entries = Vec::with_capacity(range.len());
        for row in &self.rows[range] {
            let mut entry = item(&row.entry, 0)?.map_or_else(
                || Entry::Notice { text: "A record here is damaged or too large.".into() },
                Item::into_entry,
            );
            if let (Entry::Tool(tool), Some(place)) = (&mut entry, &row.outcome)
                && let Some(Item::Outcome { failed, text, .. }) = item(place, 1)?
            {
                formats::finish(tool, failed, text);
            }
            entries.push(each(entry));
        }
        Ok(entries)
    }

    fn seam(&self, file: &File, offset: u64) -> Result<u64> {
        Ok(self.hasher.hash_one(read_span(file, offset.saturating_sub(SEAM)..offset)?))
    }

    /// Adds the lines in `span`, and returns where the last whole one ends.
    fn scan(&mut self, agent: Agent, segment: usize, file: &File, span: Range<u64>) -> Result<u64> {
        let mut end = span.start;
        let mut lines = Lines::new(file, span)?;
        while let Some(line) = lines.read()? {
            if !self.add_line(agent, segment as u32, &line) && !line.ended {
                break;
            }
            end = line.span.end;
        }
        Ok(end)
    }

    /// Returns whether the line is a record.
    fn add_line(&mut self, agent: Agent, segment: u32, line: &Line) -> bool {
        let place = |nth: usize| Place { segment, nth: nth as u32, span: line.span.clone() };
        let text = decode(line.bytes);
        let Some(record) = Object::parse(&text) else {
            // The row has no item, so it reads as a notice.
            if line.ended && text.starts_with('{') {
                self.rows.push(Row { entry: place(0), outcome: None });
            }
            return false;
        };
        for (nth, item) in formats::items(agent, &record).iter().enumerate() {
            self.add(item, place(nth));
        }
        true
    }

    fn add(&mut self, item: &Item, place: Place) {
        let next = self.rows.len();
        match item {
            Item::Outcome { call, .. } => {
                let keyed = self.keyed.remove(&self.hasher.hash_one(call));
                if let Some(row) = keyed.or_else(|| self.open_call.take()) {
                    self.rows[row].outcome = Some(place);
                    return;
                }
            }
            Item::Entry { key: Some(key), .. } => {
                let row = *self.keyed.entry(self.hasher.hash_one(key)).or_insert(next);
                if row < next {
                    self.rows[row].entry = place;
                    return;
                }
            }
            Item::Entry { entry: Entry::Tool(_), .. } => self.open_call = Some(next),
            Item::Entry { entry, .. } | Item::Echo(entry) => {
                if self.is_repeat(entry, matches!(item, Item::Echo(_))) {
                    return;
                }
            }
        }
        self.rows.push(Row { entry: place, outcome: None });
    }

    /// Whether this is the second record of a message that Codex wrote in two forms.
    fn is_repeat(&mut self, entry: &Entry, echo: bool) -> bool {
        let (unpaired, text) = match entry {
            Entry::User { text, .. } => (&mut self.unpaired[0], text),
            Entry::Agent { text } => (&mut self.unpaired[1], text),
            _ => return false,
        };
        let hash = self.hasher.hash_one(text.trim());
        let repeat = *unpaired == Some((hash, !echo));
        *unpaired = (!repeat).then_some((hash, echo));
        repeat
    }
}

pub fn read(source: &Source, bases: Vec<Segment>) -> Result<Vec<Entry>> {
    let mut transcript = Transcript::default();
    transcript.update(source, bases)?;
    transcript.entries(source.agent, 0..transcript.len(), |entry| entry)
}

pub fn read_whole(source: &Source) -> Result<Vec<Entry>> {
    let (path, id) = (&*source.path, &source.summary.id);
    Ok(match (source.kind, source.agent) {
        (Kind::Database, _) => {
            let database = sqlite::open_to_read(path)?;
            opencode::entries(&opencode::messages_in_database(&database, id, u32::MAX)?)
        }
        (Kind::Document, Agent::OpenCode) => {
            opencode::entries(&opencode::messages_in_files(path, id))
        }
        (Kind::Document, _) => {
            let bytes = read_document(path)?;
            let text = decode(&bytes);
            let document = Object::parse(&text).ok_or(Error::failed("it is not a JSON object"))?;
            gemini::items(&document).into_iter().map(Item::into_entry).collect()
        }
        _ => {
            let text = "Forget did not finish with this chat. Forget it again to erase the rest.";
            vec![Entry::Notice { text: text.to_owned() }]
        }
    })
}
