//! Methods on settings and agent profiles.

use std::path::Path;
use std::sync::Arc;

use model::{ChatId, Error, Event, Result, Settings, Swept};

use crate::bus::Topic;
use crate::choices::Choices;
use crate::manager::SpaceManager;
use crate::store::Records;

pub async fn current(spaces: &SpaceManager) -> Settings {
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
        watch_secrets: loaded.config.watch_secrets,
        local_port: loaded.config.local.port(),
        local_model: loaded.config.local.model,
        quick_shortcut: loaded.config.quick_shortcut,
        incognito_shortcut: loaded.config.incognito_shortcut,
        folders: loaded.config.folders.settings(spaces.roster.locator.user.inherited()),
        prompts: crate::config::prompts::all(loaded.config.prompts),
        problem: loaded.problem,
    }
}

pub async fn announce(spaces: &SpaceManager) -> Settings {
    let settings = current(spaces).await;
    spaces.context.bus.publish(Topic::App, Event::SettingsChanged { settings: settings.clone() });
    settings
}

pub async fn set_folder(
    spaces: &SpaceManager,
    dir: &Path,
    agent: Option<String>,
    incognito: Option<bool>,
) -> Result<Settings> {
    let (config, user) = (&spaces.context.config, spaces.roster.locator.user.inherited());
    let (folders, full) = (config.load().config.folders, user.expand(dir));
    let key = folders.key_of(dir, user);
    if !(folders.0.contains_key(&key) || full.is_absolute() && full.is_dir()) {
        return Err(Error::invalid(format!("{} is not the full path of a folder.", dir.display())));
    }
    let mut changes = Vec::new();
    if let Some(name) = agent {
        let profile = (!name.is_empty()).then(|| config.profile(&name)).transpose()?;
        changes.push(("agent", profile.map(|profile| profile.name.into())));
    }
    if let Some(incognito) = incognito {
        // A needless `false` would make a hole in a folder above it that is marked later.
        let above = folders.rule(os::files::parent(&os::files::resolved(&full)), user);
        let is_needed = incognito || above.incognito.is_some();
        changes.push(("incognito", is_needed.then(|| incognito.into())));
    }
    config.set_folder(&key, &changes)?;
    Ok(current(spaces).await)
}

pub async fn remove_folder(spaces: &SpaceManager, dir: &Path) -> Result<Settings> {
    let (config, user) = (&spaces.context.config, spaces.roster.locator.user.inherited());
    config.remove_folder(&config.load().config.folders.key_of(dir, user))?;
    Ok(current(spaces).await)
}

/// The chats that go with an agent's profile: those that would have expired anyway.
pub fn quick_chats(spaces: &SpaceManager, agent: &str) -> Result<Vec<ChatId>> {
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

pub async fn remove_agent(spaces: &Arc<SpaceManager>, agent: &str) -> Result<Swept> {
    let chats = quick_chats(spaces, agent)?;
    // First, so that a file that can't be changed costs no chats.
    spaces.context.config.remove_agent(agent)?;
    crate::onboarding::uninstall(spaces, agent).await?;
    let mut swept = Swept::default();
    for id in chats {
        // With no time limit, this still spares a chat that was kept in the meantime.
        match spaces.purge_if_idle(id, jiff::Timestamp::MAX).await {
            Ok(receipt) if receipt.chats == 0 => {}
            outcome => swept.add(id, outcome),
        }
    }
    Ok(swept)
}
