//! Tells whose each row of a prompt history is, for an agent that files all of a terminal's prompts
//! under the id of its first chat. See [`Transcripts::leaves_chat`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::contract::{Kind, Source, Transcripts};
use crate::disk::text_of;
use crate::json::Object;
use crate::prompts::Prompt;

/// How many milliseconds after its row a prompt reaches the transcript.
const DELAY: RangeInclusive<i64> = -1000..=60_000;

/// What the transcripts beside one prompt history say was typed, and when.
pub struct Typed {
    agent: &'static dyn Transcripts,
    by_text: HashMap<String, BTreeSet<(Timestamp, Arc<str>)>>,
    chats: HashSet<Arc<str>>,
}

pub struct Whose {
    pub session: String,
    /// Otherwise `session` is made up, and stands for the rows between two changes of chat.
    pub is_known: bool,
}

impl Typed {
    pub fn beside<'a>(
        log: &Path,
        agent: &'static dyn Transcripts,
        sources: impl IntoIterator<Item = &'a Arc<Source>>,
    ) -> Self {
        let mut this = Self { agent, by_text: HashMap::new(), chats: HashSet::new() };
        for source in sources.into_iter().filter(|source| is_beside(log, source)) {
            let chat: Arc<str> = source.summary.id.as_str().into();
            let note = |record: &Object| {
                for (text, time) in agent.timed_prompts(record) {
                    let times = this.by_text.entry(text.trim().to_owned()).or_default();
                    times.insert((time, chat.clone()));
                }
            };
            if source.kind == Kind::Lines {
                agent.for_prompt_records(&source.path, note);
            } else {
                Object::parse(&text_of(&source.path)).iter().for_each(note);
            }
            this.chats.insert(chat);
        }
        this
    }

    /// Whether one of some chats was given a prompt at about the time of `row`.
    pub fn is_near(&self, row: &Prompt, is_one: impl Fn(&str) -> bool) -> bool {
        let mut all = self.by_text.values().flatten();
        all.any(|(time, chat)| is_one(chat) && gap(row, *time).is_some())
    }

    /// A row is of the chat whose transcript has it at about that time. One that no transcript
    /// has, such as a slash command, goes with its neighbours if they agree.
    pub fn whose(&self, rows: &[Prompt]) -> Vec<Whose> {
        let holders = self.holders(rows);
        let mut whose: Vec<_> = rows.iter().map(|row| Whose::known(&row.session)).collect();
        let mut terminals: HashMap<_, Vec<_>> = HashMap::new();
        for (at, row) in rows.iter().enumerate().filter(|(_, row)| !row.session.is_empty()) {
            terminals.entry(row.session.as_str()).or_default().push(at);
        }
        let leaves = |at: &usize| self.agent.leaves_chat().is_some_and(|it| it(&rows[*at].text));
        for (filed, terminal) in terminals {
            let mut last = None::<usize>;
            for run in terminal.split_inclusive(leaves) {
                let next = |from: usize| run[from..].iter().find_map(|at| holders[*at]);
                let is_first = last.is_none() && (self.chats.contains(filed) || next(0).is_none());
                let is_empty = run.iter().all(|at| is_bare_command(&rows[*at].text));
                let mut before = is_first.then_some(filed);
                for (n, &at) in run.iter().enumerate() {
                    before = holders[at].or(before);
                    whose[at] = match (before, next(n), last) {
                        (Some(one), Some(other), _) if one != other => {
                            Whose::unknown(&rows[run[0]])
                        }
                        (Some(chat), ..) | (_, Some(chat), _) => Whose::known(chat),
                        // No chat was begun, and nothing was said that could be lost.
                        (.., Some(last)) if is_empty => {
                            Whose { session: whose[last].session.clone(), ..whose[last] }
                        }
                        _ => Whose::unknown(&rows[run[0]]),
                    };
                }
                last = run.last().copied();
            }
        }
        whose
    }

    /// A row and a message are paired if each is the other's nearest, since "yes" is typed often.
    fn holders(&self, rows: &[Prompt]) -> Vec<Option<&str>> {
        let mut alike: HashMap<_, Vec<_>> = HashMap::new();
        rows.iter().for_each(|row| alike.entry(row.text.trim()).or_default().push(row));
        let holder = |row: &Prompt| {
            let said = self.by_text.get(row.text.trim())?;
            let (least, time) =
                said.iter().filter_map(|(at, _)| Some((gap(row, *at)?, *at))).min()?;
            if alike[row.text.trim()].iter().filter_map(|it| gap(it, time)).any(|it| it < least) {
                return None;
            }
            // A copy of a chat has the same times.
            let chats = said.iter().filter(|(at, _)| *at == time).map(|(_, chat)| &**chat);
            match Vec::from_iter(chats)[..] {
                [only] => Some(only),
                ref several => several.iter().copied().find(|chat| *chat == row.session),
            }
        };
        rows.iter().map(holder).collect()
    }
}

impl Whose {
    fn known(session: &str) -> Self {
        Self { session: session.to_owned(), is_known: true }
    }

    /// The same in the preview and on the receipt.
    fn unknown(first: &Prompt) -> Self {
        let hash = Sha256::digest(format!("{} {:?}", first.session, first.time));
        let id = uuid::Builder::from_random_bytes(std::array::from_fn(|at| hash[at]));
        Self { session: id.into_uuid().to_string(), is_known: false }
    }
}

/// Whether it is the transcript of a chat whose prompts would be in `log`.
pub fn is_beside(log: &Path, source: &Source) -> bool {
    source.kind.is_one_session()
        && source.summary.parent.is_none()
        && log.parent().is_some_and(|project| source.path.starts_with(project))
}

fn gap(row: &Prompt, said: Timestamp) -> Option<i64> {
    let delay = said.as_millisecond() - row.time?.as_millisecond();
    DELAY.contains(&delay).then_some(delay.abs())
}

fn is_bare_command(text: &str) -> bool {
    text.trim().strip_prefix('/').is_some_and(|name| name.chars().all(|c| c.is_ascii_lowercase()))
}
