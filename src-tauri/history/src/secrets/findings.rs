//! What was seen in each file, and all of it grouped by value.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use detector::Secret;
use jiff::Timestamp;
use model::{ChatStore, EarlierChat, Error, PathNote, Result, SecretChat, SecretList};
use sha2::{Digest, Sha256};

use super::text;
use crate::holdings::{Holding, Piece};
use crate::json::{Object, decode};
use crate::lines::line_at;

const ID_DIGITS: usize = 12;

/// All that is known of one value.
struct Group {
    secret: Secret,
    label: Option<String>,
    /// Where it was seen, if it [needs that](needs_line).
    line: Option<String>,
    chats: BTreeSet<Arc<str>>,
    /// It is in a record that belongs to no chat.
    is_stray: bool,
    files: BTreeSet<PathBuf>,
    /// The earliest and the latest, of the records that hold it.
    times: Vec<Timestamp>,
    /// The same of their chats and files, for when no record has a time.
    rough_times: Vec<Timestamp>,
}

impl Group {
    fn merge(&mut self, other: Self) {
        // So that the order in which files are read does not matter.
        let rank = |it: &Secret| (it.is_doubtful, it.kind.revoke.is_none(), it.kind.name);
        if other.secret.value == self.secret.value && rank(&other.secret) < rank(&self.secret) {
            self.secret = other.secret;
        }
        self.label = self.label.take().into_iter().chain(other.label).min();
        self.line = self.line.take().into_iter().chain(other.line).min();
        self.chats.extend(other.chats);
        self.is_stray |= other.is_stray;
        self.files.extend(other.files);
        widen(&mut self.times, other.times);
        widen(&mut self.rough_times, other.rough_times);
    }

    fn id(&self) -> String {
        format!("{:x}", Sha256::digest(&self.secret.value))[..ID_DIGITS].to_owned()
    }

    fn describe(&self) -> model::Secret {
        let times = if self.times.is_empty() { &self.rough_times } else { &self.times };
        model::Secret {
            id: self.id(),
            kind: self.secret.kind.name.to_owned(),
            masked: self.secret.masked(),
            label: self.label.clone(),
            doubtful: self.secret.is_doubtful,
            line: self.line.clone().filter(|_| needs_line(&self.secret)),
            chats: self.chats.iter().map(ToString::to_string).collect(),
            files: self.files.iter().cloned().collect(),
            first_seen: times.first().copied().unwrap_or_default(),
            last_seen: times.last().copied().unwrap_or_default(),
            revoke: self.secret.kind.revoke.map(str::to_owned),
        }
    }
}

/// Only its line shows whether it is a secret, or which one.
fn needs_line(secret: &Secret) -> bool {
    secret.is_doubtful || !secret.masked().contains(char::is_alphanumeric)
}

fn widen(ends: &mut Vec<Timestamp>, more: impl IntoIterator<Item = Timestamp>) {
    ends.extend(more);
    ends.sort();
    if ends.len() > 2 {
        ends.drain(1..ends.len() - 1);
    }
}

#[derive(Default)]
struct Groups(BTreeMap<String, Group>);

impl Groups {
    fn add(&mut self, group: Group) {
        match self.0.get_mut(&group.secret.value) {
            Some(known) => known.merge(group),
            None => drop(self.0.insert(group.secret.value.clone(), group)),
        }
    }
}

/// The secrets in one file.
pub struct Sightings {
    path: PathBuf,
    groups: Groups,
    pub unreadable: Option<PathNote>,
}

impl Sightings {
    pub fn new(path: &Path) -> Self {
        Self { path: path.to_owned(), groups: Groups::default(), unreadable: None }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.0.is_empty() && self.unreadable.is_none()
    }

    pub fn read(
        &mut self,
        holding: &Holding,
        buffer: &mut Vec<u8>,
        chat_at: impl Fn(&Piece, usize) -> Option<Arc<str>>,
    ) {
        let read = text::read(holding, buffer, detector::ends_inside_key, |piece| {
            self.note(piece, |line| {
                let record = decode(&piece.bytes[line.clone()]);
                let time = Object::parse(&record).and_then(|it| holding.agent()?.time_of(&it));
                (chat_at(piece, line.start), time)
            });
            ControlFlow::Continue(())
        });
        self.unreadable = read.err().map(|error| PathNote::new(&self.path, error));
    }

    /// `about` gives a line's chat and its time.
    pub fn note(
        &mut self,
        piece: &Piece,
        about: impl Fn(&Range<usize>) -> (Option<Arc<str>>, Option<Timestamp>),
    ) {
        let (bytes, mut reader) = (piece.bytes, piece.reader());
        // One long line can hold thousands.
        let (mut line, mut chat, mut time) = (0..0, None, None);
        for found in detector::find_all(bytes) {
            if !line.contains(&found.span.start) {
                line = line_at(bytes, found.span.start);
                (chat, time) = about(&line);
            }
            let secret = found.secret(bytes);
            let shows_line = !self.groups.0.contains_key(&secret.value) && needs_line(&secret);
            let line = shows_line.then(|| {
                let (string, masked) = (reader.string_at(found.span.start), secret.masked());
                let hide = |side: &[u8]| decode(side).replace(&secret.value, &masked);
                // A password can go on past where it was taken to end.
                let bytes = if found.is_doubtful { bytes } else { &bytes[..found.span.end] };
                text::line_around(bytes, &found.span, string, &masked, hide)
            });
            self.groups.add(Group {
                secret,
                label: found.label.clone().map(|label| decode(&bytes[label]).into_owned()),
                line,
                is_stray: chat.is_none(),
                chats: chat.iter().cloned().collect(),
                files: BTreeSet::new(),
                times: time.into_iter().collect(),
                rough_times: Vec::new(),
            });
        }
    }

    /// For a file whose chats were not known while it was read.
    pub fn give_to(&mut self, chats: &BTreeSet<Arc<str>>) {
        for group in self.groups.0.values_mut() {
            (group.chats, group.is_stray) = (chats.clone(), chats.is_empty());
        }
    }
}

/// It holds the values, so drop it as soon as it has served.
pub struct Findings {
    groups: Groups,
    chats: BTreeMap<Arc<str>, EarlierChat>,
    pub(super) stores: Vec<ChatStore>,
    unreadable: Vec<PathNote>,
}

impl Findings {
    pub(super) fn new(unreadable: Vec<PathNote>) -> Self {
        Self { groups: Groups::default(), chats: BTreeMap::new(), stores: Vec::new(), unreadable }
    }

    pub(super) fn add(&mut self, file: Sightings, describe: impl Fn(&str) -> Option<EarlierChat>) {
        if self.unreadable.iter().all(|note| note.path != file.path) {
            self.unreadable.extend(file.unreadable);
        }
        let modified = os::files::modified(&file.path).and_then(|time| time.try_into().ok());
        for mut group in file.groups.0.into_values() {
            // A sub-agent can outlive its chat.
            let listed: Vec<_> = group.chats.iter().filter_map(|id| describe(id)).collect();
            if group.is_stray || listed.len() < group.chats.len() {
                group.files.insert(file.path.clone());
                widen(&mut group.rough_times, modified);
            }
            widen(&mut group.rough_times, listed.iter().map(|seen| seen.last_activity));
            group.chats = listed.iter().map(|seen| seen.id.as_str().into()).collect();
            self.chats.extend(listed.into_iter().map(|seen| (seen.id.as_str().into(), seen)));
            self.groups.add(group);
        }
    }

    pub fn list(self) -> SecretList {
        let mut secrets: Vec<_> = whole(self.groups).iter().map(Group::describe).collect();
        secrets.sort_by(|a, b| {
            (a.doubtful, b.last_seen, &a.id).cmp(&(b.doubtful, a.last_seen, &b.id))
        });
        for secret in &mut secrets {
            secret.chats.sort_by_key(|id| Reverse(self.chats[id.as_str()].last_activity));
        }
        let brief =
            |EarlierChat { id, agent, title, saved, .. }| SecretChat { id, agent, title, saved };
        let chats = self.chats.into_values().map(brief).collect();
        SecretList {
            secrets,
            chats,
            stores: self.stores,
            passed_over: Vec::new(),
            unreadable: self.unreadable,
        }
    }

    /// The secrets whose ids begin with `ids`, each of which must name just one.
    pub fn values(self, ids: &[String]) -> Result<Vec<Secret>> {
        let known: BTreeMap<_, _> =
            whole(self.groups).into_iter().map(|one| (one.id(), one.secret)).collect();
        let value = |id: &String| {
            // What was given may be the secret itself, which is not to be printed.
            if !(1..=ID_DIGITS).contains(&id.len()) || !id.bytes().all(|b| b.is_ascii_hexdigit()) {
                return Err(Error::invalid(
                    "That is not a secret's id. `sennight secrets` lists those, and \
                     `sennight redact -` reads a text from stdin.",
                ));
            }
            let mut named =
                known.range(id.clone()..).take_while(|(known, _)| known.starts_with(id));
            match (named.next(), named.next()) {
                (Some((_, secret)), None) => Ok(secret.clone()),
                (None, _) => {
                    Err(Error::not_found(format!("No chat holds a secret with the id {id}.")))
                }
                _ => Err(Error::invalid(format!("The ids of several secrets begin with {id}."))),
            }
        };
        ids.iter().map(value).collect()
    }
}

/// Takes a key that a title cut short for the key itself, which follows it in order.
fn whole(groups: Groups) -> Vec<Group> {
    let mut whole: Vec<Group> = Vec::new();
    for group in groups.0.into_values().rev() {
        let is_its_start = |Group { secret: longer, .. }: &&mut Group| {
            group.secret.is_start_of(longer) && (group.secret.is_doubtful || !longer.is_doubtful)
        };
        match whole.last_mut().filter(is_its_start) {
            Some(longer) => longer.merge(group),
            None => whole.push(group),
        }
    }
    whole
}
