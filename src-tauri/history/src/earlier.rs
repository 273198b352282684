//! One user's chats with every agent.

use std::collections::{HashMap, HashSet};
use std::ops::Deref;
use std::path::Path;
use std::sync::{Arc, Once};
use std::time::Duration;

use model::limits::MB;
use model::{
    ChatStore, Context, EarlierChat, EarlierFilter, EarlierList, EarlierView, Entry, ForgetPlan,
    Receipt, Result, ToolContent,
};
use os::environment::Environment;
use parking_lot::Mutex;

use super::contract::{Folder, Kind, Segment, Source};
use super::copy;
use super::folders::Sought;
use super::forget::{Choice, Forget, History, ONE_AT_A_TIME, holdings_of};
use super::holdings::Holdings;
use super::index::{Index, Live, UNTITLED};
use super::job::Job;
use super::pages::{OpenTranscripts, Transcript};
use super::search::{Query, search};

/// Entries in a page, when the caller names no range and at most.
const PAGE: (usize, usize) = (200, 1000);
/// A window is shown this many bytes of one text.
const PAGE_TEXT: usize = 256 << 10;
/// A [`Page`] ends with the entry that takes it to this size.
const PAGE_BYTES: usize = MB;
/// How long a transcript stays ready for its next page.
const KEPT_OPEN: Duration = Duration::from_secs(5 * 60);

/// A run of a chat's entries, with nothing cut from them.
pub struct Page {
    pub chat: EarlierChat,
    /// How many entries the chat has.
    pub total: usize,
    pub entries: Vec<Entry>,
    /// Where the next page starts, unless this is the last.
    pub next: Option<usize>,
}

/// Which chats to list.
#[derive(Default)]
pub struct Wanted {
    pub query: Option<Query>,
    pub filter: EarlierFilter,
    /// Their ids.
    pub skip: HashSet<String>,
    pub limit: Option<usize>,
}

/// The methods block. Nothing is read or watched until one of them is first called.
pub struct Earlier {
    sought: Arc<Mutex<Sought>>,
    pub user: Environment,
    watched: Mutex<HashSet<String>>,
    shared: Arc<Shared>,
    started: Once,
}

/// With the thread that follows the files.
struct Shared {
    live: Live,
    open: OpenTranscripts,
    on_change: Box<dyn Fn(Vec<String>) + Send + Sync>,
}

impl Earlier {
    /// `on_change` gets the ids of the chats that appeared, grew or vanished.
    pub fn new(
        sought: Sought,
        user: Environment,
        on_change: impl Fn(Vec<String>) + Send + Sync + 'static,
    ) -> Self {
        let sought = Arc::new(Mutex::new(sought));
        let (asked, whose) = (sought.clone(), user.clone());
        let live = Live::new(Box::new(move |projects| asked.lock().folders(&whose, projects)));
        let shared = Arc::new(Shared {
            live,
            open: OpenTranscripts::new(KEPT_OPEN),
            on_change: Box::new(on_change),
        });
        Self { sought, user, watched: Mutex::default(), shared, started: Once::new() }
    }

    /// It holds from the next list or search on.
    pub fn seek(&self, sought: Sought) {
        *self.sought.lock() = sought;
    }

    /// Each folder that is there, or may come to be, with its agent.
    pub(crate) fn folders_in(&self, index: &Index) -> Vec<(&'static dyn History, Arc<Folder>)> {
        let sought = self.sought.lock();
        index.folders.iter().filter_map(|it| Some((sought.agent_of(it)?, it.clone()))).collect()
    }

    pub(crate) fn folders(&self) -> Vec<(&'static dyn History, Arc<Folder>)> {
        self.folders_in(&self.live().index())
    }

    /// The folders that are there to be read. Their files are not counted.
    pub fn stores(&self) -> Vec<ChatStore> {
        let (index, mut counts) = (self.live().index(), HashMap::<_, usize>::new());
        for chat in index.chats().filter(|chat| chat.kind != Kind::Prompts) {
            *counts.entry((chat.agent.name(), chat.folder.path.as_os_str())).or_default() += 1;
        }
        let store = |Folder { agent, path, account, .. }: &Folder| ChatStore {
            title: agent.title().to_owned(),
            account: account.clone(),
            read_only: agent.read_only().is_some(),
            path: path.clone(),
            chats: counts.get(&(agent.name(), path.as_os_str())).copied().unwrap_or_default(),
            files: 0,
        };
        index.folders.iter().filter(|folder| folder.path.exists()).map(|it| store(it)).collect()
    }

    /// Lists the chats that are `wanted`, newest first.
    pub fn list(&self, wanted: &Wanted, job: &Job) -> Result<EarlierList> {
        let Wanted { query, filter, skip, limit } = wanted;
        let index = self.live().with_new_folders();
        let unreadable = index.unreadable();
        // Most of those are the empty sessions in which a slash command was typed.
        let with_prompts_only =
            query.is_some() || filter.before.is_some() || filter.folder.is_some();
        let all = index.chats().filter(|chat| with_prompts_only || chat.kind != Kind::Prompts);
        let mut chats: Vec<_> = all.map(|chat| index.describe(chat)).collect();
        let mut list = EarlierList { unreadable, ..EarlierList::default() };
        if let Some(query) = query {
            let ids: HashSet<_> = chats.iter().map(|chat| chat.id.as_str()).collect();
            let mut found = search(&self.holdings_in(index), query, |id| ids.contains(id), job);
            job.check()?;
            let home = self.user.home();
            chats.retain_mut(|chat| {
                let titled = || query.snippet(&chat.title).filter(|_| chat.title != UNTITLED);
                let in_folder = || {
                    let snippet =
                        chat.folder.as_ref().and_then(|at| query.snippet_in_folder(at, &home));
                    (snippet, Some(Query::FOLDER.to_owned()))
                };
                (chat.snippet, chat.found_in) = match found.chats.remove(chat.id.as_str()) {
                    Some(found) => (Some(found.snippet), found.found_in.map(str::to_owned)),
                    None => titled().map_or_else(in_folder, |title| (Some(title), None)),
                };
                chat.snippet.is_some()
            });
            (list.elsewhere, list.unreadable) = (found.elsewhere, found.unreadable);
        } else {
            drop(index);
        }
        chats.retain(|chat| !skip.contains(&chat.id));
        list.add(chats, filter, *limit);
        Ok(list)
    }

    /// Entries for a window, with long texts cut: by default the last ones.
    pub fn read(&self, id: &str, start: Option<usize>, end: Option<usize>) -> Result<EarlierView> {
        self.with_transcript(id, false, |chat, transcript| {
            let total = transcript.len();
            let end = end.or(start.map(|start| start.saturating_add(PAGE.1)));
            let end = end.unwrap_or(total).min(total);
            let start = start.unwrap_or(end.saturating_sub(PAGE.0)).min(end);
            let page = transcript.entries(start)?.take(PAGE.1.min(end - start));
            let entries = page.map(|entry| entry.map(clipped)).collect::<Result<_>>()?;
            Ok(EarlierView { chat, total, start, entries })
        })
    }

    pub fn chat(&self, id: &str) -> Result<EarlierChat> {
        drop(self.live().with_new_folders());
        self.find(id).map(|(chat, ..)| chat)
    }

    /// To go through a whole chat in little memory, start at 0 and follow [`Page::next`].
    pub fn page(&self, id: &str, start: usize) -> Result<Page> {
        self.with_transcript(id, start > 0, |chat, transcript| {
            let (mut entries, mut bytes) = (Vec::new(), 0);
            for entry in transcript.entries(start)?.take(PAGE.1) {
                let entry = entry?;
                bytes += entry.bytes();
                entries.push(entry);
                if bytes >= PAGE_BYTES {
                    break;
                }
            }
            let total = transcript.len();
            let next = Some(start + entries.len()).filter(|next| start < *next && *next < total);
            Ok(Page { chat, total, entries, next })
        })
    }

    /// The chats that have been read in this run.
    pub fn watched(&self) -> HashSet<String> {
        self.watched.lock().clone()
    }

    /// Copies a chat into `agent_folder`, the private home's folder for its agent, for a chat that
    /// works in `work`. Returns the session id to load there, or `None` if the agent must be
    /// given the history as text.
    pub fn copy_for_continue(
        &self,
        id: &str,
        agent_folder: &Path,
        work: &Path,
    ) -> Result<Option<String>> {
        let (_, source, bases) = self.find(id)?;
        copy::copy(&source, &bases, agent_folder, work).context("Could not copy the transcript")
    }

    /// Every place that holds something of any chat, as of now.
    pub fn holdings(&self) -> Holdings {
        self.holdings_in(self.live().rescanned())
    }

    fn holdings_in(&self, index: impl Deref<Target = Index>) -> Holdings {
        let (sources, unreadable) = (Vec::from_iter(index.sources().cloned()), index.unreadable());
        let folders = self.folders_in(&index);
        drop(index);
        holdings_of(&folders, &sources, unreadable)
    }

    /// What [`Self::forget`] would erase. It changes nothing.
    pub fn forget_plan(&self, choice: &Choice, job: &Job) -> Result<ForgetPlan> {
        self.forgetting(choice, job).plan()
    }

    /// A chat that its agent could write back stays, and is listed as failed. If that leaves
    /// nothing to erase, this fails.
    pub fn forget(&self, choice: &Choice, job: &Job) -> Result<Receipt> {
        let _turn = ONE_AT_A_TIME.lock();
        self.forgetting(choice, job).run()
    }

    /// The whole id of the chat whose id is `id` or starts so.
    pub fn whole_id(&self, id: &str) -> Result<String> {
        self.live().index().require(id).map(|chat| chat.summary.id.clone())
    }

    /// Checks every file now, rather than wait for the watcher.
    pub fn rescan(&self) {
        drop(self.live().rescanned());
    }

    fn forgetting<'a>(&'a self, choice: &'a Choice, job: &'a Job) -> Forget<'a> {
        let folders = self.folders_in(&self.live().rescanned());
        Forget { folders, live: self.live(), choice, job }
    }

    /// A reader that is `going_on` does not have the whole chat counted again for each page.
    fn with_transcript<T>(
        &self,
        id: &str,
        going_on: bool,
        read: impl FnOnce(EarlierChat, &Transcript) -> Result<T>,
    ) -> Result<T> {
        let (chat, source, bases) = self.find(id)?;
        let attempt = format!("Could not read {}", source.path.display());
        let transcript = self.shared.open.get(&chat.id);
        let mut transcript = transcript.lock();
        if !(going_on && transcript.is_slow_to_update()) {
            transcript.update(&source, bases).context(&attempt)?;
        }
        read(chat, &transcript).context(attempt)
    }

    /// Has this chat reported whenever a database changes, as one that a window shows is.
    pub(crate) fn follow_rows(&self, id: &str) {
        drop(self.shared.open.get(id));
    }

    pub(crate) fn live(&self) -> &Live {
        self.started.call_once(|| {
            let shared = self.shared.clone();
            std::thread::spawn(move || shared.live.follow(|ids, rows| shared.report(ids, rows)));
        });
        &self.shared.live
    }

    fn find(&self, id: &str) -> Result<(EarlierChat, Arc<Source>, Vec<Segment>)> {
        let index = self.live().index();
        let source = index.require(id)?;
        self.watched.lock().insert(source.summary.id.clone());
        Ok((index.describe(source), source.clone(), index.bases(source)))
    }
}

impl Drop for Earlier {
    fn drop(&mut self) {
        self.shared.live.close();
    }
}

impl Shared {
    fn report(&self, mut ids: HashSet<String>, database_changed: bool) {
        let index = self.live.index();
        self.open.retain(|id| {
            let Some(chat) = index.chat(id) else { return false };
            if database_changed && chat.kind == Kind::Database {
                ids.insert(id.to_owned());
            }
            true
        });
        drop(index);
        if !ids.is_empty() {
            (self.on_change)(ids.into_iter().collect());
        }
    }
}

fn clipped(mut entry: Entry) -> Entry {
    let clip = |text: &mut String| {
        if text.len() > PAGE_TEXT {
            let kept = &text[..text.floor_char_boundary(PAGE_TEXT)];
            let more = (text.len() - kept.len()).div_ceil(1024);
            *text = format!("{kept}\n\n[{more} KB more. Export the chat to read all of it.]");
        }
    };
    match &mut entry {
        Entry::User { text, .. }
        | Entry::Agent { text }
        | Entry::Thought { text }
        | Entry::Notice { text }
        | Entry::Error { text } => clip(text),
        Entry::Tool(tool) => {
            tool.input.iter_mut().for_each(clip);
            for content in &mut tool.content {
                if let ToolContent::Text { text } = content {
                    clip(text);
                }
            }
        }
        Entry::Plan { .. } => {}
    }
    entry
}
