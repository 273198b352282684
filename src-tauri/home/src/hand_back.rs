//! Gives the user what is theirs, before a home goes.

use std::path::{Path, PathBuf};

use model::Receipt;
use os::remove;

use super::approvals::{
    Projects, {self},
};
use super::handle::Home;
use super::keyring::Twins;
use super::manifest::{
    Manifest, {self},
};
use super::shell::programs;
use super::{commands, outside};

/// Call it once the home's processes have ended. It can be repeated.
///
/// Returns the paths in the home that another try would need, should the purge fail. A failure's
/// reason may be logged, so it gives only the kind of an error, whose text may hold a path.
pub fn hand_back(path: &Path, receipt: &mut Receipt) -> Vec<PathBuf> {
    let Ok(home) = &Home::open(path) else { return Vec::new() };
    let mut needed = Vec::from(manifest::FILES.map(|name| home.join(name)));
    // No retry could mend a manifest, and the chat's text must not stay for that.
    let manifest = Manifest::read(path)
        .inspect_err(|_| tracing::warn!("a private home's manifest is unreadable"))
        .unwrap_or_default();
    let mut unsaved = |real: &Path, cause: &dyn std::fmt::Display| {
        receipt.fail(real, format!("the new sign-in could not be saved: {cause}"));
    };
    for credential in &manifest.credentials {
        if let Err(error) = credential.hand_back(home, false) {
            unsaved(&credential.real, &error.kind());
            needed.extend([home.join(&credential.private), credential.held(home)]);
        }
    }
    for settings in &manifest.sign_in_settings {
        if let Err(error) = settings.hand_back(home) {
            unsaved(&settings.real, &error.kind());
            needed.push(home.join(&settings.private));
        }
    }
    if let Some(login) = &manifest.console
        && let Err(cause) = login.hand_back(home)
    {
        unsaved(&login.real, &cause);
        needed.push(login.held(home));
    }
    // No failure, since keeping the home wouldn't help: the secret is not in it.
    if let Some(Err(_)) = manifest.keyring.as_ref().map(Twins::hand_back) {
        tracing::warn!("could not reach the keyring");
    }
    // A tool can write to the manifest, so a path outside the home must also look like ours.
    let elsewhere =
        manifest.temp_link.iter().filter(|link| link.is_symlink()).chain(&manifest.programs);
    for path in elsewhere {
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sennight-"))
            && (path.is_symlink() || path.join(programs::FOLDER).is_dir())
        {
            remove::tree(path, receipt);
        }
    }
    if let Some(mut projects) = Projects::of(home) {
        for (file, error) in projects.finish(home) {
            receipt.fail(file, format!("this space's approvals are still in it: {}", error.kind()));
            needed.extend(approvals::evidence(home));
        }
    }
    commands::mend(home, &manifest, receipt);
    outside::list(home, receipt);
    needed
}
