//! One agent's chats to forget: their sessions, their files and what was typed in them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use model::{EarlierChat, Entry, PathNote};
use os::environment::Environment;
use rayon::prelude::*;

use super::{Forget, History};
use crate::contract::{Folder, Kind, Source, Summary};
use crate::disk::temporary;
use crate::holdings::{Holdings, Keeps};
use crate::index::Index;
use crate::{marker, pages};

/// A shorter prompt could be quoted from any chat.
const DISTINCTIVE_PROMPT: usize = 16;

/// The ids of the chats' sessions: their own, their sub-agents' and their rewinds'.
pub struct Ids {
    all: BTreeSet<String>,
    distinctive: BTreeSet<String>,
    finder: AhoCorasick,
}

pub struct Target {
    pub(super) agent: &'static dyn History,
    pub chats: Vec<EarlierChat>,
    pub user: Environment,
    pub folder: Folder,
    /// What stands in for that folder in each of Sennight's saved chats.
    pub twins: Vec<PathBuf>,
    pub ids: Ids,
    /// Every file's record of those sessions.
    pub sources: Vec<Arc<Source>>,
    /// The agent's other sessions, but for remnants.
    pub others: Vec<Arc<Source>>,
    /// False if a file of this agent could not be read, so that `others` may lack some.
    pub(super) others_complete: bool,
    /// What the user typed, trimmed.
    pub prompts: HashSet<String>,
    /// The ids, by chat.
    pub(super) noted: marker::Noted,
    /// Those of an earlier run that was cut short.
    pub(super) markers: BTreeSet<Arc<Path>>,
    own_prompts: OnceLock<HashSet<String>>,
    own_commands: OnceLock<HashSet<String>>,
    holdings: OnceLock<Holdings>,
}

impl Ids {
    fn new(agent: &dyn History, noted: &marker::Noted) -> Self {
        let all: BTreeSet<_> = noted.values().flatten().cloned().collect();
        let distinctive: BTreeSet<_> =
            all.iter().filter(|id| agent.is_generated(id)).cloned().collect();
        let finder = AhoCorasick::new(&distinctive).expect("generated ids are short");
        Self { all, distinctive, finder }
    }

    pub fn contains(&self, id: &str) -> bool {
        self.all.contains(id)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(String::as_str)
    }

    /// The ids that are safe to look for in names and text. See [`Keeps::is_generated`].
    pub fn distinctive(&self) -> impl Iterator<Item = &str> {
        self.distinctive.iter().map(String::as_str)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.finder.is_match(text)
    }

    /// What follows the distinctive id that `text` starts with.
    pub fn strip_from<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.finder.find(text).filter(|id| id.start() == 0).map(|id| &text[id.end()..])
    }
}

impl Target {
    /// `None` if there is none of this agent's. A chat that must stay is noted in `refused`.
    pub(super) fn find(
        forget: &Forget,
        index: &Index,
        agent: &'static dyn History,
        chats: &[&Arc<Source>],
        refused: &mut Vec<PathNote>,
    ) -> Option<Self> {
        let is_own = |source: &&Arc<Source>| source.agent.name() == agent.name();
        let mut families: Vec<_> =
            chats.iter().copied().filter(is_own).map(|chat| index.family(chat)).collect();
        let all = || index.sources().filter(is_own).filter(|source| source.kind != Kind::Marker);
        spare_what_forks_read(&mut families, all(), refused);
        let ids_of = |family: &[Arc<Source>]| family.iter().flat_map(|one| ids_in(one)).collect();
        let noted: marker::Noted =
            families.iter().map(|family| (family[0].summary.id.clone(), ids_of(family))).collect();
        let chats: Vec<_> = families.iter().map(|family| index.describe(&family[0])).collect();
        if chats.is_empty() {
            return None;
        }
        let ids = Ids::new(agent, &noted);
        let markers = families.iter().flatten().filter(|source| source.kind == Kind::Marker);
        let markers: BTreeSet<_> = markers.map(|marker| marker.path.clone()).collect();
        let in_family: HashSet<_> = families.iter().flatten().map(Arc::as_ptr).collect();
        let (sources, mut others): (Vec<_>, Vec<_>) = all().cloned().partition(|source| {
            // A sub-agent whose parent went in an earlier run is known only by the marker's ids.
            let goes_by_id = !markers.is_empty() || source.summary.is_remnant;
            in_family.contains(&Arc::as_ptr(source))
                || goes_by_id && ids.distinctive.contains(&source.summary.id)
        });
        others.retain(|other| !other.summary.is_remnant);
        let (user, twins) = (forget.user.clone(), (forget.twins)(agent.name()));
        let folder = Folder::of(agent, &user);
        let others_complete = !index.unreadable().iter().any(|n| n.path.starts_with(&folder.path));
        let (prompts, own_prompts, own_commands, holdings) = Default::default();
        Some(Self {
            agent,
            chats,
            user,
            folder,
            twins,
            ids,
            sources,
            others,
            others_complete,
            prompts,
            noted,
            markers,
            own_prompts,
            own_commands,
            holdings,
        })
    }

    /// Reads the chats, which is too slow to do while the index is locked.
    pub(super) fn read(&mut self) {
        self.prompts = self.gathered(pages::typed).into_iter().collect();
        let strays = self.others.iter().filter(|other| other.summary.is_stray());
        let quotes_ours = |stray: &&Arc<Source>| {
            let (folder, quotes) = (stray.summary.folder.as_ref(), pages::typed(stray));
            let mut lines = quotes.iter().flat_map(|quote| quote.lines());
            let is_ours = |line: &str| {
                let mut quoted = line.match_indices(": ").map(|(at, _)| &line[at + 2..]);
                quoted.any(|text| text.len() >= DISTINCTIVE_PROMPT && self.is_own_prompt(text))
            };
            self.worked_in(|own| Some(own) == folder) && lines.any(is_ours)
        };
        let adopted: Vec<_> = strays.filter(quotes_ours).cloned().collect();
        if let Some(ids) = self.noted.values_mut().next().filter(|_| !adopted.is_empty()) {
            ids.extend(adopted.iter().flat_map(|stray| ids_in(stray)));
            self.ids = Ids::new(self.agent, &self.noted);
            self.others.retain(|other| !adopted.contains(other));
            self.sources.extend(adopted);
        }
    }

    pub fn worked_in(&self, folder: impl Fn(&PathBuf) -> bool) -> bool {
        self.chats.iter().filter_map(|chat| chat.folder.as_ref()).any(folder)
    }

    /// Whether `text` is a prompt of these chats and of no other. That is how a record with no
    /// session id is known to be theirs.
    pub fn is_own_prompt(&self, text: &str) -> bool {
        let own = || self.without_others(self.prompts.clone(), pages::typed);
        self.prompts.contains(text.trim())
            && self.own_prompts.get_or_init(own).contains(text.trim())
    }

    /// The same for a command that was run.
    pub fn is_own_command(&self, text: &str) -> bool {
        let own = || self.without_others(self.gathered(commands).into_iter().collect(), commands);
        self.own_commands.get_or_init(own).contains(text.trim())
    }

    fn without_others(
        &self,
        own: HashSet<String>,
        read: fn(&Source) -> Vec<String>,
    ) -> HashSet<String> {
        let others = self.others.par_iter().filter(|_| !own.is_empty());
        &own - &others
            .flat_map_iter(|other| read(other))
            .filter(|text| own.contains(text))
            .collect()
    }

    /// What `pick` takes from the chats' entries, which are read one at a time.
    pub fn picked<T: Send>(&self, pick: impl Fn(Entry) -> Option<T> + Sync) -> Vec<T> {
        self.gathered(|source| pages::picked(source, &pick))
    }

    fn gathered<T: Send>(&self, read: impl Fn(&Source) -> Vec<T> + Sync) -> Vec<T> {
        // What remains of a chat repeats its transcript, and would be read once for each chat.
        let whole = self.sources.iter().filter(|source| !source.summary.is_remnant);
        let whole: HashSet<_> = whole.map(|source| &source.summary.id).collect();
        let adds = |source: &&Arc<Source>| {
            let Summary { id, is_remnant, .. } = &source.summary;
            !is_remnant || source.kind == Kind::Database && !whole.contains(id)
        };
        self.sources.par_iter().filter(adds).flat_map_iter(|source| read(source)).collect()
    }

    /// The folder that the agent uses for temporary files.
    pub fn temporary(&self) -> PathBuf {
        temporary(&self.user)
    }

    /// All that the agent held of any chat, when this was first asked.
    pub(super) fn holdings(&self) -> &Holdings {
        self.holdings.get_or_init(|| {
            let sources = [&self.sources[..], &self.others].concat();
            Holdings::survey(&[self.agent as &dyn Keeps], &self.user, &sources, Vec::new())
        })
    }
}

/// Takes out each chat whose transcript a fork that is to stay reads its first turns from.
fn spare_what_forks_read<'a>(
    families: &mut Vec<Vec<Arc<Source>>>,
    all: impl Iterator<Item = &'a Arc<Source>>,
    refused: &mut Vec<PathNote>,
) {
    let forks: Vec<_> = all.filter_map(|one| Some((one, one.summary.base.as_ref()?))).collect();
    loop {
        let going: HashSet<_> = families.iter().flatten().map(Arc::as_ptr).collect();
        let staying = forks.iter().filter(|(fork, _)| !going.contains(&Arc::as_ptr(fork)));
        let staying: Vec<_> = staying.collect();
        let before = families.len();
        families.retain(|family| {
            let ids: Vec<_> = family.iter().flat_map(|source| ids_in(source)).collect();
            let Some((fork, _)) = staying.iter().find(|(_, base)| ids.contains(&base.file_id))
            else {
                return true;
            };
            let (chat, agent) = (&family[0].summary.id, fork.agent.title());
            let fork = fork.summary.parent.as_ref().unwrap_or(&fork.summary.id);
            let reason = format!(
                "The chat {fork} is a fork of {chat}, and {agent} reads its first turns from that \
                 one's transcript. Forget the fork too."
            );
            refused.push(PathNote::new(&*family[0].path, reason));
            false
        });
        if families.len() == before {
            return;
        }
    }
}

fn ids_in(source: &Source) -> Vec<String> {
    let mut ids = vec![source.summary.id.clone()];
    if source.kind == Kind::Marker {
        ids.extend(marker::read(&source.path).remove(&source.summary.id).unwrap_or_default());
    } else if let Some(file_id) = source.agent.file_id(&source.path) {
        // A name that does not hold the chat's id was given by hand, and says nothing.
        let named = source.path.to_string_lossy().contains(&source.summary.id);
        ids.extend(named.then(|| file_id.to_owned()));
    }
    ids
}

fn commands(source: &Source) -> Vec<String> {
    pages::picked(source, |entry| {
        let Entry::Tool(tool) = entry else { return None };
        tool.input.filter(|_| tool.kind == "execute").map(|command| command.trim().to_owned())
    })
}
