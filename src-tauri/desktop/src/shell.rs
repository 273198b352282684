//! What the parts of the desktop share.

use std::collections::HashSet;
use std::fmt::Display;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use engine::api::Scope;
use engine::socket::link::{Caller, Link};
use model::{ChatId, Closing, Code, Error, Losses, Request, Result, SpaceId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, Manager};
use tokio::sync::{mpsc, oneshot, watch};

use super::page::{Page, Pages, Stage};
use super::protocol::WindowCommand;

#[derive(Clone)]
pub struct Shell(Arc<State>);

pub struct State {
    pub app: AppHandle,
    pub link: Link,
    pub engine: Caller,
    pub pages: Pages,
    /// Spaces that had a window, and whose purge the user has not been told of.
    pub receipts_due: Mutex<HashSet<String>>,
    /// Whether the tray icon can be seen. `None` until that is known.
    pub tray: watch::Sender<Option<bool>>,
    /// Whether the user can see the tray icon or the main window.
    pub on_show: watch::Sender<bool>,
    pub shortcuts: watch::Sender<Bound>,
    /// The desktop's permission to take the focus, for the incognito window that a shortcut asked for.
    pub shortcut_token: Mutex<Option<String>>,
    /// How many waiting changes went at a logout, until the user has dismissed that.
    pub lost_changes: watch::Sender<usize>,
    pub stay_on_top: AtomicBool,
    /// What the main window showed when it gave up its page.
    pub last_shown: Mutex<Option<ChatId>>,
    /// For the windows that have yet to open. An open page follows the settings itself.
    pub theme: Mutex<model::Theme>,
    actions: mpsc::UnboundedSender<Action>,
}

/// What came of asking for the global shortcuts.
#[derive(Clone, Default)]
pub struct Bound {
    /// The keys that bring up the launcher.
    pub quick: Option<String>,
    pub problem: Option<String>,
}

/// What the user can ask for from outside a window: in the tray, on a notification, by a shortcut.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    Open,
    Summon,
    RaiseIncognito,
    ExtendAll,
    NewChat,
    NewIncognito,
    Show { chat: ChatId, space: Option<SpaceId> },
    ShowExpiring,
    ReviewHeld,
    ShowReceipts,
    ShowSecrets { chat: String },
    ShowEarlier(String),
    KeepEarlier(String),
    Keep(ChatId),
    Extend(ChatId),
    Delete(ChatId),
    Quit,
}

impl Shell {
    pub fn install(app: &AppHandle, link: Link, actions: mpsc::UnboundedSender<Action>) -> Self {
        let shell = Self(Arc::new(State {
            app: app.clone(),
            engine: link.caller(Scope::Shell),
            link,
            pages: Pages::default(),
            receipts_due: Mutex::default(),
            tray: watch::Sender::new(None),
            on_show: watch::Sender::new(false),
            shortcuts: watch::Sender::default(),
            shortcut_token: Mutex::default(),
            lost_changes: watch::Sender::new(0),
            stay_on_top: AtomicBool::new(false),
            last_shown: Mutex::default(),
            theme: Mutex::default(),
            actions,
        }));
        app.manage(shell.clone());
        shell
    }

    pub fn of(manager: &impl Manager<tauri::Wry>) -> Self {
        manager.state::<Self>().inner().clone()
    }

    /// Tauri's own calls block until the main thread answers. Tasks use this instead, so that a
    /// stuck or dead display cannot take the threads that a purge needs.
    pub async fn on_main<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Shell) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let closed = || Error::not_found("The desktop has closed.");
        let (sender, result) = oneshot::channel();
        let shell = self.clone();
        self.app
            .run_on_main_thread(move || drop(sender.send(work(&shell))))
            .map_err(|_| closed())?;
        result.await.map_err(|_| closed())?
    }

    /// Runs work that nobody waits for, and logs its failure.
    pub fn spawn(&self, work: impl Future<Output = Result<()>> + Send + 'static) {
        tauri::async_runtime::spawn(async move { log_failure(work.await) });
    }

    pub fn set_lost_changes(&self, count: usize) {
        if self.lost_changes.send_replace(count) != count {
            self.pages.tell_all(&WindowCommand::InfoChanged);
        }
    }

    pub fn perform(&self, action: Action) {
        // It fails only once the desktop has closed.
        let _ = self.actions.send(action);
    }

    /// Whether the page of `asker` should be given `question` before `closing` goes ahead.
    pub async fn should_ask(
        &self,
        closing: Closing,
        asker: Option<SpaceId>,
        question: &WindowCommand,
    ) -> bool {
        // A page that has not collected the last question is hung, and cannot ask this one.
        // But Quit may only just have opened the main window.
        let is_hung = |page: Arc<Page>| {
            page.is_holding(question) && (asker.is_some() || *page.stage.borrow() == Stage::Ready)
        };
        let unsent = self.pages.hold_unsent(closing);
        let losses = self.engine.call::<Option<Losses>>(Request::Losses { closing, unsent }).await;
        matches!(losses, Ok(Some(_))) && !self.pages.showing(asker).is_some_and(is_hung)
    }

    pub async fn space_is_open(&self, space: SpaceId) -> bool {
        self.engine.call(Request::SpaceIsOpen { space }).await.unwrap_or(false)
    }

    /// One call at a time, so that the engine's last word on it is the latest.
    pub async fn report_what_is_on_show(self) -> Result<()> {
        let mut changes = self.on_show.subscribe();
        loop {
            let on_show = *changes.borrow_and_update();
            self.engine.call::<()>(Request::SetOnShow { on_show }).await?;
            changes.changed().await?;
        }
    }

    /// Blocks until every incognito space is purged. It needs nothing of the calling thread.
    pub fn shut_down_and_wait(&self) {
        let (finished, wait) = std::sync::mpsc::channel();
        let shell = self.clone();
        tauri::async_runtime::spawn(async move {
            finished.send(shell.engine.call_for_json(Request::Quit {}).await)
        });
        // An error means that the runtime has gone, which happens only after a shut-down.
        let _ = wait.recv();
    }
}

impl Deref for Shell {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

/// Turns the window system's errors into the engine's.
pub trait Attempt<T> {
    fn attempt(self, what: &str) -> Result<T>;
}

impl<T, E: Display> Attempt<T> for Result<T, E> {
    fn attempt(self, what: &str) -> Result<T> {
        self.map_err(|error| Error::failed(format!("{what}: {error}")))
    }
}

/// That a window or the whole desktop went first is no failure.
pub fn log_failure(result: Result<()>) {
    if let Err(error) = result
        && error.code != Code::NotFound
    {
        tracing::warn!("{error}");
    }
}
