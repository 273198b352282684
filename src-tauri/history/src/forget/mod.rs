//! Erases Earlier chats from their agents' own files, in one pass however many they are.
//!
//! A marker file stands in for the chats until everything else is gone, so after a crash they are
//! still listed and can be forgotten again. What can only be found from a chat's text goes before
//! the transcript does.

mod database;
mod edit;
mod in_use;
mod leftovers;
mod own_delete;
mod residue;
mod target;
pub(crate) mod wipe;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::{Context, Error, ForgetPlan, PathNote, Receipt, Result};
use os::change::remove;
use os::environment::Environment;
use os::processes;
use parking_lot::Mutex;

use self::database::Database;
pub use self::database::Schema;
pub use self::edit::Edit;
pub use self::in_use::running_on;
use self::leftovers::Needles;
pub use self::residue::Residue;
pub use self::target::{Ids, Target};
use super::contract::{Folder, MARKER_PREFIX};
use super::holdings::Keeps;
use super::index::Live;
use super::marker;

/// All that an agent keeps of a chat: what it [`Keeps`], and what Forget must know besides.
/// The methods only look. The erasing is done here.
pub trait History: Keeps {
    /// Lists what there is of the chat other than its transcripts.
    fn add_residue<'a>(&self, target: &'a Target, residue: &mut Residue<'a>);

    /// A process of the agent that uses `folder`. One that keeps a transcript or a database open
    /// is found without this.
    fn running(&self, _folder: &Folder) -> Option<u32> {
        None
    }

    /// What the user must do, other than close the agent, to free its databases.
    fn also_to_stop(&self) -> Option<&'static str> {
        None
    }

    /// The arguments of each of its commands that must run first, to erase what we cannot reach.
    fn own_deletes(&self, _target: &Target) -> Vec<Vec<String>> {
        Vec::new()
    }
}

/// Two runs could each rewrite a shared file from the same old content.
pub(crate) static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Gives what stands in for an agent's folder, by its name, in each of Sennight's saved chats.
pub type Twins<'a> = dyn Fn(&str) -> Vec<PathBuf> + 'a;

pub struct Forget<'a> {
    pub agents: &'a [&'static dyn History],
    pub user: &'a Environment,
    pub live: &'a Live,
    pub twins: &'a Twins<'a>,
}

impl Forget<'_> {
    pub fn plan(&self, ids: &[String]) -> Result<ForgetPlan> {
        let (targets, stays) = self.targets(ids)?;
        let mut plan = ForgetPlan { stays, ..ForgetPlan::default() };
        for target in &targets {
            let (residue, erases) = (Residue::of(target), &mut plan.erases);
            erases.extend(residue.transcripts);
            erases.extend(residue.side_files);
            let edits = residue.edits.iter().filter(|edit| edit.is_needed());
            erases.extend(edits.map(|edit| PathNote::new(&edit.path, edit.what)));
            let databases = residue.databases.iter().filter(|database| database.holds(&target.ids));
            let rows = "its rows, and the freed pages that hold their text";
            erases.extend(databases.map(|database| PathNote::new(&database.path, rows)));
            plan.stays.extend(residue.kept.into_iter().chain(residue.unknown_databases));
            plan.chats.extend(target.chats.iter().cloned());
        }
        Ok(plan)
    }

    pub fn run(&self, ids: &[String]) -> Result<Receipt> {
        let _turn = ONE_AT_A_TIME.lock();
        let (targets, failed) = self.targets(ids)?;
        for target in &targets {
            let files = target.sources.iter().filter(|source| source.kind.is_one_session());
            refuse_if_running(target.agent, &target.folder, files.map(|source| &*source.path))?;
        }
        let residues: Vec<_> = targets.iter().map(Residue::of).collect();
        for (target, residue) in targets.iter().zip(&residues) {
            residue.databases.iter().try_for_each(|one| refuse_if_busy(target.agent, &one.path))?;
        }
        for target in &targets {
            let path = marker_of(target);
            marker::change(&path, |noted| noted.extend(target.noted.clone()))
                .context(format!("Nothing was erased. Could not write {}", path.display()))?;
        }

        let mut receipt = Receipt { failed, ..Receipt::default() };
        for (target, residue) in targets.iter().zip(residues) {
            finish(target, residue, &mut receipt);
        }
        let (index, chats) = (self.live.rescanned(), targets.iter().flat_map(|one| &one.chats));
        receipt.chats = chats.filter(|chat| index.chat(&chat.id).is_none()).count();
        Ok(receipt)
    }

    /// Each agent's part of the chats, and why some cannot go. It fails if none can.
    fn targets(&self, ids: &[String]) -> Result<(Vec<Target>, Vec<PathNote>)> {
        let index = self.live.rescanned();
        let mut chats = ids.iter().map(|id| index.require(id)).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        chats.retain(|chat| seen.insert(&chat.summary.id));
        let mut refused = Vec::new();
        let find =
            |agent: &&'static dyn History| Target::find(self, &index, *agent, &chats, &mut refused);
        let mut targets: Vec<_> = self.agents.iter().filter_map(find).collect();
        drop(index);
        if let Some(first) = refused.first().filter(|_| targets.is_empty()) {
            return Err(Error::failed(format!("{} Nothing was erased.", first.reason)));
        }
        targets.iter_mut().for_each(Target::read);
        Ok((targets, refused))
    }
}

fn marker_of(target: &Target) -> PathBuf {
    target.folder.path.join(format!("{MARKER_PREFIX}chats.json"))
}

/// Fails if the agent is at work on `folder`, or any program has one of `files` open to write.
pub(crate) fn refuse_if_running<'a>(
    agent: &dyn History,
    folder: &Folder,
    files: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let Some(pid) = processes::writer_of(files).or_else(|| agent.running(folder)) else {
        return Ok(());
    };
    Err(Error::failed(format!(
        "{} is running (process {pid}) and could write the chat back. Close it, then try again. \
         Nothing was erased.",
        agent.title()
    )))
}

/// Fails if another program has the database at `path` open.
pub(crate) fn refuse_if_busy(agent: &dyn History, path: &Path) -> Result<()> {
    if !wipe::is_busy(path) {
        return Ok(());
    }
    let also = agent.also_to_stop().map(|step| format!(" and {step}")).unwrap_or_default();
    Err(Error::failed(format!(
        "{} is busy: another program has it open. Close {}{also}, then try again. \
         Nothing was erased.",
        path.display(),
        agent.title()
    )))
}

fn finish(target: &Target, residue: Residue, receipt: &mut Receipt) {
    let (needles, failures) = (Needles::of(target), receipt.failed.len());
    erase(target, &residue, &needles, receipt);
    if receipt.failed.len() == failures {
        let mut markers = target.markers.clone();
        markers.insert(marker_of(target).into());
        for path in markers {
            let done =
                marker::change(&path, |noted| noted.retain(|id, _| !target.ids.contains(id)));
            done.unwrap_or_else(|error| receipt.fail(&*path, error));
        }
    }
    // Trying again would not help with these, so they do not keep the chats listed.
    receipt.failed.extend(residue.unknown_databases);
    receipt.kept.extend(residue.kept);
    needles.note_leftovers(receipt);
}

fn erase(target: &Target, residue: &Residue, needles: &Needles, receipt: &mut Receipt) {
    // A database can hold a chat's text in freed pages, with none of its rows.
    let holds = |database: &&Database| {
        !target.markers.is_empty()
            || database.holds(&target.ids)
            || needles.are_in_database(&database.path)
    };
    let held: Vec<_> = residue.databases.iter().filter(holds).collect();
    erase_files(residue, receipt);

    let commands = if residue.understood { target.agent.own_deletes(target) } else { Vec::new() };
    if !commands.is_empty() {
        commands.iter().for_each(|arguments| own_delete::run(target, arguments));
        // The agent logs what it has just deleted.
        let mut again = Receipt::default();
        erase_files(&Residue::of(target), &mut again);
        again.failed.retain(|note| !receipt.failed.contains(note));
        receipt.failed.extend(again.failed);
    }

    for database in held {
        match database.erase(&target.ids) {
            Ok(()) => receipt.files += 1,
            Err(error) => receipt.fail(&database.path, error),
        }
    }
    residue.transcripts.iter().for_each(|transcript| remove::tree(&transcript.path, receipt));
}

fn erase_files(residue: &Residue, receipt: &mut Receipt) {
    residue.side_files.iter().for_each(|side_file| remove::tree(&side_file.path, receipt));
    residue.edits.iter().for_each(|edit| edit.apply(receipt));
}
