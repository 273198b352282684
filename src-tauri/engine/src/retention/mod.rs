//! When quick chats expire, and the sweep that deletes them.

mod scratch;
#[cfg(all(test, unix))]
mod tests;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Mutex, Notify};
use tokio::task::spawn_blocking;

use crate::bus::{Subscription, Topic};
use crate::hub::Hub;
use crate::model::{ChatId, Event, Swept};
use crate::space::Space;
use crate::store::{Record, Records};
use crate::{Code, Result, paths, purge, roster};

/// A quick chat expires when it has been idle for longer than this.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
/// The time between finding a chat overdue and deleting it.
pub const LAST_HOUR: SignedDuration = SignedDuration::from_hours(1);
/// A chat with less than this left is "expiring soon".
pub const SOON: SignedDuration = SignedDuration::from_hours(48);
const DAY: SignedDuration = SignedDuration::from_hours(24);
const RETRY: SignedDuration = SignedDuration::from_mins(10);
/// Stored times are whole milliseconds, and "idle for longer" is strict.
const TICK: SignedDuration = SignedDuration::from_millis(1);

#[derive(Default)]
pub(crate) struct Retention {
    sweeping: Mutex<()>,
    rescheduled: Notify,
    scratch: scratch::Watcher,
    /// The warnings of the last hour, for a desktop that starts after them. It always starts
    /// after the first sweep, which is the one that finds what expired during a holiday.
    warnings: parking_lot::Mutex<Vec<(Timestamp, Event)>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// Warn first, and delete an hour later.
    Timed,
    AtOnce,
}

impl Retention {
    /// A purge failed, so the next sweep should come soon enough to try it again.
    pub fn reschedule(&self) {
        self.rescheduled.notify_one();
    }

    /// Subscribes, and passes on the warnings that are still news.
    pub fn catch_up(
        &self,
        now: Timestamp,
        subscribe: impl FnOnce() -> Arc<Subscription>,
    ) -> Arc<Subscription> {
        // Held throughout, so that a warning given just now arrives once.
        let warnings = self.warnings.lock();
        let subscription = subscribe();
        for (_, warning) in warnings.iter().filter(|(given, _)| now < *given + LAST_HOUR) {
            subscription.push(warning.clone());
        }
        subscription
    }

    /// Call once a new scratch folder has its first files, which are no edits.
    pub fn scratch_made(&self, space: &Space, at: Timestamp) {
        if !space.incognito {
            scratch::date(&space.work(), at);
            self.scratch.watch(&space.work());
        }
    }
}

/// Sweeps at once, then at each deadline, on wake, and at least daily.
pub(crate) async fn run(hub: Arc<Hub>) {
    if let Err(error) = adopt_orphans(&hub).await {
        tracing::warn!(%error, "could not look for chat folders that the database lacks");
    }
    tokio::spawn(scratch::follow_edits(hub.clone()));
    loop {
        let began = hub.clock.now();
        let mut troubled =
            !sweep(&hub, Pace::Timed).await.is_ok_and(|swept| swept.failed.is_empty());
        loop {
            troubled |= !hub.purges.unfinished().is_empty();
            let latest = hub.clock.now() + if troubled { RETRY } else { DAY };
            let deadline = next_deadline(&hub, began).map_or(latest, |next| next.min(latest));
            tokio::select! {
                () = hub.clock.sleep_until(deadline) => break,
                () = hub.retention.rescheduled.notified() => {}
                () = hub.stopping.cancelled() => return,
            }
        }
    }
}

/// The first thing due after `swept`. Activity only ever puts a deadline off, and a chat that
/// is not yet expiring soon has none within a day, so this never needs to be worked out early.
fn next_deadline(hub: &Hub, swept: Timestamp) -> Option<Timestamp> {
    let expiring = hub.store().ok()?.idle_since(hub.clock.now() - LIFETIME + SOON + TICK).ok()?;
    let deadlines = expiring.into_iter().map(|record| match record.overdue_since {
        Some(since) => since + LAST_HOUR,
        None if record.warned => record.last_activity + LIFETIME + TICK,
        None => record.last_activity + LIFETIME - DAY,
    });
    deadlines.filter(|deadline| *deadline > swept).min()
}

/// Deletes what is due. If the query fails, nothing is deleted.
pub(crate) async fn sweep(hub: &Arc<Hub>, pace: Pace) -> Result<Swept> {
    let _one_at_a_time = hub.retention.sweeping.lock().await;
    let now = hub.clock.now();
    let mut swept = Swept::default();
    for id in hub.purges.unfinished().into_keys() {
        // Only a saved chat's id belongs in the result.
        let saved = hub.paths.chat(id).exists() || !hub.paths.space(id).exists();
        let outcome = purge::space(hub, id).await;
        if saved {
            swept.add(id, outcome.map(|receipt| receipt.failed.is_empty()));
        }
    }

    let owned = hub.clone();
    let review = spawn_blocking(move || review_all(&owned, pace, now)).await?;
    let due = review.inspect_err(
        |error| tracing::warn!(%error, "the sweep's query failed, so nothing was deleted"),
    )?;
    for id in due {
        if hub.stopping.is_cancelled() {
            break;
        }
        match purge::expired(hub, id, now - LIFETIME).await {
            // It had activity after all, or has already gone.
            Ok(receipt) if receipt.chats == 0 && receipt.failed.is_empty() => {}
            outcome => swept.add(id, outcome.map(|receipt| receipt.failed.is_empty())),
        }
    }
    if swept != Swept::default() {
        tracing::info!(deleted = swept.deleted.len(), failed = swept.failed.len(), "swept");
    }
    Ok(swept)
}

impl Swept {
    pub(crate) fn add(&mut self, chat: ChatId, whole: Result<bool>) {
        match whole {
            Ok(true) => self.deleted.push(chat),
            Ok(false) => self.failed.push(chat),
            Err(error) => {
                tracing::warn!(%chat, %error, "could not delete a chat");
                self.failed.push(chat);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Wait,
    LastDay,
    LastHour,
    Delete,
}

/// Gives the warnings that are due, and returns the chats to delete.
fn review_all(hub: &Arc<Hub>, pace: Pace, now: Timestamp) -> Result<Vec<ChatId>> {
    let store = hub.store()?;
    store.unmark_since(now - LIFETIME)?;
    let mut verdicts = Vec::new();
    for record in store.idle_since(now - LIFETIME + SOON)? {
        match review(hub, &record, pace, now) {
            Ok(verdict) => verdicts.push((record.id, verdict)),
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => {
                tracing::warn!(chat = %record.id, %error, "could not review a chat, so it stays");
            }
        }
    }
    let with =
        |wanted| verdicts.iter().filter(move |(_, verdict)| *verdict == wanted).map(|(id, _)| *id);
    for (verdict, last_hour) in [(Verdict::LastDay, false), (Verdict::LastHour, true)] {
        if let chats @ 1.. = with(verdict).count() {
            let warning = Event::ExpiryWarning { chats, last_hour };
            let mut warnings = hub.retention.warnings.lock();
            warnings.retain(|(given, _)| now < *given + LAST_HOUR);
            warnings.push((now, warning.clone()));
            hub.bus.publish(Topic::Saved, warning);
        }
    }
    Ok(with(Verdict::Delete).collect())
}

fn review(hub: &Arc<Hub>, seen: &Record, pace: Pace, now: Timestamp) -> Result<Verdict> {
    let chat = hub.conversation(seen.id)?;
    if chat.is_running() {
        return Ok(Verdict::Wait);
    }
    // The watcher misses edits made while the app was off.
    let edited = scratch::last_edit(&chat.space.work(), || hub.clock.now());
    let apply = |record: &mut Record| {
        edited
            .filter(|edited| *edited > record.last_activity)
            .inspect(|edited| record.touch(*edited));
        judge(record, pace, now)
    };
    let mut judged = seen.clone();
    let mut verdict = apply(&mut judged);
    if judged != *seen {
        // Judged again in the transaction, in case a message has arrived since the query.
        chat.update(|record| verdict = apply(record))?;
    }
    Ok(verdict)
}

/// The rule of expiry. It notes in the record which warnings have been given.
fn judge(record: &mut Record, pace: Pace, now: Timestamp) -> Verdict {
    let idle = now.duration_since(record.last_activity);
    if !record.can_expire() || idle < LIFETIME - DAY {
        return Verdict::Wait;
    }
    if idle <= LIFETIME {
        return if std::mem::replace(&mut record.warned, true) {
            Verdict::Wait
        } else {
            Verdict::LastDay
        };
    }
    match record.overdue_since {
        _ if pace == Pace::AtOnce => Verdict::Delete,
        Some(since) if now >= since + LAST_HOUR => Verdict::Delete,
        Some(since) if now >= since => Verdict::Wait,
        // Not marked yet, or marked before the clock was set back.
        _ => {
            record.overdue_since = Some(now);
            Verdict::LastHour
        }
    }
}

/// If the database was lost, its chats' folders may hold the user's only copy of something.
/// They come back as tabs, to be kept or to expire in plain sight.
async fn adopt_orphans(hub: &Arc<Hub>) -> Result<()> {
    let Ok(store) = hub.store() else { return Ok(()) };
    let folders = paths::spaces_in(&hub.paths.chats());
    let known: std::collections::HashSet<_> = store.ids()?.into_iter().collect();
    for id in folders.into_iter().filter(|id| !known.contains(id)) {
        let _held = hub.purges.hold(id).await;
        if Space::saved(&hub.paths, id).is_saved_chat() {
            let mut record = Record::new(id, &roster::default_agent(hub).await, hub.clock.now());
            record.details.name = "Recovered folder".to_owned();
            record.entries = 1;
            let text = "This chat's messages were lost with the database. Its folder is as it was.";
            store.insert(&record, &[crate::model::Entry::Notice { text: text.to_owned() }])?;
            hub.conversation(id)?.update(|_| {})?;
        }
    }
    Ok(())
}
