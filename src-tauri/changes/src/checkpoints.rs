//! Removes the checkpoints that a space's sessions made in real repositories. Each names its session.

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::SystemTime;

use layer::Upper;
use model::Receipt;
use os::change::remove;
use os::files;
use serde::Deserialize;

use crate::git;
use crate::stored::shown;

/// Commits that an agent keeps in the repository where it works.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoints {
    /// Below its place. It holds `ID/ID.json` for each session.
    sessions: String,
    /// The key of that file which names the working folder.
    key: String,
    /// A session's refs are in `ID/` below this, and its commits' messages hold that id.
    refs: String,
}

impl Checkpoints {
    /// A session that exists outside too was only resumed here, and keeps all of its own.
    pub fn remove(&self, place: &Path, upper: &Upper, receipt: &mut Receipt) {
        let real = files::resolved(&place.join(&self.sessions));
        let Some(private) = upper.at(&real) else { return };
        let Ok(since) = private.metadata().and_then(|found| found.created()) else { return };
        for id in files::names(&private).iter().filter_map(|id| id.to_str()) {
            if real.join(id).try_exists().is_ok_and(|exists| !exists)
                && let Some(folder) = self.working_folder(&private, id)
                && let Some(was_in) = self.remove_from(&folder, id, since, receipt)
                && !receipt.kept.iter().any(|note| note.path == was_in)
            {
                receipt.removed(shown(&was_in), "an agent's checkpoints of the chat");
            }
        }
    }

    fn working_folder(&self, sessions: &Path, id: &str) -> Option<PathBuf> {
        let about = std::fs::read(sessions.join(id).join(format!("{id}.json"))).ok()?;
        let about: serde_json::Value = serde_json::from_slice(&about).ok()?;
        // Git would take anything else for a pattern.
        let is_plain = id.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it));
        is_plain.then_some(about[&self.key].as_str()?.into())
    }

    /// Returns where they were, if there were any.
    fn remove_from(
        &self,
        folder: &Path,
        id: &str,
        since: SystemTime,
        receipt: &mut Receipt,
    ) -> Option<PathBuf> {
        let place = |inside| {
            Some(folder.join(git::lines(folder, &["rev-parse", "--git-path", inside])?.concat()))
        };
        let refs = git::lines(
            folder,
            &["for-each-ref", "--format=%(refname)", &format!("{}/{id}", self.refs)],
        )?;
        let (objects, was_in) =
            refs.first().and_then(|_| place("objects").zip(place(&self.refs)))?;
        if !refs
            .iter()
            .all(|name| git::lines(folder, &["update-ref", "--no-deref", "-d", name]).is_some())
        {
            receipt.fail(&was_in, "git could not remove an agent's checkpoints");
            return None;
        }
        // Some never had a ref. The user may have made a branch or a stash of others.
        let new = loose_objects(&objects, since);
        let names: Vec<_> = new.keys().map(String::as_str).collect();
        let naming = |names| {
            git::lines(
                folder,
                &[&["rev-list", "--no-walk", "-F", "--grep", id][..], names].concat(),
            )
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
    git::lines(folder, &["rev-list", "-1", commit, "--not", "--all", "--reflog"])
        .is_some_and(|found| found == [commit])
}
