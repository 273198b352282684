//! The one door into the engine. The windows, the tray and the socket all come through it.

mod access;
mod chats;
mod client;
mod closing;
mod command_space;
mod dispatch;
mod earlier;
mod settings;
#[cfg(all(test, unix))]
mod tests;
mod windows;

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use client::{Client, Scope};
pub use command_space::CommandSpace;
use futures::future::join_all;
use model::{Context, Error, Event, Receipt, Result, SpaceId};
use os::paths;
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use windows::{Window, WindowRequest};

use crate::bus::Topic;
use crate::hub::Hub;
pub use crate::hub::Setup;
use crate::socket::server;
use crate::store::Store;
use crate::{purge, retention};

#[derive(Clone)]
pub struct Engine {
    pub(crate) hub: Arc<Hub>,
    /// Cancelled when the engine has shut down.
    pub(crate) done: CancellationToken,
    /// The socket's answers that are still to be written.
    pub(crate) replies: TaskTracker,
    windows: mpsc::UnboundedSender<WindowRequest>,
    shutdown: Arc<OnceCell<Vec<Receipt>>>,
    /// The locks that make this the user's only engine.
    locks: Arc<Mutex<Vec<File>>>,
}

impl Engine {
    fn new(hub: Arc<Hub>, locks: Vec<File>) -> (Self, mpsc::UnboundedReceiver<WindowRequest>) {
        let (windows, requests) = mpsc::unbounded_channel();
        let (done, replies, shutdown) = Default::default();
        (
            Self { hub, done, replies, windows, shutdown, locks: Arc::new(Mutex::new(locks)) },
            requests,
        )
    }

    /// Purges what a crash left, then serves the socket. `None`: another engine is running.
    pub async fn start(
        setup: Setup,
    ) -> Result<Option<(Self, mpsc::UnboundedReceiver<WindowRequest>)>> {
        let paths = setup.paths.clone();
        paths.prepare_runtime()?;
        let lock = try_lock(&paths.runtime)
            .context(format!("Could not use the RAM folder {}", paths.runtime.display()));
        let Some(lock) = lock? else { return Ok(None) };
        let (shared, mut locks) = (lock.try_clone()?, vec![lock]);
        let listener = server::listen(&paths.socket())?;

        // Without its data the engine still serves incognito spaces.
        let store = lock_data(&paths.data).await.and_then(|lock| {
            let elsewhere = "another Sennight, with a different XDG_RUNTIME_DIR, is using it";
            locks.push(lock.ok_or_else(|| Error::failed(elsewhere))?);
            Ok(())
        });
        let store = store.context(format!(
            "Saved chats are unavailable. Could not use {}",
            paths.data.display()
        ));
        let owns_saved_chats = store.is_ok();
        let store = store.and_then(|()| Store::open(&paths));
        let hub =
            Hub::new(setup, store.inspect_err(|error| tracing::warn!("{error}")), owns_saved_chats);
        hub.guardian.share_lock(Some(shared));
        purge::leftovers(&hub).await;

        let (engine, windows) = Self::new(hub.clone(), locks);
        tokio::spawn(server::serve(engine.clone(), listener));
        tokio::spawn(retention::run(hub.clone()));
        tokio::spawn(announce_settings(hub));
        Ok(Some((engine, windows)))
    }

    pub fn client(&self, scope: Scope) -> Client {
        Client::new(self.clone(), scope)
    }

    /// False once its purge has begun.
    pub fn space_is_open(&self, space: SpaceId) -> bool {
        self.hub.incognito(space).is_ok_and(|incognito| !incognito.closing.is_cancelled())
    }

    /// Tells expiry whether its warning can be seen, in the tray or a window.
    pub fn set_on_show(&self, on_show: bool) {
        retention::set_on_show(&self.hub, on_show);
    }

    /// Purges every incognito space and ends every agent. A second call waits for the first.
    pub async fn shut_down(&self) -> Vec<Receipt> {
        let hub = &self.hub;
        let shut_down = async || {
            hub.stopping.cancel();
            self.set_on_show(false);
            let mut spaces: Vec<_> =
                hub.incognito_spaces().iter().map(|open| open.space.id).collect();
            spaces.extend(hub.purges.unfinished().into_keys());
            let chats = hub.conversations();
            let saved = chats.iter().filter(|chat| !chat.space.incognito);
            let (receipts, ..) = tokio::join!(
                join_all(spaces.into_iter().map(|id| purge::space(hub, id))),
                join_all(saved.map(|chat| chat.close())),
                hub.terminals.close_all(None),
            );
            hub.purges.all_done().await;
            hub.chats.lock().clear();
            self.done.cancel();
            receipts.into_iter().flatten().collect()
        };
        self.shutdown.get_or_init(shut_down).await.clone()
    }

    /// Resolves when a shutdown has finished and its callers have been told.
    pub async fn stopped(&self) {
        self.done.cancelled().await;
        self.replies.close();
        // A client that has stopped reading is not waited for.
        drop(tokio::time::timeout(Duration::from_secs(1), self.replies.wait()).await);
        if let Ok(store) = self.hub.store() {
            store.disconnect();
        }
        self.hub.guardian.share_lock(None);
        self.locks.lock().clear();
    }
}

/// An engine that is just dying can hold this lock for a moment longer than its other one.
async fn lock_data(folder: &Path) -> Result<Option<File>> {
    let deadline = Instant::now() + Duration::from_secs(3);
    loop {
        match try_lock(folder)? {
            None if Instant::now() < deadline => {
                tokio::time::sleep(Duration::from_millis(10)).await
            }
            lock => return Ok(lock),
        }
    }
}

fn try_lock(folder: &Path) -> Result<Option<File>> {
    paths::create_private(folder)?;
    let lock = paths::open_lock(&folder.join("engine.lock"))?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

async fn announce_settings(hub: Arc<Hub>) {
    let touched = Arc::new(tokio::sync::Notify::new());
    let notify = touched.clone();
    let _watcher = match hub.config.watch(move || notify.notify_one()) {
        Ok(watcher) => watcher,
        Err(error) => return tracing::warn!(%error, "config.toml is not watched"),
    };
    let mut last = hub.config.load();
    while hub.stopping.run_until_cancelled(touched.notified()).await.is_some() {
        // An editor empties the file before it writes it.
        tokio::time::sleep(Duration::from_millis(100)).await;
        let now = hub.config.load();
        if std::mem::replace(&mut last, now) != last {
            hub.bus.publish(
                Topic::App,
                Event::SettingsChanged { settings: settings::current(&hub).await },
            );
        }
    }
}
