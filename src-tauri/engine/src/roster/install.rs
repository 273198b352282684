//! Installs an agent's adapter into our data folder.

use std::process::Stdio;
use std::sync::Arc;

use home::Profile;
use model::{AgentInfo, AgentState, Code, Context, Error, Result};
use os::{paths, processes};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::{announce, check, in_spare_space, info};
use crate::agent::Seat;
use crate::agent::locate::{
    NODE_MAJOR, {self},
};
use crate::hub::Hub;

pub async fn install(hub: &Arc<Hub>, name: &str) -> Result<AgentInfo> {
    let profile = hub.config.profile(name)?;
    let package = locate::adapter(&profile).ok_or_else(|| {
        Error::invalid(format!("{} has no adapter to install.", agents::title(&profile)))
    })?;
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
    check(hub, name, None).await
}

async fn npm_install(hub: &Hub, profile: &Profile, package: &str, seat: &Seat) -> Result<()> {
    let progress =
        |text: String| announce(hub, profile, info(profile, AgentState::Installing, Some(text)));
    progress(format!("Installing {package}…"));
    let mut user = hub.user.with_shell().await.env.clone();
    locate::prefer_node(hub, &mut user, NODE_MAJOR, "The adapter").await?;
    let npm = locate::find("npm".as_ref(), &user.search_path(), &user.home())
        .ok_or_else(|| Error::new(Code::NeedsSetup, "npm was not found. It comes with Node."))?;
    let folder = hub.paths.adapter(&profile.name);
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
