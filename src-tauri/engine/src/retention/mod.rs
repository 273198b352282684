//! When quick chats expire, and the sweep that deletes them.

mod rule;
#[cfg(test)]
mod tests;
mod warnings;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use model::{ChatId, Code, Entry, Event, Result, SOON, Swept};
use os::paths;
use rule::Verdict;
use tokio::sync::{Mutex, Notify, watch};
use tokio::task::spawn_blocking;
use warnings::Audience;

use crate::bus::Topic;
use crate::context::Context;
use crate::manager::{SpaceManager, edits};
use crate::space::Space;
use crate::store::{DAY, LIFETIME, Record, Records};

/// An overdue chat is deleted once its warning has been on show for this long, or after a day.
const LAST_WARNING: SignedDuration = SignedDuration::from_hours(8);
const RETRY: SignedDuration = SignedDuration::from_mins(10);
/// Stored times are whole milliseconds, and "idle for longer" is strict.
const TICK: SignedDuration = SignedDuration::from_millis(1);

pub struct Retention {
    context: Arc<Context>,
    spaces: Arc<SpaceManager>,
    sweeping: Mutex<()>,
    sweep_wanted: Notify,
    has_swept: watch::Sender<bool>,
    stage: parking_lot::Mutex<warnings::Stage>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    /// Warn first.
    Timed,
    AtOnce,
}

impl Retention {
    pub fn new(spaces: Arc<SpaceManager>) -> Arc<Self> {
        let (sweeping, sweep_wanted, has_swept, stage) = Default::default();
        let context = spaces.context.clone();
        Arc::new(Self { context, spaces, sweeping, sweep_wanted, has_swept, stage })
    }

    /// Sweeps at once, then at each deadline, on wake, and at least daily.
    pub async fn run(self: Arc<Self>) {
        if let Err(error) = self.adopt_orphans().await {
            tracing::warn!(%error, "could not look for chat folders that the database lacks");
        }
        tokio::spawn(edits::follow(self.spaces.clone()));
        loop {
            let began = self.context.clock.now();
            let mut troubled =
                !self.sweep(Pace::Timed).await.is_ok_and(|swept| swept.failed.is_empty());
            self.has_swept.send_replace(true);
            loop {
                troubled |= !self.spaces.purges.unfinished().is_empty();
                let latest = self.context.clock.now() + if troubled { RETRY } else { DAY };
                let deadline = self.next_deadline(began).map_or(latest, |next| next.min(latest));
                tokio::select! {
                    biased;
                    () = self.context.stopping.cancelled() => return,
                    () = self.sweep_wanted.notified() => break,
                    () = self.context.clock.sleep_until(deadline) => break,
                    () = self.spaces.purges.failed.notified() => {}
                }
            }
        }
    }

    /// The first thing due after `swept`. Activity only ever puts a deadline off, and a chat that
    /// is not yet expiring soon has none within a day, so this never needs to be worked out early.
    fn next_deadline(&self, swept: Timestamp) -> Option<Timestamp> {
        let expiring = self
            .spaces
            .store()
            .ok()?
            .idle_since(self.context.clock.now() - LIFETIME + SOON + TICK)
            .ok()?;
        expiring.iter().flat_map(rule::deadlines).filter(|deadline| *deadline > swept).min()
    }

    /// Deletes what is due. If the query fails, nothing is deleted.
    pub async fn sweep(self: &Arc<Self>, pace: Pace) -> Result<Swept> {
        let _one_at_a_time = self.sweeping.lock().await;
        let mut swept = Swept::default();
        for id in self.spaces.purges.unfinished().into_keys() {
            // Only a saved chat's id belongs in the result.
            let saved =
                self.context.paths.chat(id).exists() || !self.context.paths.space(id).exists();
            let outcome = self.spaces.purge(id).await;
            if saved {
                swept.add(id, outcome);
            }
        }

        let owned = self.clone();
        let review = spawn_blocking(move || owned.review_all(pace)).await?;
        let (due, now) = review.inspect_err(
            |error| tracing::warn!(%error, "the sweep's query failed, so nothing was deleted"),
        )?;
        for id in due {
            if self.context.stopping.is_cancelled() {
                break;
            }
            match self.spaces.purge_if_idle(id, now - LIFETIME).await {
                // It had activity after all, or has already gone.
                Ok(receipt) if receipt.chats == 0 && receipt.failed.is_empty() => {}
                outcome => {
                    // Whoever asks for a sweep is told what it did.
                    if pace == Pace::Timed && outcome.is_ok() {
                        drop(self.spaces.store()?.count_expired());
                    }
                    swept.add(id, outcome);
                }
            }
        }
        if self.stage.lock().has_desktop && !self.context.stopping.is_cancelled() {
            self.tell_of_expired();
        }
        if swept != Swept::default() {
            tracing::info!(deleted = swept.deleted.len(), failed = swept.failed.len(), "swept");
        }
        Ok(swept)
    }

    /// Gives the warnings that are due. Returns the chats to delete, and the time that it went by.
    fn review_all(self: &Arc<Self>, pace: Pace) -> Result<(Vec<ChatId>, Timestamp)> {
        let store = self.spaces.store()?;
        let (now, uptime) = (self.context.clock.now(), self.context.clock.uptime());
        let prepare = || {
            if store.follow_clock(now, uptime)? {
                self.context.bus.publish(Topic::Saved, Event::Resync);
            }
            self.stage.lock().count(&self.spaces)
        };
        // `sweep` is a way to make room on a full disk, where these writes fail.
        let audience = match pace {
            Pace::Timed => prepare()?,
            Pace::AtOnce => prepare().unwrap_or(Audience::Nobody),
        };
        let mut verdicts = Vec::new();
        for record in store.idle_since(now - LIFETIME + SOON)? {
            match self.review(&record, pace, audience, now) {
                Ok(verdict) => verdicts.push((record.id, verdict)),
                Err(error) if error.code == Code::NotFound => {}
                Err(error) => {
                    tracing::warn!(%error, "could not review a chat, so it stays");
                }
            }
        }
        let with = |wanted| -> Vec<_> {
            verdicts.iter().filter(|(_, verdict)| *verdict == wanted).map(|(id, _)| *id).collect()
        };
        self.warn(&with(Verdict::LastDay), false);
        self.warn(&with(Verdict::Overdue), true);
        Ok((with(Verdict::Delete), now))
    }

    fn review(
        self: &Arc<Self>,
        seen: &Record,
        pace: Pace,
        audience: Audience,
        now: Timestamp,
    ) -> Result<Verdict> {
        let chat = self.spaces.conversation(seen.id)?;
        if chat.holder().is_some() {
            return chat.update(|record| record.touch(now)).map(|_| Verdict::Wait);
        }
        if chat.is_running() {
            return Ok(Verdict::Wait);
        }
        // The watcher misses edits made while the app was off.
        let edited = edits::last_edit(&chat.space.work(), || self.context.clock.now());
        let apply = |record: &mut Record| {
            edited
                .filter(|edited| *edited > record.last_activity)
                .inspect(|edited| record.touch(*edited));
            rule::judge(record, pace, audience, now)
        };
        let mut judged = seen.clone();
        let mut verdict = apply(&mut judged);
        if judged != *seen {
            // Judged again in the transaction, in case a message has arrived since the query.
            chat.update(|record| verdict = apply(record))?;
        }
        Ok(verdict)
    }

    /// If the database was lost, its chats' folders may hold the user's only copy of something.
    /// They come back as tabs, to be kept or to expire in plain sight.
    async fn adopt_orphans(self: &Arc<Self>) -> Result<()> {
        let Ok(store) = self.spaces.store() else { return Ok(()) };
        let folders = paths::spaces_in(&self.context.paths.chats());
        let known: std::collections::HashSet<_> = store.ids()?.into_iter().collect();
        for id in folders.into_iter().filter(|id| !known.contains(id)) {
            let _held = self.spaces.purges.hold(id).await;
            if Space::saved(&self.context.paths, id).is_saved_chat() {
                let mut record = Record::new(
                    id,
                    &self.spaces.roster.default_agent(None).await,
                    self.context.clock.now(),
                );
                record.details.name = "Recovered folder".to_owned();
                let text =
                    "This chat's messages were lost with the database. Its folder is as it was.";
                store.insert(
                    &record,
                    &mut [Ok(vec![Entry::Notice { text: text.to_owned() }])].into_iter(),
                )?;
                self.spaces.conversation(id)?.update(|_| {})?;
            }
        }
        Ok(())
    }
}
