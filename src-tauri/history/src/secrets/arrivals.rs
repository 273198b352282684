//! Finds the secrets in what other programs add to their chats. It remembers only how far it read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use detector::Secret;
use jiff::Timestamp;
use model::{Entry, Landing, Result};
use os::files::Stamp;

use super::seen::{Seen, secrets_in};
use crate::contract::{Kind, Messages, Source};
use crate::disk::is_compressed;
use crate::earlier::Earlier;
use crate::json::{Object, decode};
use crate::lines::{Lines, read_span};

/// An agent repeats only what is in its context, so no more is read to tell whether a secret is new.
const LOOK_BACK: u64 = 8 << 20;

pub struct Arrivals {
    earlier: Arc<Earlier>,
    /// What was said before this is old, wherever it turns up.
    since: Timestamp,
    /// For each `Kind::Lines`.
    ends: HashMap<Arc<Path>, End>,
    /// For each session of another kind: the message with which its latest turn began, if that is
    /// known. An agent changes a turn's messages until the turn ends.
    turns: HashMap<String, Option<usize>>,
}

/// Where the last whole line that was read ends.
#[derive(Clone, Copy)]
struct End {
    inode: u64,
    offset: u64,
}

/// Which lines of a file are new.
#[derive(Clone, Copy)]
enum Growth {
    /// Those from this offset on.
    Appended(u64),
    /// All but those with an old date, which a fork or a restored file has.
    Created,
    /// Only those with a new date.
    Rewritten,
}

impl Arrivals {
    /// Notes where each chat ends. Also returns the chats that have changed `since`.
    pub fn begin(earlier: Arc<Earlier>, since: Timestamp) -> (Self, HashSet<String>) {
        let sources = sources(&earlier, |_| true);
        let mut this = Self { earlier, since, ends: HashMap::new(), turns: HashMap::new() };
        let mut changed = HashSet::new();
        for source in sources {
            let is_changed = if source.kind == Kind::Lines {
                let Ok(file) = source.path.metadata() else { continue };
                !this.skip_if_old(&source, Stamp::of(&file))
            } else {
                this.turns.insert(source.summary.id.clone(), None);
                this.is_active(&source)
            };
            changed.extend(is_changed.then(|| source.summary.chat_id().clone()));
        }
        (this, changed)
    }

    pub fn follows(&self, earlier: &Arc<Earlier>) -> bool {
        Arc::ptr_eq(&self.earlier, earlier)
    }

    /// Takes in the folders that no event tells of, such as a new account's.
    pub fn find_folders(&self) {
        drop(self.earlier.live().with_new_folders());
    }

    /// Reads what these chats have gained. A file that can't be read is tried at its next change.
    pub fn look(&mut self, chats: &HashSet<String>, seen: &mut Seen) -> Vec<Landing> {
        let mut landings = BTreeMap::new();
        for source in sources(&self.earlier, |source| chats.contains(source.summary.chat_id())) {
            let kinds = match source.kind {
                Kind::Lines => self.in_lines(&source, seen),
                _ => self.in_messages(&source, seen),
            };
            for kind in kinds.unwrap_or_default() {
                let (chat, agent) =
                    (source.summary.chat_id().clone(), source.agent.title().to_owned());
                let first = Landing { chat: chat.clone(), agent, kinds: Vec::new() };
                landings.entry(chat).or_insert(first).kinds.push(kind.to_owned());
            }
        }
        landings.into_values().collect()
    }

    fn is_active(&self, source: &Source) -> bool {
        source.summary.last_activity.is_some_and(|time| time >= self.since)
    }

    fn skip_if_old(&mut self, source: &Source, file: Stamp) -> bool {
        let written = file.modified.and_then(|time| Timestamp::try_from(time).ok());
        let is_old = written.is_some_and(|time| time < self.since);
        if is_old {
            self.ends.insert(source.path.clone(), End { inode: file.inode, offset: file.length });
        }
        is_old
    }

    fn in_lines(&mut self, source: &Source, seen: &mut Seen) -> Result<Vec<&'static str>> {
        let file = File::open(&source.path)?;
        let stamp = Stamp::of(&file.metadata()?);
        let ends_a_line =
            |at: u64| at == 0 || read_span(&file, at - 1..at).is_ok_and(|b| b == b"\n");
        let growth = match self.ends.get(&source.path).copied() {
            Some(End { inode, offset }) if inode == stamp.inode && ends_a_line(offset) => {
                Growth::Appended(offset)
            }
            Some(_) => Growth::Rewritten,
            None if self.skip_if_old(source, stamp) => return Ok(Vec::new()),
            None => Growth::Created,
        };
        let is_new = |line: &[u8]| {
            let time = || source.agent.time_of(&Object::parse(&decode(line))?);
            match growth {
                Growth::Appended(_) => true,
                Growth::Created => time().is_none_or(|time| time >= self.since),
                Growth::Rewritten => time().is_some_and(|time| time >= self.since),
            }
        };
        let start = if let Growth::Appended(offset) = growth { offset } else { 0 };
        let (mut new, mut old) = (Vec::new(), Vec::new());
        let offset = scan(&file, start..stamp.length, |line, found| {
            if is_new(line) { &mut new } else { &mut old }.extend(found);
        })?;
        self.ends.insert(source.path.clone(), End { inode: stamp.inode, offset });
        Ok(seen.news(new, || {
            drop(scan(&file, start.saturating_sub(LOOK_BACK)..start, |_, found| old.extend(found)));
            old
        }))
    }

    fn in_messages(&mut self, source: &Source, seen: &mut Seen) -> Result<Vec<&'static str>> {
        let id = &source.summary.id;
        if !self.is_active(source) {
            self.turns.entry(id.clone()).or_insert(None);
            return Ok(Vec::new());
        }
        if source.kind == Kind::Database {
            self.earlier.follow_rows(source.summary.chat_id());
        }
        let messages = source.agent.messages(source)?;
        let known = self.turns.get(id).copied().unwrap_or(Some(0));
        let mut read = Turns::read(&*messages, known.unwrap_or(0))?;
        // A rewind or a compaction may have left it shorter.
        let known = known.filter(|first| *first == 0 || read.latest.is_some());
        if known.is_none() && read.first > 0 {
            read = Turns::read(&*messages, 0)?;
        }
        let latest = read.latest.unwrap_or(read.first);
        self.turns.insert(id.clone(), Some(latest));
        // Messages bear no date. So in a chat that was there before, the latest turn is what is new.
        let first_new = known.unwrap_or(latest);
        let new = read.secrets.into_iter().filter(|(at, _)| *at >= first_new);
        Ok(seen.news(new.map(|(_, secret)| secret).collect(), || {
            let before = messages.read(0).into_iter().flatten().take(first_new).flatten().flatten();
            before.flat_map(|entry| secrets_in(&entry, false)).collect()
        }))
    }
}

/// What a session's messages hold, from the `first` on.
struct Turns {
    first: usize,
    /// The last message with a prompt.
    latest: Option<usize>,
    /// Each with its message.
    secrets: Vec<(usize, Secret)>,
}

impl Turns {
    fn read(messages: &dyn Messages, first: usize) -> Result<Self> {
        let mut turns = Self { first, latest: None, secrets: Vec::new() };
        for (at, entries) in (first..).zip(messages.read(first)?) {
            for entry in entries? {
                if matches!(entry, Entry::User { .. }) {
                    turns.latest = Some(at);
                }
                turns.secrets.extend(secrets_in(&entry, false).into_iter().map(|it| (at, it)));
            }
        }
        Ok(turns)
    }
}

/// Those that an agent adds to. It compresses a transcript only once that is old.
fn sources(earlier: &Earlier, wanted: impl Fn(&Source) -> bool) -> Vec<Arc<Source>> {
    let grows = |source: &Source| {
        (source.kind.is_one_session() || source.kind == Kind::Database)
            && !source.summary.is_remnant
            && !is_compressed(&source.path)
    };
    earlier.live().index().sources().filter(|it| wanted(it) && grows(it)).cloned().collect()
}

/// Gives `note` each line that holds sure secrets. Returns where the last whole line ends.
fn scan(
    mut file: &File,
    span: std::ops::Range<u64>,
    mut note: impl FnMut(&[u8], Vec<Secret>),
) -> Result<u64> {
    let mut end = file.seek(SeekFrom::Start(span.start))?;
    let mut lines = Lines::new(file, span);
    while let Some(line) = lines.read()? {
        if line.ended {
            end = line.span.end;
        } else if Object::parse(&decode(line.bytes)).is_none() {
            break;
        }
        let found: Vec<_> = detector::find(line.bytes).map(|it| it.secret(line.bytes)).collect();
        if !found.is_empty() {
            note(line.bytes, found);
        }
    }
    Ok(end)
}
