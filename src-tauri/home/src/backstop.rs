//! For an agent that ignored the redirect: deletes its transcript from the user's agent folders.

use std::collections::HashSet;
use std::io::{
    BufRead, BufReader, ErrorKind, Read, {self},
};
use std::path::Path;
use std::time::{Duration, SystemTime};

use model::Receipt;
use walkdir::WalkDir;

use crate::manifest::{
    Manifest, Session, {self},
};

/// Where under its folder an agent keeps transcripts, and how deep.
const PLACES: [(&str, &str, usize); 4] = [
    ("claude", "projects", 2),
    ("codex", "sessions", 4),
    ("codex", "archived_sessions", 4),
    ("gemini", "tmp", 3),
];
/// A shorter id, such as "1", could be part of any file's name.
const MIN_ID_LENGTH: usize = 16;
const MAX_HEADER_BYTES: u64 = 64 * 1024;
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
            let owner = sessions.iter().find(|session| {
                if entry.file_type().is_dir() {
                    let id = name.strip_prefix("session-").unwrap_or(&name);
                    agent != "codex" && entry.depth() == depth && id == session.id
                } else {
                    name.ends_with(".jsonl")
                        && (name.contains(&session.id) || begins_with_id(entry.path(), &session.id))
                }
            });
            if let Some(session) = owner {
                remove(entry.path(), session, watched, receipt);
            }
        }
    }
}

/// Gemini CLI puts only the start of the id in the name, so the first line has to confirm it.
fn begins_with_id(path: &Path, id: &str) -> bool {
    let ending = format!("-{}.jsonl", id.get(..8).unwrap_or(id));
    let first_line = || {
        let mut lines =
            BufReader::new(std::fs::File::open(path).ok()?.take(MAX_HEADER_BYTES)).lines();
        serde_json::from_str::<serde_json::Value>(&lines.next()?.ok()?).ok()
    };
    path.to_string_lossy().ends_with(&ending)
        && path.is_file()
        && first_line().is_some_and(|header| header["sessionId"] == id)
}

fn remove(path: &Path, session: &Session, watched: &HashSet<String>, receipt: &mut Receipt) {
    let Ok(metadata) = path.symlink_metadata() else { return };
    if let Some(reason) = reason_to_keep(metadata.created().ok(), session, watched) {
        return receipt.keep(path, reason);
    }
    // Not fs_err, whose errors name the file: a reason may be logged.
    let removed: io::Result<()> = if metadata.is_dir() {
        // A folder can be younger than a file that was moved into it.
        let inner: Vec<_> = WalkDir::new(path).min_depth(1).max_depth(1).into_iter().collect();
        for entry in inner.into_iter().flatten() {
            remove(entry.path(), session, watched, receipt);
        }
        std::fs::remove_dir(path)
    } else {
        std::fs::remove_file(path).inspect(|()| receipt.files += 1)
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
