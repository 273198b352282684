//! Signs in through an agent's own ACP method.

use std::sync::Arc;

use super::{Deaf, check};
use crate::agent;
use crate::agent::locate::{self, locate};
use crate::hub::Hub;
use crate::model::{SpaceId, Terminal};
use crate::space::processes;
use crate::{Error, Result};

/// Runs with the user's real home, so that the login outlives every space, and outside them all,
/// since the browser that it may open is not ours to end. `viewer` is the incognito space, if
/// any, whose window will show the terminal.
pub async fn sign_in(
    hub: &Arc<Hub>,
    name: &str,
    method: &str,
    viewer: Option<SpaceId>,
) -> Result<Option<Terminal>> {
    let profile = hub.config.profile(name)?;
    let locate::Located { program, mut user } = locate(hub, &profile).await?;
    profile.env.iter().for_each(|(name, value)| user.set(name, value));
    // It exits when dropped, as its input closes.
    let agent =
        agent::spawn(&profile, &program, &user, &user.home(), processes::Mark::OUTSIDE, Deaf)?;
    agent.initialize().await?;
    let found = agent.sign_in_methods().into_iter().find(|offered| offered.choice.value == method);
    let found = found.ok_or_else(|| {
        Error::invalid(format!("{} has no sign-in method \"{method}\".", profile.title()))
    })?;
    let Some(terminal) = found.terminal else {
        agent.sign_in(method).await?;
        drop(agent);
        return check(hub, name).await.map(|_| None);
    };
    terminal.variables.iter().for_each(|(name, value)| user.set(name, value));
    let words = profile.command[1..].iter().chain(&terminal.arguments).map(Into::into);
    let command: Vec<_> = [program.into_os_string()].into_iter().chain(words).collect();
    hub.terminals.open_for_sign_in(viewer, &command, user).map(Some)
}
