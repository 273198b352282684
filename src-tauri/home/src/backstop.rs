//! For an agent that ignored the redirect: deletes its transcript from the user's agent folders.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use model::Receipt;
use os::change::remove;
use os::files;
use walkdir::{DirEntry, WalkDir};

use crate::manifest::{self, Manifest, Session};
use crate::recipe::{Recipe, Strays};

/// A shorter id, such as "1", could be part of any file's name.
const MIN_ID_LENGTH: usize = 16;
/// Files are stamped from a clock that can be one tick behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// `watched` holds the ids of the sessions that the user follows in Earlier.
pub fn backstop(
    recipes: &[&Recipe],
    home: &Path,
    watched: &HashSet<String>,
    receipt: &mut Receipt,
) {
    let mut sessions = manifest::sessions(home);
    sessions.retain(|session| session.id.len() >= MIN_ID_LENGTH);
    if sessions.is_empty() {
        return;
    }
    let folders = Manifest::read(home).unwrap_or_default().agent_folders;
    for Recipe { name, strays, .. } in recipes {
        let Some(folder) = folders.get(*name) else { continue };
        let walk = |tree| WalkDir::new(folder.join(tree)).min_depth(1).max_depth(strays.depth);
        for entry in strays.trees.iter().flat_map(walk).flatten() {
            if let Some(session) =
                sessions.iter().find(|session| is_of(strays, &entry, &session.id))
            {
                remove_if_new(entry.path(), session, watched, receipt);
            }
        }
    }
}

fn is_of(strays: &Strays, entry: &DirEntry, id: &str) -> bool {
    let name = entry.file_name().to_string_lossy();
    if entry.file_type().is_dir() {
        entry.depth() == strays.depth
            && name.strip_suffix(id).is_some_and(|prefix| strays.folder_prefixes.contains(&prefix))
    } else {
        name.ends_with(".jsonl") && (name.contains(id) || (strays.is_also_of)(entry.path(), id))
    }
}

fn remove_if_new(path: &Path, session: &Session, watched: &HashSet<String>, receipt: &mut Receipt) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if let Some(reason) = reason_to_keep(metadata.created().ok(), session, watched) {
        return receipt.keep(path, reason);
    }
    if !metadata.is_dir() {
        return remove::file(path, receipt);
    }
    // A folder can be younger than a file that was moved into it.
    for name in files::names(path) {
        remove_if_new(&path.join(name), session, watched, receipt);
    }
    remove::folder_if_empty(path, receipt);
}

fn reason_to_keep(
    born: Option<SystemTime>,
    session: &Session,
    watched: &HashSet<String>,
) -> Option<&'static str> {
    match born {
        _ if watched.contains(&session.id) => Some("you are watching this chat"),
        None => Some("its age is unknown, so it may not be this chat's"),
        Some(born) if born + CLOCK_TICK < session.started => Some("it is older than this chat"),
        Some(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_whose_birth_time_is_unknown_is_kept() {
        let session = Session { id: "any".into(), started: SystemTime::UNIX_EPOCH };
        assert!(reason_to_keep(None, &session, &HashSet::new()).is_some());
        assert!(reason_to_keep(Some(SystemTime::now()), &session, &HashSet::new()).is_none());
    }
}
