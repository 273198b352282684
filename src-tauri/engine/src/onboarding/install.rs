//! Installs an offered agent, or a built-in one's adapter, into our data folder. A Node too, if need be.

use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use home::Profile;
use model::{AgentInfo, AgentState, Code, Context, Error, Receipt, Result};
use os::environment::Environment;
use os::processes;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::node::Fetch;
use super::{check, in_throwaway_space};
use crate::locate::{self, Located, NODE_MAJOR, Unavailable, own_node};
use crate::manager::SpaceManager;
use crate::seat::Seat;

const PATIENCE: Duration = Duration::from_secs(60);

static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn install(spaces: &Arc<SpaceManager>, name: &str) -> Result<AgentInfo> {
    let profile = spaces.context.config.profile(name)?;
    // An agent that is there, and only lacks a Node, needs nothing from npm.
    let located = spaces.roster.locator.locate(&profile, None).await;
    let only_node = located.is_err_and(|why| why.state == AgentState::NodeTooOld);
    let package = locate::package(&profile).filter(|_| !only_node);
    if package.is_none() && !only_node {
        let title = agents::title(&profile);
        return Err(Error::invalid(format!("Sennight has nothing to install for {title}.")));
    }
    let (owned, installed) = (spaces.clone(), profile.clone());
    let installing = in_throwaway_space(spaces, |seat| async move {
        let _one_at_a_time = INSTALLING.lock().await;
        let user = with_node(&owned, &installed, &seat).await.context("Could not fetch Node")?;
        let Some(package) = package else { return Ok(()) };
        let install = async {
            npm_install(&owned, &installed, package, &user, &seat).await?;
            unpack(&owned, &installed, &seat).await
        };
        install.await.context(format!("Could not install {package}"))
    });
    if let Err(error) = installing.await {
        let message = error.message.clone();
        match spaces.roster.locator.locate(&profile, None).await {
            Ok(_) => spaces.roster.set_state(&profile, AgentState::Failed, Some(message)),
            Err(why) => spaces.roster.set_unavailable(&profile, Unavailable { message, ..why }),
        };
        return Err(error);
    }
    check(spaces, name, None).await
}

/// Removes our own copy of an offered agent, if there is one.
pub async fn uninstall(spaces: &SpaceManager, name: &str) -> Result<()> {
    if agents::OFFERS.iter().any(|offer| offer.name() == name) {
        let (folder, _one_at_a_time) =
            (spaces.context.paths.adapter(name), INSTALLING.lock().await);
        // What can't be removed holds nothing of the user's.
        let remove = move || os::change::remove::tree(&folder, &mut Receipt::default());
        tokio::task::spawn_blocking(remove).await?;
    }
    Ok(())
}

/// An agent may unpack itself on its first run. In a sealed layer it would do so for every chat.
async fn unpack(spaces: &SpaceManager, profile: &Profile, seat: &Seat) -> Result<()> {
    if agents::offer_of(profile).is_none() {
        return Ok(());
    }
    let Located { program, user } = spaces.roster.locate_outside(profile).await?;
    let mut command = os::shims::command(&program, &user);
    command.arg("--version").current_dir(user.home());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = processes::spawn(&mut command, seat.space.new_mark())?;
    // The handshake that follows reports an agent that doesn't work, and the purge ends this one.
    let _ = tokio::time::timeout(PATIENCE, tokio::task::spawn_blocking(move || child.wait())).await;
    Ok(())
}

/// The user's environment, with a Node that is new enough and its npm. It fetches them if need be.
async fn with_node(
    spaces: &Arc<SpaceManager>,
    profile: &Profile,
    seat: &Seat,
) -> Result<Environment> {
    let locator = &spaces.roster.locator;
    let mut user = locator.user.with_shell().await.env.clone();
    if locator.prefer_node(&mut user, NODE_MAJOR, "It").await.is_ok() && npm(&user).is_some() {
        return Ok(user);
    }
    let folder = own_node::folder(&spaces.context.paths);
    user.set_search_path([vec![own_node::programs(&folder)], user.search_path()].concat());
    if locator.prefer_node(&mut user, NODE_MAJOR, "It").await.is_ok() && npm(&user).is_some() {
        return Ok(user);
    }
    let (spaces, profile, space) = (spaces.clone(), profile.clone(), seat.space.clone());
    let fetch = move || {
        let progress = |text: String| {
            spaces.roster.set_state(&profile, AgentState::Installing, Some(text));
        };
        let source = spaces.context.config.load().config.node;
        Fetch { source: &source, user: &user, space: &space, progress: &progress }
            .to_folder(&folder)?;
        Ok(user)
    };
    tokio::task::spawn_blocking(fetch).await?
}

fn npm(user: &Environment) -> Option<PathBuf> {
    locate::find("npm".as_ref(), &user.search_path(), &user.home())
}

async fn npm_install(
    spaces: &SpaceManager,
    profile: &Profile,
    package: &str,
    user: &Environment,
    seat: &Seat,
) -> Result<()> {
    let progress =
        |text: String| spaces.roster.set_state(profile, AgentState::Installing, Some(text));
    progress(format!("Installing {package}…"));
    let npm = npm(user)
        .ok_or_else(|| Error::new(Code::NeedsSetup, "npm was not found. It comes with Node."))?;
    let folder = spaces.context.paths.adapter(profile.agent.unwrap_or(&profile.name));
    os::change::create_folder(&folder)?;

    let mut command = os::shims::command(&npm, user);
    command.args(["install", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--loglevel=http", "--fetch-retries=0", "--prefix"]);
    // Otherwise npm drops a command that a package shares with its builds for other systems.
    let global = agents::offer_of(profile).map(|_| "--global");
    command.arg(&folder).args(global).arg(package).current_dir(&folder);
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
                let said = line.trim_start_matches("npm error").trim_start_matches("npm ERR!");
                errors.push(said.trim().to_owned());
            }
        }
    }
    let status = tokio::task::spawn_blocking(move || child.wait()).await??;
    if status.success() { Ok(()) } else { Err(Error::failed(explain(&errors))) }
}

/// npm gives a code, then a line about it, and then much that is of no use here.
fn explain(errors: &[String]) -> String {
    let code = errors.iter().find_map(|line| line.strip_prefix("code ")).unwrap_or_default();
    let cause = match code {
        "ENOTFOUND" | "EAI_AGAIN" | "ECONNREFUSED" | "ECONNRESET" | "ETIMEDOUT" | "ENETUNREACH" => {
            "npm could not reach its registry. Check your connection or proxy, then try again"
        }
        "E404" | "ETARGET" => "npm's registry does not have it. Check the registry in your .npmrc",
        "E401" | "E403" => "npm's registry refused. Check the sign-in in your .npmrc",
        "EACCES" | "EPERM" | "EROFS" => {
            "npm may not write to its cache or to Sennight's data folder"
        }
        "ENOSPC" => "The disk is full",
        _ => {
            let said = errors.iter().find(|line| !line.is_empty() && !line.starts_with("code "));
            return format!("npm failed. {}", said.map_or("", String::as_str));
        }
    };
    format!("{cause} ({code}).")
}
