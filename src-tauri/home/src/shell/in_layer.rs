//! Programs that a layer would trip up.

use std::path::PathBuf;

use os::files;

use super::find;
use crate::recipe::{Builder, project_roots};

/// The kernel ignores setuid in a layer. Every snap starts through such a program too.
const PRIVILEGED: [&str; 7] = ["doas", "fusermount3", "pkexec", "podman", "snap", "su", "sudo"];
const SNAPS: &str = "/snap/bin";

/// Each gets a stand-in that says why it has failed.
pub fn needing_privilege(builder: &Builder) -> Vec<String> {
    if builder.plan.layer.is_none() {
        return Vec::new();
    }
    let snaps = files::names(SNAPS.as_ref()).into_iter().filter_map(|name| name.into_string().ok());
    let is_snap =
        |name: &String| find(&builder.user, name.as_ref()).is_some_and(|it| it.starts_with(SNAPS));
    let installed =
        PRIVILEGED.into_iter().filter(|name| find(&builder.user, name.as_ref()).is_some());
    installed.map(String::from).chain(snaps.filter(is_snap)).collect()
}

/// No hard link crosses from a layer to the project. pnpm would then start a new store beside the
/// project, and uv would warn.
pub fn keep_package_stores(builder: &mut Builder) {
    if builder.plan.layer.is_none() {
        return;
    }
    let user = &builder.user;
    let data = user.folder("XDG_DATA_HOME", ".local/share").join("pnpm");
    let store = user.get("PNPM_HOME").map_or(data, PathBuf::from).join("store");
    let config = user.folder("XDG_CONFIG_HOME", ".config").join("pnpm");
    let own = [user.home().join(".npmrc"), config.join("rc"), config.join("config.yaml")];
    let in_project = project_roots(builder.plan.work);
    let in_project = in_project
        .iter()
        .flat_map(|root| [".npmrc", "pnpm-workspace.yaml"].map(|it| root.join(it)));
    let is_chosen = own.into_iter().chain(in_project).any(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.contains("store-dir") || text.contains("storeDir")
    });
    let variables = ["npm_config_store_dir", "pnpm_config_store_dir"];
    if !is_chosen && variables.iter().all(|name| user.get(name).is_none()) {
        variables.iter().for_each(|name| builder.move_for(&["pnpm", "pnpx"], name, &store));
    }
    if builder.user.get("UV_LINK_MODE").is_none() {
        builder.env.redirect("UV_LINK_MODE", "copy");
    }
}
