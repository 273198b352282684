//! Methods on settings and agent profiles.

use std::sync::Arc;

use model::{ChatId, Result, Settings, Swept};

use crate::choices::Choices;
use crate::spaces::Spaces;
use crate::store::Records;

pub async fn current(spaces: &Spaces) -> Settings {
    let default_agent = spaces.roster.default_agent(None).await;
    let loaded = spaces.context.config.load();
    let tools = loaded.config.histories().into_iter();
    Settings {
        tools: tools.map(|tool| (tool.name().to_owned(), tool.title().to_owned())).collect(),
        path: spaces.context.paths.config_file(),
        next_agent: Choices::load(&spaces.context).agent.unwrap_or_else(|| default_agent.clone()),
        default_agent,
        stay_on_top: loaded.config.stay_on_top,
        theme: loaded.config.theme,
        quick_shortcut: loaded.config.quick_shortcut,
        incognito_shortcut: loaded.config.incognito_shortcut,
        problem: loaded.problem,
    }
}

/// The chats that go with an agent's profile: those that would have expired anyway.
pub fn quick_chats(spaces: &Spaces, agent: &str) -> Result<Vec<ChatId>> {
    // Without its table a built-in agent is still there, and so its chats still work.
    if spaces.context.config.profile(agent)?.is_built_in() {
        return Ok(Vec::new());
    }
    let records = spaces.store()?.list()?.into_iter();
    Ok(records
        .filter(|record| record.agent == agent && record.can_expire())
        .map(|record| record.id)
        .collect())
}

pub async fn remove_agent(spaces: &Arc<Spaces>, agent: &str) -> Result<Swept> {
    let chats = quick_chats(spaces, agent)?;
    // First, so that a file that can't be changed costs no chats.
    spaces.context.config.remove_agent(agent)?;
    crate::onboarding::uninstall(spaces, agent).await?;
    let mut swept = Swept::default();
    for id in chats {
        // With no time limit, this still spares a chat that was kept in the meantime.
        match spaces.purge_if_idle(id, jiff::Timestamp::MAX).await {
            Ok(receipt) if receipt.chats == 0 => {}
            outcome => swept.add(id, outcome.map(|receipt| receipt.failed.is_empty())),
        }
    }
    Ok(swept)
}
