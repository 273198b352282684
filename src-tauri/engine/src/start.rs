//! Starts the user's one engine.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use model::{Context, Error, Event, Result};
use os::paths::RAM_FOLDER;
use tokio::sync::mpsc;

use crate::api::{Engine, WindowRequest, settings};
use crate::bus::Topic;
use crate::manager::{Setup, SpaceManager};
use crate::socket::server;
use crate::store::Store;

impl Engine {
    /// Purges what a crash left, then serves the socket. `None`: another engine is running.
    pub async fn start(
        setup: Setup,
    ) -> Result<Option<(Self, mpsc::UnboundedReceiver<WindowRequest>)>> {
        let paths = setup.paths.clone();
        paths.prepare_runtime()?;
        let lock = try_lock(&paths.runtime)
            .context(format!("Could not use the {RAM_FOLDER} {}", paths.runtime.display()));
        let Some(lock) = lock? else { return Ok(None) };
        let (shared, mut locks) = (lock.try_clone()?, vec![lock]);
        let listener = server::listen(&paths.socket())?;

        // Without its data the engine still serves incognito spaces.
        let store = lock_data(&paths.data).await.and_then(|lock| {
            let elsewhere = "another Sennight, with a different runtime folder, is using it";
            locks.push(lock.ok_or_else(|| Error::failed(elsewhere))?);
            Ok(())
        });
        let store = store.context(format!(
            "Saved chats are unavailable. Could not use {}",
            paths.data.display()
        ));
        let owns_saved_chats = store.is_ok();
        let store = store.and_then(|()| Store::open(&paths));
        let spaces = SpaceManager::new(setup, store.inspect_err(|error| tracing::warn!("{error}")));
        spaces.services.guardian.share_lock(Some(shared));
        spaces.purge_leftovers(owns_saved_chats).await;

        let (engine, windows) = Self::new(spaces.clone(), locks);
        tokio::spawn(server::serve(engine.clone(), listener));
        tokio::spawn(engine.retention.clone().run());
        tokio::spawn(announce_held(spaces.clone()));
        tokio::spawn(announce_settings(spaces));
        Ok(Some((engine, windows)))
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
    let lock = os::change::OwnFolder::make(folder)?.lock_file("engine.lock")?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

/// A `sennight run` or a guardian holds changes too.
async fn announce_held(spaces: Arc<SpaceManager>) {
    let context = spaces.context.clone();
    match spaces.held().watch(move || context.bus.publish(Topic::App, Event::StatusChanged)) {
        Ok(_watcher) => spaces.context.stopping.cancelled().await,
        Err(error) => tracing::warn!(%error, "held changes are not watched"),
    }
}

async fn announce_settings(spaces: Arc<SpaceManager>) {
    let touched = Arc::new(tokio::sync::Notify::new());
    let notify = touched.clone();
    let _watcher = match spaces.context.config.watch(move || notify.notify_one()) {
        Ok(watcher) => watcher,
        Err(error) => return tracing::warn!(%error, "config.toml is not watched"),
    };
    let mut last = spaces.context.config.load();
    while spaces.context.stopping.run_until_cancelled(touched.notified()).await.is_some() {
        // An editor empties the file before it writes it.
        tokio::time::sleep(Duration::from_millis(100)).await;
        let now = spaces.context.config.load();
        if std::mem::replace(&mut last, now) != last {
            settings::announce(&spaces).await;
        }
    }
}
