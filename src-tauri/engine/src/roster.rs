//! The agents that the user has, and their true states.

use std::collections::HashMap;
use std::sync::Arc;

use acp::{Listener, Peer};
use futures::future::join_all;
use home::Profile;
use model::{AgentInfo, AgentState, Code, Error, Event, Link, Result};
use os::environment::Environment;
use parking_lot::Mutex;

use crate::bus::Topic;
use crate::context::Context;
use crate::locate::{self, Located, Locator, Unavailable};
use crate::running::Running;
use crate::seat::{Seat, SeatServices};

pub struct Roster {
    pub locator: Arc<Locator>,
    context: Arc<Context>,
    services: Arc<SeatServices>,
    /// What was last learnt of each agent, for as long as its profile stays the same.
    known: Mutex<HashMap<String, (Profile, AgentInfo)>>,
    /// The page that each agent's sign-in is waiting for.
    links: Mutex<HashMap<String, Link>>,
}

impl Roster {
    pub fn new(context: Arc<Context>, locator: Arc<Locator>, services: Arc<SeatServices>) -> Self {
        Self { locator, context, services, known: Mutex::default(), links: Mutex::default() }
    }

    pub async fn list(&self, caller: Option<Environment>) -> Vec<AgentInfo> {
        let profiles = self.context.config.load().config.profiles();
        let locate = |profile| self.locator.locate(profile, caller.clone());
        let located = join_all(profiles.iter().map(locate)).await;
        // Only now, since a check may have ended during the search.
        let describe = |(profile, located): (Profile, Result<Located, Unavailable>)| {
            let known = self.known.lock().get(&profile.name).cloned();
            let known = known.filter(|(then, _)| *then == profile).map(|(_, agent)| agent);
            let absent = [AgentState::Missing, AgentState::NeedsAdapter, AgentState::NodeTooOld];
            match (located, known) {
                (_, Some(agent)) if agent.state == AgentState::Installing => agent,
                (Ok(_), Some(agent)) if !absent.contains(&agent.state) => agent,
                (Ok(_), _) => info(&profile, AgentState::Found, None),
                (Err(why), _) => unavailable(&profile, why),
            }
        };
        profiles.into_iter().zip(located).map(describe).collect()
    }

    pub async fn offers(&self) -> Vec<AgentInfo> {
        let added = self.context.config.load().config.agents;
        let offers = agents::OFFERS.iter().filter(|offer| !added.contains_key(offer.name()));
        let describe = async |profile: Profile| match self.locator.locate(&profile, None).await {
            Ok(_) => info(&profile, AgentState::Found, None),
            Err(why) => unavailable(&profile, why),
        };
        join_all(offers.map(agents::Offer::profile).map(describe)).await
    }

    /// The one in config.toml, or else the first that is installed.
    pub async fn default_agent(&self, caller: Option<Environment>) -> String {
        let config = self.context.config.load().config;
        if let Some(name) = config.default_agent {
            return name;
        }
        let profiles = config.profiles();
        let mut needs_setup = None;
        for profile in &profiles {
            match self.locator.locate(profile, caller.clone()).await {
                Ok(_) => return profile.name.clone(),
                Err(why) if why.state == AgentState::Missing => {}
                Err(_) => needs_setup = needs_setup.or(Some(profile)),
            }
        }
        needs_setup.unwrap_or(&profiles[0]).name.clone()
    }

    pub async fn run(
        &self,
        profile: &Profile,
        mut located: Located,
        seat: Seat,
        listener: Arc<impl Listener>,
    ) -> Result<Running> {
        self.locator.prefer_own_program(profile, &mut located.user).await;
        Running::start(profile.clone(), located, seat, self.services.clone(), listener).await
    }

    /// The agent's program, and its environment outside any space.
    pub async fn locate_outside(&self, profile: &Profile) -> Result<Located> {
        let mut located = self.locator.locate(profile, None).await?;
        profile.set_variables(&mut located.user);
        Ok(located)
    }

    /// Notes what talking to an agent showed.
    pub async fn learn(&self, profile: &Profile, peer: &Peer, outcome: Result<()>) -> AgentInfo {
        let (state, detail) = match outcome {
            Ok(()) if peer.is_signed_out().await => {
                (AgentState::NeedsSignIn, Some(signed_out(profile).message))
            }
            Ok(()) => (AgentState::Ready, None),
            Err(Error { code: Code::NeedsSignIn, message }) => {
                (AgentState::NeedsSignIn, Some(message))
            }
            Err(error) => (AgentState::Failed, Some(error.message)),
        };
        let located = self.locate_outside(profile).await;
        let methods = located.iter().flat_map(|located| peer.sign_in_methods(&located.user));
        let sign_in_methods = methods.map(|method| method.choice).collect();
        self.announce(profile, AgentInfo { sign_in_methods, ..info(profile, state, detail) })
    }

    pub fn set_state(
        &self,
        profile: &Profile,
        state: AgentState,
        detail: Option<String>,
    ) -> AgentInfo {
        self.announce(profile, info(profile, state, detail))
    }

    pub fn set_unavailable(&self, profile: &Profile, why: Unavailable) -> AgentInfo {
        self.announce(profile, unavailable(profile, why))
    }

    /// Puts up or takes down a sign-in's link. One that a later sign-in has put up stays.
    pub fn replace_link(&self, profile: &Profile, old: Option<Link>, new: Option<Link>) {
        let (mut links, name) = (self.links.lock(), &profile.name);
        match new {
            Some(link) => links.insert(name.clone(), link),
            None if old.is_some() && links.get(name) == old.as_ref() => links.remove(name),
            None => return,
        };
        drop(links);
        let known = self.known.lock().get(name).map(|(_, agent)| agent.clone());
        self.announce(
            profile,
            known.unwrap_or_else(|| info(profile, AgentState::NeedsSignIn, None)),
        );
    }

    fn announce(&self, profile: &Profile, mut agent: AgentInfo) -> AgentInfo {
        agent.sign_in_link = self.links.lock().get(&profile.name).cloned();
        self.known.lock().insert(profile.name.clone(), (profile.clone(), agent.clone()));
        self.context.bus.publish(Topic::App, Event::AgentUpdated { agent: agent.clone() });
        agent
    }
}

pub fn signed_out(profile: &Profile) -> Error {
    Error::new(Code::NeedsSignIn, format!("{} needs you to sign in.", agents::title(profile)))
}

fn unavailable(profile: &Profile, why: Unavailable) -> AgentInfo {
    let mut agent = info(profile, why.state, Some(why.message));
    if why.lacks_node {
        agent.installable |= why.state == AgentState::NodeTooOld;
        agent.installable &= locate::own_node::archive().is_some();
    }
    agent
}

fn info(profile: &Profile, state: AgentState, detail: Option<String>) -> AgentInfo {
    AgentInfo {
        name: profile.name.clone(),
        title: agents::title(profile).to_owned(),
        command: profile.command.clone(),
        built_in: profile.is_built_in(),
        account_folder: profile.account.as_ref().map(|account| (&account.folder).into()),
        private: profile.has_recipe(),
        resumable: agents::of(profile).is_some_and(|agent| agent.resuming().is_some()),
        installable: locate::package(profile).is_some(),
        state,
        detail,
        sign_in_methods: Vec::new(),
        sign_in_advice: sign_in_advice(profile),
        sign_in_link: None,
    }
}

/// The bare command would sign the first account out.
fn sign_in_advice(profile: &Profile) -> Option<String> {
    let agent = agents::of(profile)?;
    let (advice, command) = (agent.sign_in_advice()?, format!("“{}”", agent.name()));
    let own = profile
        .account
        .as_ref()
        .map(|it| format!("“{}={} {}”", it.variable, it.folder, agent.name()));
    Some(advice.replace(&command, own.as_ref().unwrap_or(&command)))
}
