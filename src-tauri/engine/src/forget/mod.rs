//! Erases one Earlier chat from its agent's own files.
//!
//! A marker file stands in for the chat until everything else is gone, so after a crash it is
//! still listed and can be forgotten again. What can only be found from the chat's text goes
//! before the transcript does.

mod database;
mod files;
mod own_delete;
mod residue;
mod running;
mod scan;
mod target;
#[cfg(test)]
mod tests;

use parking_lot::Mutex;

use self::database::Database;
use self::residue::Residue;
use self::target::Target;
use crate::Result;
use crate::earlier::Earlier;
use crate::model::{ForgetPlan, PathNote, Receipt};
use crate::purge::remove;

/// Two runs could each rewrite a shared file from the same old content.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// What [`run`] would erase. It changes nothing.
pub fn plan(earlier: &Earlier, id: &str) -> Result<ForgetPlan> {
    let target = Target::find(earlier, id)?;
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

/// Fails, with nothing erased, while the agent runs or one of its databases is in use.
pub fn run(earlier: &Earlier, id: &str) -> Result<Receipt> {
    let _turn = ONE_AT_A_TIME.lock();
    let target = Target::find(earlier, id)?;
    running::refuse_if_running(&target)?;
    let residue = Residue::of(&target);
    for database in &residue.databases {
        database.refuse_if_busy(target.folder.agent)?;
    }
    let marker = target.write_marker()?;

    let mut receipt = Receipt { kept: residue.kept.clone(), ..Receipt::new(id) };
    erase(&target, &residue, &mut receipt);
    if receipt.failed.is_empty() {
        // The marker is ours, so the receipt does not count it.
        if let Err(error) = std::fs::remove_file(&marker) {
            receipt.fail(&marker, error);
        }
    }
    // Trying again would not help with these, so they do not keep the chat listed.
    receipt.failed.extend(residue.unknown_databases);
    receipt.chats = usize::from(earlier.rescanned().chat(id).is_none());
    scan::note_leftovers(&target, &marker, &mut receipt);
    Ok(receipt)
}

fn erase(target: &Target, residue: &Residue, receipt: &mut Receipt) {
    // A database can hold the chat's text in freed pages, with none of its rows.
    let holds = |database: &Database| {
        database.holds(&target.ids) || scan::database_mentions(target, &database.path)
    };
    let held: Vec<_> = residue.databases.iter().map(|one| target.resumed || holds(one)).collect();
    let transcripts = residue.transcripts.iter().map(|transcript| &transcript.path);
    erase_files(residue, receipt);

    if own_delete::is_exact(target, residue) {
        // Some of a log's rows are found through others, which the agent is about to delete.
        for log in residue.databases.iter().filter(|one| one.is_log() && holds(one)) {
            if let Err(error) = log.erase(&target.ids) {
                return receipt.fail(&log.path, error);
            }
        }
        let present: Vec<_> = transcripts.clone().filter(|path| path.is_file()).collect();
        own_delete::run(target);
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
