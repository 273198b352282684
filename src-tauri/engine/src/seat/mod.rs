//! One agent's, shell's or command's place in a space. Each lives the same way: its seat is
//! furnished, it starts, and when it leaves its processes are ended and its sign-ins handed back.

mod add_ons;
mod cover;
mod places;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use home::{Plan, PrivateHome, Profile};
use model::{Context, Error, LocalModel, Receipt, Result};
use os::environment::{Environment, SPACE_VAR};
use os::processes::{self, Grace, Mark};

pub use self::add_ons::SpacesAddOns;
use self::cover::Cover;
pub use self::places::temp_of;
use crate::blocking::blocking;
use crate::space::guardian::Guardian;
use crate::space::layers::{Layers, OpenLayer};
use crate::space::{Space, erase};

#[derive(Clone)]
pub struct Seat {
    pub space: Space,
    pub home: PathBuf,
    /// The folder that the user chose to work in, if any.
    pub folder: Option<PathBuf>,
    /// Set if its occupant may reach this model and nothing else. So it is in every seat of a
    /// local window or run.
    pub local: Option<LocalModel>,
}

pub enum Occupant<'a> {
    Agent(&'a Profile),
    /// The user's shell. It may start any of these agents, and so may a command.
    Shell(&'a [Profile]),
    /// One for sudo and snaps, which stays out of its space's layer.
    ShellWithoutLayer(&'a [Profile]),
    Command(&'a [Profile], &'a [OsString]),
}

/// What every seat relies on.
pub struct SeatServices {
    pub guardian: Guardian,
    pub layers: Layers,
    pub add_ons: SpacesAddOns,
}

/// A furnished seat. Start its occupant with `home.env`, `mark` and [`Seated::enter`], and call [`Seated::leave`].
pub struct Seated {
    pub seat: Seat,
    pub mark: Mark,
    pub home: PrivateHome,
    /// What to run for a shell or a command.
    pub command: Vec<OsString>,
    pub layer: Option<Arc<OpenLayer>>,
    services: Arc<SeatServices>,
}

impl Seat {
    pub fn new(space: Space, folder: Option<PathBuf>) -> Self {
        Self { home: space.new_home(), space, folder, local: None }
    }

    pub fn work(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| self.space.work())
    }

    /// It blocks.
    pub fn furnish(
        mut self,
        occupant: Occupant,
        mut user: Environment,
        services: &Arc<SeatServices>,
    ) -> Result<Seated> {
        self.local = self.local.or(services.layers.wishes(self.space.id).local);
        if self.local.is_none() && self.space.is_tagged_as_local() {
            return Err(Error::invalid("A local chat goes on only in the window, or with `ask`."));
        }
        let work = self.work();
        self.space.create_folders()?;
        self.space.check_room()?;
        if !work.is_dir() {
            return Err(Error::failed(format!("The folder {} no longer exists.", work.display())));
        }
        os::change::create_folder(&self.home)
            .context(format!("Could not make {}", self.home.display()))?;
        // An earlier occupant's changes, before fresh copies take their place.
        let mut earlier = Receipt::new(self.space.id);
        erase::hold_changes(&self.space, &[], std::slice::from_ref(&self.home), &mut earlier);
        if let Some(failure) = earlier.failed.first() {
            return Err(Error::failed(format!("{}: {}", failure.path.display(), failure.reason)));
        }
        user.set(SPACE_VAR, self.space.id.to_string());
        services.guardian.watch(&self.space)?;
        let (space, owned) = (self.space.clone(), services.clone());
        self.furnish_home(occupant, &user, owned).inspect_err(|_| {
            if !space.incognito {
                services.put_away(&space, &mut earlier);
            }
        })
    }

    fn furnish_home(
        self,
        occupant: Occupant,
        user: &Environment,
        services: Arc<SeatServices>,
    ) -> Result<Seated> {
        let work = self.work();
        let local = self.local.as_ref().map(crate::local::check).transpose()?;
        let (add_ons, of_recorders) = services.add_ons.choose(&self, &occupant, user);
        let mut additions = services.layers.additions(self.space.id, user)?;
        additions.recorders.clone_from(&add_ons.recorders);
        let Cover { layer, layered, notices } =
            cover::arrange(&self, &occupant, (user, &additions), &services.layers)?;
        let plan = Plan {
            recipes: &agents::RECIPES,
            table: &agents::TABLE,
            records: &additions.records,
            layer: layered.as_ref(),
            user,
            home: &self.home,
            work: &work,
            scratch: self.folder.is_none(),
            incognito: self.space.incognito,
            add_ons: &add_ons,
            local: local.as_ref(),
        };
        let (mut home, command) = match occupant {
            Occupant::Agent(profile) => (home::for_agent(&plan, profile)?, Vec::new()),
            Occupant::Shell(profiles) | Occupant::ShellWithoutLayer(profiles) => {
                home::for_shell(&plan, profiles)?
            }
            Occupant::Command(profiles, command) => home::for_command(&plan, profiles, command)?,
        };
        home.notices.extend(notices.into_iter().chain(of_recorders));
        home.notices.extend(local.and_then(|local| local.notice));
        let mark = self.space.new_mark();
        Ok(Seated { seat: self, mark, home, command, layer, services })
    }
}

impl SeatServices {
    /// A saved chat has a layer and a guardian only while its agent runs.
    fn put_away(&self, space: &Space, receipt: &mut Receipt) {
        erase::put_away(space, &self.layers.close(space.id), receipt);
        self.guardian.release(space);
    }
}

impl Seated {
    /// Its command, with this process's stdio.
    pub fn in_terminal(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env_clear().envs(self.home.env.iter());
        command
    }

    /// Has the command start in the layer, if there is one.
    pub fn enter(&self, command: &mut Command) -> std::io::Result<()> {
        self.layer.iter().try_for_each(|open| open.layer.enter(command, &self.seat.work()))
    }

    /// It blocks. The private home stays, for the next occupant or the purge.
    pub fn leave(self, grace: Grace) -> Receipt {
        let Self { seat, mark, home, services, .. } = self;
        let mut receipt = Receipt::new(seat.space.id);
        erase::end_processes(&seat.space, mark, grace, &mut receipt);
        drop(home);
        if seat.space.incognito {
            home::hand_back(&agents::RECIPES, &seat.home, &mut receipt);
        } else {
            services.put_away(&seat.space, &mut receipt);
        }
        receipt
    }
}

/// The programs with the mark, such as a dev server, that would end with their agent or shell.
pub fn tools(mark: Option<Mark>) -> BTreeSet<String> {
    mark.map(|mark| blocking(|| processes::tools(mark))).unwrap_or_default()
}
