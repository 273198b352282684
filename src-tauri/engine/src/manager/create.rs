//! Makes chats: new ones, copies, and replacements with another agent or folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{ChatId, Context, Entry, Error, Kind, LocalModel, Result, SpaceId, Switched};
use os::environment::Environment;
use tokio::task::spawn_blocking;

use super::{Source, SpaceManager};
use crate::chat::{Conversation, Prepared, Unstored, name_from, restrictions};
use crate::choices::Choices;
use crate::space::Space;
use crate::store::Record;

#[derive(Default)]
pub struct NewChat {
    pub agent: Option<String>,
    pub dir: Option<PathBuf>,
    pub kind: Kind,
    /// It starts with no tab.
    pub put_away: bool,
    /// The incognito space to join. Without one the chat is saved.
    pub space: Option<SpaceId>,
    pub from: Option<Source>,
    /// Only the entries before this index are copied.
    pub before: Option<usize>,
    /// The variables of the command that asked, if one did.
    pub caller: Option<Environment>,
    /// It takes the agent, model and mode that were last used in the main window.
    pub as_last: bool,
    /// It reaches this model and nothing else.
    pub local: Option<LocalModel>,
}

impl NewChat {
    /// Whether it is an empty quick or incognito chat in a scratch folder, and not local.
    pub fn is_plain(&self) -> bool {
        self.dir.is_none()
            && self.from.is_none()
            && self.kind == Kind::Quick
            && self.local.is_none()
    }
}

/// What a new chat takes over from its source, besides the entries.
#[derive(Default)]
struct Inheritance {
    agent: Option<String>,
    name: String,
    folder: Option<PathBuf>,
    /// A scratch folder whose files are copied.
    scratch: Option<PathBuf>,
    /// The user's choices of model, mode and so on, but none that skips approval.
    options: BTreeMap<String, String>,
}

impl Inheritance {
    fn of(source: &Source) -> Result<Self> {
        Ok(match source {
            Source::Chat(chat) => {
                let Record { agent, details, .. } = chat.record()?;
                // An incognito space's scratch folder is every tab's, so it never leaves with one.
                let has_own = details.folder.is_none() && !chat.space.incognito;
                let scratch = has_own.then(|| chat.space.work());
                let options =
                    chat.lasting_choices().unwrap_or_else(|| restrictions(details.options));
                let (name, folder) = (details.name, details.folder);
                Self { agent: Some(agent), name, folder, scratch, options }
            }
            Source::Earlier(_, chat) => Self {
                name: name_from(&chat.title),
                folder: chat.folder.clone().filter(|folder| folder.is_dir()),
                ..Self::default()
            },
        })
    }
}

impl SpaceManager {
    pub async fn create(self: &Arc<Self>, mut new: NewChat) -> Result<Arc<Conversation>> {
        let inherited = new.from.as_ref().map(Inheritance::of).transpose()?;
        if let Some(space) = new.space.filter(|_| new.dir.is_none() && inherited.is_none()) {
            new.dir.clone_from(&self.incognito(space)?.opening.folder);
        }
        self.build(new, inherited.unwrap_or_default()).await
    }

    async fn build(
        self: &Arc<Self>,
        new: NewChat,
        inherited: Inheritance,
    ) -> Result<Arc<Conversation>> {
        let context = &self.context;
        context.check_running()?;
        let mut last = if new.as_last { Choices::load(context) } else { Choices::default() };
        let source = new.from.as_ref().map(Source::folder).transpose()?.flatten();
        if new.space.is_none() {
            new.dir.iter().chain(&source).try_for_each(|dir| self.check_saveable(dir))?;
        }
        let chosen = self.agent_for(&new, new.dir.as_deref().or(source.as_deref()))?;
        let agent = match chosen.or(inherited.agent.clone()).or(last.agent) {
            Some(agent) => agent,
            None => self.roster.default_agent(new.caller.clone()).await,
        };
        let profile = context.config.profile(&agent)?;
        let mut record = Record::new(ChatId::new_v4(), &agent, context.clock.now());
        record.details.local = self.local_for(&new)?;
        record.details.account_folder = match &new.from {
            Some(Source::Chat(chat)) if inherited.agent.as_ref() == Some(&agent) => {
                chat.record()?.details.account_folder
            }
            _ => None,
        };
        if record.details.account_folder.is_none() && new.space.is_none() && profile.agent.is_some()
        {
            let user = self.roster.locator.user.of(new.caller.clone()).await;
            record.details.account_folder = crate::account_folder::chosen_by(&user, &profile);
        }
        let prepared = match new.is_plain() && inherited.agent.is_none() {
            true => self.claim_spare(&profile, new.space, new.caller.clone()).await?,
            false => None,
        };
        if let Some(agent) = prepared.as_ref().filter(|_| new.space.is_none()) {
            record.id = agent.seat.space.id;
        }
        let space = match new.space {
            Some(_) if new.kind != Kind::Quick => {
                return Err(Error::invalid(
                    "An incognito chat has no kind: it always goes with its window.",
                ));
            }
            Some(space) => Space::incognito(&context.paths, space),
            None => Space::saved(&context.paths, record.id),
        };
        if space.incognito && !profile.has_recipe() {
            let layer = self.check_layer(new.space, new.caller.clone()).await;
            layer.map_err(|why| home::no_recipe(&profile.name, &why))?;
        }
        record.kind = new.kind;
        record.details.put_away = new.put_away;
        // The agent of the chat that this one will stand beside, in the same window.
        let parent = match &new.from {
            Some(Source::Chat(chat)) if chat.space.incognito == space.incognito => {
                inherited.agent.clone()
            }
            _ => None,
        };
        let handover = parent.as_ref().filter(|before| **before != agent).map(|before| {
            let (old, new) = (context.config.title_of(before), agents::title(&profile));
            format!("The agent changed here, from {old} to {new}.")
        });
        let left_behind = space.incognito && parent.is_none() && !inherited.name.is_empty();
        let left_behind = (left_behind && new.from.is_some())
            .then(|| "Incognito from here on. The original chat stays on disk.".to_owned());
        let kept = new.from.as_ref().filter(|_| new.kind == Kind::Kept);
        let moves = kept.map(|from| self.sends(from, &profile)).transpose()?.flatten();
        let notice = handover.or(left_behind).or(moves).map(|text| Entry::Notice { text });
        if new.before != Some(0) {
            record.details.name = match &parent {
                // A tab shows only how a name starts.
                Some(_) if inherited.name.is_empty() => inherited.name,
                Some(before) if *before == agent => format!("Fork of {}", inherited.name),
                Some(_) => format!("{}: {}", agents::title(&profile), inherited.name),
                None => inherited.name,
            };
        }
        match &new.from {
            Some(Source::Earlier(_, original)) => {
                record.details.origin = Some(original.id.clone());
                record.details.origin_as_of = Some(original.last_activity);
            }
            Some(Source::Chat(chat)) => record.details.origin = chat.record()?.details.origin,
            None => {}
        }
        record.details.options = last.options.remove(&agent).unwrap_or_default();
        if inherited.agent == Some(agent) {
            record.details.options.extend(inherited.options);
        }
        if record.details.local.is_some() {
            // A provider's model is not to be had.
            record.details.options = restrictions(record.details.options);
        }
        let settings = (new.kind == Kind::Settings).then(|| context.paths.config.clone());
        settings.iter().try_for_each(|folder| os::change::create_folder(folder))?;
        let folder = new.dir.clone().or(settings).or(inherited.folder);
        record.details.folder =
            folder.map(|folder| self.chosen_folder(&space, &folder)).transpose()?;

        let (spaces, held) = (self.clone(), self.purges.hold(space.id).await);
        // The row comes first and the purge removes it last, so no folder is ever without one.
        let task = spawn_blocking(move || {
            let _held = held;
            let chat = spaces.insert(&new, space, &record, notice, prepared)?;
            let furnished = spaces.furnish(&chat, &record, new.from, inherited.scratch);
            Result::<_>::Ok((chat, furnished))
        });
        let (chat, furnished) = task.await??;
        if let Err(error) = furnished {
            self.purge_chat(chat).await?;
            return Err(error);
        }
        Ok(chat)
    }

    fn insert(
        self: &Arc<Self>,
        new: &NewChat,
        space: Space,
        record: &Record,
        last: Option<Entry>,
        prepared: Option<Prepared>,
    ) -> Result<Arc<Conversation>> {
        let records = self.records(new.space)?;
        let shared = new.space.map(|id| self.incognito(id)).transpose()?;
        let approvals = shared.map(|space| space.approvals.clone()).unwrap_or_default();
        let before = new.before.unwrap_or(usize::MAX);
        let copied = new.from.iter().flat_map(|from| from.pieces_before(before));
        let pieces = &mut copied.chain(last.map(|entry| Ok(vec![entry])));
        if let Err(error) = records.insert(record, pieces) {
            self.dismiss_later(prepared);
            return Err(error);
        }
        let unstored = Unstored { caller: new.caller.clone(), approvals, draft: None };
        let chat = Conversation::load(&self.pool, space, records, record.id, unstored, prepared)?;
        Ok(self.hold_in(&mut self.chats.lock(), chat))
    }

    fn furnish(
        &self,
        chat: &Conversation,
        record: &Record,
        from: Option<Source>,
        scratch: Option<PathBuf>,
    ) -> Result<()> {
        let space = &chat.space;
        space.create_folders()?;
        if record.details.local.is_some() && !space.incognito {
            space.tag_as_local()?;
        }
        let work = record.details.folder.clone().unwrap_or_else(|| space.work());
        if let Some(source) = scratch.filter(|source| work == space.work() && *source != work) {
            space.copy_scratch(&source).context("Could not copy the scratch folder")?;
        }
        if let Some(Source::Chat(parent)) = &from {
            chat.take_masks(parent)?;
        }
        let session = match from {
            // Otherwise it gets the history as text.
            Some(Source::Earlier(earlier, original)) if self.can_load(&record.agent, &original) => {
                let folder = agents::private_folder(&chat.home, &original.agent);
                earlier.copy_for_continue(&original.id, &folder, &work)?
            }
            // Of an incognito chat, only the messages ever reach the disk.
            Some(Source::Chat(parent)) if space.incognito || !parent.space.incognito => {
                chat.take_shown(&parent).map(|()| None)?
            }
            _ => None,
        };
        self.edits.begin(space, record.last_activity);
        chat.update(|record| record.details.session.clone_from(&session)).map(drop)
    }

    /// A chosen folder is never deleted, so it can't be one that a purge would take.
    pub fn chosen_folder(&self, space: &Space, folder: &Path) -> Result<PathBuf> {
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
        if (inside(&self.context.paths.chats()) || inside(&self.context.paths.spaces()))
            && !inside(&space.root)
        {
            return refuse("it belongs to another chat, and will be deleted with it");
        }
        Ok(os::files::plain(real))
    }

    /// Replaces a chat that has had no answer. `dir` is `Some(None)` for the scratch folder.
    pub async fn switch(
        self: &Arc<Self>,
        old: Arc<Conversation>,
        agent: Option<String>,
        dir: Option<Option<PathBuf>>,
        as_last: bool,
    ) -> Result<Switched> {
        let record = old.record()?;
        old.check_unanswered()?;
        let dir = dir.unwrap_or(record.details.folder);
        if dir.is_some() && old.has_files() {
            return Err(Error::invalid(
                "This chat's scratch folder holds files. Start a new chat instead.",
            ));
        }
        let (space, caller) = (old.incognito(), old.unstored().caller);
        let (kind, local) = (record.kind, record.details.local);
        let new = NewChat { agent, dir, kind, space, caller, as_last, local, ..NewChat::default() };
        let inherited = Inheritance {
            agent: Some(record.agent),
            scratch: Some(old.space.work()),
            options: restrictions(record.details.options),
            ..Inheritance::default()
        };
        let chat = self.build(new, inherited).await?;
        let handed = old.hand_over(&chat);
        self.purge_chat(if handed.is_ok() { old } else { chat.clone() }).await?;
        Ok(Switched { unanswered: handed?, chat: chat.summary()? })
    }
}
