//! Gives the user what is theirs, before a home goes.

use std::path::{Path, PathBuf};

use super::approvals::{self, Projects};
use super::common::{self, DATA};
use super::files;
use super::keyring::Twins;
use super::manifest::{self, Manifest};
use crate::model::Receipt;

/// Call it once the home's processes have ended. It can be repeated.
///
/// Returns the paths in the home that another try would need, should the purge fail.
pub fn hand_back(home: &Path, receipt: &mut Receipt) -> Vec<PathBuf> {
    let mut needed = Vec::from(manifest::FILES.map(|name| home.join(name)));
    // No retry could mend a manifest, and the chat's text must not stay for that.
    let manifest = Manifest::read(home)
        .inspect_err(|error| tracing::warn!(%error, "a private home's manifest is unreadable"))
        .unwrap_or_default();
    for credential in &manifest.credentials {
        if let Err(error) = credential.hand_back(home, false) {
            receipt
                .fail(&credential.real, format!("the renewed sign-in could not be saved: {error}"));
            needed.extend([home.join(&credential.private), credential.held(home)]);
        }
    }
    for settings in &manifest.sign_in_settings {
        if let Err(error) = settings.hand_back(home) {
            receipt.fail(&settings.real, format!("the new sign-in could not be saved: {error}"));
            needed.push(home.join(&settings.private));
        }
    }
    // No failure, since keeping the home wouldn't help: the secret is not in it.
    if let Some(Err(error)) = manifest.keyring.as_ref().map(Twins::hand_back) {
        tracing::warn!(%error, "could not reach the keyring");
    }
    if let Some(link) = manifest.temp_link.as_ref().filter(|link| link.is_symlink())
        && let Err(error) = files::unlink(link)
    {
        receipt.fail(link, error);
    }
    let projects = Projects::of(home);
    for file in projects.settings_files() {
        if let Err(error) = projects.take_back(file) {
            receipt.fail(file, format!("this chat's approvals are still in it: {error}"));
            needed.extend(approvals::evidence(home));
        }
    }
    if let Some((real, private)) = &manifest.data_folder {
        needed.extend(common::adopt_new_entries(real, &home.join(DATA.twin), private, receipt));
    }
    needed
}
