//! Keeps the tray's list of the chats that other programs are going to delete.

use std::time::Duration;

use model::{EarlierChat, Request, Result};
use tokio::sync::watch;

use super::view::Facts;
use crate::shell::Shell;

/// An agent at work changes its chat many times a second.
const REST: Duration = Duration::from_secs(1);

/// Asks the engine at once, and again whenever `stale` is rung.
pub async fn follow(
    shell: Shell,
    facts: watch::Sender<Facts>,
    mut stale: watch::Receiver<()>,
) -> Result<()> {
    loop {
        if let Ok(chats) = shell.engine.call::<Vec<EarlierChat>>(Request::EarlierAtRisk {}).await {
            facts.send_if_modified(|facts| facts.note_at_risk(chats));
        }
        tokio::time::sleep(REST).await;
        if stale.changed().await.is_err() {
            return Ok(());
        }
    }
}
