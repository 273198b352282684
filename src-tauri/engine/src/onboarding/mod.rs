//! Gets an agent ready for its first chat: checks it, installs it or its adapter, and signs it in.

mod accounts;
mod install;
mod node;
mod sign_in;

use std::sync::Arc;

pub use accounts::{account_offers, add_account};
use acp::{Ask, Listener, Responder, Update};
pub use install::{install, uninstall};
use model::{AgentInfo, AgentState, Error, Result};
use os::environment::Environment;
pub use sign_in::sign_in;

use crate::manager::SpaceManager;
use crate::seat::Seat;

/// Makes a real handshake.
pub async fn check(
    spaces: &Arc<SpaceManager>,
    name: &str,
    caller: Option<Environment>,
) -> Result<AgentInfo> {
    let (profile, roster) = (spaces.context.config.profile(name)?, &spaces.roster);
    let located = match roster.locator.locate_afresh(&profile, caller).await {
        Ok(located) => located,
        Err(why) => return Ok(roster.set_unavailable(&profile, why)),
    };
    roster.set_state(&profile, AgentState::Checking, None);
    let (owned, shown, mut checked) = (spaces.clone(), profile.clone(), profile.clone());
    if !profile.has_recipe() {
        // A handshake has no text to protect, so any agent may make one.
        checked.home_env = Some("SENNIGHT_UNUSED_HOME".to_owned());
    }
    let handshake = in_throwaway_space(spaces, |seat| async move {
        let work = seat.work();
        let running = {
            let _held = owned.hold_incognito(seat.space.id).await?;
            owned.roster.run(&checked, located, seat, Arc::new(Deaf)).await?
        };
        let greeted = async {
            running.peer.initialize().await?;
            running.peer.new_session(&work).await.map(drop)
        };
        let agent = owned.roster.learn(&shown, &running.peer, greeted.await).await;
        running.stop(os::processes::Grace::Full).await;
        Ok(agent)
    });
    let failed = |error: Error| roster.set_state(&profile, AgentState::Failed, Some(error.message));
    Ok(handshake.await.unwrap_or_else(failed))
}

/// Lends `work` a space of its own, and purges it afterwards, even if the caller has gone.
async fn in_throwaway_space<T, F>(
    spaces: &Arc<SpaceManager>,
    work: impl FnOnce(Seat) -> F,
) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let space = spaces.open_incognito(Default::default())?;
    let (spaces, id) = (spaces.clone(), space.id);
    let work = work(Seat::new(space, None));
    let task = tokio::spawn(async move {
        let outcome = work.await;
        spaces.purge(id).await?;
        outcome
    });
    task.await?
}

/// For a handshake, which has nobody to show anything to.
struct Deaf;

impl Listener for Deaf {
    fn update(self: &Arc<Self>, _: Update) {}
    fn ask(self: &Arc<Self>, _: Ask, _: Responder) {}
}
