//! Asks the user's own git.

use std::path::Path;
use std::process::{Command, Stdio};

/// The lines that it prints, if it succeeds.
pub fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let mut git = Command::new("git");
    // A repository's own settings can name programs to run.
    git.args([
        "-c",
        "core.hooksPath=/dev/null",
        "-c",
        "core.fsmonitor=false",
        "--literal-pathspecs",
    ]);
    os::processes::unseen(&mut git).args(arguments);
    let output = git.current_dir(folder).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.lines().map(Into::into).collect())
}
