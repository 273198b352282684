//! Carries events to the callers that may see them.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use model::limits::MB;
use model::{Event, SpaceId};
use parking_lot::Mutex;
use tokio::sync::Notify;

/// A caller further behind than this gets `Resync` in place of its backlog.
const BACKLOG_EVENTS: usize = 10_000;
const BACKLOG_BYTES: usize = 64 * MB;

/// Whose business an event is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    App,
    Saved,
    Incognito(SpaceId),
}

type Filter = Box<dyn Fn(Topic, &Event) -> bool + Send + Sync>;

#[derive(Default)]
pub struct Bus {
    subscriptions: Mutex<Vec<Weak<Subscription>>>,
}

pub struct Subscription {
    filter: Filter,
    backlog: Mutex<Backlog>,
    changed: Notify,
}

#[derive(Default)]
struct Backlog {
    events: VecDeque<Event>,
    bytes: usize,
    ended: bool,
}

impl Bus {
    pub fn subscribe(
        &self,
        filter: impl Fn(Topic, &Event) -> bool + Send + Sync + 'static,
    ) -> Arc<Subscription> {
        let subscription = Arc::new(Subscription {
            filter: Box::new(filter),
            backlog: Mutex::default(),
            changed: Notify::new(),
        });
        self.subscriptions.lock().push(Arc::downgrade(&subscription));
        subscription
    }

    pub fn publish(&self, topic: Topic, event: Event) {
        self.subscriptions.lock().retain(|subscription| {
            let Some(subscription) = subscription.upgrade() else { return false };
            if (subscription.filter)(topic, &event) {
                subscription.push(event.clone());
            }
            true
        });
    }
}

impl Subscription {
    pub fn push(&self, event: Event) {
        let mut backlog = self.backlog.lock();
        if backlog.events.len() >= BACKLOG_EVENTS || backlog.bytes >= BACKLOG_BYTES {
            backlog.events = VecDeque::from([Event::Resync]);
            backlog.bytes = 0;
        }
        backlog.bytes += match &event {
            Event::Text { text, .. } => text.len(),
            Event::Entry { entry, .. } => entry.bytes(),
            Event::Session { session, .. } => serde_json::to_vec(session).map_or(0, |s| s.len()),
            _ => 0,
        };
        backlog.events.push_back(event);
        self.changed.notify_waiters();
    }

    /// Waits for events and takes them all. Empty once the subscription has ended.
    pub async fn next(&self) -> Vec<Event> {
        loop {
            let changed = self.changed.notified();
            {
                let mut backlog = self.backlog.lock();
                if backlog.ended {
                    return Vec::new();
                }
                if !backlog.events.is_empty() {
                    return std::mem::take(&mut *backlog).events.into();
                }
            }
            changed.await;
        }
    }

    pub fn end(&self) {
        self.backlog.lock().ended = true;
        self.changed.notify_waiters();
    }
}
