//! Asks the user's own git.

use std::path::Path;
use std::process::{Command, Stdio};

use os::environment::REPOSITORY_VARS;

/// It runs no program that the repository's settings name, and fetches nothing.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    git.arg("--no-optional-locks").args(arguments);
    // A partial clone would fetch what it lacks.
    git.env("GIT_NO_LAZY_FETCH", "1").env("GIT_ALLOW_PROTOCOL", "none");
    for name in REPOSITORY_VARS.into_iter().chain(["GIT_CONFIG"]) {
        git.env_remove(name);
    }
    os::processes::unseen(&mut git);
    git.current_dir(folder).stdin(Stdio::null()).stderr(Stdio::null());
    git
}

/// What it prints, if it succeeds.
pub fn output(command: &mut Command) -> Option<Vec<u8>> {
    command.output().ok().filter(|done| done.status.success()).map(|done| done.stdout)
}

/// The lines that it prints, if it succeeds. No name is taken for a pattern.
pub(crate) fn lines(folder: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let printed = output(command(folder, arguments).env("GIT_LITERAL_PATHSPECS", "1"))?;
    Some(String::from_utf8(printed).ok()?.lines().map(Into::into).collect())
}
