//! Erases one Earlier chat from its agent's own files.
//!
//! A marker file stands in for the chat until everything else is gone, so after a crash it is
//! still listed and can be forgotten again. What can only be found from the chat's text goes
//! before the transcript does.

mod database;
mod edit;
mod in_use;
mod leftovers;
mod own_delete;
mod residue;
mod target;
pub(crate) mod wipe;

use std::path::Path;

use model::{Error, ForgetPlan, PathNote, Receipt, Result};
use os::change::remove;
use os::environment::Environment;
use os::processes;
use parking_lot::Mutex;

use self::database::Database;
pub use self::database::Schema;
pub use self::edit::Edit;
pub use self::in_use::running_on;
pub use self::residue::Residue;
pub use self::target::{Ids, Target};
use super::contract::{Folder, Kind};
use super::holdings::Keeps;
use super::index::Live;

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

    /// The arguments, up to the id, that make the agent delete that chat and no other. It is asked
    /// only for a chat that is in one of its databases.
    fn delete_arguments(&self) -> Option<&'static [&'static str]> {
        None
    }
}

/// Two runs could each rewrite a shared file from the same old content.
pub(crate) static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Forget<'a> {
    pub agents: &'a [&'static dyn History],
    pub user: &'a Environment,
    pub live: &'a Live,
}

impl Forget<'_> {
    pub fn plan(&self, id: &str) -> Result<ForgetPlan> {
        let target = Target::find(self, id)?;
        let residue = Residue::of(&target);
        let mut erases = residue.transcripts;
        erases.extend(residue.side_files);
        let edits = residue.edits.iter().filter(|edit| edit.is_needed());
        erases.extend(edits.map(|edit| PathNote::new(&edit.path, edit.what)));
        let databases = residue.databases.iter().filter(|database| database.holds(&target.ids));
        let rows = "its rows, and the freed pages that hold their text";
        erases.extend(databases.map(|database| PathNote::new(&database.path, rows)));
        Ok(ForgetPlan { chat: target.chat.clone(), erases })
    }

    pub fn run(&self, id: &str) -> Result<Receipt> {
        let _turn = ONE_AT_A_TIME.lock();
        let target = Target::find(self, id)?;
        let files = target.sources.iter().filter(|source| source.kind != Kind::Database);
        refuse_if_running(target.agent, &target.folder, files.map(|source| &*source.path))?;
        let residue = Residue::of(&target);
        for database in &residue.databases {
            refuse_if_busy(target.agent, &database.path)?;
        }
        let marker = target.write_marker()?;

        let mut receipt = Receipt { kept: residue.kept.clone(), ..Receipt::new(id) };
        erase(&target, &residue, &mut receipt);
        if receipt.failed.is_empty() {
            // The marker is ours, so the receipt does not count it.
            let mut uncounted = Receipt::default();
            remove::tree(&marker, &mut uncounted);
            receipt.failed = uncounted.failed;
        }
        // Trying again would not help with these, so they do not keep the chat listed.
        receipt.failed.extend(residue.unknown_databases);
        receipt.chats = usize::from(self.live.rescanned().chat(id).is_none());
        leftovers::note_leftovers(&target, &marker, &mut receipt);
        Ok(receipt)
    }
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

fn erase(target: &Target, residue: &Residue, receipt: &mut Receipt) {
    // A database can hold the chat's text in freed pages, with none of its rows.
    let holds = |database: &Database| {
        database.holds(&target.ids) || leftovers::database_mentions(target, &database.path)
    };
    let held: Vec<_> = residue.databases.iter().map(|one| target.resumed || holds(one)).collect();
    let transcripts = residue.transcripts.iter().map(|transcript| &transcript.path);
    erase_files(residue, receipt);

    if let Some(arguments) = own_delete::arguments(target, residue) {
        // Some of a log's rows are found through others, which the agent is about to delete.
        for log in residue.databases.iter().filter(|one| one.schema.is_log && holds(one)) {
            if let Err(error) = log.erase(&target.ids) {
                return receipt.fail(&log.path, error);
            }
        }
        let present: Vec<_> = transcripts.clone().filter(|path| path.is_file()).collect();
        own_delete::run(target, arguments);
        receipt.files += present.iter().filter(|path| !path.exists()).count();
        // The agent logs what it has just deleted.
        let mut again = Receipt::default();
        erase_files(&Residue::of(target), &mut again);
        again.failed.retain(|note| !receipt.failed.contains(note));
        receipt.failed.extend(again.failed);
    }

    for (database, held) in residue.databases.iter().zip(held) {
        if held || holds(database) {
            match database.erase(&target.ids) {
                Ok(()) => receipt.files += 1,
                Err(error) => receipt.fail(&database.path, error),
            }
        }
    }
    transcripts.for_each(|path| remove::tree(path, receipt));
}

fn erase_files(residue: &Residue, receipt: &mut Receipt) {
    residue.side_files.iter().for_each(|side_file| remove::tree(&side_file.path, receipt));
    residue.edits.iter().for_each(|edit| edit.apply(receipt));
}
