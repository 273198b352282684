//! Announces each new secret that lands in a chat on disk. It wakes only when a chat changes.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use history::{Arrivals, Earlier, Seen, secrets_in};
use jiff::Timestamp;
use model::{ChatId, Event, Landing, Result};
use tokio::task::spawn_blocking;

use crate::bus::Topic;
use crate::manager::{Source, SpaceManager};

/// Between two looks, so that a streaming reply is not read again for each word.
const REST: Duration = Duration::from_millis(250);

/// Runs until it is dropped. Turning it off forgets all that it knew.
pub async fn run(spaces: &Arc<SpaceManager>) -> Result<()> {
    let context = &spaces.context;
    let is_on = || context.config.load().config.watch_secrets;
    loop {
        let changes = context.bus.subscribe(|_, it| matches!(it, Event::SettingsChanged { .. }));
        while !is_on() {
            changes.next().await;
        }
        drop(changes);
        watch(spaces, is_on).await?;
    }
}

async fn watch(spaces: &Arc<SpaceManager>, is_on: impl Fn() -> bool) -> Result<()> {
    // An incognito chat's events have another topic, and never get here.
    let events = spaces.context.bus.subscribe(|topic, event| match event {
        Event::EarlierChanged { .. } | Event::SettingsChanged { .. } => true,
        Event::Entry { .. } | Event::Text { .. } | Event::ChatUpdated { .. } => {
            topic == Topic::Saved
        }
        _ => false,
    });
    let mut secret_watch = SecretWatch::default();
    let mut now = spaces.context.clock.now();
    while is_on() {
        let (earlier, owned) = (spaces.earlier.of(None).await, spaces.clone());
        let look = move || (secret_watch.look(&owned, earlier, now), secret_watch);
        let landings;
        (landings, secret_watch) = spawn_blocking(look).await?;
        for landing in landings {
            spaces.context.bus.publish(Topic::Saved, Event::SecretsLanded { landing });
        }
        tokio::time::sleep(REST).await;
        loop {
            let events = events.next().await;
            // It may be on again by now, and what landed meanwhile is still not to be told of.
            if events.iter().any(turns_it_off) {
                return Ok(());
            }
            if secret_watch.take_in(events) {
                break;
            }
        }
        now = spaces.context.clock.now();
    }
    Ok(())
}

fn turns_it_off(event: &Event) -> bool {
    matches!(event, Event::SettingsChanged { settings } if !settings.watch_secrets)
}

#[derive(Default)]
struct SecretWatch {
    seen: Seen,
    arrivals: Option<Arrivals>,
    has_new_settings: bool,
    /// Other programs' chats that have changed since the last look.
    changed: HashSet<String>,
    /// Likewise our own, each with the first entry that has.
    written: HashMap<ChatId, usize>,
    /// The entries that were still being written at the last look.
    growing: HashMap<ChatId, usize>,
}

impl SecretWatch {
    /// Whether they call for another look.
    fn take_in(&mut self, events: Vec<Event>) -> bool {
        for event in events {
            let (chat, index) = match event {
                Event::Entry { chat, index, .. } | Event::Text { chat, index, .. } => {
                    (chat, Some(index))
                }
                Event::ChatUpdated { chat } if !chat.running => (chat.id, None),
                Event::EarlierChanged { ids } => {
                    self.changed.extend(ids);
                    continue;
                }
                other => {
                    self.has_new_settings |= matches!(other, Event::SettingsChanged { .. });
                    continue;
                }
            };
            let marks = [index, self.growing.remove(&chat), self.written.remove(&chat)];
            self.written.extend(marks.into_iter().flatten().min().map(|first| (chat, first)));
        }
        self.has_new_settings || !self.changed.is_empty() || !self.written.is_empty()
    }

    fn look(
        &mut self,
        spaces: &Arc<SpaceManager>,
        earlier: Arc<Earlier>,
        now: Timestamp,
    ) -> Vec<Landing> {
        let mut changed = std::mem::take(&mut self.changed);
        let known = self.arrivals.take().filter(|arrivals| arrivals.follows(&earlier));
        let arrivals = self.arrivals.insert(known.unwrap_or_else(|| {
            let (arrivals, meanwhile) = Arrivals::begin(earlier, now);
            changed.extend(meanwhile);
            arrivals
        }));
        if std::mem::take(&mut self.has_new_settings) {
            arrivals.find_folders();
        }
        let mut landings = arrivals.look(&changed, &mut self.seen);
        for (chat, first) in std::mem::take(&mut self.written) {
            // It may have been deleted since.
            let landing = self.in_saved(spaces, chat, first).ok();
            landings.extend(landing.filter(|landing| !landing.kinds.is_empty()));
        }
        landings
    }

    fn in_saved(
        &mut self,
        spaces: &Arc<SpaceManager>,
        id: ChatId,
        first: usize,
    ) -> Result<Landing> {
        let chat = spaces.conversation(id)?;
        let (is_running, end) = (chat.is_running(), chat.len());
        let (mut found, mut next) = (Vec::new(), first);
        while let entries @ [_, ..] = &chat.piece(next..end)?[..] {
            for entry in entries {
                next += 1;
                let is_typed = matches!(entry, model::Entry::User { .. });
                found.extend(secrets_in(entry, is_running && next == end && !is_typed));
            }
        }
        self.growing.extend(end.checked_sub(1).filter(|_| is_running).map(|last| (id, last)));
        let kinds = self.seen.news(found, || {
            let source = Source::Chat(chat.clone());
            let before = source.pieces_before(first).flatten().flatten();
            before.flat_map(|entry| secrets_in(&entry, false)).collect()
        });
        Ok(Landing {
            chat: id.to_string(),
            agent: spaces.context.config.title_of(&chat.record()?.agent),
            kinds: kinds.into_iter().map(str::to_owned).collect(),
        })
    }
}
