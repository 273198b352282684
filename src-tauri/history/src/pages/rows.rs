//! Where each entry of a JSON Lines transcript lies. Only new lines are read as it grows.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::SeekFrom;
use std::num::NonZeroU32;
use std::ops::Range;

use model::{Entry, Result};
use os::files::Stamp;

use super::bytes::{Reader, TranscriptBytes};
use super::damaged;
use crate::contract::{Segment, Source, Stream, Transcripts};
use crate::disk::is_compressed;
use crate::item::{Item, finish};
use crate::json::{Object, decode};
use crate::lines::{Line, Lines, read_span};

/// How much of the last line read is compared, to notice a file that was rewritten in place.
const SEAM: u64 = 256;

/// The `nth` item of a line.
#[derive(Clone, Copy)]
struct Position {
    /// Counted through the segments, as if they were one file.
    start: u64,
    length: NonZeroU32,
    nth: u32,
}

struct Row {
    entry: Position,
    outcome: Option<Position>,
}

const _: () = assert!(size_of::<Row>() == 32);

pub struct Rows {
    agent: &'static dyn Transcripts,
    segments: Vec<Segment>,
    contents: Vec<TranscriptBytes>,
    /// Where each segment that has been reached starts, in the count of [`Position::start`].
    starts: Vec<u64>,
    stamp: Stamp,
    /// Where reading goes on in the last segment, and a hash of what lies just before.
    resume: (u64, u64),
    rows: Vec<Row>,
    /// Rows by the hash of their key.
    keyed: HashMap<u64, usize>,
    /// The hashes of the records that could be written again.
    seen: HashSet<u64>,
    /// Whether the first row is a sub-agent's, and so the whole transcript.
    of_sub_agent: bool,
    /// The last message of the user and of the agent: its hash, and whether it was an echo.
    unpaired: [Option<(u64, bool)>; 2],
    /// A tool call with no id, which the next outcome with none belongs to.
    open_call: Option<usize>,
    hasher: RandomState,
}

impl Rows {
    /// Builds on `old`, unless the file has changed in some other way than by growing.
    pub fn updated(
        old: Option<Box<Self>>,
        source: &Source,
        mut segments: Vec<Segment>,
    ) -> Result<Box<Self>> {
        segments.push((source.path.clone(), u64::MAX));
        let stamp = Stamp::of(&source.path.metadata()?);
        let continues = |old: &Self| {
            let grew = old.stamp.inode == stamp.inode && old.stamp.length < stamp.length;
            let (offset, seam) = old.resume;
            old.segments == segments
                && (old.stamp == stamp || grew && !is_compressed(&source.path))
                && old.last().and_then(|mut file| old.seam(&mut *file, offset)).ok() == Some(seam)
        };
        let mut this = match old.filter(|old| continues(old)) {
            Some(old) => old,
            None => Self::of_bases(source.agent, segments, stamp)?,
        };
        let mut file = this.last()?;
        let length = file.seek(SeekFrom::End(0))?;
        let offset = this.scan(&mut *file, this.resume.0..length)?;
        (this.resume, this.stamp) = ((offset, this.seam(&mut *file, offset)?), stamp);
        Ok(this)
    }

    /// Reads every segment but the last.
    fn of_bases(
        agent: &'static dyn Transcripts,
        segments: Vec<Segment>,
        stamp: Stamp,
    ) -> Result<Box<Self>> {
        let (resume, rows, keyed, seen, unpaired, open_call, hasher) = Default::default();
        let contents = segments.iter().map(|(path, _)| TranscriptBytes::of(path));
        let contents = contents.collect::<Result<_, _>>()?;
        let starts = vec![0];
        let mut this = Self {
            agent,
            segments,
            contents,
            starts,
            stamp,
            resume,
            rows,
            keyed,
            seen,
            of_sub_agent: false,
            unpaired,
            open_call,
            hasher,
        };
        for base in 0..this.segments.len() - 1 {
            let length = this.scan(&mut *this.contents[base].open()?, 0..this.segments[base].1)?;
            this.starts.push(this.segment_start() + length);
        }
        Ok(Box::new(this))
    }

    fn last(&self) -> Result<Box<dyn Reader>> {
        Ok(self.contents[self.segments.len() - 1].open()?)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn entries(&self, start: usize) -> Result<Stream<'_, Entry>> {
        let mut files =
            self.contents.iter().map(TranscriptBytes::open).collect::<Result<Vec<_>, _>>()?;
        // Neighbouring rows often share a line, so the last one read stays parsed.
        let mut lines = [(None, Vec::new()), (None, Vec::new())];
        let mut item = move |place: Position, slot: usize| -> Result<Option<Item>> {
            let (parsed, items) = &mut lines[slot];
            if parsed.replace(place.start) != *parsed {
                let segment = self.starts.partition_point(|start| *start <= place.start) - 1;
                let start = place.start - self.starts[segment];
                let line =
                    read_span(&mut files[segment], start..start + u64::from(place.length.get()))?;
                *items = self.agent.items_in_line(&line).into_iter().map(Some).collect();
            }
            Ok(items.get_mut(place.nth as usize).and_then(Option::take))
        };
        Ok(Box::new(self.rows.iter().skip(start).map(move |row| {
            let mut entry = item(row.entry, 0)?.map_or_else(damaged, Item::into_entry);
            if let (Entry::Tool(tool), Some(place)) = (&mut entry, row.outcome)
                && let Some(Item::Outcome { failed, text, .. }) = item(place, 1)?
            {
                finish(tool, failed, text);
            }
            Ok(entry)
        })))
    }

    /// Of the segment that is being scanned.
    fn segment_start(&self) -> u64 {
        self.starts.last().copied().unwrap_or_default()
    }

    fn seam(&self, file: &mut dyn Reader, offset: u64) -> Result<u64> {
        Ok(self.hasher.hash_one(read_span(file, offset.saturating_sub(SEAM)..offset)?))
    }

    /// Adds the lines in `span`, and returns where the last whole one ends.
    fn scan(&mut self, file: &mut dyn Reader, span: Range<u64>) -> Result<u64> {
        let mut end = file.seek(SeekFrom::Start(span.start))?;
        let mut lines = Lines::new(file, span);
        while let Some(line) = lines.read()? {
            if !self.add_line(&line) {
                break;
            }
            end = line.span.end;
        }
        Ok(end)
    }

    /// Returns false for a last line that is still being written.
    fn add_line(&mut self, line: &Line) -> bool {
        let start = self.segment_start() + line.span.start;
        let length = NonZeroU32::new(line.bytes.len() as u32).unwrap_or(NonZeroU32::MIN);
        let place = |nth: usize| Position { start, length, nth: nth as u32 };
        let text = decode(line.bytes);
        let whole = Object::parse(&text).map(|record| vec![record]);
        let is_whole = whole.is_some();
        let records = match whole {
            Some(records) => records,
            None if line.ended => Object::all_in(&text),
            None => return false,
        };
        let mut nth = 0;
        for record in &records {
            let identity = self.agent.identity(record).map(|parts| self.hasher.hash_one(parts));
            let is_new = identity.is_none_or(|identity| self.seen.insert(identity));
            let is_sub_agents = self.agent.is_sub_agents(record);
            if self.rows.is_empty() {
                self.of_sub_agent = is_sub_agents;
            }
            for item in self.agent.items(record) {
                if is_new && (self.of_sub_agent || !is_sub_agents) {
                    self.add(&item, place(nth));
                }
                nth += 1;
            }
        }
        if !is_whole && records.len() < 2 && text.starts_with('{') {
            // The row has no item, so it reads as a notice.
            self.rows.push(Row { entry: place(nth), outcome: None });
        }
        true
    }

    fn add(&mut self, item: &Item, place: Position) {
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

    /// Whether this is the second record of a message that was written in two forms.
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
