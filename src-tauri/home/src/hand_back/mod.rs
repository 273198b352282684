//! Gives the user what is theirs, before a home goes.

mod command_links;

use std::io;
use std::path::{Path, PathBuf};

use model::Receipt;
use os::change::{OwnFolder, remove};

use crate::manifest::{self, Manifest};
use crate::recipe::{Recipe, account_id};
use crate::reconciler::Reconciler;
use crate::shell::stand_ins;

/// Call it once the home's processes have ended. It can be repeated.
///
/// Returns the paths in the home that another try would need, should the purge fail.
pub fn hand_back(recipes: &[&Recipe], path: &Path, receipt: &mut Receipt) -> Vec<PathBuf> {
    let Ok(home) = &OwnFolder::open(path) else { return Vec::new() };
    let mut needed = Vec::from(manifest::FILES.map(|name| home.join(name)));
    let manifest = match Manifest::read(path) {
        Ok(manifest) => manifest,
        // No retry could mend it, and the chat's text must not stay for that.
        Err(error) if is_lasting(&error) => {
            tracing::warn!("a private home's manifest is damaged");
            Manifest::default()
        }
        // Any file here may be the only copy of a renewed sign-in.
        Err(error) => {
            receipt.fail(path, format!("its sign-ins could not be checked: {}", error.kind()));
            return vec![path.to_owned()];
        }
    };
    for mut reconciler in reconcilers(recipes, home, &manifest) {
        needed.extend(reconciler.finish(home, receipt));
    }
    // A tool can write to the manifest, so a path outside the home must also look like ours.
    let elsewhere =
        manifest.temp_link.iter().filter(|link| link.is_symlink()).chain(&manifest.programs);
    for path in elsewhere {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sennight-"))
            && (path.is_symlink() || path.join(stand_ins::FOLDER).is_dir())
        {
            remove::tree(path, receipt);
        }
    }
    command_links::mend(recipes, home, &manifest, receipt);
    home.list_changes(receipt);
    needed
}

fn is_lasting(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidData, IsADirectory, PermissionDenied, UnexpectedEof};
    matches!(error.kind(), InvalidData | UnexpectedEof | IsADirectory | PermissionDenied)
}

pub fn reconcilers(
    recipes: &[&Recipe],
    home: &OwnFolder,
    manifest: &Manifest,
) -> Vec<Box<dyn Reconciler>> {
    let mut reconcilers = Vec::<Box<dyn Reconciler>>::new();
    for credential in &manifest.credentials {
        reconcilers.push(Box::new(credential.clone()));
    }
    for mut settings in manifest.sign_in_settings.iter().cloned() {
        settings.account_id = account_id(recipes, &settings.private);
        reconcilers.push(Box::new(settings));
    }
    for recipe in recipes {
        for twins in manifest.twins().filter_map(|twins| recipe.claim(twins)) {
            reconcilers.push(Box::new(twins));
        }
        reconcilers.extend((recipe.reconciler)(home));
    }
    reconcilers
}
