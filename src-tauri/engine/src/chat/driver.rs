//! The task that runs a conversation's agent: starts it, gives it each turn, and ends it.

use std::sync::Arc;
use std::time::Duration;

use acp::Peer;
use home::Profile;
use model::{Code, Entry, Error, Result};
use os::processes::Grace;
use tokio::time::sleep;

use super::delivery::Knows;
use super::turns::CANCELLED;
use super::{Conversation, Life};
use crate::roster;
use crate::running::Running;
use crate::seat::Seat;
use crate::store::Details;

/// How long an agent has to honour Stop before it is ended.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

impl Conversation {
    /// Runs from `Starting` until the chat is asleep or closed.
    pub(super) async fn drive(self: Arc<Self>) {
        self.pool.add(&self);
        loop {
            {
                let state = &mut *self.state.lock();
                state.session.problem = None;
                state.notices.clear();
                self.emit_session(state);
            }
            self.pool.trim();
            let mut running = None;
            let served = self.serve(&mut running).await;
            self.settle(served);
            if let Some(running) = running {
                self.end_agent(running).await;
            }
            if !self.state.lock().life.is_closed() {
                self.track_changes(false).await;
            }
            if !self.after_agent(&mut self.state.lock()) {
                return;
            }
        }
    }

    /// Resolves once the present agent is no longer wanted.
    pub(super) async fn retired(&self) {
        self.wait_for(|state| (!state.life.is_awake()).then_some(())).await;
    }

    /// Tells the user why the agent is going, if it was not meant to.
    fn settle(self: &Arc<Self>, served: Result<()>) {
        let state = &mut *self.state.lock();
        self.retire(state);
        self.save_new_entries(state);
        let Err(mut error) = served else { return };
        let in_layer = || state.layer.upgrade()?.layer.check().err();
        if let Some(full) = self.space.check_room().err().or_else(in_layer)
            && full != error
        {
            error.message = format!("{full}\n{error}");
        }
        state.session.problem = Some(error.clone());
        self.finish(state, Err(error));
        self.emit_session(state);
    }

    async fn end_agent(&self, running: Running) {
        let is_purged = self.space.incognito && self.state.lock().life.is_closed();
        let is_deleted = is_purged || self.record().is_err_and(|it| it.code == Code::NotFound);
        let lacks_recipe = self.state.lock().lacks_recipe;
        let is_last_use = is_deleted && lacks_recipe || self.is_forgetful();
        let refused = is_last_use && running.peer.delete_session().await.is_err();
        let mut receipt =
            running.stop(if is_purged { Grace::WhileBusy } else { Grace::Full }).await;
        if refused {
            receipt.keep(
                &self.space.root,
                "its agent did not delete its own copy of the chat when asked",
            );
        }
        if !receipt.failed.is_empty() {
            // It stays marked as live, so the next start tries again.
            tracing::warn!("an agent did not end cleanly");
        } else if let Err(error) = self.records.set_live(self.id, false) {
            tracing::warn!(%error, "could not note that an agent has ended");
        }
        let state = &mut *self.state.lock();
        if state.life.is_closed() {
            state.ended = receipt;
        }
    }

    /// One agent's life. `Ok` means that it was meant to end.
    async fn serve(self: &Arc<Self>, running: &mut Option<Running>) -> Result<()> {
        if !self.space.incognito {
            tokio::select! {
                biased;
                _ = self.pool.starts.read() => {}
                () = self.retired() => return Ok(()),
            }
        }
        let record = self.record()?;
        let profile = self.context.config.profile(&record.agent)?;
        let folder = record.details.folder.clone();
        let local = record.details.local.clone();
        let seat = Seat { space: self.space.clone(), home: self.home.clone(), folder, local };
        // The chat before has just shown that a spare's agent works, and asking again takes time.
        let is_spare = self.prepared.lock().is_some();
        let Some(started) = self.pool.source.start(self, &profile, seat.clone()).await? else {
            return Ok(());
        };
        self.state.lock().lacks_recipe = !profile.has_recipe();
        if let Some(seated) = &started.seated {
            let state = &mut *self.state.lock();
            state.mark = Some(seated.mark);
            state.layer = seated.layer.as_ref().map(Arc::downgrade).unwrap_or_default();
            seated.home.notices.iter().for_each(|notice| self.notify(state, notice.clone()));
        }
        let peer = running.insert(started).peer.clone();
        let talk = async {
            let opened = self.open_session(&peer, &seat, &record.details).await;
            // A local chat says nothing of the user's sign-in.
            if seat.local.is_none() && (!is_spare || opened.is_err()) {
                self.learn(&profile, &peer, opened.as_ref().map(drop));
            }
            self.take_turns(&peer, &profile, opened?).await
        };
        tokio::select! {
            biased;
            () = self.retired() => Ok(()),
            served = talk => served,
        }
    }

    /// Every window sees an agent's state, so a chat's other errors, which may quote it, stay out.
    fn learn(&self, profile: &Profile, agent: &Arc<Peer>, outcome: Result<(), &Error>) {
        if outcome.err().is_none_or(|error| error.code == Code::NeedsSignIn) {
            let told = |error: &Error| {
                if self.space.incognito { roster::signed_out(profile) } else { error.clone() }
            };
            self.pool.source.clone().learn(profile.clone(), agent.clone(), outcome.map_err(told));
        }
    }

    async fn open_session(
        &self,
        agent: &Arc<Peer>,
        seat: &Seat,
        details: &Details,
    ) -> Result<Knows> {
        agent.initialize().await?;
        let is_forgetful = self.is_forgetful();
        let mut reopened = None;
        if let Some(session) = details
            .session
            .as_ref()
            .filter(|_| !is_forgetful && self.is_safe_to_load(agent, details))
        {
            match agent.reopen_session(session, &seat.work()).await {
                Ok(options) => reopened = Some(options),
                Err(error) if agent.has_ended() => {
                    // Loading may be what killed it, so the next try goes without.
                    self.update(|record| record.details.session = None)?;
                    return Err(error);
                }
                // If it is signed out, a new session fails too, and with the true cause.
                Err(_) => {}
            }
        }
        let (knows, options) = match reopened {
            Some(options) => (Knows::Everything, options),
            None => {
                let options = agent.new_session(&seat.work()).await?;
                home::record_session(&self.home, agent.session().unwrap_or_default())?;
                (
                    Knows::Nothing { lost: !is_forgetful && details.session_started.is_some() },
                    options,
                )
            }
        };
        self.adopt(agent, options).await?;
        Ok(knows)
    }

    /// A saved chat's layer goes with its agent, and takes the session along. A local chat's
    /// built-in agent has one too, but keeps its session in its private home.
    fn is_forgetful(&self) -> bool {
        let state = self.state.lock();
        !self.space.incognito && state.lacks_recipe && state.layer.strong_count() > 0
    }

    fn is_safe_to_load(&self, agent: &Peer, details: &Details) -> bool {
        let minute = |time: jiff::Timestamp| time.as_second() / 60;
        !agent.quirks().overwrites_a_fresh_session
            || details.session_started.map(minute) != Some(minute(self.context.clock.now()))
    }

    async fn take_turns(
        self: &Arc<Self>,
        agent: &Arc<Peer>,
        profile: &Profile,
        mut knows: Knows,
    ) -> Result<()> {
        self.state.lock().note_use();
        loop {
            let next = self.wait_for(|state| {
                let turn =
                    state.turn.as_mut().filter(|turn| !turn.sent && state.life.is_awake())?;
                turn.sent = true;
                let next = (turn.number, turn.prompt.clone(), turn.stop.clone());
                state.life.turn_to(Life::Talking);
                self.show_notices(state);
                Some(next)
            });
            let (number, prompt, stop) = tokio::select! {
                biased;
                // With no turn running nothing is lost, and the next message starts it again.
                error = agent.ended() => return if self.is_running() { Err(error) } else { Ok(()) },
                next = next => next,
                () = self.idle_for_long(), if !self.space.incognito => return Ok(()),
            };
            self.track_changes(true).await;
            let given = async {
                if stop.is_cancelled() {
                    return Ok(CANCELLED.to_owned());
                }
                self.give_prompt(agent, &prompt, &mut knows).await
            };
            let ignored_stop = async {
                stop.cancelled().await;
                agent.cancel();
                sleep(STOP_PATIENCE).await;
            };
            let result = tokio::select! {
                biased;
                result = given => Some(result),
                () = ignored_stop => None,
            };
            let signed_out = result.as_ref().and_then(|result| result.as_ref().err());
            let signed_out = signed_out.filter(|error| error.code == Code::NeedsSignIn);
            signed_out.inspect(|error| self.learn(profile, agent, Err(error)));
            // A new process picks up a new sign-in, and gets the history exactly once.
            let spent = result.is_none() || signed_out.is_some() || knows == Knows::Unsure;
            {
                let state = &mut *self.state.lock();
                if state.turn.as_ref().is_none_or(|turn| turn.number != number) {
                    return Ok(());
                }
                let result = match result {
                    Some(Err(error)) if agent.has_ended() => return Err(error),
                    Some(result) if !stop.is_cancelled() => result,
                    Some(_) => Ok(CANCELLED.to_owned()),
                    None => {
                        let text = agent.explain("did not answer Stop, and was ended").message;
                        self.push(state, Entry::Notice { text });
                        Ok(CANCELLED.to_owned())
                    }
                };
                if spent {
                    self.retire(state);
                }
                state.note_use();
                self.finish(state, result);
            }
            self.pool.trim();
            self.track_changes(false).await;
        }
    }
}
