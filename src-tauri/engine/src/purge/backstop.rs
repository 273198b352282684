//! For an agent that ignored the redirect: deletes its transcript from the user's agent folders.

use std::collections::HashSet;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use crate::home::manifest::{self, Manifest, Session};
use crate::model::Receipt;

/// Where under its folder an agent keeps transcripts, and how deep.
const PLACES: [(&str, &str, usize); 4] = [
    ("claude", "projects", 2),
    ("codex", "sessions", 4),
    ("codex", "archived_sessions", 4),
    ("gemini", "tmp", 3),
];
/// A shorter id, such as "1", could be part of any file's name.
const MIN_ID_LENGTH: usize = 16;
/// Files are stamped from a clock that can be one tick behind.
const CLOCK_TICK: Duration = Duration::from_millis(10);

/// `watched` holds the ids of the sessions that the user follows in Earlier.
pub fn run(home: &Path, watched: &HashSet<String>, receipt: &mut Receipt) {
    let mut sessions = manifest::sessions(home);
    sessions.retain(|session| session.id.len() >= MIN_ID_LENGTH);
    if sessions.is_empty() {
        return;
    }
    let folders = Manifest::read(home).unwrap_or_default().agent_folders;
    for (agent, place, depth) in PLACES {
        let Some(folder) = folders.get(agent) else { continue };
        let entries = WalkDir::new(folder.join(place)).min_depth(1).max_depth(depth);
        for entry in entries.into_iter().flatten() {
            let name = entry.file_name().to_string_lossy();
            let is_sibling = |session: &Session| {
                agent == "claude" && entry.depth() == depth && name == session.id
            };
            let owner = sessions.iter().find(|session| {
                if entry.file_type().is_dir() {
                    is_sibling(session)
                } else {
                    name.ends_with(".jsonl") && name.contains(&session.id)
                }
            });
            if let Some(session) = owner {
                remove(entry.path(), session, watched, receipt);
            }
        }
    }
}

fn remove(path: &Path, session: &Session, watched: &HashSet<String>, receipt: &mut Receipt) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if let Some(reason) = reason_to_keep(metadata.created().ok(), session, watched) {
        return receipt.keep(path, reason);
    }
    let removed: io::Result<()> = if metadata.is_dir() {
        // A folder can be younger than a file that was moved into it.
        let inner: Vec<_> = WalkDir::new(path).min_depth(1).max_depth(1).into_iter().collect();
        for entry in inner.into_iter().flatten() {
            remove(entry.path(), session, watched, receipt);
        }
        fs_err::remove_dir(path)
    } else {
        fs_err::remove_file(path).inspect(|()| receipt.files += 1)
    };
    match removed {
        Err(error)
            if ![ErrorKind::NotFound, ErrorKind::DirectoryNotEmpty].contains(&error.kind()) =>
        {
            receipt.fail(path, error);
        }
        _ => {}
    }
}

/// Removes a project's settings file that was made for nothing but a chat's approvals, and with
/// `folder_too` the folder that was made for it, if that is now empty.
pub(crate) fn remove_emptied_settings(file: &Path, folder_too: bool) -> io::Result<()> {
    fs_err::remove_file(file)?;
    if let Some(folder) = file.parent().filter(|_| folder_too) {
        let _ = fs_err::remove_dir(folder);
    }
    Ok(())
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
