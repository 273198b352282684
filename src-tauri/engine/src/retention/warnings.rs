//! Who can be told of expiry, and for how long its warning has been in sight.

use std::sync::Arc;
use std::time::Duration;

use jiff::SignedDuration;
use model::{ChatId, Event, ExpiryNews, Result};

use super::{LIFETIME, holds_files};
use crate::bus::Topic;
use crate::hub::Hub;
use crate::space::Space;

#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Nobody,
    /// There is a desktop to notify.
    InReach,
    /// The tray or a window shows the warning too.
    Watching,
}

#[derive(Default)]
pub struct Stage {
    pub has_desktop: bool,
    /// While the warning is on show: the running time up to which that has been counted.
    counted_to: Option<Duration>,
}

impl Stage {
    /// Credits the overdue chats with the time on show since the last call.
    pub fn count(&mut self, hub: &Hub) -> Result<Audience> {
        let Some(counted_to) = &mut self.counted_to else {
            return Ok(if self.has_desktop { Audience::InReach } else { Audience::Nobody });
        };
        let now = hub.clock.running_time();
        let time = now.saturating_sub(std::mem::replace(counted_to, now));
        hub.store()?.add_shown(SignedDuration::try_from(time).unwrap_or_default())?;
        Ok(Audience::Watching)
    }
}

pub fn set_on_show(hub: &Hub, on_show: bool) {
    let mut stage = hub.retention.stage.lock();
    if stage.counted_to.is_some() != on_show {
        // Time that could not be stored only makes the warning last longer.
        drop(stage.count(hub));
        stage.counted_to = on_show.then(|| hub.clock.running_time());
        hub.retention.sweep_wanted.notify_one();
    }
}

pub fn warn(hub: &Hub, chats: &[ChatId], last_hour: bool) {
    if !chats.is_empty() {
        let with_files = count_with_files(hub, chats);
        let warning = Event::ExpiryWarning { chats: chats.len(), with_files, last_hour };
        hub.bus.publish(Topic::Saved, warning);
    }
}

/// If the count can't be taken now, it is still there for the next sweep.
pub fn tell_of_expired(hub: &Hub) {
    if let Ok(chats @ 1..) = hub.store().and_then(|store| store.take_expired()) {
        hub.bus.publish(Topic::Saved, Event::Expired { chats });
    }
}

/// For a command on a terminal. With no saved chats in reach there is no news.
pub async fn news(hub: &Arc<Hub>) -> Result<ExpiryNews> {
    let Ok(store) = hub.store() else { return Ok(ExpiryNews::default()) };
    // The command may have started this engine, whose first sweep has the most to tell.
    let _ = hub.retention.has_swept.subscribe().wait_for(|swept| *swept).await;
    let overdue: Vec<_> =
        store.idle_since(hub.clock.now() - LIFETIME)?.iter().map(|record| record.id).collect();
    let with_files = count_with_files(hub, &overdue);
    Ok(ExpiryNews { overdue: overdue.len(), with_files, expired: store.take_expired()? })
}

fn count_with_files(hub: &Hub, chats: &[ChatId]) -> usize {
    chats.iter().filter(|id| holds_files(&Space::saved(&hub.paths, **id))).count()
}
