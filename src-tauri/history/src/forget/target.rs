//! One agent's chats to forget: their sessions, their files and what was typed in them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use aho_corasick::AhoCorasick;
use model::{Blocked, EarlierChat, Entry};
use rayon::prelude::*;

use super::own_delete::SharedPage;
use super::stores::{Erasing, Site, Stores};
use super::{Forget, History};
use crate::busy::Busy;
use crate::contract::{Folder, Kind, Source, Summary};
use crate::holdings::{Holding, Holdings, Owner};
use crate::index::Index;
use crate::{marker, pages};

/// A shorter prompt could be quoted from any chat.
pub const DISTINCTIVE_PROMPT: usize = 16;
/// So many characters tell one prompt from another.
const START: usize = 40;

/// The ids of the chats' sessions: their own, their sub-agents' and their rewinds'.
pub struct Ids {
    all: BTreeSet<String>,
    distinctive: BTreeSet<String>,
    finder: AhoCorasick,
}

/// A file, and the chats that give its name.
type NamedFile = (Arc<Path>, BTreeSet<Arc<str>>);

pub struct Target {
    pub(super) agent: &'static dyn History,
    pub chats: Vec<EarlierChat>,
    pub folder: Arc<Folder>,
    /// What stands in for that folder in each of Sennight's saved chats.
    pub private_folders: Vec<PathBuf>,
    pub ids: Ids,
    /// Every file's record of those sessions.
    pub sources: Vec<Arc<Source>>,
    /// The agent's other sessions, under any account, but for remnants.
    pub others: Vec<Arc<Source>>,
    /// What could not be read of this agent's, so that `others` may lack some.
    pub(super) unread: Vec<PathBuf>,
    /// The folder that is forgotten with them.
    pub dir: Option<PathBuf>,
    /// Why nothing of this agent's can be changed now. Such a target has no chats.
    pub(super) why_busy: Option<String>,
    /// Where those others work, and where the agent runs now.
    pub(super) folders_in_use: BTreeSet<PathBuf>,
    /// The pages on the web, which only a target of one chat has.
    pub(super) pages: Vec<SharedPage>,
    pub(super) stores: Stores,
    /// What the user typed, trimmed.
    pub prompts: HashSet<String>,
    /// The ids, by chat.
    pub(super) noted: marker::Noted,
    /// Those of an earlier run that was cut short.
    pub(super) markers: BTreeSet<Arc<Path>>,
    lazy: Lazy,
}

/// What is slow to work out and seldom needed. Each is kept once it has been asked for.
#[derive(Default)]
struct Lazy {
    own_prompts: OnceLock<HashSet<String>>,
    own_commands: OnceLock<HashSet<String>>,
    starts: OnceLock<HashSet<String>>,
    own_starts: OnceLock<HashSet<String>>,
    holdings: OnceLock<Holdings>,
    named_files: OnceLock<Vec<NamedFile>>,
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

    /// The ids that are safe to look for in names and text. See [`crate::Transcripts::is_generated`].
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
    /// This folder's part of these chats. One that must stay is noted in `blocked`.
    ///
    /// A chat with a page on the web is a target by itself, since it stays if the page does.
    pub(super) fn find(
        forget: &Forget,
        (agent, folder): (&'static dyn History, &Arc<Folder>),
        mut families: Vec<Vec<Arc<Source>>>,
        may_lock: bool,
        blocked: &mut Vec<Blocked>,
    ) -> Vec<Self> {
        let is_own = |source: &&Arc<Source>| source.folder == *folder;
        let dir =
            forget.choice.dir.filter(|_| forget.choice.reaches(folder) && folder.path.exists());
        let dir = dir.filter(|_| agent.names_projects() || !families.is_empty());
        if dir.is_none() && families.is_empty() {
            return Vec::new();
        }
        let mut block = |index: &Index, family: &[Arc<Source>], reason| {
            let (chat, path) = (index.describe(&family[0]), family[0].path.to_path_buf());
            blocked.push(Blocked { chat, path, reason });
        };
        if let Some(reason) = agent.read_only() {
            let index = forget.live.index();
            families.iter().for_each(|family| block(&index, family, reason.to_owned()));
            return Vec::new();
        }
        let sessions: Vec<_> = families.iter().flatten().map(|source| &**source).collect();
        let busy = super::busy(agent, folder, &sessions, may_lock);
        let mut pages = agent.shared_pages(folder);

        let index = forget.live.index();
        let mut block = |family: &[Arc<Source>], reason| block(&index, family, reason);
        families.retain(|family| busy.blocks(family).map(|why| block(family, why)).is_none());
        spare_what_forks_read(&mut families, index.sources().filter(is_own), &mut block);
        let of = |families: &[Vec<Arc<Source>>]| {
            Self::of(forget, &index, (agent, folder), families, &busy)
        };
        let mut targets = Vec::new();
        families.retain(|family| {
            let is_its =
                |page: &mut SharedPage| family.iter().any(|one| one.summary.id == page.session);
            let pages: Vec<_> = pages.extract_if(.., is_its).collect();
            let has_none = pages.is_empty();
            targets.extend((!has_none).then(|| Self { pages, ..of(std::slice::from_ref(family)) }));
            has_none
        });
        let dir = dir.map(Path::to_owned);
        if !families.is_empty() || dir.is_some() {
            targets.insert(0, Self { dir, why_busy: busy.wholly.clone(), ..of(&families) });
        }
        targets
    }

    fn of(
        forget: &Forget,
        index: &Index,
        (agent, folder): (&'static dyn History, &Arc<Folder>),
        families: &[Vec<Arc<Source>>],
        busy: &Busy,
    ) -> Self {
        let is_own = |source: &&Arc<Source>| source.agent.name() == agent.name();
        let all = || index.sources().filter(is_own).filter(|source| source.kind != Kind::Marker);
        let ids_of = |family: &[Arc<Source>]| family.iter().flat_map(|one| ids_in(one)).collect();
        let noted: marker::Noted =
            families.iter().map(|family| (family[0].summary.id.clone(), ids_of(family))).collect();
        let chats: Vec<_> = families.iter().map(|family| index.describe(&family[0])).collect();
        let ids = Ids::new(agent, &noted);
        let markers = families.iter().flatten().filter(|source| source.kind == Kind::Marker);
        let markers: BTreeSet<_> = markers.map(|marker| marker.path.clone()).collect();
        let in_family: HashSet<_> = families.iter().flatten().map(Arc::as_ptr).collect();
        let (mut sources, mut others): (Vec<_>, Vec<_>) = all().cloned().partition(|source| {
            // A sub-agent whose parent went in an earlier run is known only by the marker's ids.
            let goes_by_id = !markers.is_empty() || source.summary.is_remnant;
            in_family.contains(&Arc::as_ptr(source))
                || goes_by_id && ids.distinctive.contains(&source.summary.id)
        });
        others.retain(|other| !other.summary.is_remnant);
        sources.retain(|source| source.folder == *folder);
        let private_folders = (forget.choice.private_folders)(agent.name());
        let folder = folder.clone();
        let unread = index.unreadable().into_iter().map(|note| note.path);
        let unread = unread.filter(|path| path.starts_with(&folder.path)).collect();
        let worked = others
            .iter()
            .filter(|other| other.folder == folder)
            .filter_map(|other| other.summary.folder.as_ref());
        let folders_in_use =
            worked.chain(busy.folders()).chain(forget.choice.in_use).cloned().collect();
        Self {
            stores: agent.stores(&Site { folder: &folder, private_folders: &private_folders }),
            agent,
            chats,
            folder,
            private_folders,
            ids,
            sources,
            others,
            unread,
            dir: None,
            why_busy: None,
            folders_in_use,
            pages: Vec::new(),
            prompts: HashSet::new(),
            noted,
            markers,
            lazy: Lazy::default(),
        }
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
            stray.folder == self.folder
                && self.worked_in(|own| Some(own) == folder)
                && lines.any(is_ours)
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
            && self.lazy.own_prompts.get_or_init(own).contains(text.trim())
    }

    /// The same for a command that was run.
    pub fn is_own_command(&self, text: &str) -> bool {
        let own = || self.without_others(self.gathered(commands).into_iter().collect(), commands);
        self.lazy.own_commands.get_or_init(own).contains(text.trim())
    }

    /// Tests a log's lines in order. One that names no session, by an id that starts with `id`, is
    /// about the session last named by its process: the word that starts with `process`.
    pub fn own_log_lines(&self, process: &str, id: &str) -> impl FnMut(&str) -> bool + Clone {
        let mut busy_with_ours: HashMap<String, bool> = HashMap::new();
        move |line| {
            let run = line.split(' ').find(|word| word.starts_with(process)).unwrap_or_default();
            if line.contains(id) {
                let ours = self.ids.occur_in(line);
                busy_with_ours.insert(run.to_owned(), ours);
                return ours;
            }
            // Older logs do not say which process wrote a line.
            let has_process = !run.is_empty() || line.contains(" permission=");
            has_process && busy_with_ours.get(run) == Some(&true)
        }
    }

    /// Whether a prompt of these chats, and of no other, has a line that begins as `text` does.
    /// A prompt history keeps a long paste apart from its prompt, or only the start of it.
    pub fn has_own_start(&self, text: &str) -> bool {
        let all = || self.prompts.iter().flat_map(|it| line_starts(it)).collect();
        let own = self.lazy.starts.get_or_init(all);
        let of_other =
            |it: &Source| pages::typed(it).iter().flat_map(|it| line_starts(it)).collect();
        let only_own = || self.without_others(own.clone(), of_other);
        let start = line_starts(text.trim_start_matches('[')).next();
        start.is_some_and(|it| {
            own.contains(&it) && self.lazy.own_starts.get_or_init(only_own).contains(&it)
        })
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

    pub fn site(&self) -> Site<'_> {
        Site { folder: &self.folder, private_folders: &self.private_folders }
    }

    /// The files in the stores that are `Erasing::Quoted`.
    pub(super) fn named_files(&self) -> &[NamedFile] {
        self.lazy.named_files.get_or_init(|| {
            let stores = self.stores.0.iter().filter(|(_, how)| matches!(how, Erasing::Quoted));
            let stores: HashSet<_> = stores.map(|(store, _)| store.path.as_path()).collect();
            let is_one = |file: &&Holding| file.path.ancestors().any(|at| stores.contains(at));
            let files: Vec<_> = self.holdings().all.iter().filter(is_one).collect();
            let with_chats = |(file, mut chats): (&&Holding, BTreeSet<_>)| {
                if let Owner::Chat(chat) = &file.owner {
                    chats.insert(chat.clone());
                }
                (file.path.clone(), chats)
            };
            files.iter().zip(self.holdings().chats_naming(&files)).map(with_chats).collect()
        })
    }

    /// All that the agent held of any chat, when this was first asked.
    pub(super) fn holdings(&self) -> &Holdings {
        self.lazy.holdings.get_or_init(|| {
            let sources = [&self.sources[..], &self.others].concat();
            let mut holdings = Holdings::new(&sources, Vec::new());
            holdings.survey(&self.folder, &sources, self.stores.to_read());
            holdings
        })
    }
}

/// Takes out each chat whose transcript a fork that is to stay reads its first turns from.
fn spare_what_forks_read<'a>(
    families: &mut Vec<Vec<Arc<Source>>>,
    all: impl Iterator<Item = &'a Arc<Source>>,
    block: &mut impl FnMut(&[Arc<Source>], String),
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
            let fork = fork.summary.chat_id();
            let reason = format!(
                "The chat {fork} is a fork of {chat}, and {agent} reads its first turns from that \
                 one's transcript. Forget the fork too."
            );
            block(family, reason);
            false
        });
        if families.len() == before {
            return;
        }
    }
}

/// The first [`START`] characters from each line on, with white space folded.
fn line_starts(text: &str) -> impl Iterator<Item = String> {
    let rests = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at));
    let folded = |at: usize| {
        let words = text[at..].split_whitespace();
        words.flat_map(|word| word.chars().chain([' '])).take(START).collect::<String>()
    };
    rests.map(folded).filter(|start| start.chars().count() == START)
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
