//! Reads what was said in a terminal from the agent's own records, in the chat's private home.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use history::{Earlier, Job, Wanted};
use jiff::Timestamp;
use model::{EarlierChat, Entry, Result};

use crate::store::{Loan, Seen};

const OTHER_SESSION: &str = "The terminal went on in another conversation.";
const REWOUND: &str = "The conversation was rewound in the terminal.";

/// All that a terminal has added to a chat.
#[derive(Default)]
pub struct TerminalTurns {
    pub entries: Vec<Entry>,
    /// Those that were used, the latest last.
    pub sessions: Vec<EarlierChat>,
    /// Some of the agent's records could not be read, so there may be more.
    pub is_partial: bool,
}

impl TerminalTurns {
    /// It blocks.
    pub fn read(records: &Earlier, loan: &Loan) -> Result<Self> {
        let (sessions, is_partial) = sessions(records)?;
        let mut turns = Self { is_partial, ..Self::default() };
        for session in sessions {
            let seen = loan.seen.get(&session.id);
            let added = added(entries(records, &session.id)?, seen);
            if added.is_empty() {
                continue;
            }
            let before = turns.sessions.last().map(|last| &last.id).or(loan.session.as_ref());
            if before.is_some_and(|before| *before != session.id) {
                turns.entries.push(Entry::Notice { text: OTHER_SESSION.to_owned() });
            }
            turns.entries.extend(added);
            turns.sessions.push(session);
        }
        Ok(turns)
    }

    pub fn last_activity(&self) -> Option<Timestamp> {
        self.sessions.last().map(|session| session.last_activity)
    }
}

/// What each session holds now. It blocks.
pub fn seen(records: &Earlier) -> Result<BTreeMap<String, Seen>> {
    let of = |session: EarlierChat| {
        let entries = entries(records, &session.id)?;
        let prompts = prompts(&entries).map(|(_, hash)| hash).collect();
        Ok((session.id, Seen { entries: entries.len(), prompts }))
    };
    sessions(records)?.0.into_iter().map(of).collect()
}

/// Oldest first, and whether any file could not be read.
fn sessions(records: &Earlier) -> Result<(Vec<EarlierChat>, bool)> {
    records.rescan();
    let mut list = records.list(&Wanted::default(), &Job::default())?;
    list.chats.reverse();
    Ok((list.chats, !list.unreadable.is_empty()))
}

fn entries(records: &Earlier, session: &str) -> Result<Vec<Entry>> {
    let (mut entries, mut next) = (Vec::new(), Some(0));
    while let Some(start) = next {
        let page = records.page(session, start)?;
        entries.extend(page.entries);
        next = page.next;
    }
    Ok(entries)
}

fn prompts(entries: &[Entry]) -> impl Iterator<Item = (usize, u16)> {
    entries.iter().enumerate().filter_map(|(index, entry)| {
        let Entry::User { text, .. } = entry else { return None };
        let mut hasher = DefaultHasher::new();
        text.hash(&mut hasher);
        Some((index, hasher.finish() as u16))
    })
}

/// The entries of a session that the chat does not have yet.
fn added(mut entries: Vec<Entry>, seen: Option<&Seen>) -> Vec<Entry> {
    // An agent makes a session even for a command such as `/help`.
    let has_messages = |entries: &[Entry]| entries.iter().any(|entry| entry.notice().is_none());
    let Some(seen) = seen else {
        return if has_messages(&entries) { entries } else { Vec::new() };
    };
    let now: Vec<_> = prompts(&entries).collect();
    let same = now.iter().zip(&seen.prompts).take_while(|((_, now), then)| now == *then).count();
    let first_new = now.get(same).map_or(entries.len(), |(index, _)| *index);
    if same < seen.prompts.len() {
        entries.splice(..first_new, [Entry::Notice { text: REWOUND.to_owned() }]);
        return entries;
    }
    entries.split_off(first_new.min(seen.entries))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A capital is a prompt, a small letter a reply, and `!` a notice.
    fn session(letters: &str) -> Vec<Entry> {
        let entry = |letter: char| match letter {
            '!' => Entry::Notice { text: REWOUND.to_owned() },
            'A'..='Z' => Entry::User { text: letter.into(), attachments: Vec::new() },
            _ => Entry::Agent { text: letter.into() },
        };
        letters.chars().map(entry).collect()
    }

    #[test]
    fn no_turn_is_shown_twice_or_lost_to_a_rewind() {
        for (before, now, expected) in [
            (None, "Aa", "Aa"),
            (None, "!", ""),
            (Some("Aa"), "Aa", ""),
            (Some("Aa"), "AaBb", "Bb"),
            (Some("A"), "Aa", "a"),
            (Some("Aab"), "AaCc", "Cc"),
            (Some("AaBb"), "Aa", "!"),
            (Some("AaBb"), "AaCc", "!Cc"),
        ] {
            let seen = before.map(session).map(|before| Seen {
                entries: before.len(),
                prompts: prompts(&before).map(|(_, hash)| hash).collect(),
            });
            assert_eq!(added(session(now), seen.as_ref()), session(expected), "{now}");
        }
    }
}
