//! Removes the checkpoints that a space's sessions made in real repositories. Each names its session.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use layer::{Change, Upper};
use model::Receipt;
use os::change::{OwnFolder, remove};
use os::files;
use serde::{Deserialize, Serialize};

use crate::other::Checkpoints;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Noted {
    sessions: std::ffi::OsString,
    key: String,
    refs: String,
}

impl Noted {
    pub fn new(checkpoints: &Checkpoints, home: &Path) -> Self {
        let sessions = files::resolved(&home.join(checkpoints.sessions)).into();
        Self { sessions, key: checkpoints.key.into(), refs: checkpoints.refs.into() }
    }

    /// A session that exists outside too was only resumed here, and keeps all of its own.
    pub fn remove(&self, upper: &Upper, notes: &OwnFolder, receipt: &mut Receipt) {
        let sessions = upper.at(self.sessions.as_ref()).map(|folder| folder.children());
        for session in sessions.iter().flatten().filter(|it| it.real.symlink_metadata().is_err()) {
            if let Some((id, folder)) = self.describe(session)
                && let Some(was_in) = self.remove_from(&folder, id, upper.started(), receipt)
            {
                notes.note_change(&was_in, "an agent's checkpoints have been removed from it");
            }
        }
    }

    fn describe<'a>(&self, session: &'a Change) -> Option<(&'a str, PathBuf)> {
        let id = session.real.file_name()?.to_str()?;
        let about = std::fs::read(session.private.join(format!("{id}.json"))).ok()?;
        let about: serde_json::Value = serde_json::from_slice(&about).ok()?;
        // Git would take anything else for a pattern.
        let is_plain = id.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
        is_plain.then_some((id, about[&self.key].as_str()?.into()))
    }

    /// Returns where they were, if there were any.
    fn remove_from(
        &self,
        folder: &Path,
        id: &str,
        since: SystemTime,
        receipt: &mut Receipt,
    ) -> Option<PathBuf> {
        let place =
            |inside| Some(folder.join(git(folder, &["rev-parse", "--git-path", inside])?.concat()));
        let refs =
            git(folder, &["for-each-ref", "--format=%(refname)", &format!("{}/{id}", self.refs)])?;
        let (objects, was_in) =
            refs.first().and_then(|_| place("objects").zip(place(&self.refs)))?;
        if !refs.iter().all(|name| git(folder, &["update-ref", "--no-deref", "-d", name]).is_some())
        {
            receipt.fail(&was_in, "git could not remove an agent's checkpoints");
            return None;
        }
        // Some never had a ref. The user may have made a branch or a stash of others.
        let new = loose_objects(&objects, since);
        let names: Vec<_> = new.keys().map(String::as_str).collect();
        let naming = |names| {
            git(folder, &[&["rev-list", "--no-walk", "-F", "--grep", id][..], names].concat())
        };
        let commits = names.chunks(500).filter_map(naming).flatten();
        let unused: Vec<_> = commits.filter(|it| is_unreachable(folder, it)).collect();
        unused.iter().filter_map(|it| new.get(it)).for_each(|file| remove::file(file, receipt));
        Some(was_in)
    }
}

/// The files of those that are no older than `since`, by their hashes.
fn loose_objects(objects: &Path, since: SystemTime) -> BTreeMap<String, PathBuf> {
    let found = walkdir::WalkDir::new(objects).min_depth(2).max_depth(2).into_iter().flatten();
    let new = found.map(|it| it.into_path()).filter(|file| files::modified(file) >= Some(since));
    let named = new.filter_map(|file| {
        let hash = file.strip_prefix(objects).ok()?.to_str()?.replace(MAIN_SEPARATOR, "");
        hash.chars().all(|it| it.is_ascii_hexdigit()).then_some((hash, file))
    });
    named.collect()
}

fn is_unreachable(folder: &Path, commit: &str) -> bool {
    git(folder, &["rev-list", "-1", commit, "--not", "--all", "--reflog"])
        .is_some_and(|found| found == [commit])
}

/// The lines that it prints, if it succeeds.
fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<String>> {
    let mut git = Command::new("git");
    os::processes::unseen(&mut git).args(["-c", "core.hooksPath=/dev/null"]).args(arguments);
    let output = git.current_dir(folder).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.lines().map(Into::into).collect())
}
