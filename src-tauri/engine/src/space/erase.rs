//! The part of a purge that needs only the folder, so that any process can do or redo it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use layer::Upper;
use model::Receipt;
use os::change::{OwnFolder, remove};
use os::processes::{self, Grace, Mark};

use super::{Space, worktrees};

pub fn end_processes(space: &Space, mark: Mark, grace: Grace, receipt: &mut Receipt) {
    let ended = processes::end(mark, grace);
    receipt.processes += ended.count;
    receipt.ended.extend(ended.tools);
    for id in ended.survivors {
        receipt.fail(&space.root, format!("process {id} would not end"));
    }
}

/// Ends the space's processes and removes its folder. Its owner has its layer's `upper` at hand.
pub fn whole(
    space: &Space,
    upper: Option<Upper>,
    watched: &HashSet<String>,
    receipt: &mut Receipt,
) {
    let upper = upper.or_else(|| space.find_layer());
    end_processes(space, space.mark(), Grace::Full, receipt);
    let layer_has_gone = layer(space, upper, receipt);
    if let Ok(folder) = OwnFolder::open(&space.root) {
        folder.list_changes(receipt);
    }
    if !space.root.is_symlink() {
        worktrees::release(&space.work(), receipt);
    }
    let homes: Vec<_> =
        space.homes().iter().map(|home| one_home(space, home, watched, receipt)).collect();
    space.held().list_on(receipt);
    if homes.contains(&false) || !layer_has_gone {
        remove::tree(&space.work(), receipt);
        return;
    }
    remove::tree(&space.root, receipt);
    if !receipt.failed.is_empty() && !space.root.exists() {
        // An empty folder is what tells the next start that there is more to do.
        let _ = os::change::create_folder(&space.root);
    }
}

/// Once its processes have ended: saves what is the user's, and drops the rest. Returns false if it
/// has to stay, since their work could not be held.
pub fn layer(space: &Space, upper: Option<Upper>, receipt: &mut Receipt) -> bool {
    let notes = space.layer_notes();
    if space.root.is_symlink() || !notes.folder().exists() {
        return true;
    }
    if upper.is_some_and(|upper| !notes.finish(&upper, &space.homes(), &space.held(), receipt)) {
        return false;
    }
    layer::end_keeper(&space.layer_ram());
    remove::tree(notes.folder(), &mut Receipt::default());
    true
}

/// For a saved chat whose agent has ended. Its home stays, with the agent's records.
pub fn put_away(space: &Space, upper: Option<Upper>, receipt: &mut Receipt) {
    layer(space, upper, receipt);
    for home in space.homes() {
        let failures = receipt.failed.len();
        home::hand_back(&agents::RECIPES, &home, receipt);
        home::hold_from_home(&home, &space.held(), receipt);
        home::forget_prompts(&home);
        if receipt.failed.len() == failures {
            home::unfurnish(&agents::RECIPES, &home);
        }
    }
}

/// Returns false if part of the home has to stay: the only copy of a sign-in or of the user's work,
/// or the list of what is still to be deleted elsewhere.
pub fn one_home(
    space: &Space,
    home: &Path,
    watched: &HashSet<String>,
    receipt: &mut Receipt,
) -> bool {
    let failures = receipt.failed.len();
    let mut needed = home::hand_back(&agents::RECIPES, home, receipt);
    needed.extend(home::hold_from_home(home, &space.held(), receipt));
    home::backstop(&agents::RECIPES, home, watched, receipt);
    if receipt.failed.len() == failures {
        remove::tree(home, receipt);
    } else {
        remove_all_but(home, &needed, receipt);
    }
    receipt.failed.len() == failures
}

fn remove_all_but(path: &Path, needed: &[PathBuf], receipt: &mut Receipt) {
    if path.is_symlink() || !needed.iter().any(|needed| needed.starts_with(path)) {
        remove::tree(path, receipt);
    } else if !needed.iter().any(|needed| needed == path) {
        for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
            remove_all_but(&entry.path(), needed, receipt);
        }
    }
}

/// Cleans up after a dead owner. A saved chat keeps its folder and loses only its processes.
pub fn abandoned(space: &Space) -> Receipt {
    let mut receipt = Receipt::new(space.id);
    if space.incognito {
        whole(space, None, &HashSet::new(), &mut receipt);
    } else {
        let upper = space.find_layer();
        end_processes(space, space.mark(), Grace::Full, &mut receipt);
        put_away(space, upper, &mut receipt);
    }
    receipt
}
