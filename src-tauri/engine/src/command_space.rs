//! The space of one `sennight run`.
//!
//! It has a small engine of its own, with no database, so that it needs no running app and an
//! `ask` started inside it can still join it.

use std::ffi::OsString;
use std::process::Child;

use model::{Error, Receipt, Result};
use os::processes;
use os::processes::Grace;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::api::Engine;
use crate::manager::{Opening, Setup, SpaceManager};
use crate::seat::{Occupant, Seat, Seated};
use crate::socket::server;
use crate::space::layers::Wishes;

pub struct CommandSpace {
    engine: Engine,
    seated: Seated,
    leftovers: JoinHandle<()>,
}

impl CommandSpace {
    /// `local` names a model as `chat_create` does.
    pub async fn open(
        setup: Setup,
        command: &[OsString],
        mut wishes: Wishes,
        local: Option<&str>,
    ) -> Result<Self> {
        let mut user = setup.user.clone();
        let command = home::fold_env(&mut user, command);
        let no_store = Error::failed("Saved chats are out of reach inside `sennight run`.");
        let spaces = SpaceManager::new(setup, Err(no_store));
        // A profile that we can't read may hold the recipe that this command needs.
        let profiles = spaces.context.config.load_if_sound()?.profiles();
        let choose = |name| crate::local::choose(name, &spaces.context.config, &user);
        wishes.local = local.map(choose).transpose()?;
        let space = spaces.open_incognito(Opening { wishes, ..Opening::default() })?;
        let socket = spaces.context.paths.run_socket(space.id);
        let (engine, _) = Engine::new(spaces.clone(), Vec::new());
        // A command can run in a folder that has been deleted.
        let seat = Seat::new(space, std::env::current_dir().ok());
        let seated =
            match seat.furnish(Occupant::Command(&profiles, command), user, &spaces.services) {
                Ok(seated) => seated,
                Err(error) => {
                    engine.shut_down().await;
                    return Err(error);
                }
            };
        // If the path is too long for a socket, an `ask` in there is refused, and all else works.
        if let Ok(listener) = server::listen(&socket) {
            tokio::spawn(server::serve(engine.clone(), listener));
        }
        let leftovers = tokio::spawn(async move { spaces.purge_leftovers(false).await });
        Ok(Self { engine, seated, leftovers })
    }

    /// What the user should know before the command starts.
    pub fn notices(&self) -> &[String] {
        &self.seated.home.notices
    }

    pub fn local(&self) -> Option<&model::LocalModel> {
        self.seated.seat.local.as_ref()
    }

    /// The likely cause, should the command fail.
    pub fn trouble(&self) -> Option<Error> {
        self.seated.layer.as_ref()?.layer.check().err()
    }

    /// Starts the command here, with this process's stdio, terminal and process group.
    pub fn spawn(&self) -> std::io::Result<Child> {
        let mut command = self.seated.in_terminal();
        self.seated.enter(&mut command)?;
        processes::spawn_in_terminal(&mut command, self.seated.mark)
    }

    pub async fn close(self) -> Vec<Receipt> {
        let Self { engine, seated, leftovers } = self;
        let left = spawn_blocking(|| seated.leave(Grace::Full)).await.unwrap_or_default();
        let mut receipts = engine.shut_down().await;
        if let Some(own) = receipts.iter_mut().find(|receipt| receipt.space == left.space) {
            own.add_ended(left);
        }
        drop(leftovers.await);
        engine.stopped().await;
        receipts
    }
}
