//! Bundles the UI, so that `cargo build` and `cargo install` need no step before them.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

const LOCK_FILE: &str = "ui/package-lock.json";
const UI_SOURCES: [&str; 8] = [
    "ui/src",
    "ui/index.html",
    "ui/launcher.html",
    "ui/package.json",
    LOCK_FILE,
    "ui/svelte.config.js",
    "ui/tsconfig.json",
    "ui/vite.config.ts",
];

pub fn bundle() -> Result<(), String> {
    for source in UI_SOURCES {
        println!("cargo:rerun-if-changed={source}");
    }
    let bundled = last_change("ui/dist/index.html");
    if UI_SOURCES.iter().all(|source| last_change(source) < bundled) {
        return Ok(());
    }
    if last_change("ui/node_modules/.package-lock.json") < last_change(LOCK_FILE) {
        npm(&["ci", "--omit=dev", "--no-audit", "--no-fund"])?;
    }
    npm(&["run", "build"])
}

/// When a file, or anything in a folder, last changed. `None` if it is missing.
fn last_change(path: impl AsRef<Path>) -> Option<SystemTime> {
    let path = path.as_ref();
    let own = path.metadata().and_then(|metadata| metadata.modified()).ok();
    let entries = path.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| last_change(entry.path())).fold(own, Ord::max)
}

fn npm(args: &[&str]) -> Result<(), String> {
    const NEEDS: &str = "Building Sennight's UI needs Node.js 22 or later, with npm, on the PATH.";
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    // Cargo reads this script's stdout as instructions.
    let status =
        Command::new(program).args(args).current_dir("ui").stdout(std::io::stderr()).status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed in ui/ ({status}). {NEEDS}", args.join(" "))),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(format!("npm was not found. {NEEDS} Run scripts/start, or see https://nodejs.org."))
        }
        Err(error) => Err(format!("Could not start npm: {error}")),
    }
}
