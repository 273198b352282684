//! One agent's, shell's or command's place in a space. Each lives the same way: its seat is
//! furnished, it starts, and when it leaves its processes are ended and its sign-ins handed back.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use home::{Plan, PrivateHome, Profile};
use model::{Context, Error, Receipt, Result};
use os::environment::{Environment, SPACE_VAR};
use os::processes::{self, Mark};

use crate::blocking::blocking;
use crate::space::guardian::Guardian;
use crate::space::{Space, erase};

#[derive(Clone)]
pub struct Seat {
    pub space: Space,
    pub home: PathBuf,
    /// The folder that the user chose to work in, if any.
    pub folder: Option<PathBuf>,
}

pub enum Occupant<'a> {
    Agent(&'a Profile),
    /// The user's shell. It may start any of these agents, and so may a command.
    Shell(&'a [Profile]),
    Command(&'a [Profile], &'a [OsString]),
}

/// A furnished seat. Start its occupant with `home.env` and `mark`, and call [`Seated::leave`].
pub struct Seated {
    pub seat: Seat,
    pub mark: Mark,
    pub home: PrivateHome,
    /// What to run for a shell or a command.
    pub command: Vec<OsString>,
    guardian: Arc<Guardian>,
}

impl Seat {
    pub fn new(space: Space, folder: Option<PathBuf>) -> Self {
        Self { home: space.new_home(), space, folder }
    }

    pub fn work(&self) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| self.space.work())
    }

    /// It blocks.
    pub fn furnish(
        self,
        occupant: Occupant,
        mut user: Environment,
        guardian: &Arc<Guardian>,
    ) -> Result<Seated> {
        let work = self.work();
        self.space.create_folders()?;
        self.space.check_room()?;
        if !work.is_dir() {
            return Err(Error::failed(format!("The folder {} no longer exists.", work.display())));
        }
        os::change::create_folder(&self.home)
            .context(format!("Could not make {}", self.home.display()))?;
        user.set(SPACE_VAR, self.space.id.to_string());
        let plan = Plan {
            recipes: &agents::RECIPES,
            user: &user,
            home: &self.home,
            work: &work,
            scratch: self.folder.is_none(),
            incognito: self.space.incognito,
        };
        let (home, command) = match occupant {
            Occupant::Agent(profile) => (home::for_agent(&plan, profile)?, Vec::new()),
            Occupant::Shell(profiles) => home::for_shell(&plan, profiles)?,
            Occupant::Command(profiles, command) => home::for_command(&plan, profiles, command)?,
        };
        guardian.watch(&self.space)?;
        let (mark, guardian) = (self.space.new_mark(), guardian.clone());
        Ok(Seated { seat: self, mark, home, command, guardian })
    }
}

impl Seated {
    /// It blocks. The private home stays, for the next occupant or the purge.
    pub fn leave(self) -> Receipt {
        let Self { seat, mark, home, guardian, .. } = self;
        let mut receipt = Receipt::new(seat.space.id);
        erase::end_processes(&seat.space, mark, &mut receipt);
        drop(home);
        home::hand_back(&agents::RECIPES, &seat.home, &mut receipt);
        // An incognito space is watched for as long as it is open.
        if !seat.space.incognito {
            guardian.release(&seat.space);
        }
        receipt
    }
}

/// The programs with the mark, such as a dev server, that would end with their agent or shell.
pub fn tools(mark: Option<Mark>) -> BTreeSet<String> {
    mark.map(|mark| blocking(|| processes::tools(mark))).unwrap_or_default()
}
