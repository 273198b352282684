//! The part of a purge that needs only the folder, so that any process can do or redo it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use changes::Unsorted;
use layer::{Layer, Upper};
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

/// Ends the space's processes and removes its folder. Its owner has its `open` layers at hand.
pub fn whole(space: &Space, open: &[Arc<Layer>], watched: &HashSet<String>, receipt: &mut Receipt) {
    let layers = find_layers(space, open, receipt);
    end_processes(space, space.mark(), Grace::Full, receipt);
    if !space.root.is_symlink() {
        worktrees::release(&space.work(), receipt);
    }
    let homes = space.homes();
    let is_finished = finish_homes(&homes, watched, receipt, |receipt| {
        sort_out(space, &layers, &homes, true, receipt)
    });
    if let Ok(folder) = OwnFolder::open(&space.root) {
        folder.list_changes(receipt);
    }
    if let Err(error) = space.shelf(true).take_off_the_disk() {
        receipt
            .fail(&space.root, format!("its waiting changes are still on disk: {}", error.kind()));
    }
    space.held().list_on(receipt);
    if !is_finished {
        remove::tree(&space.work(), receipt);
        return;
    }
    space.take_out_lock();
    remove::tree(&space.root, receipt);
    if !receipt.failed.is_empty() && !space.root.exists() {
        // An empty folder is what tells the next start that there is more to do.
        let _ = os::change::create_folder(&space.root);
    }
}

/// One tab of an incognito space, once its processes have ended. `temps` is its `TMPDIR` in each layer.
pub fn tab(
    space: &Space,
    (home, temps): (&Path, &[(Upper, PathBuf)]),
    watched: &HashSet<String>,
    receipt: &mut Receipt,
) {
    finish_homes(&[home.to_owned()], watched, receipt, |receipt| {
        changes::sort_out_tab(&agents::TABLE, (temps, home), &space.shelf(true), receipt)
    });
    space.held().list_on(receipt);
}

/// For a saved chat whose agent has ended. Its home stays, with the agent's records.
pub fn put_away(space: &Space, open: &[Arc<Layer>], receipt: &mut Receipt) {
    let (homes, failures) = (space.homes(), receipt.failed.len());
    homes.iter().for_each(|home| drop(home::hand_back(&agents::RECIPES, home, receipt)));
    if hold_changes(space, open, &homes, receipt) && receipt.failed.len() == failures {
        homes.iter().for_each(|home| home::unfurnish(&agents::RECIPES, home));
    }
}

/// Of homes that stay, and of a saved chat's layers, which go. False if that failed.
pub fn hold_changes(
    space: &Space,
    open: &[Arc<Layer>],
    homes: &[PathBuf],
    receipt: &mut Receipt,
) -> bool {
    let layers = if space.incognito { Vec::new() } else { find_layers(space, open, receipt) };
    sort_out(space, &layers, homes, false, receipt).is_ok()
}

/// With that, all that it holds is gone.
pub fn drop_layer(at: &Path) {
    layer::end_keeper(at);
    remove::tree(at, &mut Receipt::default());
}

/// Each with the folder that it is at. Look before the space's processes are ended.
fn find_layers(space: &Space, open: &[Arc<Layer>], receipt: &mut Receipt) -> Vec<(PathBuf, Upper)> {
    let mut found: Vec<_> = open.iter().map(|it| (it.inside().0, it.upper().clone())).collect();
    for at in [false, true].map(|is_sealed| layer::folder_in(&space.root, is_sealed)) {
        if space.root.is_symlink() || !at.exists() || found.iter().any(|(known, _)| *known == at) {
            continue;
        }
        match layer::find(&at, space.mark()) {
            Some(upper) => found.push((at, upper)),
            None => {
                let why = "Sennight was killed, and what had been changed in the private folders was lost";
                receipt.removed(&at, why);
                drop_layer(&at);
            }
        }
    }
    found
}

fn sort_out(
    space: &Space,
    layers: &[(PathBuf, Upper)],
    homes: &[PathBuf],
    is_last: bool,
    receipt: &mut Receipt,
) -> Result<(), Unsorted> {
    let uppers: Vec<_> = layers.iter().map(|(_, upper)| upper.clone()).collect();
    changes::sort_out(&agents::TABLE, (&uppers, homes), &space.shelf(is_last), is_last, receipt)?;
    layers.iter().for_each(|(at, _)| drop_layer(at));
    Ok(())
}

/// Returns false if something has to stay: the only copy of a sign-in or of the user's work, or the
/// list of what is still to be deleted elsewhere.
fn finish_homes(
    homes: &[PathBuf],
    watched: &HashSet<String>,
    receipt: &mut Receipt,
    sort_out: impl FnOnce(&mut Receipt) -> Result<(), Unsorted>,
) -> bool {
    let (mut needed, failures) = (Vec::new(), receipt.failed.len());
    for home in homes {
        needed.extend(home::hand_back(&agents::RECIPES, home, receipt));
        home::backstop(&agents::RECIPES, home, watched, receipt);
    }
    needed.extend(sort_out(receipt).err().into_iter().flat_map(|it| it.needed));
    if receipt.failed.len() == failures {
        needed.clear();
    }
    homes.iter().for_each(|home| remove_all_but(home, &needed, receipt));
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
        whole(space, &[], &HashSet::new(), &mut receipt);
    } else {
        end_processes(space, space.mark(), Grace::Full, &mut receipt);
        put_away(space, &[], &mut receipt);
    }
    receipt
}
