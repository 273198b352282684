//! A saved chat in its agent's own terminal interface: the side of `run --quick` and `resume`.
//!
//! The command furnishes the seat itself, so the agent carries on if the engine quits.

use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::process::Child;
use std::sync::Arc;

use agents::{Agent, Meant};
use home::Profile;
use model::{Context, Error, Lent, Receipt, Result};
use os::environment::Environment;
use os::files::resolved;
use os::processes::Grace;

use crate::config::ConfigFile;
use crate::manager::{Setup, SpaceManager};
use crate::seat::{Occupant, Seat, SeatServices, Seated};
use crate::space::Space;

/// A command that starts a built-in agent.
pub struct AgentCommand {
    pub agent: &'static dyn Agent,
    program: Vec<OsString>,
    arguments: Vec<OsString>,
}

impl AgentCommand {
    /// The variables of a leading `env` go into `user`.
    pub fn read(command: &[OsString], user: &mut Environment) -> Result<Self> {
        let command = home::fold_env(user, command);
        let name = home::program_of(command);
        let agent = agents::ALL.iter().copied().find(|it| it.recipe().programs.contains(&&*name));
        let at = command.iter().position(|it| home::program_of(std::slice::from_ref(it)) == name);
        let Some((agent, at)) = agent.zip(at) else {
            let names: Vec<_> = agents::ALL.iter().map(|agent| agent.name()).collect();
            return Err(Error::invalid(format!(
                "A quick chat in a terminal needs one of {}, and {name} is none of them. Without \
                 --quick, any command runs in incognito.",
                names.join(", ")
            )));
        };
        let (program, arguments) = command.split_at(at + 1);
        Ok(Self { agent, program: program.to_vec(), arguments: arguments.to_vec() })
    }

    /// The account whose folder the command's variable names or, with none set, that of `dir`.
    /// With it comes why no chat in `dir` is saved, if none is.
    pub fn place(&self, setup: &Setup, dir: &Path) -> Result<(Profile, Option<String>)> {
        let file = ConfigFile::new(setup.paths.config_file());
        let (config, user) = (file.load_if_sound()?, &setup.user);
        let rule = config.folders.rule(dir, user);
        let named = user.get(self.agent.recipe().variable).map(|it| resolved(&user.expand(it)));
        let is_meant = |profile: &Profile| match (&named, &profile.account) {
            _ if profile.agent != Some(self.agent.name()) => false,
            (Some(named), Some(account)) => *named == resolved(&user.expand(&account.folder)),
            (Some(_), None) => false,
            (None, _) => rule.agent.as_ref() == Some(&profile.name),
        };
        let profile = config.profiles().into_iter().find(is_meant);
        Ok((profile.map_or_else(|| file.profile(self.agent.name()), Ok)?, rule.incognito))
    }

    /// Which session it goes back to, if any.
    pub fn meant(&self) -> Option<Meant> {
        Some(self.agent.resuming()?.read(&self.arguments)?.meant)
    }
}

/// What is to run in a chat.
pub enum ToRun {
    Command(AgentCommand),
    /// The chat's own agent, with these arguments.
    Resume(Vec<OsString>),
}

/// Call [`Self::leave`].
pub struct BorrowedChat {
    seated: Seated,
    services: Arc<SeatServices>,
    lock: File,
}

impl BorrowedChat {
    /// Call it in a runtime. It blocks.
    pub fn open(setup: Setup, lent: &Lent, lock: File, to_run: ToRun) -> Result<Self> {
        let (mut user, space) = (setup.user.clone(), Space::saved(&setup.paths, lent.chat.id));
        let spaces =
            SpaceManager::new(setup, Err(Error::failed("The engine has the saved chats.")));
        let mut profile = spaces.context.config.profile(&lent.chat.agent)?;
        let unknown = || Error::invalid("This chat's agent has no terminal interface.");
        let agent = agents::of(&profile).ok_or_else(unknown)?;
        let resuming = agent.resuming().ok_or_else(unknown)?;
        let seat = Seat::new(space, (!lent.chat.scratch).then(|| lent.chat.folder.clone()));

        let (program, arguments) = match to_run {
            ToRun::Command(AgentCommand { program, arguments, .. }) => (program, arguments),
            ToRun::Resume(arguments) => {
                profile.set_variables(&mut user);
                let own = profile.command.first().map(|program| [user.expand(program).into()]);
                let own = own.filter(|own| home::program_of(own) == agent.name());
                (Vec::from(own.unwrap_or([agent.name().into()])), arguments)
            }
        };
        crate::account_folder::choose(lent.account_folder.as_deref(), &profile, &mut user);
        let resume = resuming.with(&arguments);
        // A chat can have several sessions, after a command such as `/clear`.
        let sessions = home::sessions(&seat.home).into_iter().map(|session| session.id);
        let named = sessions.into_iter().find(|id| resume.meant == Meant::Named(id.clone()));
        let arguments = named.or(lent.session.clone()).map_or(arguments, |id| resume.of(&id));
        // So that what the profile shares comes in.
        profile.command = vec![agent.name().to_owned()];

        let services = spaces.services.clone();
        // After a kill, the chat stays locked until the guardian has ended its agent.
        services.guardian.share_lock(Some(lock.try_clone()?));
        let command = [program, arguments].concat();
        let seated = seat.furnish(Occupant::Command(&[profile], &command), user, &services);
        Ok(Self { seated: seated.context("Nothing was started")?, services, lock })
    }

    /// Take it between `chat_lend` and hanging up.
    pub fn lock(setup: &Setup, lent: &Lent) -> Result<File> {
        let lock = Space::saved(&setup.paths, lent.chat.id).lock_for_terminal();
        lock.context("Could not lock the chat's folder")
    }

    /// What the user should know before the agent starts.
    pub fn notices(&self) -> &[String] {
        &self.seated.home.notices
    }

    pub fn program(&self) -> &OsString {
        &self.seated.command[0]
    }

    pub fn spawn(&self) -> std::io::Result<Child> {
        let work = self.seated.seat.work();
        let mut command = self.seated.in_terminal();
        if std::env::current_dir().ok().as_ref() != Some(&work) {
            command.current_dir(&work).env("PWD", &work);
        }
        os::processes::spawn_in_terminal(&mut command, self.seated.mark)
    }

    /// Ends what the agent left running, and hands back its sign-ins. The chat returns to the
    /// engine when the lock is dropped. It blocks.
    pub fn leave(self) -> (Receipt, File) {
        let held = self.seated.seat.space.held();
        let mut receipt = self.seated.leave(Grace::Full);
        held.list_on(&mut receipt);
        self.services.guardian.share_lock(None);
        (receipt, self.lock)
    }
}
