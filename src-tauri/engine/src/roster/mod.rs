//! The agents that the user has, and their true states.

mod install;
mod sign_in;

use std::collections::HashMap;
use std::sync::Arc;

use acp::{Ask, Listener, Peer, Responder, Update};
use futures::future::join_all;
use home::Profile;
pub use install::install;
use model::{AgentInfo, AgentState, Code, Error, Event, Link, Result};
use os::environment::Environment;
use parking_lot::Mutex;
pub use sign_in::sign_in;

use crate::agent::locate::locate_for;
use crate::agent::{Running, Seat};
use crate::bus::Topic;
use crate::hub::Hub;
use crate::purge;

/// What was last learnt of each agent, for as long as its profile stays the same.
#[derive(Default)]
pub struct Roster {
    known: Mutex<HashMap<String, (Profile, AgentInfo)>>,
    /// The page that each agent's sign-in is waiting for.
    links: Mutex<HashMap<String, Link>>,
    installing: tokio::sync::Mutex<()>,
}

/// For a handshake, which has nobody to show anything to.
struct Deaf;

impl Listener for Deaf {
    fn update(self: &Arc<Self>, _: Update) {}
    fn ask(self: &Arc<Self>, _: Ask, _: Responder) {}
}

fn info(profile: &Profile, state: AgentState, detail: Option<String>) -> AgentInfo {
    AgentInfo {
        name: profile.name.clone(),
        title: agents::title(profile).to_owned(),
        command: profile.command.clone(),
        built_in: profile.is_built_in(),
        private: profile.has_recipe(),
        state,
        detail,
        sign_in_methods: Vec::new(),
        sign_in_link: None,
    }
}

fn announce(hub: &Hub, profile: &Profile, mut agent: AgentInfo) -> AgentInfo {
    agent.sign_in_link = hub.roster.links.lock().get(&profile.name).cloned();
    hub.roster.known.lock().insert(profile.name.clone(), (profile.clone(), agent.clone()));
    hub.bus.publish(Topic::App, Event::AgentUpdated { agent: agent.clone() });
    agent
}

/// Notes what talking to an agent showed.
pub async fn learn(hub: &Hub, profile: &Profile, agent: &Peer, outcome: Result<()>) -> AgentInfo {
    let (state, detail) = match outcome {
        Ok(()) if agent.is_signed_out().await => {
            (AgentState::NeedsSignIn, Some(signed_out(profile).message))
        }
        Ok(()) => (AgentState::Ready, None),
        Err(Error { code: Code::NeedsSignIn, message }) => (AgentState::NeedsSignIn, Some(message)),
        Err(error) => (AgentState::Failed, Some(error.message)),
    };
    let located = sign_in::locate_outside(hub, profile).await;
    let methods = located.iter().flat_map(|located| agent.sign_in_methods(&located.user));
    let sign_in_methods = methods.map(|method| method.choice).collect();
    announce(hub, profile, AgentInfo { sign_in_methods, ..info(profile, state, detail) })
}

pub fn signed_out(profile: &Profile) -> Error {
    Error::new(Code::NeedsSignIn, format!("{} needs you to sign in.", agents::title(profile)))
}

pub async fn list(hub: &Hub, caller: Option<Environment>) -> Vec<AgentInfo> {
    let describe = async |profile: Profile| {
        let known = hub.roster.known.lock().get(&profile.name).cloned();
        let known = known.filter(|(then, _)| *then == profile).map(|(_, agent)| agent);
        let absent = [AgentState::Missing, AgentState::NeedsAdapter, AgentState::NodeTooOld];
        match (locate_for(hub, &profile, caller.clone()).await, known) {
            (_, Some(agent)) if agent.state == AgentState::Installing => agent,
            (Ok(_), Some(agent)) if !absent.contains(&agent.state) => agent,
            (Ok(_), _) => info(&profile, AgentState::Found, None),
            (Err(why), _) => info(&profile, why.state, Some(why.message)),
        }
    };
    join_all(hub.config.load().config.profiles().into_iter().map(describe)).await
}

/// The one in config.toml, or else the first that is installed.
pub async fn default_agent(hub: &Hub, caller: Option<Environment>) -> String {
    let config = hub.config.load().config;
    if let Some(name) = config.default_agent {
        return name;
    }
    let profiles = config.profiles();
    for profile in &profiles {
        if locate_for(hub, profile, caller.clone()).await.is_ok() {
            return profile.name.clone();
        }
    }
    profiles[0].name.clone()
}

/// Lends `work` a space of its own, and purges it afterwards, even if the caller has gone.
async fn in_spare_space<T, F>(hub: &Arc<Hub>, work: impl FnOnce(Seat) -> F) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let space = hub.open_incognito(false, None)?;
    let (hub, id) = (hub.clone(), space.id);
    let work = work(Seat { home: space.new_home(), space, folder: None });
    let task = tokio::spawn(async move {
        let outcome = work.await;
        purge::space(&hub, id).await?;
        outcome
    });
    task.await?
}

pub async fn check(hub: &Arc<Hub>, name: &str, caller: Option<Environment>) -> Result<AgentInfo> {
    let profile = hub.config.profile(name)?;
    hub.nodes.forget().await;
    if locate_for(hub, &profile, caller.clone()).await.is_err() {
        hub.user.forget_shell().await;
    }
    let located = match locate_for(hub, &profile, caller.clone()).await {
        Ok(located) => located,
        Err(why) => {
            return Ok(announce(hub, &profile, info(&profile, why.state, Some(why.message))));
        }
    };
    announce(hub, &profile, info(&profile, AgentState::Checking, None));
    let (owned, mut checked) = (hub.clone(), profile.clone());
    let shown = profile.clone();
    if !profile.has_recipe() {
        // A handshake has no text to protect, so any agent may make one.
        checked.home_env = Some("SENNIGHT_UNUSED_HOME".to_owned());
    }
    let handshake = in_spare_space(hub, |seat| async move {
        let running = {
            let _held = owned.hold_incognito(seat.space.id).await?;
            Running::start(&owned, &checked, located, &seat, Arc::new(Deaf)).await?
        };
        let agent = &running.agent;
        let outcome = async {
            agent.initialize().await?;
            agent.new_session(&seat.work()).await
        }
        .await;
        let agent = learn(&owned, &shown, agent, outcome.map(drop)).await;
        running.stop().await;
        Ok(agent)
    });
    let failed = |error: Error| {
        announce(hub, &profile, info(&profile, AgentState::Failed, Some(error.message)))
    };
    Ok(handshake.await.unwrap_or_else(failed))
}
