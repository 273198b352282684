//! Takes the user's set-up out of a saved chat's home while no agent runs there.

use std::collections::BTreeSet;
use std::path::Path;

use model::Receipt;
use os::change::{OwnFolder, remove};

use crate::manifest::Manifest;
use crate::recipe::{Recipe, matches};

/// Call it once the home's changes are handed back and held. The next start brings fresh copies.
pub fn unfurnish(recipes: &[&Recipe], path: &Path) {
    let Ok(home) = OwnFolder::open(path) else { return };
    let shared = Manifest::read(path).unwrap_or_default().shared;
    // What stays only takes room, and goes with the chat.
    let ignored = &mut Receipt::default();
    let is_ours = |path: &&Path| home.has_folder(path) && !home.is_linked(path);
    shared.iter().filter(|path| !home.has_folder(path)).for_each(|path| drop(home.unlink(path)));
    let folders: BTreeSet<_> = shared.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    for folder in folders.into_iter().rev().filter(is_ours) {
        remove::folder_if_empty(&home.join(folder), ignored);
    }
    let caches = recipes.iter().flat_map(|recipe| recipe.caches).flat_map(|it| matches(path, it));
    for cache in caches.filter(|cache| !home.is_linked(cache)) {
        remove::tree(&home.join(cache), ignored);
    }
}
