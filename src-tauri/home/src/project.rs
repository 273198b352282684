//! What a space leaves in the project, which is real: new hidden files, and agents' histories.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use model::{PathNote, Receipt};
use os::change::{OwnFolder, remove};
use os::environment::SPACE_VAR;
use os::{files, processes};
use serde::{Deserialize, Serialize};

use crate::duty::{Duty, Outcome, Pace};
use crate::furnished::Furnished;
use crate::other::Other;
use crate::profile::program_name;

const NOTES: &str = "histories.json";

pub fn hidden_names(folder: &Path) -> BTreeSet<String> {
    let names = files::names(folder).into_iter().filter_map(|name| name.into_string().ok());
    names.filter(|name| name.starts_with('.')).collect()
}

pub fn list_what_is_left(furnished: &Furnished, receipt: &mut Receipt) {
    for (root, before) in &furnished.projects {
        for name in hidden_names(root).difference(before).filter(|name| *name != ".git") {
            let note =
                PathNote::new(root.join(name), "it is new and hidden, and git doesn't track it");
            if !receipt.left.contains(&note) && !is_tracked(&note.path) {
                receipt.left.push(note);
            }
        }
    }
}

fn is_tracked(path: &Path) -> bool {
    let mut git = Command::new("git");
    // A repository's own settings can name a program to run.
    git.args([
        "-c",
        "core.fsmonitor=false",
        "--literal-pathspecs",
        "ls-files",
        "--error-unmatch",
        "--",
    ]);
    processes::unseen(&mut git)
        .args(path.file_name())
        .current_dir(files::parent(path))
        .stdin(Stdio::null())
        .output()
        .is_ok_and(|output| output.status.success())
}

/// An agent's history file that appears in the project is this space's, unless that agent is working
/// there from outside it.
#[derive(Serialize, Deserialize)]
pub struct Histories {
    space: String,
    /// Each that is not yet known to be another's, with its agent's command.
    files: BTreeMap<PathBuf, String>,
}

impl Histories {
    pub fn start(
        home: &OwnFolder,
        space: &str,
        roots: &[PathBuf],
        others: &[Other],
    ) -> std::io::Result<()> {
        let names =
            others.iter().flat_map(|other| other.histories.iter().map(|it| (it, other.name)));
        let all = names.flat_map(|(name, agent)| {
            roots.iter().map(move |root| (root.join(name), agent.into()))
        });
        let files = all
            .filter(|(path, _)| path.to_str().is_some() && path.symlink_metadata().is_err())
            .collect();
        Self { space: space.to_owned(), files }.save(home)
    }

    pub fn of(home: &OwnFolder) -> Option<Self> {
        serde_json::from_slice(&home.read(NOTES).ok()?).ok()
    }

    fn save(&self, home: &OwnFolder) -> std::io::Result<()> {
        home.write(NOTES, serde_json::to_vec(self)?)
    }
}

impl Duty for Histories {
    fn pace(&mut self, _: &OwnFolder) -> Pace {
        Pace::OnChange(self.files.keys().cloned().collect())
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        let runs_outside = |path: &Path, agent: &String| {
            let running = processes::running(|words| {
                words.iter().take(3).any(|it| program_name(it) == *agent)
            });
            running.iter().any(|it| {
                it.environment.get(SPACE_VAR) != Some(self.space.as_ref())
                    && it.may_work_in(files::parent(path))
            })
        };
        let before = self.files.len();
        let mut files = self.files.clone();
        files.retain(|path, agent| path.symlink_metadata().is_err() || !runs_outside(path, agent));
        self.files = files;
        let saved = self.files.len() == before || self.save(home).is_ok();
        if saved { Outcome::Settled } else { Outcome::Unfinished }
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        self.tend(home);
        let failures = receipt.failed.len();
        // A checkout may have brought it.
        for path in
            self.files.keys().filter(|path| path.symlink_metadata().is_ok() && !is_tracked(path))
        {
            remove::tree(path, receipt);
            home.note_change(path, "an agent's history was written here, and has been removed");
        }
        if receipt.failed.len() > failures {
            return vec![home.join(NOTES)];
        }
        // What appears from now on is no longer this home's.
        drop(home.unlink(NOTES));
        Vec::new()
    }
}
