//! Tells whether an agent is running on the folder that Forget would change. One that runs in a
//! private home does not count.

use std::path::Path;

pub(super) use self::system::writer_of;
pub use self::system::{is_alive, running_on};

/// Whether a command's words start the program `name`, directly or as a Node script of `package`.
fn starts<'a>(mut words: impl Iterator<Item = &'a str>, name: &str, package: &str) -> bool {
    let stem = |word: &str| Path::new(word).file_stem().map(|stem| stem.to_ascii_lowercase());
    let program = words.next().and_then(stem).unwrap_or_default();
    let script = words.find(|word| !word.starts_with('-')).unwrap_or_default();
    let is_script = script.contains(package) || stem(script).is_some_and(|stem| stem == name);
    program == name || is_script && ["node", "nodejs", "bun"].iter().any(|node| program == *node)
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashSet;
    use std::os::unix::fs::PermissionsExt;
    use std::path::{Path, PathBuf};

    use os::environment::Environment;

    use super::starts;
    use crate::contract::Folder;
    use crate::disk::{children, name_of};

    fn processes() -> impl Iterator<Item = (u32, PathBuf)> {
        let numbered = |path: PathBuf| Some((name_of(&path).parse().ok()?, path));
        children("/proc".as_ref()).into_iter().filter_map(numbered)
    }

    fn read(path: PathBuf) -> String {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    }

    /// `started` tells the process from a later one with its number, if it is not empty.
    pub fn is_alive(pid: u32, started: &str, _program: &str) -> bool {
        let stat = read(format!("/proc/{pid}/stat").into());
        let Some((_, fields)) = stat.rsplit_once(") ") else { return false };
        let start_time = fields.split(' ').nth(19);
        let comparable = started.parse::<u64>().is_ok();
        !fields.starts_with('Z') && (!comparable || start_time == Some(started))
    }

    /// A process that has one of `files` open for writing.
    pub fn writer_of<'a>(files: impl Iterator<Item = &'a Path>) -> Option<u32> {
        let files: HashSet<_> = files.filter_map(|file| file.canonicalize().ok()).collect();
        // A descriptor's link has the permissions that the file was opened with.
        let writes = |descriptor: &PathBuf| {
            descriptor.read_link().is_ok_and(|file| files.contains(&file))
                && descriptor.symlink_metadata().is_ok_and(|l| l.permissions().mode() & 0o200 != 0)
        };
        let mut all = processes().filter(|_| !files.is_empty());
        all.find(|(_, path)| children(&path.join("fd")).iter().any(writes)).map(|(pid, _)| pid)
    }

    /// For an agent that leaves no sign in its folder: its processes are asked which one they use.
    /// `package` is a part of the path of its Node script.
    pub fn running_on(folder: &Folder, package: &str) -> Option<u32> {
        let (agent, ours) = (folder.agent, folder.path.canonicalize().ok()?);
        let mut running = processes().filter(|(_, path)| {
            starts(read(path.join("cmdline")).split('\0'), agent.name(), package)
        });
        let uses_ours = |(_, path): &(u32, PathBuf)| {
            let variables = read(path.join("environ"));
            let theirs: Environment =
                variables.split('\0').filter_map(|pair| pair.split_once('=')).collect();
            let has_home =
                agent.variables().iter().chain(&["HOME"]).any(|name| theirs.get(name).is_some());
            has_home
                && Folder::of(agent, &theirs).path.canonicalize().is_ok_and(|path| path == ours)
        };
        running.find(uses_ours).map(|(pid, _)| pid)
    }
}

/// With no `/proc`, the system's own process listing is used.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::path::Path;
    use std::process::Command;

    use os::environment::SPACE_VAR;

    use super::starts;
    use crate::contract::Folder;

    /// Each process's id and command line. On macOS its environment follows.
    fn processes() -> Vec<(u32, String)> {
        let (program, arguments) = if cfg!(windows) {
            let script =
                "Get-CimInstance Win32_Process | % { '{0} {1}' -f $_.ProcessId, $_.CommandLine }";
            ("powershell", ["-NoProfile", "-Command", script])
        } else {
            ("/bin/ps", ["-xEww", "-o", "pid=,command="])
        };
        let listing = Command::new(program).args(arguments).output().map(|output| output.stdout);
        let process = |line: &str| {
            let (pid, command) = line.trim_start().split_once(' ')?;
            Some((pid.parse().ok()?, command.to_owned()))
        };
        String::from_utf8_lossy(&listing.unwrap_or_default()).lines().filter_map(process).collect()
    }

    pub fn is_alive(pid: u32, _started: &str, program: &str) -> bool {
        processes().iter().any(|(other, command)| *other == pid && command.contains(program))
    }

    pub fn writer_of<'a>(_: impl Iterator<Item = &'a Path>) -> Option<u32> {
        None
    }

    pub fn running_on(folder: &Folder, package: &str) -> Option<u32> {
        let is_outside = |(_, command): &(u32, String)| {
            // Every other piece lies between quotes, and is one word.
            let pieces = command.split('"').enumerate();
            let words = pieces.flat_map(|(n, piece)| piece.split(move |c| c == ' ' && n % 2 == 0));
            starts(words.filter(|word| !word.is_empty()), folder.agent.name(), package)
                && !command.contains(SPACE_VAR)
        };
        processes().into_iter().find(is_outside).map(|(pid, _)| pid)
    }
}
