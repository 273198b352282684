//! Which folders are overlays, and which stay real.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};

use crate::SIZE_VAR;

const USUAL_SIZE: &str = "25%";
const COMMON: [(&str, &str); 4] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
];
/// A socket refuses connections through an overlay. These serve the user, and take no chat.
const SOCKETS_IN_HOME: [&str; 5] = [
    ".1password/agent.sock",
    ".bitwarden-ssh-agent.sock",
    ".docker/desktop/docker.sock",
    ".docker/desktop/docker-cli.sock",
    ".docker/run/docker.sock",
];
const SOCKETS_IN_TMP: [&str; 6] =
    [".X11-unix", ".ICE-unix", ".s.PGSQL.", "mysql", "mongodb-", "redis"];
/// A multiplexer or an editor that runs outside would take the space's commands there.
const SOCKETS_LEFT_OUT: [&str; 4] = ["TMUX", "STY", "NVIM", "ZELLIJ*"];

/// Of the rules above a path, the deepest decides. Paths have their links resolved.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Plan {
    /// Whether each is an overlay. JSON can hold every name only in this form.
    rules: Vec<(OsString, bool)>,
    home: OsString,
    pub size: String,
}

pub fn temp_folders(user: &Environment) -> Vec<PathBuf> {
    let own = user.get("TMPDIR").map(Path::new);
    let folders = [Path::new("/tmp"), Path::new("/var/tmp")].into_iter().chain(own);
    let home = files::resolved(&user.home());
    let folders = folders.filter_map(|folder| folder.canonicalize().ok());
    folders.filter(|folder| *folder != home && folder.parent().is_some()).collect()
}

impl Plan {
    /// `agents` are the agents' own folders, wherever the user has put them.
    pub fn new(user: &Environment, agents: &[PathBuf]) -> Self {
        let home = files::resolved(&user.home());
        let size = user.get(SIZE_VAR).map_or(USUAL_SIZE.into(), |size| size.display().to_string());
        let mut plan = Self { rules: Vec::new(), home: home.clone().into(), size };
        let mut rules = BTreeMap::new();

        let entries = std::fs::read_dir(&home).into_iter().flatten().flatten();
        let visible = entries.map(|entry| entry.path()).filter(|path| !files::is_hidden(path));
        rules.extend(visible.filter_map(folder).map(|path| (path, false)));

        let common = COMMON.map(|(name, default)| user.folder(name, default));
        let state = || common.iter().chain(agents).cloned();
        // `~/.agent` may lead to `~/dotfiles/agent`.
        let holders = state().chain([home.join(".local")]);
        let links = holders
            .flat_map(links_in)
            .chain(links_in(home.clone()).filter(|link| files::is_hidden(link)));
        let private = state().chain(links).filter_map(folder).filter(|path| is_own(path));
        rules.extend(private.map(|path| (path, true)));
        rules.retain(|path, _| !home.starts_with(path));
        rules.extend(temp_folders(user).into_iter().map(|path| (path, true)));
        rules.extend(home.parent().and(folder(home.clone())).map(|home| (home, true)));
        plan.rules = rules.into_iter().map(|(path, private)| (path.into(), private)).collect();

        let trash = user.folder("XDG_DATA_HOME", ".local/share").join("Trash");
        let keys = [home.join(".ssh"), user.folder("GNUPGHOME", ".gnupg")];
        let runtime = user.get("XDG_RUNTIME_DIR").map(PathBuf::from);
        for path in keys.into_iter().chain([trash]).chain(runtime).chain(sockets(user, &home)) {
            plan.make_real(&path);
        }
        plan
    }

    /// Returns the path to bind, if it was under an overlay. The home folder and the system's
    /// temporary ones stay as they are, or nothing would be private.
    pub fn make_real(&mut self, path: &Path) -> Option<PathBuf> {
        let path = path.canonicalize().ok()?;
        let is_needed = self.home().starts_with(&path)
            || ["/tmp", "/var/tmp"].iter().any(|temp| files::resolved(temp.as_ref()) == path);
        if is_needed || !self.is_private(&path) {
            return None;
        }
        // What is bound brings all that is below it.
        self.rules.retain(|(rule, _)| !Path::new(rule).starts_with(&path));
        self.rules.push((path.clone().into(), false));
        Some(path)
    }

    pub fn is_private(&self, path: &Path) -> bool {
        self.rule_above(path).is_some_and(|(_, private)| private)
    }

    fn rule_above(&self, path: &Path) -> Option<(&Path, bool)> {
        let rules = self.rules.iter().map(|(rule, private)| (Path::new(rule), *private));
        rules.filter(|(rule, _)| path.starts_with(rule)).max_by_key(|(rule, _)| *rule)
    }

    /// What to mount, parents first: each rule that differs from the one above it.
    pub fn mounts(&self) -> Vec<(PathBuf, bool)> {
        let rules = self.rules.iter().map(|(rule, private)| (PathBuf::from(rule), *private));
        let mut mounts: Vec<_> = rules
            .filter(|(rule, private)| self.is_private(files::parent(rule)) != *private)
            .collect();
        mounts.sort();
        mounts
    }

    pub fn home(&self) -> &Path {
        self.home.as_ref()
    }
}

fn folder(path: PathBuf) -> Option<PathBuf> {
    path.canonicalize().ok().filter(|path| path.is_dir())
}

fn links_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|e| e.path())
}

/// Nothing can be written to a folder of the system's, so it needs no overlay.
#[cfg(target_os = "linux")]
fn is_own(folder: &Path) -> bool {
    rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn is_own(_: &Path) -> bool {
    false
}

#[cfg(target_os = "linux")]
fn is_socket(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| std::os::unix::fs::FileTypeExt::is_socket(&it.file_type()))
}

#[cfg(not(target_os = "linux"))]
fn is_socket(_: &Path) -> bool {
    false
}

/// Those that a variable names, such as `SSH_AUTH_SOCK` or `DOCKER_HOST`, and the well-known ones.
fn sockets(user: &Environment, home: &Path) -> Vec<PathBuf> {
    let variables = user.without(&SOCKETS_LEFT_OUT);
    let values = variables.iter().filter_map(|(_, value)| value.to_str());
    let named = values.flat_map(|value| value.split([':', '=', ',', ';'])).map(PathBuf::from);
    let in_home = SOCKETS_IN_HOME.iter().map(|name| home.join(name));
    let in_tmp = files::names("/tmp".as_ref()).into_iter().filter(|name| {
        SOCKETS_IN_TMP.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    });
    let in_tmp = in_tmp.map(|name| Path::new("/tmp").join(name));
    let is_wanted = |path: &PathBuf| {
        path.is_absolute() && (is_socket(path) || path.to_string_lossy().ends_with("-unix"))
    };
    named.chain(in_home).chain(in_tmp).filter(is_wanted).collect()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn hidden_folders_and_their_targets_are_private_and_the_project_is_real_wherever_it_is() {
        for seed in 0..40 {
            let mut random = fastrand::Rng::with_seed(seed);
            let root = tempfile::tempdir().unwrap();
            let home = root.path().canonicalize().unwrap().join("home");
            let folders = [".a", ".a/deep", "code", "code/one", "dots", "dots/b", ".ssh"];
            folders.iter().for_each(|name| std::fs::create_dir_all(home.join(name)).unwrap());
            std::os::unix::fs::symlink(home.join("dots/b"), home.join(".b")).unwrap();
            std::os::unix::fs::symlink(root.path(), home.join(".up")).unwrap();
            let mut plan = Plan::new(&[("HOME", &home)].into_iter().collect(), &[]);
            let project = home.join([".a/deep", "code/one", "dots/b", "", ".."][random.usize(..5)]);
            plan.make_real(&project);

            let mounts = plan.mounts();
            for name in folders {
                let path = home.join(name);
                let is_private = [".a", ".a/deep", "dots/b"].contains(&name) && path != project;
                let last = mounts.iter().rfind(|(mount, _)| path.starts_with(mount));
                assert_eq!(last.is_some_and(|(_, private)| *private), is_private, "{seed} {name}");
            }
            assert!(plan.is_private(&home.join(".new")));
        }
    }
}
