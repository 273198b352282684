//! Methods on settings and agent profiles.

use std::sync::Arc;

use model::{ChatId, Result, Settings, Swept};

use crate::hub::Hub;
use crate::store::Records;
use crate::{purge, roster};

pub async fn current(hub: &Hub) -> Settings {
    let default_agent = roster::default_agent(hub, None).await;
    let loaded = hub.config.load();
    Settings {
        path: hub.paths.config_file(),
        default_agent,
        quick_shortcut: loaded.config.quick_shortcut,
        incognito_shortcut: loaded.config.incognito_shortcut,
        problem: loaded.problem,
    }
}

/// The chats that go with an agent's profile: those that would have expired anyway.
pub fn quick_chats(hub: &Hub, agent: &str) -> Result<Vec<ChatId>> {
    // Without its table a built-in agent is still there, and so its chats still work.
    if hub.config.profile(agent)?.is_built_in() {
        return Ok(Vec::new());
    }
    let records = hub.store()?.list()?.into_iter();
    Ok(records
        .filter(|record| record.agent == agent && record.can_expire())
        .map(|record| record.id)
        .collect())
}

pub async fn remove_agent(hub: &Arc<Hub>, agent: &str) -> Result<Swept> {
    let chats = quick_chats(hub, agent)?;
    // First, so that a file that can't be changed costs no chats.
    hub.config.remove_agent(agent)?;
    let mut swept = Swept::default();
    for id in chats {
        // With no time limit, this still spares a chat that was kept in the meantime.
        match purge::expired(hub, id, jiff::Timestamp::MAX).await {
            Ok(receipt) if receipt.chats == 0 => {}
            outcome => swept.add(id, outcome.map(|receipt| receipt.failed.is_empty())),
        }
    }
    Ok(swept)
}
