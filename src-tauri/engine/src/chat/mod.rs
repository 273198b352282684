//! Conversations. Saved and incognito ones differ only in their [`Records`] and their space.

mod approvals;
mod caller;
mod create;
mod delivery;
mod driver;
mod export;
mod files;
mod idle;
mod listener;
mod notices;
mod options;
mod progress;
mod prompt;
mod requests;
mod search;
mod summary;
mod transcript;
mod turns;

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use acp::{Peer, Responder};
pub use create::{NewChat, Source, chosen_folder, create, switch};
use driver::Driver;
pub use export::markdown;
pub use files::matching_files;
use model::text::{one_line, short_line};
use model::{Chat, ChatId, ChatView, Entry, Error, Event, Result, Session, SpaceId, limits};
use os::environment::Environment;
use parking_lot::Mutex;
use prompt::Prompt;
pub use search::search;
use summary::describe;
pub use summary::{list, summarize};
use tokio::sync::Notify;
use transcript::Transcript;
use turns::{Outcome, Turn};

use crate::bus::Topic;
use crate::hub::Hub;
use crate::space::Space;
use crate::store::{Record, Records, no_such_chat};

/// How many entries `open` gives, and the most that one read does.
const FIRST_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;

pub struct Conversation {
    pub id: ChatId,
    pub space: Space,
    pub home: PathBuf,
    hub: Arc<Hub>,
    records: Arc<dyn Records>,
    state: Mutex<State>,
    approvals: Mutex<HashSet<approvals::Approval>>,
    /// The variables of the command that last asked something here. They are never stored.
    caller: Mutex<Option<Environment>>,
    /// Notified at every change of `state`.
    changed: Notify,
}

struct State {
    rev: u64,
    session: Session,
    transcript: Transcript,
    /// The id of the agent's message that the last entry holds.
    message: Option<String>,
    /// The agent's notices that are not entries yet.
    notices: Vec<String>,
    save_is_due: bool,
    turn: Option<Turn>,
    queue: VecDeque<(u64, Prompt)>,
    last_turn: u64,
    outcomes: BTreeMap<u64, Outcome>,
    /// The prompt that Retry sends again.
    failed: Option<Prompt>,
    responders: HashMap<u64, Responder>,
    last_request: u64,
    /// `last_request` when the last turn ended.
    earlier_requests: u64,
    driver: Option<Driver>,
    /// Set while the agent has a session.
    agent: Option<Arc<Peer>>,
    /// Until a prompt is sent, what the agent says is a replay; after Stop, it is too late.
    listening: bool,
    closed: bool,
}

impl Conversation {
    pub fn load(
        hub: &Arc<Hub>,
        space: Space,
        records: Arc<dyn Records>,
        id: ChatId,
    ) -> Result<Arc<Self>> {
        let state = State {
            rev: 0,
            session: Session::default(),
            transcript: Transcript::after(records.get(id)?.entries),
            message: None,
            notices: Vec::new(),
            save_is_due: false,
            turn: None,
            queue: VecDeque::new(),
            last_turn: 0,
            outcomes: BTreeMap::new(),
            failed: None,
            responders: HashMap::new(),
            last_request: 0,
            earlier_requests: 0,
            driver: None,
            agent: None,
            listening: false,
            closed: false,
        };
        let mut draft = records.draft(id)?;
        if !draft.queued.is_empty() {
            draft.text = paragraphs(draft.queued.drain(..).chain([draft.text]));
            records.set_draft(id, &draft)?;
        }
        let (home, hub, state) = (space.new_home(), hub.clone(), Mutex::new(state));
        let (approvals, caller, changed) = Default::default();
        Ok(Arc::new(Self { id, space, home, hub, records, state, approvals, caller, changed }))
    }

    /// The incognito space that it is in.
    pub fn incognito(&self) -> Option<SpaceId> {
        self.space.incognito.then_some(self.space.id)
    }

    pub fn topic(&self) -> Topic {
        self.incognito().map_or(Topic::Saved, Topic::Incognito)
    }

    pub fn record(&self) -> Result<Record> {
        self.records.get(self.id)
    }

    pub fn is_running(&self) -> bool {
        self.state.lock().turn.is_some()
    }

    pub fn is_waiting(&self) -> bool {
        !self.state.lock().responders.is_empty()
    }

    pub fn summary(&self) -> Result<Chat> {
        let state = self.state.lock();
        Ok(describe(&self.record()?, &self.space, Some(&state)))
    }

    pub fn open(&self) -> Result<ChatView> {
        let state = self.state.lock();
        let total = state.transcript.len();
        let start = total.saturating_sub(FIRST_PAGE);
        Ok(ChatView {
            chat: describe(&self.record()?, &self.space, Some(&state)),
            session: state.session.clone(),
            draft: self.records.draft(self.id)?.text,
            has_files: self.has_files(),
            rev: state.rev,
            start,
            entries: self.read(&state, start..total)?,
        })
    }

    pub fn entries(&self, range: Range<usize>) -> Result<Vec<Entry>> {
        if range.len() > LARGEST_PAGE {
            return Err(Error::invalid(format!(
                "Ask for at most {LARGEST_PAGE} entries at a time."
            )));
        }
        self.read(&self.state.lock(), range)
    }

    pub fn all_entries(&self) -> Result<Vec<Entry>> {
        let state = self.state.lock();
        self.read(&state, 0..state.transcript.len())
    }

    /// Changes the record, and tells every window.
    pub fn update(&self, change: impl FnMut(&mut Record)) -> Result<Chat> {
        self.save(&mut self.state.lock(), change)
    }

    pub fn rename(&self, name: &str) -> Result<Chat> {
        let name = one_line(name);
        if name.is_empty() || name.chars().count() > limits::NAME_CHARS {
            return Err(Error::invalid(format!(
                "A name needs 1 to {} characters.",
                limits::NAME_CHARS
            )));
        }
        self.update(|record| {
            record.details.name.clone_from(&name);
            record.details.renamed = true;
        })
    }

    /// Typing is activity: a chat should not be deleted from under a half-written message.
    pub fn set_draft(&self, text: String) -> Result<()> {
        limits::check_prompt_size(text.len())?;
        let mut state = self.state.lock();
        let mut draft = self.records.draft(self.id)?;
        if draft.text == text {
            return Ok(());
        }
        draft.text = text;
        self.records.set_draft(self.id, &draft)?;
        if !draft.text.is_empty() {
            let now = self.hub.clock.now();
            self.save(&mut state, |record| record.touch(now))?;
        }
        Ok(())
    }

    fn read(&self, state: &State, range: Range<usize>) -> Result<Vec<Entry>> {
        state.transcript.read(&*self.records, self.id, range)
    }

    /// Saves the unsaved entries along with a change to the record.
    fn save(&self, state: &mut State, change: impl FnMut(&mut Record)) -> Result<Chat> {
        let record = state.transcript.save(&*self.records, self.id, None, change)?;
        Ok(self.announce(state, &record))
    }

    fn announce(&self, state: &State, record: &Record) -> Chat {
        let chat = describe(record, &self.space, Some(state));
        self.hub.bus.publish(self.topic(), Event::ChatUpdated { chat: chat.clone() });
        chat
    }

    fn emit(&self, state: &mut State, event: impl FnOnce(ChatId, u64) -> Event) {
        state.rev += 1;
        self.hub.bus.publish(self.topic(), event(self.id, state.rev));
        self.changed.notify_waiters();
    }

    fn emit_session(&self, state: &mut State) {
        let session = state.session.clone();
        self.emit(state, |chat, rev| Event::Session { chat, rev, session });
    }

    fn put(&self, state: &mut State, index: usize, entry: Entry) {
        state.transcript.put(index, entry.clone());
        self.emit(state, |chat, rev| Event::Entry { chat, rev, index, entry });
    }

    fn push(&self, state: &mut State, entry: Entry) {
        self.put(state, state.transcript.len(), entry);
    }

    fn check_open(&self, state: &State) -> Result<()> {
        self.hub.check_running()?;
        if state.closed { Err(no_such_chat(self.id)) } else { Ok(()) }
    }

    /// Waits until `ready` gives something.
    async fn wait_for<T>(&self, mut ready: impl FnMut(&mut State) -> Option<T>) -> T {
        loop {
            let changed = self.changed.notified();
            if let Some(found) = ready(&mut self.state.lock()) {
                return found;
            }
            changed.await;
        }
    }
}

/// A tab's name, from a prompt or an agent's title.
fn name_from(text: &str) -> String {
    short_line(text, 60)
}

fn paragraphs(texts: impl Iterator<Item = String>) -> String {
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}
