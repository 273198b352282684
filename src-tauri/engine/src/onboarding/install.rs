//! Installs an offered agent, or a built-in one's adapter, into our data folder.

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use home::Profile;
use model::{AgentInfo, AgentState, Code, Context, Error, Receipt, Result};
use os::processes;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{check, in_spare_space};
use crate::locate::{self, Located, NODE_MAJOR};
use crate::seat::Seat;
use crate::spaces::Spaces;

const PATIENCE: Duration = Duration::from_secs(60);

static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn install(spaces: &Arc<Spaces>, name: &str) -> Result<AgentInfo> {
    let profile = spaces.context.config.profile(name)?;
    let package = locate::package(&profile).ok_or_else(|| {
        Error::invalid(format!("Sennight has nothing to install for {}.", agents::title(&profile)))
    })?;
    let (owned, installed) = (spaces.clone(), profile.clone());
    let installing = in_spare_space(spaces, |seat| async move {
        let _one_at_a_time = INSTALLING.lock().await;
        npm_install(&owned, &installed, package, &seat).await?;
        unpack(&owned, &installed, &seat).await
    });
    if let Err(error) = installing.await {
        let error = error.while_trying(format!("Could not install {package}"));
        let state = match agents::offer_of(&profile) {
            Some(_) => AgentState::Missing,
            None => AgentState::NeedsAdapter,
        };
        spaces.roster.set_state(&profile, state, Some(error.message.clone()));
        return Err(error);
    }
    check(spaces, name, None).await
}

/// Removes our own copy of an offered agent, if there is one.
pub async fn uninstall(spaces: &Spaces, name: &str) -> Result<()> {
    if agents::OFFERS.iter().any(|offer| offer.name() == name) {
        let (folder, _one_at_a_time) =
            (spaces.context.paths.adapter(name), INSTALLING.lock().await);
        // What can't be removed holds nothing of the user's.
        let remove = move || os::change::remove::tree(&folder, &mut Receipt::default());
        tokio::task::spawn_blocking(remove).await?;
    }
    Ok(())
}

/// An agent may unpack itself on its first run. Under a layer it would do so for every chat.
async fn unpack(spaces: &Spaces, profile: &Profile, seat: &Seat) -> Result<()> {
    if agents::offer_of(profile).is_none() {
        return Ok(());
    }
    let Located { program, user } = spaces.roster.locate_outside(profile).await?;
    let mut command = std::process::Command::new(program);
    command.arg("--version").current_dir(user.home()).env_clear().envs(user.iter());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = processes::spawn(&mut command, seat.space.new_mark())?;
    // The handshake that follows reports an agent that doesn't work, and the purge ends this one.
    let _ = tokio::time::timeout(PATIENCE, tokio::task::spawn_blocking(move || child.wait())).await;
    Ok(())
}

async fn npm_install(spaces: &Spaces, profile: &Profile, package: &str, seat: &Seat) -> Result<()> {
    let progress =
        |text: String| spaces.roster.set_state(profile, AgentState::Installing, Some(text));
    progress(format!("Installing {package}…"));
    let mut user = spaces.roster.locator.user.with_shell().await.env.clone();
    spaces.roster.locator.prefer_node(&mut user, NODE_MAJOR, agents::title(profile)).await?;
    let npm = locate::find("npm".as_ref(), &user.search_path(), &user.home())
        .ok_or_else(|| Error::new(Code::NeedsSetup, "npm was not found. It comes with Node."))?;
    let folder = spaces.context.paths.adapter(&profile.name);
    os::change::create_folder(&folder)?;

    let mut command = std::process::Command::new(npm);
    command.args(["install", "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund"]);
    command.args(["--no-update-notifier", "--loglevel=http", "--fetch-retries=0", "--prefix"]);
    // Otherwise npm drops a command that a package shares with its builds for other systems.
    let global = agents::offer_of(profile).map(|_| "--global");
    command
        .arg(&folder)
        .args(global)
        .arg(package)
        .current_dir(&folder)
        .env_clear()
        .envs(user.iter());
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
