//! Conversations. Saved and incognito ones differ only in their [`Records`] and their space.

mod always;
mod cautions;
mod changes;
mod delivery;
mod driver;
mod hand_over;
mod keys;
mod lending;
mod life;
mod listener;
mod masks;
mod mentions;
mod models;
mod notices;
mod options;
mod outgoing;
mod pool;
mod prepared;
mod progress;
mod prompt;
mod redaction;
mod requests;
mod shown;
mod steering;
mod summary;
pub mod terminal_turns;
#[cfg(test)]
mod tests;
mod transcript;
mod turns;

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use acp::Responder;
pub use always::Approvals;
use life::Life;
pub use masks::masked_values;
pub use mentions::matching_files;
use model::text::{one_line, short_line};
use model::{
    Chat, ChatId, ChatView, Entry, Error, Event, Receipt, Result, Session, SpaceId, limits,
};
pub use options::restrictions;
use os::environment::Environment;
use os::processes::Mark;
pub use outgoing::{Check, Terms};
use parking_lot::Mutex;
pub use pool::{IDLE_TIME, Pool};
pub use prepared::Prepared;
use prompt::Prompt;
pub use prompt::{ATTACHMENTS, HISTORY_BYTES};
pub use shown::data_url;
use summary::describe;
pub use summary::describe_unloaded;
pub use terminal_turns::TerminalTurns;
use tokio::sync::Notify;
use tokio::time::Instant;
use transcript::Transcript;
use turns::{Outcome, Turn};

use crate::bus::Topic;
use crate::context::Context;
use crate::space::Space;
use crate::store::{PIECE_BYTES, Record, Records, no_such_chat};

/// How many entries `open` gives, and the most that one read does.
const FIRST_PAGE: usize = 100;
const LARGEST_PAGE: usize = 1000;

/// Counts changes across all chats, so that one which is loaded again never goes back.
static REV: AtomicU64 = AtomicU64::new(0);

pub struct Conversation {
    pub id: ChatId,
    pub space: Space,
    pub home: PathBuf,
    context: Arc<Context>,
    pool: Arc<Pool>,
    records: Arc<dyn Records>,
    unstored: Mutex<Unstored>,
    tracker: changes::Tracker,
    /// Its first agent, if that was started early.
    prepared: Mutex<Option<Prepared>>,
    state: Mutex<State>,
    /// Notified at every change of `state`.
    changed: Notify,
}

/// What a chat has been given, and must keep in memory alone.
#[derive(Clone, Default)]
pub struct Unstored {
    /// The variables of the command that last asked something here.
    pub caller: Option<Environment>,
    /// Shared by the chats of one space.
    pub approvals: Approvals,
    /// The whole draft, while it holds a key that the stored one leaves out.
    pub draft: Option<Arc<str>>,
}

impl Unstored {
    pub fn is_empty(&self) -> bool {
        self.caller.is_none() && self.approvals.lock().is_empty() && self.draft.is_none()
    }
}

#[derive(Default)]
struct State {
    life: Life,
    rev: u64,
    /// Its `phase` follows `life`.
    session: Session,
    transcript: Transcript,
    masks: detector::Masks,
    begun: Option<masks::Begun>,
    /// The id of the agent's message that the last entry holds.
    message: Option<String>,
    /// The agent's notices that are not entries yet.
    notices: Vec<String>,
    save_is_due: bool,
    turn: Option<Turn>,
    queue: VecDeque<(u64, Prompt)>,
    /// The agent may yet take a queued message, so none begins a turn.
    is_steering: bool,
    last_turn: u64,
    outcomes: BTreeMap<u64, Outcome>,
    /// The prompt that Retry sends again.
    failed: Option<Prompt>,
    responders: HashMap<u64, Responder>,
    last_request: u64,
    /// `last_request` when the last turn ended.
    earlier_requests: u64,
    last_used: Option<Instant>,
    /// Marks the present agent's processes, until it is being ended.
    mark: Option<Mark>,
    layer: std::sync::Weak<crate::space::layers::OpenLayer>,
    /// Its agent has no recipe, and so may keep the chat where we can't reach, as on a server.
    lacks_recipe: bool,
    /// The terminal that has it. No agent of ours starts meanwhile.
    holder: Option<model::Holder>,
    /// What went with the last agent.
    ended: Receipt,
}

impl Conversation {
    pub fn load(
        pool: &Arc<Pool>,
        space: Space,
        records: Arc<dyn Records>,
        id: ChatId,
        unstored: Unstored,
        prepared: Option<Prepared>,
    ) -> Result<Arc<Self>> {
        let Record { entries, details, .. } = records.get(id)?;
        let (transcript, holder) = (Transcript::after(entries), details.loan.map(|it| it.holder));
        let mut draft = records.draft(id)?;
        if !draft.queued.is_empty() {
            draft.text = paragraphs(draft.queued.drain(..).chain([draft.text]));
            records.set_draft(id, &draft)?;
        }
        let chat = Arc::new(Self {
            id,
            home: prepared.as_ref().map_or_else(|| space.new_home(), |it| it.seat.home.clone()),
            prepared: Mutex::new(prepared),
            space,
            context: pool.context.clone(),
            pool: pool.clone(),
            records,
            unstored: Mutex::new(unstored),
            tracker: changes::Tracker::default(),
            state: Mutex::new(State { transcript, holder, ..State::default() }),
            changed: Notify::new(),
        });
        chat.load_masks(&mut chat.state.lock());
        Ok(chat)
    }

    pub fn unstored(&self) -> Unstored {
        self.unstored.lock().clone()
    }

    /// Whether loading it again would give all that it now has.
    pub fn is_at_rest(&self) -> bool {
        let state = self.state.lock();
        matches!(state.life, Life::Asleep)
            && state.transcript.is_saved()
            && !state.masks.has_secrets()
            && !state.failed.as_ref().is_some_and(Prompt::has_attachments)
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
            session: state.session(),
            draft: self.draft()?,
            rev: state.rev,
            start,
            entries: state.restored(self.read(&state, start..total)?),
        })
    }

    pub fn entries(&self, range: Range<usize>) -> Result<Vec<Entry>> {
        if range.len() > LARGEST_PAGE {
            return Err(Error::invalid(format!(
                "Ask for at most {LARGEST_PAGE} entries at a time."
            )));
        }
        let state = self.state.lock();
        Ok(state.restored(self.read(&state, range)?))
    }

    /// The first of these entries: as many as make a piece.
    pub fn piece(&self, range: Range<usize>) -> Result<Vec<Entry>> {
        let range = range.start..range.end.min(range.start + LARGEST_PAGE);
        self.state.lock().transcript.read(&*self.records, self.id, range, PIECE_BYTES)
    }

    pub fn len(&self) -> usize {
        self.state.lock().transcript.len()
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
        let storable = keys::storable(&text);
        self.unstored.lock().draft = storable.is_some().then(|| text.as_str().into());
        let text = storable.unwrap_or(text);
        if draft.text == text {
            return Ok(());
        }
        draft.text = text;
        self.records.set_draft(self.id, &draft)?;
        if !draft.text.is_empty() {
            let now = self.context.clock.now();
            self.save(&mut state, |record| record.touch(now))?;
        }
        Ok(())
    }

    fn draft(&self) -> Result<String> {
        let whole = self.unstored.lock().draft.as_deref().map(str::to_owned);
        whole.map_or_else(|| Ok(self.records.draft(self.id)?.text), Ok)
    }

    fn read(&self, state: &State, range: Range<usize>) -> Result<Vec<Entry>> {
        state.transcript.read(&*self.records, self.id, range, usize::MAX)
    }

    /// Saves the unsaved entries along with a change to the record.
    fn save(&self, state: &mut State, change: impl FnMut(&mut Record)) -> Result<Chat> {
        let record = state.transcript.save(&*self.records, self.id, None, change)?;
        Ok(self.announce(state, &record))
    }

    fn announce(&self, state: &State, record: &Record) -> Chat {
        let chat = describe(record, &self.space, Some(state));
        self.context.bus.publish(self.topic(), Event::ChatUpdated { chat: chat.clone() });
        chat
    }

    fn emit(&self, state: &mut State, event: impl FnOnce(ChatId, u64) -> Event) {
        state.rev = REV.fetch_add(1, Ordering::Relaxed) + 1;
        let mut event = event(self.id, state.rev);
        state.restore_event(&mut event);
        self.context.bus.publish(self.topic(), event);
        self.changed.notify_waiters();
    }

    fn emit_session(&self, state: &mut State) {
        let session = state.session();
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
        self.context.check_running()?;
        state.check_not_lent()?;
        if state.life.is_closed() { Err(no_such_chat(self.id)) } else { Ok(()) }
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
pub fn name_from(text: &str) -> String {
    short_line(&detector::mask(&keys::without_paths(text)), 120)
}

fn paragraphs(texts: impl Iterator<Item = String>) -> String {
    texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n\n")
}
