//! Most of an `ask` is its agent starting. So after one, the next one's agent is started early, in
//! a space that has no chat yet and is listed nowhere.

use std::sync::Arc;

use home::add_ons::Found;
use model::{AddOnKind, ChatId, LocalModel, Result, SpaceId};
use os::environment::Environment;
use tokio::sync::Mutex;

use super::{Opening, SpaceManager};
use crate::blocking::blocking;
use crate::chat::{IDLE_TIME, Prepared};
use crate::seat::Seat;
use crate::space::Space;
use crate::space::layers::Wishes;
use crate::store::Record;

/// A chat in a scratch folder that a command asked for, and may ask for again.
pub struct Likely {
    pub agent: String,
    pub incognito: bool,
    pub caller: Option<Environment>,
}

/// It is locked while the agent is being started, so whoever wants it waits for that.
#[derive(Default)]
pub struct Slot(Mutex<Option<Spare>>);

struct Spare {
    agent: Prepared,
    variables: Environment,
}

/// It would run for a chat that may never happen, and what it says would be stale.
fn is_session_hook(found: &Found) -> bool {
    found.kind == AddOnKind::Hook && ["SessionStart", "SessionEnd"].contains(&&*found.name)
}

impl SpaceManager {
    /// Replaces the spare, and ends the new one if it goes unused.
    pub fn keep_spare(self: &Arc<Self>, likely: Likely) {
        let spaces = self.clone();
        self.context.runtime.spawn(async move {
            let Ok(Some(id)) = spaces.replace_spare(likely).await else { return };
            let (stopping, weak) = (spaces.context.stopping.clone(), Arc::downgrade(&spaces));
            let clock = spaces.context.clock.clone();
            drop(spaces);
            // By the wall clock, which runs on while the machine sleeps.
            stopping.run_until_cancelled(clock.sleep_until(clock.now() + IDLE_TIME)).await;
            if let Some(spaces) = weak.upgrade().filter(|_| !stopping.is_cancelled()) {
                let unused = spaces.take_spare(|spare| spare.agent.seat.space.id == id).await;
                spaces.dismiss_later(unused);
            }
        });
    }

    async fn replace_spare(self: &Arc<Self>, likely: Likely) -> Result<Option<SpaceId>> {
        let profile = self.context.config.profile(&likely.agent)?;
        // Only a recipe tells which settings an agent has read.
        let Some(agent) = agents::of(&profile) else { return Ok(None) };
        let variables = self.roster.locator.user.settled(likely.caller.clone()).await;
        let scratch = self.context.paths.chats();
        let add_ons = blocking(|| {
            home::find_add_ons(&[agent.recipe()], &variables, Some(&profile), &scratch)
        });
        if add_ons.iter().any(|(_, found)| is_session_hook(found)) {
            return Ok(None);
        }
        let mut slot = self.spare.0.lock().await;
        self.context.check_running()?;
        self.dismiss_later(slot.take().map(|old| old.agent));
        let space = if likely.incognito {
            self.open_incognito(Opening { caller: likely.caller.clone(), ..Opening::default() })?
        } else {
            let record = Record::new(ChatId::new_v4(), &likely.agent, self.context.clock.now());
            self.store()?.hold_place(&record)?;
            Space::saved(&self.context.paths, record.id)
        };
        let (id, seat) = (space.id, Seat::new(space, None));
        let started = Prepared::start(&self.roster, profile, likely.caller, seat).await;
        *slot = Some(Spare { agent: started.inspect_err(|_| self.purge_later(id))?, variables });
        self.pool.make_room(true);
        Ok(Some(id))
    }

    async fn take_spare(&self, wanted: impl FnOnce(&mut Spare) -> bool) -> Option<Prepared> {
        let mut slot = self.spare.0.lock().await;
        let taken = slot.take_if(wanted)?;
        self.pool.make_room(false);
        Some(taken.agent)
    }

    async fn spare_for(&self, incognito: bool, caller: Option<Environment>) -> Option<Prepared> {
        let variables = self.roster.locator.user.settled(caller).await;
        let fits = |spare: &mut Spare| {
            spare.agent.seat.space.incognito == incognito && spare.variables == variables
        };
        self.take_spare(fits).await
    }

    /// An incognito space with no window. It may have an agent waiting in it.
    pub async fn open_for_command(
        &self,
        caller: Option<Environment>,
        local: Option<LocalModel>,
    ) -> Result<SpaceId> {
        if local.is_none()
            && let Some(agent) = self.spare_for(true, caller.clone()).await
        {
            let id = agent.seat.space.id;
            *self.incognito(id)?.waiting.lock() = Some(agent);
            return Ok(id);
        }
        let wishes = Wishes { local, ..Wishes::default() };
        Ok(self.open_incognito(Opening { caller, wishes, ..Opening::default() })?.id)
    }

    /// The agent for a new chat in a scratch folder, if one is waiting and nothing has changed.
    pub(super) async fn claim_spare(
        self: &Arc<Self>,
        profile: &home::Profile,
        space: Option<SpaceId>,
        caller: Option<Environment>,
    ) -> Result<Option<Prepared>> {
        if let Some(space) = space {
            return Ok(self.incognito(space)?.waiting.lock().take_if(|it| it.is_as_new(profile)));
        }
        let mut spare = self.spare_for(false, caller).await;
        self.dismiss_later(spare.take_if(|agent| !agent.is_as_new(profile)));
        Ok(spare)
    }

    /// For quitting, which waits for the purges' tasks. Returns the space that it is purging.
    pub(super) async fn end_spare(self: &Arc<Self>) -> Option<SpaceId> {
        let agent = self.take_spare(|_| true).await?;
        let id = agent.seat.space.id;
        self.dismiss_later(Some(agent));
        Some(id)
    }

    /// It has copies of what the user's agent had noted of their chats, so it goes after an erasure.
    pub async fn discard_spare(self: &Arc<Self>) {
        if let Some(agent) = self.take_spare(|_| true).await {
            drop(self.purges.tasks.spawn(self.clone().dismiss(agent)).await);
        }
    }

    pub(super) fn dismiss_later(self: &Arc<Self>, agent: Option<Prepared>) {
        let Some(agent) = agent else { return };
        self.purges.tasks.spawn(self.clone().dismiss(agent));
    }

    async fn dismiss(self: Arc<Self>, agent: Prepared) {
        let id = agent.seat.space.id;
        agent.stop().await;
        // A failure is shown and tried again, like any other.
        drop(self.purge_unused(id).await);
    }
}
