//! When quick chats expire, and the sweep that deletes them.

mod rule;
mod scratch;
#[cfg(all(test, unix))]
mod tests;
mod warnings;

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use model::{ChatId, Code, Event, Result, Swept};
use os::paths;
use rule::Verdict;
pub(crate) use scratch::holds_files;
use tokio::sync::{Mutex, Notify, watch};
use tokio::task::spawn_blocking;
use warnings::Audience;
pub(crate) use warnings::{news, set_on_show};

use crate::bus::{Subscription, Topic};
use crate::hub::Hub;
use crate::space::Space;
use crate::store::{Record, Records};
use crate::{purge, roster};

/// A quick chat expires when it has been idle for longer than this.
pub const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
/// An overdue chat is deleted once its warning has been on show for this long, or after a day.
pub const LAST_HOUR: SignedDuration = SignedDuration::from_hours(1);
/// A chat with less than this left is "expiring soon".
pub const SOON: SignedDuration = SignedDuration::from_hours(48);
pub(crate) const DAY: SignedDuration = SignedDuration::from_hours(24);
const RETRY: SignedDuration = SignedDuration::from_mins(10);
/// Stored times are whole milliseconds, and "idle for longer" is strict.
const TICK: SignedDuration = SignedDuration::from_millis(1);

#[derive(Default)]
pub(crate) struct Retention {
    sweeping: Mutex<()>,
    rescheduled: Notify,
    sweep_wanted: Notify,
    has_swept: watch::Sender<bool>,
    scratch: scratch::Watcher,
    stage: parking_lot::Mutex<warnings::Stage>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pace {
    /// Warn first.
    Timed,
    AtOnce,
}

impl Retention {
    /// A purge failed, so the next sweep should come soon enough to try it again.
    pub fn reschedule(&self) {
        self.rescheduled.notify_one();
    }

    /// Subscribes the desktop, and has it given the warnings that nobody could be given before.
    pub fn catch_up(&self, subscribe: impl FnOnce() -> Arc<Subscription>) -> Arc<Subscription> {
        let subscription = subscribe();
        self.stage.lock().has_desktop = true;
        self.sweep_wanted.notify_one();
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
        hub.retention.has_swept.send_replace(true);
        loop {
            troubled |= !hub.purges.unfinished().is_empty();
            let latest = hub.clock.now() + if troubled { RETRY } else { DAY };
            let deadline = next_deadline(&hub, began).map_or(latest, |next| next.min(latest));
            tokio::select! {
                biased;
                () = hub.stopping.cancelled() => return,
                () = hub.retention.sweep_wanted.notified() => break,
                () = hub.clock.sleep_until(deadline) => break,
                () = hub.retention.rescheduled.notified() => {}
            }
        }
    }
}

/// The first thing due after `swept`. Activity only ever puts a deadline off, and a chat that
/// is not yet expiring soon has none within a day, so this never needs to be worked out early.
fn next_deadline(hub: &Hub, swept: Timestamp) -> Option<Timestamp> {
    let expiring = hub.store().ok()?.idle_since(hub.clock.now() - LIFETIME + SOON + TICK).ok()?;
    expiring.iter().flat_map(rule::deadlines).filter(|deadline| *deadline > swept).min()
}

/// Deletes what is due. If the query fails, nothing is deleted.
pub(crate) async fn sweep(hub: &Arc<Hub>, pace: Pace) -> Result<Swept> {
    let _one_at_a_time = hub.retention.sweeping.lock().await;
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
    let review = spawn_blocking(move || review_all(&owned, pace)).await?;
    let (due, now) = review.inspect_err(
        |error| tracing::warn!(%error, "the sweep's query failed, so nothing was deleted"),
    )?;
    for id in due {
        if hub.stopping.is_cancelled() {
            break;
        }
        match purge::expired(hub, id, now - LIFETIME).await {
            // It had activity after all, or has already gone.
            Ok(receipt) if receipt.chats == 0 && receipt.failed.is_empty() => {}
            outcome => {
                // Whoever asks for a sweep is told what it did.
                if pace == Pace::Timed && outcome.is_ok() {
                    drop(hub.store()?.count_expired());
                }
                swept.add(id, outcome.map(|receipt| receipt.failed.is_empty()));
            }
        }
    }
    if hub.retention.stage.lock().has_desktop && !hub.stopping.is_cancelled() {
        warnings::tell_of_expired(hub);
    }
    if swept != Swept::default() {
        tracing::info!(deleted = swept.deleted.len(), failed = swept.failed.len(), "swept");
    }
    Ok(swept)
}

/// Gives the warnings that are due. Returns the chats to delete, and the time that it went by.
fn review_all(hub: &Arc<Hub>, pace: Pace) -> Result<(Vec<ChatId>, Timestamp)> {
    let store = hub.store()?;
    let (now, uptime) = (hub.clock.now(), hub.clock.uptime());
    let prepare = || {
        if store.follow_clock(now, uptime)? {
            hub.bus.publish(Topic::Saved, Event::Resync);
        }
        hub.retention.stage.lock().count(hub)
    };
    // `sweep` is a way to make room on a full disk, where these writes fail.
    let audience = match pace {
        Pace::Timed => prepare()?,
        Pace::AtOnce => prepare().unwrap_or(Audience::Nobody),
    };
    let mut verdicts = Vec::new();
    for record in store.idle_since(now - LIFETIME + SOON)? {
        match review(hub, &record, pace, audience, now) {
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
    warnings::warn(hub, &with(Verdict::LastDay), false);
    warnings::warn(hub, &with(Verdict::Overdue), true);
    Ok((with(Verdict::Delete), now))
}

fn review(
    hub: &Arc<Hub>,
    seen: &Record,
    pace: Pace,
    audience: Audience,
    now: Timestamp,
) -> Result<Verdict> {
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
async fn adopt_orphans(hub: &Arc<Hub>) -> Result<()> {
    let Ok(store) = hub.store() else { return Ok(()) };
    let folders = paths::spaces_in(&hub.paths.chats());
    let known: std::collections::HashSet<_> = store.ids()?.into_iter().collect();
    for id in folders.into_iter().filter(|id| !known.contains(id)) {
        let _held = hub.purges.hold(id).await;
        if Space::saved(&hub.paths, id).is_saved_chat() {
            let mut record =
                Record::new(id, &roster::default_agent(hub, None).await, hub.clock.now());
            record.details.name = "Recovered folder".to_owned();
            record.entries = 1;
            let text = "This chat's messages were lost with the database. Its folder is as it was.";
            store.insert(&record, &[model::Entry::Notice { text: text.to_owned() }])?;
            hub.conversation(id)?.update(|_| {})?;
        }
    }
    Ok(())
}
