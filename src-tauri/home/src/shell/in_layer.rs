//! Programs that a layer would trip up.

use std::path::PathBuf;

use os::files;

use super::{find, quote};
use crate::recipe::{Builder, project_roots};

/// The kernel ignores setuid in a layer. Every snap starts through such a program too.
const PRIVILEGED: [&str; 9] =
    ["doas", "fusermount3", "newgrp", "pkexec", "podman", "sg", "snap", "su", "sudo"];
const SNAPS: &str = "/snap/bin";
/// These read other processes' open files, which the kernel hides from a user namespace. Each comes
/// with a pattern for the arguments with which it does.
const INSPECTORS: [(&str, &str); 4] =
    [("fuser", "*"), ("lsof", "*"), ("netstat", "-*p*"), ("ss", "-*p*")];
const MAX_ENTRIES_CHECKED: usize = 200;

/// The stand-ins that say what a user namespace keeps a program from doing, by that program's name.
pub fn explanations(builder: &Builder) -> Vec<(String, String)> {
    if builder.plan.layer.is_none() {
        return Vec::new();
    }
    let on_failure = |name: &str, limit: &str| {
        let limit = quote(&format!("{name} {limit} in an incognito window or run."));
        (name.to_owned(), format!("explain {limit} {} \"$@\"\n", quote(name)))
    };
    // What they leave out is no failure to them.
    let beforehand = |(name, pattern): (&str, &str)| {
        let limit = quote(&format!(
            "{name} can't see which files and ports belong to programs outside this incognito \
             window or run."
        ));
        let say = format!(
            "for word in \"$@\" ''; do case $word in {pattern}) say {limit}; break;; esac; done"
        );
        (name.to_owned(), format!("{say}\nstart {name} \"$@\"\n"))
    };
    let snaps = files::names(SNAPS.as_ref()).into_iter().filter_map(|name| name.into_string().ok());
    let is_snap =
        |name: &String| find(&builder.user, name.as_ref()).is_some_and(|it| it.starts_with(SNAPS));
    let privileged = PRIVILEGED.into_iter().map(String::from).chain(snaps.filter(is_snap));
    let groups = (!files::other_groups().is_empty())
        .then(|| on_failure("chgrp", "can give a file only your main group"));
    privileged
        .map(|name| on_failure(&name, "needs privileges, which no program gets"))
        .chain(groups)
        .chain(INSPECTORS.map(beforehand))
        .filter(|(name, _)| find(&builder.user, name.as_ref()).is_some())
        .collect()
}

/// A user namespace has one group, so a file that is replaced there, as by `sed -i`, loses any other.
pub fn shared_project(builder: &Builder) -> Option<String> {
    let (groups, work) = (files::other_groups(), builder.plan.work);
    if builder.plan.layer.is_none() || groups.is_empty() {
        return None;
    }
    let inherited = files::group_of(work).filter(|(_, is_inherited)| *is_inherited);
    let is_at_risk = |path: &PathBuf| {
        files::group_of(path).is_some_and(|(group, _)| {
            groups.contains(&group) && inherited.is_none_or(|(given, _)| given != group)
        })
    };
    let entries = std::fs::read_dir(work).ok()?.flatten().map(|entry| entry.path());
    let shared =
        [work.to_owned()].into_iter().chain(entries.take(MAX_ENTRIES_CHECKED)).find(is_at_risk)?;
    Some(format!(
        "{} belongs to another of your groups. A file that is replaced from here gets your main \
         group instead, unless its folder has the setgid bit (chmod g+s). A terminal with sudo \
         (less private) keeps groups.",
        shared.display()
    ))
}

/// No hard link crosses from a sealed home folder to the project. pnpm would then start a new store
/// beside the project, and uv would warn.
pub fn keep_package_stores(builder: &mut Builder) {
    if !builder.plan.layer.is_some_and(|layer| layer.is_sealed) {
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
