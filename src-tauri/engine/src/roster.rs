//! The agents that the user has: their true states, installing an adapter, and signing in.

use std::collections::HashMap;
use std::process::Stdio;
use std::sync::Arc;

use futures::future::join_all;
use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, BufReader};

use crate::agent::locate::{self, NODE_MAJOR, locate};
use crate::agent::{self, Agent, Ask, Listener, Responder, Running, Seat, Update};
use crate::bus::Topic;
use crate::config::Profile;
use crate::hub::Hub;
use crate::model::{AgentInfo, AgentState, Event, SpaceId, Terminal};
use crate::space::processes;
use crate::{Code, Context, Error, Result, home, paths, purge};

/// What was last learnt of each agent, for as long as its profile stays the same.
#[derive(Default)]
pub struct Roster {
    known: Mutex<HashMap<String, (Profile, AgentInfo)>>,
    installing: tokio::sync::Mutex<()>,
}

/// For a handshake, which has nobody to show anything to.
struct Deaf;

impl Listener for Deaf {
    fn update(&self, _: Update) {}
    fn ask(&self, _: Ask, _: Responder) {}
}

fn info(profile: &Profile, state: AgentState, detail: Option<String>) -> AgentInfo {
    AgentInfo {
        name: profile.name.clone(),
        title: profile.title().to_owned(),
        command: profile.command.clone(),
        built_in: profile.is_built_in(),
        private: home::has_recipe(profile),
        state,
        detail,
        sign_in_methods: Vec::new(),
    }
}

fn announce(hub: &Hub, profile: &Profile, agent: AgentInfo) -> AgentInfo {
    hub.roster.known.lock().insert(profile.name.clone(), (profile.clone(), agent.clone()));
    hub.bus.publish(Topic::App, Event::AgentUpdated { agent: agent.clone() });
    agent
}

/// Notes what talking to an agent showed.
pub async fn learn(hub: &Hub, profile: &Profile, agent: &Agent, outcome: Result<()>) -> AgentInfo {
    let signed_out = match &outcome {
        Ok(()) => agent.is_signed_out().await,
        Err(error) => error.code == Code::NeedsSignIn,
    };
    let (state, detail) = match outcome {
        _ if signed_out => {
            (AgentState::NeedsSignIn, Some(format!("{} needs you to sign in.", profile.title())))
        }
        Ok(()) => (AgentState::Ready, None),
        Err(error) => (AgentState::Failed, Some(error.message)),
    };
    let methods = agent.sign_in_methods().into_iter().map(|method| method.choice);
    announce(
        hub,
        profile,
        AgentInfo { sign_in_methods: methods.collect(), ..info(profile, state, detail) },
    )
}

pub async fn list(hub: &Hub) -> Vec<AgentInfo> {
    let describe = async |profile: Profile| {
        let known = hub.roster.known.lock().get(&profile.name).cloned();
        let known = known.filter(|(then, _)| *then == profile).map(|(_, agent)| agent);
        let absent = [AgentState::Missing, AgentState::NeedsAdapter, AgentState::NodeTooOld];
        match (locate(hub, &profile).await, known) {
            (_, Some(agent)) if agent.state == AgentState::Installing => agent,
            (Ok(_), Some(agent)) if !absent.contains(&agent.state) => agent,
            (Ok(_), _) => info(&profile, AgentState::Found, None),
            (Err(why), _) => info(&profile, why.state, Some(why.message)),
        }
    };
    join_all(hub.config.load().config.profiles().into_iter().map(describe)).await
}

/// The one in config.toml, or else the first that is installed.
pub async fn default_agent(hub: &Hub) -> String {
    let config = hub.config.load().config;
    if let Some(name) = config.default_agent {
        return name;
    }
    let profiles = config.profiles();
    for profile in &profiles {
        if locate(hub, profile).await.is_ok() {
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

pub async fn check(hub: &Arc<Hub>, name: &str) -> Result<AgentInfo> {
    let profile = hub.config.profile(name)?;
    hub.nodes.forget().await;
    if locate(hub, &profile).await.is_err() {
        hub.user.forget_shell().await;
    }
    let located = match locate(hub, &profile).await {
        Ok(located) => located,
        Err(why) => {
            return Ok(announce(hub, &profile, info(&profile, why.state, Some(why.message))));
        }
    };
    announce(hub, &profile, info(&profile, AgentState::Checking, None));
    let (owned, mut checked) = (hub.clone(), profile.clone());
    let shown = profile.clone();
    if !home::has_recipe(&profile) {
        // A handshake has no text to protect, so any agent may make one.
        checked.home_env = Some("SENNIGHT_UNUSED_HOME".to_owned());
    }
    let handshake = in_spare_space(hub, |seat| async move {
        let running = {
            let _held = owned.hold_incognito(seat.space.id).await?;
            Running::start(&owned, &checked, located, &seat, Deaf).await?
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

pub async fn install(hub: &Arc<Hub>, name: &str) -> Result<AgentInfo> {
    let profile = hub.config.profile(name)?;
    let package = locate::adapter(&profile)
        .ok_or_else(|| Error::invalid(format!("{} has no adapter to install.", profile.title())))?;
    let (owned, installed) = (hub.clone(), profile.clone());
    let installing = in_spare_space(hub, |seat| async move {
        let _one_at_a_time = owned.roster.installing.lock().await;
        npm_install(&owned, &installed, package, &seat).await
    });
    if let Err(error) = installing.await {
        let error = error.while_trying(format!("Could not install {package}"));
        announce(
            hub,
            &profile,
            info(&profile, AgentState::NeedsAdapter, Some(error.message.clone())),
        );
        return Err(error);
    }
    check(hub, name).await
}

async fn npm_install(hub: &Hub, profile: &Profile, package: &str, seat: &Seat) -> Result<()> {
    let progress =
        |text: String| announce(hub, profile, info(profile, AgentState::Installing, Some(text)));
    progress(format!("Installing {package}…"));
    let mut user = hub.user.with_shell().await.env.clone();
    locate::prefer_node(hub, &mut user, NODE_MAJOR, "The adapter").await?;
    let npm = locate::find("npm".as_ref(), &user.search_path(), &user.home())
        .ok_or_else(|| Error::new(Code::NeedsSetup, "npm was not found. It comes with Node."))?;
    let folder = hub.paths.adapters().join(&profile.name);
    paths::create_private(&folder)?;

    let mut command = std::process::Command::new(npm);
    command.args(["install", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--loglevel=http", "--fetch-retries=0", "--prefix"]);
    command.arg(&folder).arg(package).current_dir(&folder).env_clear().envs(user.iter());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child =
        processes::spawn(&mut command, seat.space.new_mark()).context("Could not start npm")?;

    let (mut fetched, mut errors) = (0, Vec::new());
    if let Some(stderr) = child.stderr.take() {
        let mut lines = BufReader::new(tokio::process::ChildStderr::from_std(stderr)?).lines();
        while let Ok(Some(line)) = lines.next_line().await {
            if line.starts_with("npm http") {
                fetched += 1;
                progress(format!("Installing {package}: {fetched} files fetched…"));
            } else if errors.len() < 8 && !line.starts_with("npm warn") && !line.contains("    at ")
            {
                errors.push(line.trim_start_matches("npm error").trim().to_owned());
            }
        }
    }
    let status = tokio::task::spawn_blocking(move || child.wait()).await??;
    if status.success() {
        Ok(())
    } else {
        Err(Error::failed(format!("npm failed ({status}).\n{}", errors.join("\n"))))
    }
}

/// Runs with the user's real home, so that the login outlives every space, and outside them all,
/// since the browser that it may open is not ours to end. `viewer` is the incognito space, if
/// any, whose window will show the terminal.
pub async fn sign_in(
    hub: &Arc<Hub>,
    name: &str,
    method: &str,
    viewer: Option<SpaceId>,
) -> Result<Option<Terminal>> {
    let profile = hub.config.profile(name)?;
    let locate::Located { program, mut user } = locate(hub, &profile).await?;
    profile.env.iter().for_each(|(name, value)| user.set(name, value));
    // It exits when dropped, as its input closes.
    let agent =
        agent::spawn(&profile, &program, &user, &user.home(), processes::Mark::OUTSIDE, Deaf)?;
    agent.initialize().await?;
    let found = agent.sign_in_methods().into_iter().find(|offered| offered.choice.value == method);
    let found = found.ok_or_else(|| {
        Error::invalid(format!("{} has no sign-in method \"{method}\".", profile.title()))
    })?;
    let Some(terminal) = found.terminal else {
        agent.sign_in(method).await?;
        drop(agent);
        return check(hub, name).await.map(|_| None);
    };
    terminal.variables.iter().for_each(|(name, value)| user.set(name, value));
    let words = profile.command[1..].iter().chain(&terminal.arguments).map(Into::into);
    let command: Vec<_> = [program.into_os_string()].into_iter().chain(words).collect();
    hub.terminals.open_for_sign_in(viewer, &command, user).map(Some)
}
