//! Tells whose a file or a record is, by the ids and names in it.

use std::collections::{BTreeSet, HashMap};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use rayon::prelude::*;

use super::{At, Form, Holding, Holdings, Owner, Piece};
use crate::contract::Source;
use crate::disk::{is_uuid, name_of};
use crate::json::decode;
use crate::lines::line_at;
use crate::misfiled::Typed;
use crate::prompts::Prompt;

/// A shorter name could be in any chat by chance.
const DISTINCTIVE_NAME: usize = 12;

pub struct Owners {
    /// Each session's chat, and whether its id is safe to look for in text.
    chats: HashMap<Vec<u8>, (Arc<str>, bool)>,
    /// Of the ids that are.
    lengths: BTreeSet<usize>,
    /// The sessions of the agents that misfile prompts.
    misfiling: Vec<Arc<Source>>,
    /// For each of their prompt histories, the session of the row at each offset. It is kept, since
    /// redacting changes the text that tells.
    misfiled: HashMap<Arc<Path>, OnceLock<HashMap<u64, String>>>,
}

impl Owners {
    pub fn of(sources: &[Arc<Source>]) -> Self {
        let parents: HashMap<_, _> = (sources.iter())
            .filter_map(|source| Some((&source.summary.id, source.summary.parent.as_ref()?)))
            .collect();
        let misfiling = sources.iter().filter(|source| source.agent.leaves_chat().is_some());
        let mut this = Self {
            chats: HashMap::new(),
            lengths: BTreeSet::new(),
            misfiling: misfiling.cloned().collect(),
            misfiled: HashMap::new(),
        };
        for source in sources {
            let id = &source.summary.id;
            // A damaged file could make a session its own ancestor.
            let line = std::iter::successors(Some(id), |id| parents.get(id).copied()).take(64);
            let chat: Arc<str> = line.last().unwrap_or(id).as_str().into();
            for id in [id.as_str()].into_iter().chain(source.agent.file_id(&source.path)) {
                let generated = source.agent.is_generated(id);
                this.lengths.extend(generated.then_some(id.len()));
                this.chats.insert(id.into(), (chat.clone(), generated));
            }
        }
        this
    }

    pub fn chat_of(&self, session: &str) -> Option<Arc<str>> {
        self.chats.get(session.as_bytes()).map(|(chat, _)| chat.clone())
    }

    pub fn distrust(&mut self, log: &Path) {
        self.misfiled.insert(log.into(), OnceLock::new());
    }

    fn sessions_in(&self, log: &Holding) -> HashMap<u64, String> {
        let (mut offsets, mut rows) = (Vec::new(), Vec::new());
        // Whoever asks has read it too, and reports a failure.
        let _ = log.read(&mut Vec::new(), |piece| {
            if let At::Offset(offset) = piece.at {
                offsets.push(offset);
                rows.push(Prompt::of(&decode(piece.bytes)));
            }
            ControlFlow::Continue(())
        });
        let typed = log.agent().map(|agent| Typed::beside(&log.path, agent, &self.misfiling));
        let whose = typed.into_iter().flat_map(|typed| typed.whose(&rows));
        offsets.into_iter().zip(whose.map(|whose| whose.session)).collect()
    }

    /// The chat of the first id that starts a word of `text`.
    pub fn named_in(&self, text: &[u8]) -> Option<&Arc<str>> {
        let starts = (0..text.len()).filter(|at| *at == 0 || !text[at - 1].is_ascii_alphanumeric());
        let words = starts.flat_map(|at| self.lengths.iter().map(move |length| at..at + length));
        let mut known = words.filter_map(|word| self.chats.get(text.get(word)?));
        known.find(|(_, generated)| *generated).map(|(chat, _)| chat)
    }
}

impl Holdings {
    /// The chat that the byte `at` of a piece is of, if that is known without more reading.
    pub fn chat_at<'a>(
        &'a self,
        holding: &'a Holding,
        piece: &Piece,
        at: usize,
    ) -> Option<&'a Arc<str>> {
        match (&holding.owner, &piece.at, holding.form) {
            (Owner::Chat(chat), ..) => Some(chat),
            (Owner::WhoeverNamesIt | Owner::Unknown, ..) => None,
            (_, At::Cell { keys, .. }, _) => {
                keys.iter().find_map(|key| self.owners.chats.get(*key)).map(|(chat, _)| chat)
            }
            (_, At::Offset(offset), _) if self.owners.misfiled.contains_key(&holding.path) => {
                let rows = &self.owners.misfiled[&holding.path];
                let session = rows.get_or_init(|| self.owners.sessions_in(holding)).get(offset)?;
                self.owners.chats.get(session.as_bytes()).map(|(chat, _)| chat)
            }
            (_, _, Form::Values(_)) => self.owners.named_in(piece.bytes),
            _ => {
                // A prompt can quote another chat's id, and the record's own is a whole value.
                let line = &piece.bytes[line_at(piece.bytes, at)];
                let whole = line.split(|byte| *byte == b'"');
                let mut whole = whole.filter_map(|value| self.owners.chats.get(value));
                let own = whole.find(|(_, generated)| *generated).map(|(chat, _)| chat);
                own.or_else(|| self.owners.named_in(line).filter(|_| !line.starts_with(b"{")))
            }
        }
    }

    /// For each of `files`, the chats that give its name. This reads all that their agents hold,
    /// so ask once, and only about the files that matter.
    pub fn chats_naming(&self, files: &[&Holding]) -> Vec<BTreeSet<Arc<str>>> {
        self.chats_naming_among(files, |_| true)
    }

    /// The same, without reading the files of the chats that are not `wanted`.
    pub(crate) fn chats_naming_among(
        &self,
        files: &[&Holding],
        wanted: impl Fn(&str) -> bool + Sync,
    ) -> Vec<BTreeSet<Arc<str>>> {
        let mut chats = vec![BTreeSet::new(); files.len()];
        let names = files.iter().map(|file| known_as(&file.path)).enumerate();
        let (asked, names): (Vec<_>, Vec<_>) =
            names.filter(|(_, name)| name.len() >= DISTINCTIVE_NAME).unzip();
        let built = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names);
        let Some(names) = built.ok().filter(|_| !asked.is_empty()) else { return chats };
        let agent = |holding: &Holding| holding.agent().map(|agent| agent.name());
        let agents: BTreeSet<_> = asked.iter().map(|file| agent(files[*file])).collect();
        let may_name = |holding: &&Holding| {
            (holding.owner == Owner::EachRecord
                || matches!(&holding.owner, Owner::Chat(chat) if wanted(chat)))
                && holding.what != Holding::LOG
                && !matches!(holding.form, Form::GitObject | Form::GitPack)
                && agents.contains(&agent(holding))
        };
        let named_in = |holding: &Holding| {
            let mut named = BTreeSet::new();
            // One that cannot be read names nothing.
            let _ = holding.read(&mut Vec::new(), |piece| {
                for found in names.find_iter(piece.bytes) {
                    let chat = self.chat_at(holding, &piece, found.start());
                    named.extend(chat.map(|chat| (asked[found.pattern()], chat.clone())));
                }
                ControlFlow::Continue(())
            });
            named
        };
        let named: Vec<_> = self.all.par_iter().filter(may_name).flat_map_iter(named_in).collect();
        for (file, chat) in named {
            chats[file].insert(chat);
        }
        chats
    }
}

/// An attachment can have a common name, in a folder that is its own.
fn known_as(path: &Path) -> &str {
    let (name, folder) = (name_of(path), path.parent().map(name_of));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    folder.filter(|folder| is_uuid(folder)).unwrap_or(stem)
}
