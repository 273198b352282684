//! Makes chats: new ones, copies, and replacements with another agent or folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{ChatId, Context, Entry, Error, Kind, Result, SpaceId, Switched};
use os::environment::Environment;
use os::paths;
use tokio::task::spawn_blocking;

use super::options::restrictions;
use super::{Conversation, State, files, name_from, paragraphs};
use crate::hub::Hub;
use crate::space::Space;
use crate::store::Record;
use crate::{purge, roster};

#[derive(Default)]
pub struct NewChat {
    pub agent: Option<String>,
    pub dir: Option<PathBuf>,
    pub kind: Kind,
    /// The incognito space to join. Without one the chat is saved.
    pub space: Option<SpaceId>,
    pub from: Option<Source>,
    /// The variables of the command that asked, if one did.
    pub caller: Option<Environment>,
}

pub enum Source {
    Chat(Arc<Conversation>),
    Earlier(String),
}

/// What a new chat takes over from its source.
#[derive(Default)]
struct Inheritance {
    agent: Option<String>,
    name: String,
    folder: Option<PathBuf>,
    entries: Vec<Entry>,
    /// A scratch folder whose files are copied.
    scratch: Option<PathBuf>,
    earlier: Option<String>,
    /// The user's choices of model, mode and so on.
    options: BTreeMap<String, String>,
}

pub async fn create(hub: &Arc<Hub>, mut new: NewChat) -> Result<Arc<Conversation>> {
    let inherited = match new.from.take() {
        None => Inheritance::default(),
        Some(Source::Chat(source)) => {
            let (record, entries) = (source.record()?, source.all_entries()?);
            // An incognito space's scratch folder is every tab's, so it never leaves with one.
            let has_own = record.details.folder.is_none() && !source.space.incognito;
            let scratch = has_own.then(|| source.space.work());
            let (name, folder) = (record.details.name, record.details.folder);
            let (agent, options) = (Some(record.agent), record.details.options);
            Inheritance { agent, name, folder, entries, scratch, earlier: None, options }
        }
        Some(Source::Earlier(id)) => {
            let earlier = hub.earlier(new.caller.clone()).await;
            let (chat, entries) = spawn_blocking(move || earlier.read_all(&id)).await??;
            let (name, folder) =
                (name_from(&chat.title), chat.folder.filter(|folder| folder.is_dir()));
            Inheritance {
                agent: Some(chat.agent),
                name,
                folder,
                entries,
                earlier: Some(chat.id),
                ..Inheritance::default()
            }
        }
    };
    if let Some(space) = new.space.filter(|_| new.dir.is_none() && inherited.agent.is_none()) {
        new.dir.clone_from(&hub.incognito(space)?.folder);
    }
    build(hub, new, inherited).await
}

async fn build(
    hub: &Arc<Hub>,
    new: NewChat,
    mut inherited: Inheritance,
) -> Result<Arc<Conversation>> {
    hub.check_running()?;
    let agent = match new.agent.or(inherited.agent.clone()) {
        Some(agent) => agent,
        None => roster::default_agent(hub, new.caller.clone()).await,
    };
    let profile = hub.config.profile(&agent)?;
    let id = ChatId::new_v4();
    let space = match new.space {
        Some(_) if new.kind != Kind::Quick => {
            return Err(Error::invalid(
                "An incognito chat has no kind: it always goes with its space.",
            ));
        }
        Some(space) => Space::incognito(&hub.paths, space),
        None => Space::saved(&hub.paths, id),
    };
    if space.incognito {
        home::require_recipe(&profile)?;
    }
    let mut record = Record::new(id, &agent, hub.clock.now());
    record.kind = new.kind;
    record.entries = inherited.entries.len();
    record.details.name = std::mem::take(&mut inherited.name);
    record.details.origin.clone_from(&inherited.earlier);
    let settings = (new.kind == Kind::Settings).then(|| hub.paths.config.clone());
    settings.iter().try_for_each(|folder| paths::create_private(folder))?;
    let folder = new.dir.or(settings).or(inherited.folder.take());
    record.details.folder = folder.map(|folder| chosen_folder(hub, &space, &folder)).transpose()?;
    // Another agent can't load the transcript, and gets the history as text.
    let same_agent = inherited.agent.as_ref() == Some(&agent);
    if same_agent {
        record.details.options = restrictions(std::mem::take(&mut inherited.options));
    }
    let earlier = match inherited.earlier.take().filter(|_| same_agent) {
        Some(id) => Some((hub.earlier(new.caller.clone()).await, id)),
        None => None,
    };

    let held = hub.purges.hold(space.id).await;
    let owned = hub.clone();
    // The row comes first and the purge removes it last, so no folder is ever without one.
    let task = spawn_blocking(move || {
        let (hub, _held) = (owned, held);
        let records = hub.records(new.space)?;
        records.insert(&record, &inherited.entries)?;
        let chat = Conversation::load(&hub, space.clone(), records, id)?;
        *chat.caller.lock() = new.caller;
        let chat = hub.chats.lock().entry(id).or_insert(chat).clone();
        let furnish = || {
            space.create_folders()?;
            let work = record.details.folder.clone().unwrap_or_else(|| space.work());
            if let Some(source) =
                inherited.scratch.filter(|source| work == space.work() && *source != work)
            {
                files::copy_tree(&source, &work).context("Could not copy the scratch folder")?;
            }
            let session = match earlier {
                Some((earlier, id)) => earlier.copy_for_continue(
                    &id,
                    &agents::private_folder(&chat.home, &agent),
                    &work,
                )?,
                None => None,
            };
            hub.retention.scratch_made(&space, record.last_activity);
            chat.update(|record| record.details.session.clone_from(&session))
        };
        let furnished = furnish();
        Result::<_>::Ok((chat, furnished))
    });
    let (chat, furnished) = task.await??;
    if let Err(error) = furnished {
        purge::chat(hub, chat).await?;
        return Err(error);
    }
    Ok(chat)
}

/// A chosen folder is never deleted, so it can't be one that a purge would take.
pub fn chosen_folder(hub: &Hub, space: &Space, folder: &Path) -> Result<PathBuf> {
    let refuse =
        |why: &str| Err(Error::invalid(format!("Can't work in {}: {why}.", folder.display())));
    let real = match folder.canonicalize() {
        _ if !folder.is_absolute() => return refuse("it is not a full path"),
        Ok(real) if real.is_dir() && real.to_str().is_some() => real,
        Ok(real) if real.is_dir() => return refuse("its name is not valid UTF-8"),
        Ok(_) => return refuse("it is not a folder"),
        Err(error) => return refuse(&error.to_string()),
    };
    let inside = |ours: &Path| ours.canonicalize().is_ok_and(|ours| real.starts_with(ours));
    if (inside(&hub.paths.chats()) || inside(&hub.paths.spaces())) && !inside(&space.root) {
        return refuse("it belongs to another chat, and will be deleted with it");
    }
    // Windows' canonical form is one that few programs accept.
    Ok(if cfg!(windows) { folder.to_owned() } else { real })
}

/// Replaces a chat that has had no answer. `dir` is `Some(None)` for the scratch folder.
pub async fn switch(
    hub: &Arc<Hub>,
    old: Arc<Conversation>,
    agent: Option<String>,
    dir: Option<Option<PathBuf>>,
) -> Result<Switched> {
    let record = old.record()?;
    unanswered_entries(&old, &old.state.lock())?;
    let dir = dir.unwrap_or(record.details.folder);
    if dir.is_some() && old.has_files() {
        return Err(Error::invalid(
            "This chat's scratch folder holds files. Start a new chat instead.",
        ));
    }
    let caller = old.caller.lock().clone();
    let new = NewChat { agent, dir, kind: record.kind, space: old.incognito(), from: None, caller };
    let inherited = Inheritance {
        agent: Some(record.agent),
        scratch: Some(old.space.work()),
        options: record.details.options,
        ..Inheritance::default()
    };
    let chat = build(hub, new, inherited).await?;
    match hand_over(&old, &chat) {
        Ok(unanswered) => {
            purge::chat(hub, old).await?;
            Ok(Switched { chat: chat.summary()?, unanswered })
        }
        Err(error) => {
            purge::chat(hub, chat).await?;
            Err(error)
        }
    }
}

/// All its entries, if none is an answer.
fn unanswered_entries(chat: &Conversation, state: &State) -> Result<Vec<Entry>> {
    chat.check_open(state)?;
    let entries = chat.read(state, 0..state.transcript.len())?;
    if entries.iter().any(|entry| matches!(entry, Entry::Agent { .. } | Entry::Tool(_))) {
        return Err(Error::invalid("The agent has already answered. Start a new chat instead."));
    }
    Ok(entries)
}

/// Moves the user's words to `new` and closes `old` in one step, so that no answer or message can
/// arrive in between. Returns the messages that go back to the composer.
fn hand_over(old: &Conversation, new: &Arc<Conversation>) -> Result<String> {
    let state = &mut *old.state.lock();
    let entries = unanswered_entries(old, state)?;
    let details = old.record()?.details;
    if details.renamed {
        new.rename(&details.name)?;
    }
    let current = state.turn.as_ref().map(|turn| &turn.prompt).or(state.failed.as_ref());
    let queued = state.queue.iter().map(|(_, prompt)| prompt);
    let pending: Vec<_> = current.into_iter().chain(queued).cloned().collect();
    let stranded = entries.into_iter().enumerate().filter_map(|(index, entry)| match entry {
        Entry::User { text, .. } if pending.iter().all(|prompt| prompt.position != Some(index)) => {
            Some(text)
        }
        _ => None,
    });
    let unanswered = paragraphs(stranded);
    new.set_draft(paragraphs([unanswered.clone(), old.records.draft(old.id)?.text].into_iter()))?;
    for mut prompt in pending {
        prompt.position = None;
        new.submit(&mut new.state.lock(), prompt)?;
    }
    new.wake()?;
    state.closed = true;
    old.retire(state);
    Ok(unanswered)
}
