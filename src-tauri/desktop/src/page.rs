//! The shell's side of each window's page. It outlives reloads and crashed web processes.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use engine::api::Scope;
use engine::socket::link::{Caller, Link};
use model::{Closing, SpaceId};
use parking_lot::Mutex;
use tokio::sync::{oneshot, watch};
use uuid::Uuid;

use super::protocol::WindowCommand;

/// A window manager may refuse the focus, and says nothing when it does.
pub const FOCUS_PATIENCE: Duration = Duration::from_secs(2);

pub struct Page {
    /// The window's label. Tauri cannot reuse one soon after its window is destroyed.
    pub label: String,
    /// `None` for the main window and the launcher.
    pub space: Option<SpaceId>,
    pub is_launcher: bool,
    pub engine: Caller,
    pub stage: watch::Sender<Stage>,
    pub focused: watch::Sender<bool>,
    /// It holds a draft that would go with it.
    pub unsent: AtomicBool,
    closed: watch::Sender<bool>,
    inbox: Mutex<Inbox>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Stage {
    Loading,
    /// The field in its HTML has the caret, and no script acts on keys yet.
    TakesText,
    Ready,
}

#[derive(Default)]
struct Inbox {
    held: Vec<WindowCommand>,
    reader: Option<oneshot::Sender<Vec<WindowCommand>>>,
}

impl Page {
    pub fn tell(&self, command: WindowCommand) {
        let mut inbox = self.inbox.lock();
        // The later one counts, or a launcher that is back on screen would take itself for hidden.
        inbox.held.retain(|held| *held != command);
        inbox.held.push(command);
        inbox.deliver();
    }

    /// Whether the page has yet to collect `command`.
    pub fn is_holding(&self, command: &WindowCommand) -> bool {
        self.inbox.lock().held.contains(command)
    }

    /// What the window was opened for. The page acts on it before it takes keys.
    pub fn first_commands(&self) -> Vec<WindowCommand> {
        std::mem::take(&mut self.inbox.lock().held)
    }

    /// Waits for commands. Returns none if the page goes away first.
    pub async fn commands(&self) -> Vec<WindowCommand> {
        self.advance(Stage::Ready);
        let (reader, commands) = oneshot::channel();
        {
            let mut inbox = self.inbox.lock();
            inbox.reader = Some(reader);
            inbox.deliver();
        }
        commands.await.unwrap_or_default()
    }

    pub fn advance(&self, to: Stage) {
        self.stage.send_if_modified(|stage| *stage < to && std::mem::replace(stage, to) != to);
    }

    /// The document has gone, so its open request must not swallow the next one's commands.
    pub fn unload(&self) {
        self.stage.send_replace(Stage::Loading);
        self.inbox.lock().reader = None;
    }

    /// Resolves once the window is destroyed.
    pub async fn closed(&self) {
        let _ = self.closed.subscribe().wait_for(|closed| *closed).await;
    }
}

impl Inbox {
    fn deliver(&mut self) {
        if !self.held.is_empty()
            && let Some(reader) = self.reader.take()
            && let Err(unread) = reader.send(std::mem::take(&mut self.held))
        {
            self.held = unread;
        }
    }
}

#[derive(Default)]
pub struct Pages(Mutex<HashMap<String, Arc<Page>>>);

impl Pages {
    /// The scope is fixed here. Nothing that a page sends can change it.
    pub fn add(&self, link: &Link, space: Option<SpaceId>) -> Arc<Page> {
        let (label, scope) = match space {
            Some(space) => (format!("incognito-{space}"), Scope::Incognito(space)),
            None => (format!("main-{}", Uuid::new_v4()), Scope::Main),
        };
        self.insert(label, link.caller(scope), space, false)
    }

    pub fn add_launcher(&self, link: &Link) -> Arc<Page> {
        self.insert(format!("launcher-{}", Uuid::new_v4()), link.caller(Scope::Main), None, true)
    }

    fn insert(
        &self,
        label: String,
        engine: Caller,
        space: Option<SpaceId>,
        is_launcher: bool,
    ) -> Arc<Page> {
        let page = Arc::new(Page {
            label: label.clone(),
            space,
            is_launcher,
            engine,
            stage: watch::Sender::new(Stage::Loading),
            focused: watch::Sender::new(false),
            unsent: AtomicBool::new(false),
            closed: watch::Sender::new(false),
            inbox: Mutex::default(),
        });
        self.0.lock().insert(label, page.clone());
        page
    }

    pub fn remove(&self, page: &Page) {
        self.0.lock().remove(&page.label);
        page.unload();
        page.closed.send_replace(true);
    }

    pub fn labelled(&self, label: &str) -> Option<Arc<Page>> {
        self.0.lock().get(label).cloned()
    }

    /// The page of an incognito space, or with `None` the main window's.
    pub fn showing(&self, space: Option<SpaceId>) -> Option<Arc<Page>> {
        self.0.lock().values().find(|page| page.space == space && !page.is_launcher).cloned()
    }

    pub fn launcher(&self) -> Option<Arc<Page>> {
        self.0.lock().values().find(|page| page.is_launcher).cloned()
    }

    /// Whether a page that would go holds a draft.
    pub fn hold_unsent(&self, closing: Closing) -> bool {
        let goes = |page: &Page| match closing {
            Closing::App => true,
            Closing::Space { id } => page.space == Some(id),
            Closing::Chat { .. } | Closing::Terminal { .. } => false,
        };
        self.all().iter().any(|page| goes(page) && page.unsent.load(Ordering::Relaxed))
    }

    pub fn all(&self) -> Vec<Arc<Page>> {
        self.0.lock().values().cloned().collect()
    }

    pub fn tell_all(&self, command: &WindowCommand) {
        for page in self.all() {
            page.tell(command.clone());
        }
    }
}
