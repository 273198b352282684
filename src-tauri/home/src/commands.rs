//! An agent's installer writes its own folder's path into the link that starts it. In a space
//! that is the private folder, so the user's command would end with the space.

use std::io;
use std::path::{Path, PathBuf};

use model::Receipt;
use os::files;

use super::handle::Home;
use super::manifest::Manifest;
use super::outside;
use super::recipes::RECIPES;

/// Points each link that leads into the home at the same path in the user's own folders.
pub fn mend(home: &Home, manifest: &Manifest, receipt: &mut Receipt) {
    for folder in manifest.command_folders() {
        for link in files::names(&folder).into_iter().map(|name| folder.join(name)) {
            let Ok(target) = std::fs::read_link(&link) else { continue };
            if !target.starts_with(home.path()) {
                continue;
            }
            let Some(real) = counterpart(home, manifest, &target).filter(|real| real.exists())
            else {
                outside::note(home, &link, "it leads to a program that ends with this space");
                continue;
            };
            match repoint(&link, &target, &real) {
                Ok(()) => {
                    outside::note(home, &link, "it now leads to your own copy of the program")
                }
                Err(error) => {
                    receipt.fail(link, format!("it still leads into this space: {}", error.kind()));
                }
            }
        }
    }
}

fn counterpart(home: &Home, manifest: &Manifest, target: &Path) -> Option<PathBuf> {
    RECIPES.iter().find_map(|recipe| {
        let real = manifest.agent_folders.get(recipe.name)?;
        let real = if recipe.inner.is_empty() { real } else { files::parent(real) };
        Some(real.join(target.strip_prefix(home.join(recipe.twin)).ok()?))
    })
}

fn repoint(link: &Path, old: &Path, new: &Path) -> io::Result<()> {
    let spare =
        tempfile::Builder::new().make_in(files::parent(link), |path| files::link(new, path))?;
    if std::fs::read_link(link)? == old {
        spare.persist(link)?;
    }
    Ok(())
}
