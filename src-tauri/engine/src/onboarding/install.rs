//! Installs an agent's adapter into our data folder.

use std::process::Stdio;
use std::sync::Arc;

use home::Profile;
use model::{AgentInfo, AgentState, Code, Context, Error, Result};
use os::processes;
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{check, in_spare_space};
use crate::locate::{self, NODE_MAJOR};
use crate::seat::Seat;
use crate::spaces::Spaces;

static INSTALLING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

pub async fn install(spaces: &Arc<Spaces>, name: &str) -> Result<AgentInfo> {
    let profile = spaces.context.config.profile(name)?;
    let package = locate::adapter(&profile).ok_or_else(|| {
        Error::invalid(format!("{} has no adapter to install.", agents::title(&profile)))
    })?;
    let (owned, installed) = (spaces.clone(), profile.clone());
    let installing = in_spare_space(spaces, |seat| async move {
        let _one_at_a_time = INSTALLING.lock().await;
        npm_install(&owned, &installed, package, &seat).await
    });
    if let Err(error) = installing.await {
        let error = error.while_trying(format!("Could not install {package}"));
        spaces.roster.set_state(&profile, AgentState::NeedsAdapter, Some(error.message.clone()));
        return Err(error);
    }
    check(spaces, name, None).await
}

async fn npm_install(spaces: &Spaces, profile: &Profile, package: &str, seat: &Seat) -> Result<()> {
    let progress =
        |text: String| spaces.roster.set_state(profile, AgentState::Installing, Some(text));
    progress(format!("Installing {package}…"));
    let mut user = spaces.roster.locator.user.with_shell().await.env.clone();
    spaces.roster.locator.prefer_node(&mut user, NODE_MAJOR, "The adapter").await?;
    let npm = locate::find("npm".as_ref(), &user.search_path(), &user.home())
        .ok_or_else(|| Error::new(Code::NeedsSetup, "npm was not found. It comes with Node."))?;
    let folder = spaces.context.paths.adapter(&profile.name);
    os::change::create_folder(&folder)?;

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
