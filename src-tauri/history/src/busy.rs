//! Tells which chats a running agent could write back. One in a private home does not count.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use os::files::resolved;
use os::processes::{self, Running};

use crate::contract::{Folder, Source};
use crate::disk::culprits;
use crate::wipe;

/// With one of these arguments, a process serves chats in any folder.
const SERVES: [&str; 3] = ["--acp", "--experimental-acp", "serve"];

/// One process of an agent, and what is known of the chats that it has open.
pub struct AtWork {
    pub process: u32,
    pub session: Option<String>,
    /// It says so when it turns to another session, and so has no other open.
    pub is_exact: bool,
    /// Otherwise it may have any chat open that works here. `None` is anywhere.
    pub folder: Option<PathBuf>,
    /// But none that has been idle since before this.
    pub since: Option<Timestamp>,
}

impl AtWork {
    fn could_write(&self, Source { summary, .. }: &Source) -> bool {
        let folders = self.folder.as_deref().zip(summary.folder.as_deref());
        self.session.as_ref() == Some(&summary.id)
            || !self.is_exact
                && self.since.zip(summary.last_activity).is_none_or(|(since, last)| last >= since)
                && folders.is_none_or(|(own, chats)| own == chats || own == resolved(chats))
    }
}

/// What one agent is doing now.
pub(crate) struct Busy {
    title: &'static str,
    /// What stops it besides closing it, as the rest of a sentence.
    also: String,
    at_work: Vec<AtWork>,
    /// The transcripts that are open for writing, and by which process.
    written: Vec<(PathBuf, u32)>,
    /// Why none of its chats can be changed: each is in its databases.
    pub wholly: Option<String>,
}

impl Busy {
    pub fn new(folder: &Folder, at_work: Vec<AtWork>, chats: &[&Source]) -> Self {
        let files = chats.iter().filter(|source| source.kind.is_one_session());
        let files: Vec<_> = files.map(|source| &*source.path).collect();
        let writer = |files: &[&Path]| processes::writer_of(files.iter().copied());
        let written = culprits(&files, &|files| writer(files).is_some()).into_iter();
        let written = written.filter_map(|file| Some((file.to_path_buf(), writer(&[file])?)));
        let (title, written) = (folder.agent.title(), written.collect());
        Self { title, also: String::new(), at_work, written, wholly: None }
    }

    /// Only a lock tells for sure, but taking one can change the file, which a preview must not.
    /// Each database comes with whether it may be locked.
    pub fn check_databases<'a>(
        &mut self,
        databases: impl Iterator<Item = (&'a Path, bool)>,
        also_to_stop: Option<&str>,
    ) {
        let (locked, watched): (Vec<_>, Vec<_>) = databases.partition(|(_, may_lock)| *may_lock);
        let is_written =
            |some: &[(&Path, bool)]| processes::writer_of(some.iter().map(|it| it.0)).is_some();
        let open = culprits(&watched, &is_written).first().copied();
        let open = open.or_else(|| locked.iter().find(|(path, _)| wipe::is_busy(path)));
        self.also = also_to_stop.map(|step| format!(" and {step}")).unwrap_or_default();
        self.wholly = open.map(|(path, _)| {
            format!(
                "{} is busy: another program has it open. Close {}{}, then try again.",
                path.display(),
                self.title,
                self.also
            )
        });
    }

    /// Why the chat with these sessions must be left as it is.
    pub fn blocks(&self, family: &[Arc<Source>]) -> Option<String> {
        let writer = |source: &Arc<Source>| {
            let written = self.written.iter().find(|(path, _)| **path == *source.path);
            let at_work = || self.at_work.iter().find(|at_work| at_work.could_write(source));
            written.map(|(_, process)| *process).or_else(|| at_work().map(|one| one.process))
        };
        let running = family.iter().find_map(writer).map(|process| {
            format!(
                "{} is running (process {process}) and could write the chat back. Close it{}, then \
                 try again.",
                self.title, self.also
            )
        });
        running.or_else(|| self.wholly.clone())
    }

    pub fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.at_work.iter().filter_map(|at_work| at_work.folder.as_ref())
    }
}

/// For an agent that leaves no sign in its folder: its processes are asked which one they use.
/// `package` is a part of the path of its Node script.
pub fn running_on(folder: &Folder, package: &str) -> Vec<AtWork> {
    running_as(folder, &[folder.agent.name()], Some(package))
}

pub(crate) fn running_as(folder: &Folder, programs: &[&str], package: Option<&str>) -> Vec<AtWork> {
    let (agent, ours) = (folder.agent, resolved(&folder.path));
    let uses_ours = |Running { environment, .. }: &Running| {
        let mut homes = agent.variables().iter().chain(&["HOME", "USERPROFILE"]);
        homes.any(|name| environment.get(name).is_some())
            && agent.places(environment).iter().any(|it| resolved(&it.folder) == ours)
    };
    let at_work = |Running { id, folder, words, .. }: Running| {
        let serves = words.iter().any(|word| SERVES.contains(&word.as_str()));
        AtWork {
            process: id,
            session: None,
            is_exact: false,
            folder: folder.filter(|_| !serves),
            since: None,
        }
    };
    let running =
        processes::running(|command| programs.iter().any(|name| starts(command, name, package)));
    running.into_iter().filter(uses_ours).map(at_work).collect()
}

/// Whether a command's words start the program `name`, directly or as a script of `package`.
fn starts(command: &[String], name: &str, package: Option<&str>) -> bool {
    let mut words = command.iter().map(|word| word.trim_end());
    let stem = |word: &str| Path::new(word).file_stem().map(|stem| stem.to_ascii_lowercase());
    let program = words.next().and_then(stem).unwrap_or_default();
    let script = words.find(|word| !word.starts_with('-')).unwrap_or_default();
    let is_script = package.is_some_and(|it| script.contains(it))
        || stem(script).is_some_and(|stem| stem == name);
    let runs_scripts =
        ["node", "nodejs", "bun", "python", "python3"].iter().any(|it| program == *it);
    program == name || is_script && runs_scripts
}
