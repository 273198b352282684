//! Who can be told of expiry, and for how long its warning has been in sight.

use std::time::Duration;

use jiff::SignedDuration;
use model::{ChatId, Event, ExpiryNews, Result};

use super::{LIFETIME, Retention};
use crate::bus::Topic;
use crate::manager::SpaceManager;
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
    pub fn count(&mut self, spaces: &SpaceManager) -> Result<Audience> {
        let Some(counted_to) = &mut self.counted_to else {
            return Ok(if self.has_desktop { Audience::InReach } else { Audience::Nobody });
        };
        let now = spaces.context.clock.running_time();
        let time = now.saturating_sub(std::mem::replace(counted_to, now));
        spaces.store()?.add_shown(SignedDuration::try_from(time).unwrap_or_default())?;
        Ok(Audience::Watching)
    }
}

impl Retention {
    /// There is now a desktop, which gets the warnings that nobody could be given before.
    pub fn add_desktop(&self) {
        self.stage.lock().has_desktop = true;
        self.sweep_wanted.notify_one();
    }

    /// Nobody can be warned until another desktop starts.
    pub fn lose_desktop(&self) {
        self.set_on_show(false);
        self.stage.lock().has_desktop = false;
    }

    /// Whether the warning can be seen, in the tray or a window.
    pub fn set_on_show(&self, on_show: bool) {
        let mut stage = self.stage.lock();
        if stage.counted_to.is_some() != on_show {
            // Time that could not be stored only makes the warning last longer.
            drop(stage.count(&self.spaces));
            stage.counted_to = on_show.then(|| self.context.clock.running_time());
            self.sweep_wanted.notify_one();
        }
    }

    pub(super) fn warn(&self, chats: &[ChatId], last_hour: bool) {
        if !chats.is_empty() {
            let with_files = self.count_with_files(chats);
            let warning = Event::ExpiryWarning { chats: chats.len(), with_files, last_hour };
            self.context.bus.publish(Topic::Saved, warning);
        }
    }

    /// If the count can't be taken now, it is still there for the next sweep.
    pub(super) fn tell_of_expired(&self) {
        if let Ok(chats @ 1..) = self.spaces.store().and_then(|store| store.take_expired()) {
            self.context.bus.publish(Topic::Saved, Event::Expired { chats });
        }
    }

    /// For a command on a terminal. With no saved chats in reach there is no news.
    pub async fn news(&self) -> Result<ExpiryNews> {
        let Ok(store) = self.spaces.store() else { return Ok(ExpiryNews::default()) };
        // The command may have started this engine, whose first sweep has the most to tell.
        let _ = self.has_swept.subscribe().wait_for(|swept| *swept).await;
        let overdue: Vec<_> = store
            .idle_since(self.context.clock.now() - LIFETIME)?
            .iter()
            .map(|record| record.id)
            .collect();
        let with_files = self.count_with_files(&overdue);
        Ok(ExpiryNews { overdue: overdue.len(), with_files, expired: store.take_expired()? })
    }

    fn count_with_files(&self, chats: &[ChatId]) -> usize {
        chats.iter().filter(|id| Space::saved(&self.context.paths, **id).holds_files()).count()
    }
}
