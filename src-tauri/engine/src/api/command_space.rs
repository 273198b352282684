//! The space of one `sennight run`.
//!
//! It has a small engine of its own, with no database, so that it needs no running app and an
//! `ask` started inside it can still join it.

use std::ffi::OsString;
use std::process::{Child, Command};

use home::{
    PrivateHome, {self},
};
use model::{Error, Receipt, Result};
use os::processes;
use tokio::task::JoinHandle;

use super::{Engine, Setup};
use crate::agent::Seat;
use crate::hub::Hub;
use crate::purge;
use crate::socket::server;
use crate::space::Space;

pub struct CommandSpace {
    engine: Engine,
    space: Space,
    home: PrivateHome,
    command: Vec<OsString>,
    leftovers: JoinHandle<()>,
}

impl CommandSpace {
    pub async fn open(setup: Setup, command: &[OsString]) -> Result<Self> {
        let user = setup.user.clone();
        let hub = Hub::new(
            setup,
            Err(Error::failed("Saved chats are out of reach inside `sennight run`.")),
            false,
        );
        let loaded = hub.config.load();
        // A profile that we can't read may hold the recipe that this command needs.
        loaded.problem.map_or(Ok(()), |problem| Err(Error::failed(problem)))?;
        let space = hub.open_incognito(false, None)?;
        let (engine, _) = Engine::new(hub.clone(), Vec::new());
        let prepare = || {
            let seat = Seat {
                home: space.new_home(),
                space: space.clone(),
                // A command can run in a folder that has been deleted.
                folder: std::env::current_dir().ok(),
            };
            seat.furnish(&user, |plan| home::for_command(plan, &loaded.config.profiles(), command))
        };
        let (home, command) = match prepare() {
            Ok(prepared) => prepared,
            Err(error) => {
                engine.shut_down().await;
                return Err(error);
            }
        };
        // If the path is too long for a socket, an `ask` in there is refused, and all else works.
        if let Ok(listener) = server::listen(&hub.paths.run_socket(space.id)) {
            tokio::spawn(server::serve(engine.clone(), listener));
        }
        let leftovers = tokio::spawn(async move { purge::leftovers(&hub).await });
        Ok(Self { engine, space, home, command, leftovers })
    }

    /// Starts the command here, with this process's stdio, terminal and process group.
    pub fn spawn(&self) -> std::io::Result<Child> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).env_clear().envs(self.home.env.iter());
        processes::spawn_in_terminal(&mut command, self.space.new_mark())
    }

    pub async fn close(self) -> Vec<Receipt> {
        let receipts = self.engine.shut_down().await;
        drop(self.leftovers.await);
        self.engine.stopped().await;
        receipts
    }
}
