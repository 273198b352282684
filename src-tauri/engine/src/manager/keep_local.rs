//! Which chats are local. What has been local stays so, in every copy.

use std::sync::Arc;

use model::{Error, LocalModel, LocalServer, Result};
use os::environment::Environment;
use tokio::task::spawn_blocking;

use super::{NewChat, Source, SpaceManager};
use crate::local;

impl SpaceManager {
    pub async fn local_servers(&self, caller: Option<Environment>) -> Result<Vec<LocalServer>> {
        let (user, context) = (self.roster.locator.user.of(caller).await, self.context.clone());
        Ok(spawn_blocking(move || local::list(&context.config, &user)).await?)
    }

    /// The model that a request names, if it asks for a local chat at all.
    pub async fn local_model(
        self: &Arc<Self>,
        name: Option<String>,
        caller: Option<Environment>,
    ) -> Result<Option<LocalModel>> {
        let Some(name) = name else { return Ok(None) };
        self.check_layer(None, caller.clone()).await.map_err(local::not_started)?;
        let (user, context) = (self.roster.locator.user.of(caller).await, self.context.clone());
        spawn_blocking(move || local::choose(&name, &context.config, &user).map(Some)).await?
    }

    /// A window's tabs share their files and their network, so all are local or none is.
    pub(super) fn local_for(&self, new: &NewChat) -> Result<Option<LocalModel>> {
        let wanted = new.wanted_local()?;
        let Some(space) = new.space else { return Ok(wanted) };
        match (self.incognito(space)?.opening.wishes.local.clone(), wanted) {
            (None, Some(_)) => Err(Error::invalid(
                "A local chat can't be in an incognito window or run that has the network. Start \
                 one with --local.",
            )),
            (Some(own), _) if new.local.as_ref().is_some_and(|asked| *asked != own) => {
                Err(Error::invalid(format!("This window reaches only {}.", own.name)))
            }
            (own, _) => Ok(own),
        }
    }
}

impl NewChat {
    /// The model that was asked for, or else that of the chat which is copied.
    pub fn wanted_local(&self) -> Result<Option<LocalModel>> {
        match &self.from {
            Some(Source::Chat(chat)) if self.local.is_none() => Ok(chat.record()?.details.local),
            _ => Ok(self.local.clone()),
        }
    }
}
