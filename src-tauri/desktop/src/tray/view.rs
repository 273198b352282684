//! What the tray says at a given time, and when that will next change.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use model::text::{counted, short_line};
use model::{Attention, Chat, ChatId, EarlierChat, EngineStatus, Kind, SOON, SpaceId, TimeLeft};

use crate::icons::Icon;
use crate::shell::Action;

const MAX_ROWS: usize = 8;
const MAX_AT_RISK: usize = 4;
const MAX_RECENT: usize = 5;
const MAX_NAME_CHARS: usize = 40;

/// What the engine has told us.
#[derive(Default)]
pub struct Facts {
    /// Each chat that can expire. An incognito chat cannot, so its name never gets here.
    deadlines: HashMap<ChatId, Expiring>,
    /// The saved tabs in which something was said, with when each was last active.
    used: HashMap<ChatId, (Timestamp, String)>,
    /// Chats that asked the user something, oldest first.
    asking: Vec<(ChatId, Option<SpaceId>)>,
    /// The named chats that other programs will delete, soonest first.
    at_risk: Vec<EarlierChat>,
    incognito: usize,
    waiting: usize,
    held: usize,
    has_receipts: bool,
}

struct Expiring {
    deadline: Timestamp,
    name: String,
    has_files: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct View {
    pub icon: Icon,
    pub waiting: Option<(String, Action)>,
    pub incognito: Option<String>,
    pub held: Option<String>,
    pub lost: Option<String>,
    pub has_receipts: bool,
    /// Each chat's label, soonest first.
    pub expiring: Vec<(ChatId, String)>,
    /// Likewise for other programs' chats.
    pub at_risk: Vec<(String, String)>,
    /// How many expiring chats did not fit.
    pub more: usize,
    /// The latest of the other chats.
    pub recent: Vec<(ChatId, String)>,
    pub shortcut: Option<String>,
    pub next_change: Option<Timestamp>,
}

impl Facts {
    pub fn note(&mut self, chat: &Chat) {
        match chat.due() {
            Some(deadline) => self.deadlines.insert(
                chat.id,
                Expiring { deadline, name: chat.name.clone(), has_files: chat.has_files },
            ),
            None => self.deadlines.remove(&chat.id),
        };
        // An incognito chat neither expires nor is kept.
        if (chat.tab || chat.put_away)
            && !chat.empty
            && (chat.expires_at.is_some() || chat.kind == Kind::Kept)
        {
            self.used.insert(chat.id, (chat.last_activity, chat.name.clone()));
        } else {
            self.used.remove(&chat.id);
        }
        if !chat.waiting {
            self.asking.retain(|(asking, _)| *asking != chat.id);
        }
    }

    pub fn forget(&mut self, chat: ChatId) {
        self.deadlines.remove(&chat);
        self.used.remove(&chat);
        self.asking.retain(|(asking, _)| *asking != chat);
    }

    pub fn replace_chats(&mut self, chats: &[Chat]) {
        self.deadlines.clear();
        self.used.clear();
        chats.iter().for_each(|chat| self.note(chat));
    }

    pub fn note_attention(&mut self, chat: ChatId, space: Option<SpaceId>, reason: Attention) {
        self.asking.retain(|(asking, _)| *asking != chat);
        if reason == Attention::NeedsAnswer {
            self.asking.push((chat, space));
        }
    }

    /// Whether that is a change.
    pub fn note_at_risk(&mut self, chats: Vec<EarlierChat>) -> bool {
        std::mem::replace(&mut self.at_risk, chats) != self.at_risk
    }

    pub fn note_status(&mut self, status: &EngineStatus) {
        self.incognito = status.incognito_spaces;
        (self.waiting, self.held) = (status.waiting, status.held);
        self.has_receipts = status.receipts > 0;
    }

    pub fn view(&self, now: Timestamp) -> View {
        let (mut soon, later): (Vec<_>, Vec<_>) = (self.deadlines.iter())
            .map(|(id, chat)| (chat.deadline, *id, chat.name.as_str(), chat.has_files))
            .partition(|(deadline, ..)| TimeLeft::new(*deadline, now).soon);
        soon.sort_unstable();
        let (rows, hidden) = soon.split_at(soon.len().min(MAX_ROWS));

        let mut changes: Vec<_> = later.iter().map(|(deadline, ..)| *deadline - SOON).collect();
        let mut expiring = Vec::new();
        for &(deadline, chat, name, has_files) in rows {
            let left = TimeLeft::new(deadline, now);
            let text = left.in_words().unwrap_or("about to go".into());
            let files = if has_files { ", holds files" } else { "" };
            expiring.push((chat, format!("{} ({text}{files})", short_line(name, MAX_NAME_CHARS))));
            changes.extend(left.changes_at);
        }

        let (mut at_risk, mut more, mut is_pressing) = (Vec::new(), hidden.len(), false);
        for chat in &self.at_risk {
            let Some(left) = chat.cleanup_at.map(|time| TimeLeft::new(time, now)) else { continue };
            if !left.soon {
                changes.push(left.until - SOON);
                break;
            }
            // One that is overdue can stay so for good, if its agent is no longer used.
            is_pressing |= left.amount > 0;
            changes.extend(left.changes_at);
            if at_risk.len() == MAX_AT_RISK {
                more += 1;
                continue;
            }
            let name = short_line(&chat.title, MAX_NAME_CHARS);
            let text = left.in_words().unwrap_or("about to go".into());
            at_risk.push((chat.id.clone(), format!("{name} (in {}, {text})", chat.agent)));
        }

        let is_soon =
            |id| self.deadlines.get(id).is_some_and(|chat| TimeLeft::new(chat.deadline, now).soon);
        let mut recent: Vec<_> = self.used.iter().filter(|(id, _)| !is_soon(*id)).collect();
        recent.sort_unstable_by_key(|(id, (active, _))| std::cmp::Reverse((*active, **id)));
        let recent = recent.into_iter().take(MAX_RECENT);

        let icon = match () {
            () if self.waiting > 0 => Icon::Waiting,
            () if self.incognito > 0 => Icon::Incognito,
            () if !rows.is_empty() || is_pressing || self.held > 0 => Icon::Expiring,
            () => Icon::Plain,
        };
        let waiting = (self.waiting > 0).then(|| {
            let text = counted(self.waiting, "agent is", "agents are") + " waiting for you";
            let latest = self.asking.last().map(|&(chat, space)| Action::Show { chat, space });
            (text, latest.unwrap_or(Action::Open))
        });
        View {
            icon,
            waiting,
            incognito: (self.incognito > 0).then(|| format!("Incognito: {} open", self.incognito)),
            held: (self.held > 0)
                .then(|| counted(self.held, "change is", "changes are") + " waiting for you"),
            has_receipts: self.has_receipts,
            expiring,
            at_risk,
            more,
            recent: recent.map(|(id, (_, name))| (*id, short_line(name, MAX_NAME_CHARS))).collect(),
            shortcut: None,
            lost: None,
            // Each label holds up to its moment, and changes just after.
            next_change: changes.iter().min().map(|time| *time + SignedDuration::from_millis(1)),
        }
    }
}

impl View {
    pub fn with_lost(self, changes: usize) -> Self {
        let lost = (changes > 0)
            .then(|| counted(changes, "waiting change", "waiting changes") + " went at logout");
        let is_news = lost.is_some() && self.icon == Icon::Plain;
        Self { lost, icon: if is_news { Icon::Expiring } else { self.icon }, ..self }
    }

    pub fn looks_like(&self, other: &Self) -> bool {
        *self == Self { next_change: self.next_change, ..other.clone() }
    }

    pub fn has_the_chats_of(&self, other: &Self) -> bool {
        let chats = |view: &Self| -> Vec<_> {
            view.expiring.iter().chain(&view.recent).map(|row| row.0).collect()
        };
        let others = |view: &Self| Vec::from_iter(view.at_risk.iter().map(|row| row.0.clone()));
        chats(self) == chats(other) && others(self) == others(other)
    }

    pub fn tooltip(&self) -> String {
        let expiring = self.expiring.len() + self.at_risk.len() + self.more;
        let lines = [
            self.waiting.as_ref().map(|(text, _)| text.clone()),
            self.incognito.clone(),
            self.held.clone(),
            self.lost.clone(),
            (expiring > 0).then(|| counted(expiring, "chat expires", "chats expire") + " soon"),
        ];
        let lines: Vec<_> = lines.into_iter().flatten().collect();
        if lines.is_empty() { "Sennight".to_owned() } else { lines.join("\n") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: Timestamp = Timestamp::constant(1_800_000_000, 0);

    fn expiring_in(seconds: impl IntoIterator<Item = i64>) -> Facts {
        let deadlines = seconds.into_iter().enumerate().map(|(n, seconds)| {
            let deadline = NOW + SignedDuration::from_secs(seconds);
            (
                ChatId::from_u128(n as u128),
                Expiring { deadline, name: format!("chat {n}"), has_files: false },
            )
        });
        Facts { deadlines: deadlines.collect(), ..Facts::default() }
    }

    #[test]
    fn the_menu_lists_the_last_48_hours_soonest_first() {
        let view = expiring_in([48 * 3600, 48 * 3600 - 1, 3600, 3599, 59, -5]).view(NOW);
        let labels: Vec<_> = view.expiring.iter().map(|row| row.1.as_str()).collect();
        let expected = [
            "chat 5 (about to go)",
            "chat 4 (about to go)",
            "chat 3 (59 minutes left)",
            "chat 2 (1 hour left)",
            "chat 1 (47 hours left)",
        ];
        assert_eq!(labels, expected);
    }

    #[test]
    fn the_tray_wakes_exactly_when_it_has_something_new_to_say() {
        for seed in 0..50 {
            let mut random = fastrand::Rng::with_seed(seed);
            let chats = random.usize(1..14);
            let facts = expiring_in((0..chats).map(|_| random.i64(-3600..7 * 24 * 3600)));
            let mut view = facts.view(NOW);
            while let Some(wake) = view.next_change {
                let just_before = facts.view(wake - SignedDuration::from_millis(1));
                assert!(just_before.looks_like(&view), "seed {seed}: woke late");
                let next = facts.view(wake);
                assert!(!next.looks_like(&view), "seed {seed}: woke for nothing");
                view = next;
            }
            assert_eq!(view.expiring.len() + view.more, chats);
            assert!(view.expiring.iter().all(|row| row.1.ends_with("(about to go)")));
        }
    }
}
