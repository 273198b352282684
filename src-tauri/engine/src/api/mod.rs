//! The one door into the engine. The windows, the tray and the socket all come through it.

mod access;
mod chats;
mod cleanup;
mod client;
mod closing;
mod dispatch;
mod earlier;
mod forget;
mod held;
mod lending;
mod outside;
mod reading;
pub(crate) mod settings;
#[cfg(test)]
mod tests;
mod window_requests;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

pub use client::{Client, Scope};
use model::{Receipt, SpaceId};
use parking_lot::Mutex;
use tokio::sync::{OnceCell, mpsc};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
pub use window_requests::{Window, WindowRequest};

pub use crate::manager::Setup;
use crate::manager::SpaceManager;
use crate::retention::Retention;

#[derive(Clone)]
pub struct Engine {
    pub(crate) spaces: Arc<SpaceManager>,
    pub(crate) retention: Arc<Retention>,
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
    pub(crate) fn new(
        spaces: Arc<SpaceManager>,
        locks: Vec<File>,
    ) -> (Self, mpsc::UnboundedReceiver<WindowRequest>) {
        let (windows, requests) = mpsc::unbounded_channel();
        let (done, replies, shutdown) = Default::default();
        (
            Self {
                retention: Retention::new(spaces.clone()),
                spaces,
                done,
                replies,
                windows,
                shutdown,
                locks: Arc::new(Mutex::new(locks)),
            },
            requests,
        )
    }

    pub fn client(&self, scope: Scope) -> Client {
        Client::new(self.clone(), scope)
    }

    /// False once its purge has begun.
    pub(crate) fn space_is_open(&self, space: SpaceId) -> bool {
        self.spaces.incognito(space).is_ok_and(|incognito| !incognito.closing.is_cancelled())
    }

    /// Purges every incognito space and ends every agent. A second call waits for the first.
    pub async fn shut_down(&self) -> Vec<Receipt> {
        let shut_down = async || {
            self.spaces.context.stopping.cancel();
            self.retention.set_on_show(false);
            let receipts = self.spaces.close_all().await;
            self.done.cancel();
            receipts
        };
        self.shutdown.get_or_init(shut_down).await.clone()
    }

    /// Resolves when a shutdown has finished and its callers have been told.
    pub async fn stopped(&self) {
        self.done.cancelled().await;
        self.replies.close();
        // A client that has stopped reading is not waited for.
        drop(tokio::time::timeout(Duration::from_secs(1), self.replies.wait()).await);
        if let Ok(store) = self.spaces.store() {
            store.disconnect();
        }
        self.spaces.services.guardian.share_lock(None);
        self.locks.lock().clear();
    }
}
