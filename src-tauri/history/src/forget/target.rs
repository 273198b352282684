//! The chat to forget: its sessions, its files and what was typed in it.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use model::{Context, EarlierChat, Entry, Error, Result};
use os::change::{OnReceipt, UsersFile};
use os::environment::Environment;

use super::{Forget, History};
use crate::contract::{Folder, Kind, MARKER_PREFIX, Source};
use crate::disk::{is_plain, temporary};
use crate::pages;

/// The ids of a chat's sessions: its own, its sub-agents' and its rewinds'.
pub struct Ids {
    all: BTreeSet<String>,
    distinctive: Vec<String>,
}

pub struct Target {
    pub(super) agent: &'static dyn History,
    pub chat: EarlierChat,
    pub user: Environment,
    pub folder: Folder,
    pub ids: Ids,
    /// Every file's record of those sessions.
    pub sources: Vec<Arc<Source>>,
    /// The agent's other sessions.
    pub others: Vec<Arc<Source>>,
    /// False if a file of this agent could not be read, so that `others` may lack some.
    pub(super) others_complete: bool,
    /// What the user typed, trimmed.
    pub prompts: HashSet<String>,
    /// An earlier run was cut short.
    pub(super) resumed: bool,
    own_prompts: OnceLock<HashSet<String>>,
}

impl Ids {
    pub fn contains(&self, id: &str) -> bool {
        self.all.contains(id)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.all.iter().map(String::as_str)
    }

    /// The ids that are safe to look for in names and text. See [`crate::Keeps::is_generated`].
    pub fn distinctive(&self) -> impl Iterator<Item = &str> {
        self.distinctive.iter().map(String::as_str)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.distinctive().any(|id| text.contains(id))
    }
}

impl Target {
    pub(super) fn find(forget: &Forget, id: &str) -> Result<Self> {
        let index = forget.live.rescanned();
        let shown = index.require(id)?;
        let agent = forget.agents.iter().find(|agent| agent.name() == shown.agent.name());
        let agent = *agent.expect("the index holds only these agents' chats");
        let mut family = index.family(shown);
        let all: BTreeSet<_> = family.iter().flat_map(|source| ids_in(source)).collect();
        let distinctive = all.iter().filter(|id| agent.is_generated(id)).cloned().collect();
        let ids = Ids { all, distinctive };
        let resumed = family.extract_if(.., |source| source.kind == Kind::Marker).count() > 0;
        // A sub-agent whose parent went in an earlier run is known only by the marker's ids.
        let of_agent = index.sources().filter(|s| s.agent == shown.agent && s.kind != Kind::Marker);
        let in_family: HashSet<_> = family.iter().map(Arc::as_ptr).collect();
        let (sources, others): (Vec<_>, Vec<_>) = of_agent.cloned().partition(|source| {
            let own_id = ids.distinctive().any(|id| id == source.summary.id);
            in_family.contains(&Arc::as_ptr(source)) || resumed && own_id
        });
        let (chat, user) = (index.describe(shown), forget.user.clone());
        let folder = Folder::of(agent, &user);
        let others_complete = !index.unreadable().iter().any(|n| n.path.starts_with(&folder.path));
        drop(index);

        let forked = |other: &&Arc<Source>| {
            other.summary.base.as_ref().is_some_and(|base| ids.contains(&base.file_id))
        };
        if let Some(fork) = others.iter().find(forked) {
            let fork = fork.summary.parent.as_ref().unwrap_or(&fork.summary.id);
            return Err(Error::failed(format!(
                "The chat {fork} is a fork of this one, and {} reads its first turns from \
                 this one's transcript. Forget the fork first. Nothing was erased.",
                agent.title()
            )));
        }
        let prompts = sources.iter().flat_map(|source| prompts_in(source)).collect();
        let own_prompts = OnceLock::new();
        Ok(Self {
            agent,
            chat,
            user,
            folder,
            ids,
            sources,
            others,
            others_complete,
            prompts,
            resumed,
            own_prompts,
        })
    }

    /// Whether `text` is a prompt of this chat and of no other. That is how a record with no
    /// session id is known to be this chat's.
    pub fn is_own_prompt(&self, text: &str) -> bool {
        let own = || {
            let mut own = self.prompts.clone();
            for prompt in self.others.iter().flat_map(|other| prompts_in(other)) {
                own.remove(&prompt);
            }
            own
        };
        self.prompts.contains(text.trim())
            && self.own_prompts.get_or_init(own).contains(text.trim())
    }

    /// What `pick` takes from the chat's entries, which are read one at a time.
    pub fn picked<T>(&self, pick: impl Fn(Entry) -> Option<T>) -> Vec<T> {
        self.sources.iter().flat_map(|source| pages::picked(source, &pick)).collect()
    }

    /// The folder that the agent uses for temporary files.
    pub fn temporary(&self) -> PathBuf {
        temporary(&self.user)
    }

    /// Records the ids durably, where the index will list them as this chat.
    pub(super) fn write_marker(&self) -> Result<PathBuf> {
        let id = &self.chat.id;
        // An id with other characters is no agent's, and has only a transcript to remove.
        let name = if is_plain(id) { id } else { "chat" };
        let marker = self.folder.path.join(format!("{MARKER_PREFIX}{name}.json"));
        let ids = serde_json::to_vec(&self.ids.all)?;
        UsersFile::read(&marker)
            .and_then(|file| file.replace(&ids, OnReceipt::NotNeeded))
            .context(format!("Nothing was erased. Could not write {}", marker.display()))?;
        Ok(marker)
    }
}

fn ids_in(source: &Source) -> Vec<String> {
    let mut ids = vec![source.summary.id.clone()];
    if source.kind == Kind::Marker {
        let noted = std::fs::read(&source.path).unwrap_or_default();
        ids.extend(serde_json::from_slice::<Vec<String>>(&noted).unwrap_or_default());
    } else if let Some(file_id) = source.agent.file_id(&source.path) {
        // A name that does not hold the chat's id was given by hand, and says nothing.
        let named = source.path.to_string_lossy().contains(&source.summary.id);
        ids.extend(named.then(|| file_id.to_owned()));
    }
    ids
}

fn prompts_in(source: &Source) -> Vec<String> {
    pages::picked(source, |entry| match entry {
        Entry::User { text, .. } if !text.trim().is_empty() => Some(text.trim().to_owned()),
        _ => None,
    })
}
