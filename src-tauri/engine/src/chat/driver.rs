//! The task that runs a conversation's agent: starts it, gives it each turn, and ends it.

use std::sync::Arc;
use std::time::Duration;

use acp::Peer;
use home::Profile;
use model::{Code, Entry, Error, Phase, Receipt, Result};
use os::processes::Mark;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::delivery::Knows;
use super::idle::trim_idle_agents;
use super::turns::{CANCELLED, Outcome};
use super::{Conversation, State};
use crate::agent::locate::locate_for;
use crate::agent::{Running, Seat};
use crate::roster;
use crate::store::Details;

/// How long an agent has to honour Stop before it is ended.
const STOP_PATIENCE: Duration = Duration::from_secs(3);

pub struct Driver {
    /// Ends the present agent.
    pub(super) retire: CancellationToken,
    /// Another agent is wanted once this one has ended.
    again: bool,
    pub(super) last_used: Instant,
    /// Marks the latest agent's processes.
    pub(super) mark: Option<Mark>,
    /// Gives what it ended last.
    task: Option<JoinHandle<Receipt>>,
}

impl Conversation {
    pub fn wake(self: &Arc<Self>) -> Result<()> {
        let mut state = self.state.lock();
        self.check_open(&state)?;
        self.start_driver(&mut state);
        Ok(())
    }

    pub(super) fn start_driver(self: &Arc<Self>, state: &mut State) {
        if let Some(driver) = &mut state.driver {
            driver.again |= driver.retire.is_cancelled();
            driver.last_used = Instant::now();
            return;
        }
        let task = Some(self.hub.runtime.spawn(self.clone().drive()));
        let retire = CancellationToken::new();
        state.driver =
            Some(Driver { retire, again: false, last_used: Instant::now(), mark: None, task });
    }

    /// Has the present agent ended. The next turn starts another.
    pub(super) fn retire(&self, state: &mut State) {
        self.show_notices(state);
        state.listening = false;
        state.agent = None;
        state.session.phase = Phase::Stopped;
        if let Some(driver) = &state.driver {
            driver.retire.cancel();
        }
        self.cancel_requests(state);
    }

    /// Ends the turn and the agent for good. Returns what it ended.
    pub async fn close(self: &Arc<Self>) -> Receipt {
        let task = {
            let state = &mut *self.state.lock();
            state.closed = true;
            if let Some(agent) = state.agent.as_ref().filter(|_| state.turn.is_some()) {
                agent.cancel();
            }
            self.retire(state);
            self.finish(state, Ok(CANCELLED.to_owned()));
            for (number, _) in std::mem::take(&mut state.queue) {
                self.conclude(state, number, Outcome::unsent(Ok(CANCELLED.to_owned())));
            }
            state.driver.as_mut().and_then(|driver| driver.task.take())
        };
        match task {
            Some(task) => task.await.unwrap_or_default(),
            // Another caller is closing it too.
            None => self.wait_for(|state| state.driver.is_none().then(Receipt::default)).await,
        }
    }

    async fn drive(self: Arc<Self>) -> Receipt {
        loop {
            let retire = {
                let state = &mut *self.state.lock();
                state.session.phase = Phase::Starting;
                state.session.problem = None;
                state.notices.clear();
                self.emit_session(state);
                state.driver.as_ref().map(|driver| driver.retire.clone()).unwrap_or_default()
            };
            trim_idle_agents(&self.hub);
            let mut running = None;
            let served = self.serve(&retire, &mut running).await;
            self.settle(served);
            let ended = match running {
                Some(running) => self.end_agent(running).await,
                None => Receipt::default(),
            };

            let state = &mut *self.state.lock();
            match &mut state.driver {
                Some(driver) if !state.closed && (driver.again || state.turn.is_some()) => {
                    driver.retire = CancellationToken::new();
                    driver.again = false;
                }
                _ => {
                    if !self.space.incognito {
                        self.hub.guardian.release(&self.space);
                    }
                    state.driver = None;
                    state.transcript.release();
                    self.emit_session(state);
                    return ended;
                }
            }
        }
    }

    /// Tells the user why the agent is going, if it was not meant to.
    fn settle(self: &Arc<Self>, served: Result<()>) {
        let state = &mut *self.state.lock();
        self.retire(state);
        self.save_new_entries(state);
        let Err(mut error) = served else { return };
        if let Err(full) = self.space.check_room()
            && full != error
        {
            error.message = format!("{full}\n{error}");
        }
        state.session.problem = Some(error.clone());
        self.finish(state, Err(error));
        self.emit_session(state);
    }

    async fn end_agent(&self, running: Running) -> Receipt {
        let receipt = running.stop().await;
        if !receipt.failed.is_empty() {
            // It stays marked as live, so the next start tries again.
            tracing::warn!("an agent did not end cleanly");
        } else if let Err(error) = self.set_live(false) {
            tracing::warn!(%error, "could not note that an agent has ended");
        }
        receipt
    }

    fn set_live(&self, live: bool) -> Result<()> {
        if self.space.incognito { Ok(()) } else { self.hub.store()?.set_live(self.id, live) }
    }

    /// One agent's life. `Ok` means that it was meant to end.
    async fn serve(
        self: &Arc<Self>,
        retire: &CancellationToken,
        running: &mut Option<Running>,
    ) -> Result<()> {
        let record = self.record()?;
        let profile = self.hub.config.profile(&record.agent)?;
        let caller = self.caller.lock().clone();
        let locating = locate_for(&self.hub, &profile, caller);
        let Some(located) = retire.run_until_cancelled(locating).await else { return Ok(()) };
        let located = located?;
        let folder = record.details.folder.clone();
        let seat = Seat { space: self.space.clone(), home: self.home.clone(), folder };
        self.set_live(true)?;
        let started = Running::start(&self.hub, &profile, located, &seat, self.clone()).await?;
        self.state.lock().driver.iter_mut().for_each(|driver| driver.mark = Some(started.mark));
        if let Some(notice) = started.notice() {
            self.notify(&mut self.state.lock(), notice.to_owned());
        }
        let agent = running.insert(started).agent.clone();
        let talk = async {
            let opened = self.open_session(&agent, &seat, &record.details).await;
            self.learn(&profile, &agent, opened.as_ref().map(drop));
            self.take_turns(&agent, &profile, retire, opened?).await
        };
        tokio::select! {
            biased;
            () = retire.cancelled() => Ok(()),
            served = talk => served,
        }
    }

    /// Every window sees an agent's state, so a chat's other errors, which may quote it, stay out.
    fn learn(&self, profile: &Profile, agent: &Arc<Peer>, outcome: Result<(), &Error>) {
        if outcome.err().is_none_or(|error| error.code == Code::NeedsSignIn) {
            let (hub, profile, agent) = (self.hub.clone(), profile.clone(), agent.clone());
            let told = |error: &Error| {
                if self.space.incognito { roster::signed_out(&profile) } else { error.clone() }
            };
            let outcome = outcome.map_err(told);
            tokio::spawn(async move { roster::learn(&hub, &profile, &agent, outcome).await });
        }
    }

    async fn open_session(
        &self,
        agent: &Arc<Peer>,
        seat: &Seat,
        details: &Details,
    ) -> Result<Knows> {
        agent.initialize().await?;
        let mut reopened = None;
        if let Some(session) =
            details.session.as_ref().filter(|_| self.is_safe_to_load(agent, details))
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
                (Knows::Nothing { lost: details.session_started.is_some() }, options)
            }
        };
        self.adopt(agent, options).await?;
        Ok(knows)
    }

    fn is_safe_to_load(&self, agent: &Peer, details: &Details) -> bool {
        let minute = |time: jiff::Timestamp| time.as_second() / 60;
        !agent.quirks().overwrites_a_fresh_session
            || details.session_started.map(minute) != Some(minute(self.hub.clock.now()))
    }

    async fn take_turns(
        self: &Arc<Self>,
        agent: &Arc<Peer>,
        profile: &Profile,
        retire: &CancellationToken,
        mut knows: Knows,
    ) -> Result<()> {
        self.state.lock().note_use();
        loop {
            let next = self.wait_for(|state| {
                let turn =
                    state.turn.as_mut().filter(|turn| !turn.sent && !retire.is_cancelled())?;
                turn.sent = true;
                let next = (turn.number, turn.prompt.clone(), turn.stop.clone());
                state.listening = true;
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
            let ignored_stop = async {
                stop.cancelled().await;
                agent.cancel();
                sleep(STOP_PATIENCE).await;
            };
            let result = tokio::select! {
                biased;
                result = self.give_prompt(agent, &prompt, &mut knows) => Some(result),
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
            trim_idle_agents(&self.hub);
        }
    }
}
