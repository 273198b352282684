//! The part of a purge that needs only the folder, so that any process can do or redo it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::Receipt;
use os::change::remove;
use os::processes::{self, Mark};

use super::{Space, worktrees};

pub fn end_processes(space: &Space, mark: Mark, receipt: &mut Receipt) {
    let ended = processes::end(mark);
    receipt.processes += ended.count;
    receipt.ended.extend(ended.tools);
    for id in ended.survivors {
        receipt.fail(&space.root, format!("process {id} would not end"));
    }
}

/// Ends the space's processes and removes its folder.
pub fn whole(space: &Space, watched: &HashSet<String>, receipt: &mut Receipt) {
    end_processes(space, space.mark(), receipt);
    if !space.root.is_symlink() {
        worktrees::release(&space.work(), receipt);
    }
    let homes: Vec<_> = space.homes().iter().map(|home| one_home(home, watched, receipt)).collect();
    if homes.contains(&false) {
        remove::tree(&space.work(), receipt);
        return;
    }
    remove::tree(&space.root, receipt);
    if !receipt.failed.is_empty() && !space.root.exists() {
        // An empty folder is what tells the next start that there is more to do.
        let _ = os::change::create_folder(&space.root);
    }
}

/// Returns false if part of the home has to stay: the only copy of a sign-in, or the list
/// of what is still to be deleted elsewhere.
pub fn one_home(home: &Path, watched: &HashSet<String>, receipt: &mut Receipt) -> bool {
    let failures = receipt.failed.len();
    let needed = home::hand_back(&agents::RECIPES, home, receipt);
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
        whole(space, &HashSet::new(), &mut receipt);
    } else {
        end_processes(space, space.mark(), &mut receipt);
        space
            .homes()
            .iter()
            .for_each(|home| drop(home::hand_back(&agents::RECIPES, home, &mut receipt)));
    }
    receipt
}
