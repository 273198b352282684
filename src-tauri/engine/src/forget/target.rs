//! The chat to forget: its sessions, its files and what was typed in it.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::files;
use crate::earlier::folders::{Agent, Folder, Kind, MARKER_PREFIX};
use crate::earlier::formats::{codex, opencode::is_plain};
use crate::earlier::index::Source;
use crate::earlier::transcript::Transcript;
use crate::earlier::{Earlier, unknown_chat};
use crate::environment::Environment;
use crate::model::{EarlierChat, Entry};
use crate::{Context, Error, Result};

/// The ids of a chat's sessions: its own, its sub-agents' and its rewinds'.
#[derive(Debug, Clone, Default)]
pub struct Ids(BTreeSet<String>);

pub struct Target {
    pub chat: EarlierChat,
    pub user: Environment,
    pub folder: Folder,
    pub ids: Ids,
    /// Every file's record of those sessions.
    pub sources: Vec<Arc<Source>>,
    /// The agent's other sessions.
    pub others: Vec<Arc<Source>>,
    /// False if a file of this agent could not be read, so that `others` may lack some.
    pub others_complete: bool,
    /// What the user typed, trimmed.
    pub prompts: HashSet<String>,
    /// An earlier run was cut short.
    pub resumed: bool,
    own_prompts: OnceLock<HashSet<String>>,
}

impl Ids {
    pub fn contains(&self, id: &str) -> bool {
        self.0.contains(id)
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The ids that an agent generated, which are safe to look for in names and text. A renamed
    /// transcript can have any id, such as `memory`.
    pub fn distinctive(&self) -> impl Iterator<Item = &str> {
        self.all().filter(|id| {
            let opencode = id.starts_with("ses_") && id.len() >= 24 && is_plain(id);
            opencode || id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
        })
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.distinctive().any(|id| text.contains(id))
    }
}

impl Target {
    pub fn find(earlier: &Earlier, id: &str) -> Result<Self> {
        let index = earlier.rescanned();
        let shown = index.chat(id).ok_or_else(|| unknown_chat(id))?;
        let mut family = index.family(shown);
        let mut ids = Ids::default();
        for source in &family {
            ids.0.extend(ids_in(source));
        }
        let resumed = family.extract_if(.., |source| source.kind == Kind::Marker).count() > 0;
        // A sub-agent whose parent went in an earlier run is known only by the marker's ids.
        let of_agent = index.sources().filter(|s| s.agent == shown.agent && s.kind != Kind::Marker);
        let in_family: HashSet<_> = family.iter().map(Arc::as_ptr).collect();
        let (sources, others): (Vec<_>, Vec<_>) = of_agent.cloned().partition(|source| {
            let own_id = ids.distinctive().any(|id| id == source.summary.id);
            in_family.contains(&Arc::as_ptr(source)) || resumed && own_id
        });
        let (chat, agent) = (index.describe(shown), shown.agent);
        let user = earlier.user().clone();
        let folder = Folder::of(agent, &user);
        let others_complete = !index.unreadable().iter().any(|n| n.path.starts_with(&folder.path));
        drop(index);

        let forked = |other: &&Arc<Source>| {
            other.summary.base.as_ref().is_some_and(|base| ids.contains(&base.rollout))
        };
        if let Some(fork) = others.iter().find(forked) {
            let fork = fork.summary.parent.as_ref().unwrap_or(&fork.summary.id);
            return Err(Error::failed(format!(
                "The chat {fork} is a fork of this one, and Codex reads its first turns from \
                 this one's transcript. Forget the fork first. Nothing was erased."
            )));
        }
        let prompts = sources.iter().flat_map(|source| prompts_in(source)).collect();
        let own_prompts = OnceLock::new();
        Ok(Self {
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

    /// What the agent said, trimmed.
    pub fn replies(&self) -> Vec<String> {
        let reply = |entry| match entry {
            Entry::Agent { text } => Some(text),
            _ => None,
        };
        self.sources.iter().flat_map(|source| texts_in(source, reply)).collect()
    }

    /// Records the ids durably, where the index will list them as this chat.
    pub fn write_marker(&self) -> Result<PathBuf> {
        let id = &self.chat.id;
        // An id with other characters is no agent's, and has only a transcript to remove.
        let name = if is_plain(id) { id } else { "chat" };
        let marker = self.folder.path.join(format!("{MARKER_PREFIX}{name}.json"));
        fs_err::create_dir_all(&self.folder.path)?;
        files::replace(&marker, &serde_json::to_vec(&self.ids.0)?, None)
            .context(format!("Nothing was erased. Could not write {}", marker.display()))?;
        Ok(marker)
    }
}

fn ids_in(source: &Source) -> Vec<String> {
    let mut ids = vec![source.summary.id.clone()];
    if source.kind == Kind::Marker {
        let noted = std::fs::read(&source.path).unwrap_or_default();
        ids.extend(serde_json::from_slice::<Vec<String>>(&noted).unwrap_or_default());
    } else if source.agent == Agent::Codex {
        // A name that does not hold the chat's id was given by hand, and says nothing.
        let named = source.path.to_string_lossy().contains(&source.summary.id);
        ids.extend(codex::rollout_id(&source.path).filter(|_| named).map(str::to_owned));
    }
    ids
}

fn prompts_in(source: &Source) -> Vec<String> {
    texts_in(source, |entry| match entry {
        Entry::User { text, .. } => Some(text),
        _ => None,
    })
}

/// A transcript that cannot be read has none.
fn texts_in(source: &Source, pick: fn(Entry) -> Option<String>) -> Vec<String> {
    let mut transcript = Transcript::default();
    let texts = transcript.update(source, Vec::new()).and_then(|()| {
        let trimmed = |entry| pick(entry).map(|text| text.trim().to_owned());
        transcript.entries(source.agent, 0..transcript.len(), trimmed)
    });
    texts.into_iter().flatten().flatten().filter(|text| !text.is_empty()).collect()
}
