//! Version managers. An agent's command may be a shim, which looks for its manager's files under
//! the very folder that is moved for that agent.

use std::path::PathBuf;

use os::environment::Environment;

const CACHE: (&str, &str) = ("XDG_CACHE_HOME", ".cache");
const CONFIG: (&str, &str) = ("XDG_CONFIG_HOME", ".config");
const DATA: (&str, &str) = ("XDG_DATA_HOME", ".local/share");
const STATE: (&str, &str) = ("XDG_STATE_HOME", ".local/state");
const HOME: (&str, &str) = ("HOME", "");

/// A manager's own variable, and where its folder is without it.
const FOLDERS: [(&str, (&str, &str), &str); 7] = [
    ("AQUA_ROOT_DIR", DATA, "aquaproj-aqua"),
    ("ASDF_DATA_DIR", HOME, ".asdf"),
    ("MISE_CACHE_DIR", CACHE, "mise"),
    ("MISE_CONFIG_DIR", CONFIG, "mise"),
    ("MISE_DATA_DIR", DATA, "mise"),
    ("MISE_STATE_DIR", STATE, "mise"),
    ("VOLTA_HOME", HOME, ".volta"),
];

/// The folders that the user has, each with the variable that keeps it in place.
pub fn version_managers(user: &Environment) -> Vec<(&'static str, PathBuf)> {
    let folders = FOLDERS.into_iter().map(|(variable, (common, default), name)| {
        let usual = || user.folder(common, default).join(name);
        (variable, user.get(variable).map_or_else(usual, PathBuf::from))
    });
    folders.filter(|(_, folder)| folder.is_dir()).collect()
}
