//! An agent's process in its seat.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use acp::{Listener, Peer, Streams};
use home::Profile;
use model::{Context, Receipt, Result};
use os::environment::Environment;
use os::processes::{self, Grace, Mark};
use tokio::task::spawn_blocking;

use crate::locate::Located;
use crate::seat::{Occupant, Seat, SeatServices, Seated};

/// Call [`Running::stop`].
pub struct Running {
    pub peer: Arc<Peer>,
    /// An agent that is no process has none.
    pub seated: Option<Seated>,
}

impl Running {
    /// Don't cancel this midway: the private home would be made after the purge that followed.
    pub async fn start(
        profile: Profile,
        Located { program, mut user }: Located,
        seat: Seat,
        services: Arc<SeatServices>,
        listener: Arc<impl Listener>,
    ) -> Result<Self> {
        let task = spawn_blocking(move || {
            let work = seat.work();
            // Before the seat is covered, so that a layer has this account's folder too.
            profile.account.iter().for_each(|account| account.choose(&mut user));
            let seated = seat.furnish(Occupant::Agent(&profile), user, &services)?;
            let mut command = command(&profile, &program, &seated.home.env, &work);
            let entered = seated.enter(&mut command).map_err(Into::into);
            match entered.and_then(|()| spawn(&profile, command, seated.mark, listener)) {
                Ok(peer) => Ok(Self { peer: Arc::new(peer), seated: Some(seated) }),
                Err(error) => {
                    seated.leave(Grace::Full);
                    Err(error)
                }
            }
        });
        task.await?
    }

    /// Lets it finish renewing a sign-in and put its session away first. Whatever is asked, an
    /// agent gets the full grace if it could be renewing one, or has locks to remove on the disk.
    pub async fn stop(self, grace: Grace) -> Receipt {
        let Self { peer, mut seated } = self;
        let renewal = seated.as_mut().and_then(|seated| seated.home.renewal.take());
        let asked = peer.clone();
        let is_settled = spawn_blocking(move || {
            let is_idle = !asked.may_be_renewing();
            renewal.is_some_and(|renewal| !renewal.wait(|| asked.may_be_renewing()) && is_idle)
        });
        let is_covered = seated.as_ref().is_some_and(|seated| seated.layer.is_some());
        let may_hurry = is_settled.await.unwrap_or_default() && is_covered;
        let grace = if may_hurry { grace } else { Grace::Full };
        peer.close_session().await;
        let left = spawn_blocking(move || seated.map(|seated| seated.leave(grace)));
        left.await.ok().flatten().unwrap_or_default()
    }
}

pub fn command(profile: &Profile, program: &Path, env: &Environment, folder: &Path) -> Command {
    let mut command = os::shims::command(program, env);
    command.args(&profile.command[1..]).current_dir(folder).env("PWD", folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn spawn(
    profile: &Profile,
    mut command: Command,
    mark: Mark,
    listener: Arc<impl Listener>,
) -> Result<Peer> {
    let child = processes::spawn(&mut command, mark)
        .context(format!("Could not start {}", command.get_program().display()))?;
    Ok(Peer::new(agents::title(profile), Streams::of(child)?, agents::quirks_of, listener))
}
