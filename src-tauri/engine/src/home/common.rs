//! Folders that all programs use. Their twins link to everything but the entries that hold records.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use super::files;
use crate::model::Receipt;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Common {
    pub variable: &'static str,
    pub default: &'static str,
    pub twin: &'static str,
}

pub const DATA: Common =
    Common { variable: "XDG_DATA_HOME", default: ".local/share", twin: "data" };
pub const STATE: Common =
    Common { variable: "XDG_STATE_HOME", default: ".local/state", twin: "state" };
pub const CACHE: Common = Common { variable: "XDG_CACHE_HOME", default: ".cache", twin: "cache" };

/// Installers write their own path into links and scripts, so they are told the real one.
pub const INSTALLERS: [(&str, &str); 4] = [
    ("MISE_DATA_DIR", "mise"),
    ("PIPX_HOME", "pipx"),
    ("UV_PYTHON_INSTALL_DIR", "uv/python"),
    ("UV_TOOL_DIR", "uv/tools"),
];

pub fn mirror(real: &Path, twin: &Path, private: &BTreeSet<String>) -> io::Result<()> {
    files::create_folder(twin)?;
    for name in files::names(twin) {
        let entry = twin.join(&name);
        let is_private = name.to_str().is_some_and(|name| private.contains(name));
        if entry.is_symlink() && (is_private || !entry.exists()) {
            files::unlink(&entry)?;
        } else if !is_private && !entry.is_symlink() && entry.is_dir() && real.join(&name).exists()
        {
            // Made here by an earlier agent's tool, and since handed back.
            fs_err::remove_dir_all(&entry)?;
        }
    }
    for name in files::names(real) {
        let (target, entry) = (real.join(&name), twin.join(&name));
        let is_private = name.to_str().is_some_and(|name| private.contains(name));
        // A link to a folder above the twin would be a loop.
        if !is_private && !twin.starts_with(&target) && entry.symlink_metadata().is_err() {
            files::link(&target, &entry)?;
        }
    }
    Ok(())
}

/// Moves what other programs put in the twin of the data folder to where they meant it to go.
/// A font or a tool that was installed during a chat is the user's, like an edit to a project.
/// Returns the entries that could not be moved.
pub fn adopt_new_entries(
    real: &Path,
    twin: &Path,
    private: &BTreeSet<String>,
    receipt: &mut Receipt,
) -> Vec<PathBuf> {
    let mut stuck = Vec::new();
    for name in files::names(twin) {
        let (from, to) = (twin.join(&name), real.join(&name));
        if from.is_symlink() || name.to_str().is_some_and(|name| private.contains(name)) {
            continue;
        }
        match adopt(&from, &to) {
            Ok(0) => {}
            Ok(_) => receipt.keep(to, "another program saved it in your data folder"),
            Err(error) => {
                receipt
                    .fail(to, format!("another program's data could not be moved here: {error}"));
                stuck.push(from);
            }
        }
    }
    stuck
}

/// Copies each file that `to` lacks or has in an older version. Counts all the files.
fn adopt(from: &Path, to: &Path) -> io::Result<usize> {
    let mut count = 0;
    for entry in walkdir::WalkDir::new(from) {
        let entry = entry?;
        count += usize::from(!entry.file_type().is_dir());
        let target = match entry.path().strip_prefix(from) {
            Ok(rest) if entry.depth() > 0 => to.join(rest),
            _ => to.to_owned(),
        };
        if entry.file_type().is_symlink() && target.symlink_metadata().is_err() {
            let points_at = fs_err::read_link(entry.path())?;
            let moved = points_at.strip_prefix(from).map(|rest| to.join(rest));
            files::create_folder(files::parent(&target))?;
            files::link(&moved.unwrap_or(points_at), &target)?;
        } else if entry.file_type().is_file()
            && files::modified(&target) < files::modified(entry.path())
        {
            files::create_folder(files::parent(&target))?;
            // Through a temporary name, so that a copy cut short is never taken for a whole one.
            let copy = tempfile::NamedTempFile::new_in(files::parent(&target))?;
            fs_err::copy(entry.path(), copy.path())?;
            copy.as_file().set_modified(entry.metadata()?.modified()?)?;
            copy.persist(&target)?;
        }
    }
    Ok(count)
}
