//! An agent's installer writes its own folder's path into the link that starts it. In a space
//! that is the private folder, so the user's command would end with the space.

use std::path::{Path, PathBuf};

use model::{PathOutcome, Receipt};
use os::change::{self, OnReceipt, OwnFolder};
use os::files;

use crate::manifest::Manifest;
use crate::recipe::Recipe;

/// Points each link that leads into the home at the same path in the user's own folders.
pub fn mend(recipes: &[&Recipe], home: &OwnFolder, manifest: &Manifest, receipt: &mut Receipt) {
    for folder in manifest.command_folders() {
        for link in files::names(&folder).into_iter().map(|name| folder.join(name)) {
            let Ok(target) = std::fs::read_link(&link) else { continue };
            if !target.starts_with(home.path()) {
                continue;
            }
            let Some(real) =
                counterpart(recipes, home, manifest, &target).filter(|real| real.exists())
            else {
                let reason = "it leads to a program that goes with this chat";
                home.note(PathOutcome::OnDisk, &link, reason);
                continue;
            };
            let listed = OnReceipt::Listed(home, "it now leads to your own copy of the program");
            if let Err(error) = change::repoint(&link, &target, &real, listed) {
                receipt.fail(
                    link,
                    format!("it still leads into this chat's folder: {}", error.kind()),
                );
            }
        }
    }
}

fn counterpart(
    recipes: &[&Recipe],
    home: &OwnFolder,
    manifest: &Manifest,
    target: &Path,
) -> Option<PathBuf> {
    recipes.iter().find_map(|recipe| {
        let real = manifest.agent_folders.get(recipe.name)?;
        let real = if recipe.inner.is_empty() { real } else { files::parent(real) };
        Some(real.join(target.strip_prefix(home.join(recipe.name_in_home)).ok()?))
    })
}
