//! Starts agents and speaks ACP to them. No other module knows the protocol.

pub(crate) mod locate;
mod login_shell;
mod own_program;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use acp::{Listener, Peer, Streams};
use home::{
    Plan, PrivateHome, Profile, {self},
};
use locate::Located;
pub use login_shell::UserEnvironment;
use model::{Context, Error, Receipt, Result};
use os::environment::{Environment, SPACE_VAR};
use os::paths;
use os::processes::{
    Mark, {self},
};
use tokio::task::spawn_blocking;

use crate::hub::Hub;
use crate::purge;
use crate::space::Space;

/// Where in a space an agent runs.
#[derive(Clone)]
pub struct Seat {
    pub space: Space,
    pub home: PathBuf,
    /// The folder that the user chose to work in, if any.
    pub folder: Option<PathBuf>,
}

impl Seat {
    pub fn work(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| self.space.work())
    }

    /// Makes the private home's folder, and gives `prepare` the plan for filling it.
    pub fn furnish<T>(
        &self,
        user: &Environment,
        prepare: impl FnOnce(&Plan) -> Result<T>,
    ) -> Result<T> {
        let work = self.work();
        self.space.create_folders()?;
        self.space.check_room()?;
        if !work.is_dir() {
            return Err(Error::failed(format!("The folder {} no longer exists.", work.display())));
        }
        paths::create_private(&self.home)
            .context(format!("Could not make {}", self.home.display()))?;
        let mut user = user.clone();
        user.set(SPACE_VAR, self.space.id.to_string());
        let (scratch, incognito) = (self.folder.is_none(), self.space.incognito);
        prepare(&Plan {
            recipes: &agents::RECIPES,
            user: &user,
            home: &self.home,
            work: &work,
            scratch,
            incognito,
        })
    }
}

/// An agent's process, with everything that it has started. Call [`Running::stop`].
pub struct Running {
    pub agent: Arc<Peer>,
    seat: Seat,
    pub mark: Mark,
    home: PrivateHome,
}

impl Running {
    /// Don't cancel this midway: the private home would be made after the purge that followed.
    pub async fn start(
        hub: &Arc<Hub>,
        profile: &Profile,
        mut located: Located,
        seat: &Seat,
        listener: Arc<impl Listener>,
    ) -> Result<Self> {
        own_program::prefer(hub, profile, &mut located.user).await;
        let (hub, profile, seat) = (hub.clone(), profile.clone(), seat.clone());
        let task = spawn_blocking(move || {
            let home = seat.furnish(&located.user, |plan| home::for_agent(plan, &profile))?;
            hub.guardian.watch(&seat.space)?;
            let mark = seat.space.new_mark();
            let agent = spawn(&profile, &located.program, &home.env, &seat.work(), mark, listener)?;
            Ok(Self { agent: Arc::new(agent), seat, mark, home })
        });
        task.await?
    }

    /// What the user should know about how the agent was started, such as settings left out.
    pub fn notice(&self) -> Option<&str> {
        self.home.notice.as_deref()
    }

    /// Ends every process, then hands back any refreshed sign-in.
    pub async fn stop(self) -> Receipt {
        let Self { agent, seat, mark, mut home } = self;
        if let Some(renewal) = home.renewal.take() {
            let agent = agent.clone();
            drop(spawn_blocking(move || renewal.wait(|| agent.may_be_renewing())).await);
        }
        agent.close_session().await;
        let task = spawn_blocking(move || {
            let mut receipt = Receipt::new(seat.space.id);
            purge::end_processes(&seat.space, mark, &mut receipt);
            drop(home);
            home::hand_back(&agents::RECIPES, &seat.home, &mut receipt);
            receipt
        });
        task.await.unwrap_or_default()
    }
}

pub fn spawn(
    profile: &Profile,
    program: &Path,
    env: &Environment,
    folder: &Path,
    mark: Mark,
    listener: Arc<impl Listener>,
) -> Result<Peer> {
    let mut command = Command::new(program);
    command.args(&profile.command[1..]).env_clear().envs(env.iter());
    command.current_dir(folder).env("PWD", folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = processes::spawn(&mut command, mark)
        .context(format!("Could not start {}", program.display()))?;
    Ok(Peer::new(agents::title(profile), Streams::of(child)?, agents::quirks_of, listener))
}
