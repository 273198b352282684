//! What a sealed layer covers, and the sockets that must still be reached through it.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use os::environment::{COMMON_FOLDERS, Environment};
use os::files;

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

/// The home folder first. Then the temporary ones, and the user's settings and data elsewhere.
pub fn sealed_folders(user: &Environment) -> Vec<PathBuf> {
    let home = files::resolved(&user.home());
    let common = COMMON_FOLDERS.map(|(name, default)| user.folder(name, default));
    // `~/.agent` may lead to `/data/agent`.
    let links = (common.iter().cloned().chain([home.join(".local")]).flat_map(links_in))
        .chain(links_in(home.clone()).filter(|link| files::is_hidden(link)));
    let temporary = ["/tmp".as_ref(), "/var/tmp".as_ref()].into_iter().chain(user.get("TMPDIR"));
    let others = temporary.map(PathBuf::from).chain(common.iter().cloned()).chain(links);
    let others = others.filter_map(|path| path.canonicalize().ok());
    let others = others.filter(|path| !home.starts_with(path) || path == Path::new("/tmp"));
    let others = others.filter(|path| !path.starts_with(&home) && is_own_folder(path));
    [home.clone()].into_iter().chain(others).collect()
}

fn links_in(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|e| e.path())
}

/// Nothing can be written to a folder of the system's, so it needs no overlay.
fn is_own_folder(path: &Path) -> bool {
    path.is_dir() && rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

fn is_socket(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| it.file_type().is_socket())
}

/// Those that a variable names, such as `SSH_AUTH_SOCK` or `DOCKER_HOST`, and the well-known ones.
pub fn sockets(user: &Environment) -> Vec<PathBuf> {
    let home = user.home();
    let variables = user.without(&SOCKETS_LEFT_OUT);
    let values = variables.iter().filter_map(|(_, value)| value.to_str());
    let named = values.flat_map(|value| value.split([':', '=', ',', ';'])).map(PathBuf::from);
    let in_home = SOCKETS_IN_HOME.iter().map(|name| home.join(name));
    let in_home = in_home.chain([user.folder("GNUPGHOME", ".gnupg").join("S.gpg-agent")]);
    let in_tmp = files::names("/tmp".as_ref()).into_iter().filter(|name| {
        SOCKETS_IN_TMP.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
    });
    let in_tmp = in_tmp.map(|name| Path::new("/tmp").join(name));
    let is_wanted = |path: &PathBuf| {
        path.is_absolute() && (is_socket(path) || path.to_string_lossy().ends_with("-unix"))
    };
    named.chain(in_home).chain(in_tmp).filter(is_wanted).map(|it| files::resolved(&it)).collect()
}
