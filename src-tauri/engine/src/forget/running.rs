//! Tells whether an agent is running on the folder that Forget would change. One that runs in a
//! private home does not count.
//!
//! Codex and OpenCode also give themselves away by keeping their databases open.

use std::path::Path;

use super::files::{children, text_of};
use super::target::Target;
use crate::earlier::folders::Agent;
use crate::earlier::json::Object;
use crate::{Error, Result};

pub fn refuse_if_running(target: &Target) -> Result<()> {
    let agent = target.folder.agent;
    let own_sign = || match agent {
        Agent::Claude => claude_process(&target.folder.path),
        Agent::Gemini => system::gemini_process(target),
        Agent::Codex | Agent::OpenCode => None,
    };
    match system::writer_of_transcript(target).or_else(own_sign) {
        None => Ok(()),
        Some(pid) => Err(Error::failed(format!(
            "{} is running (process {pid}) and could write the chat back. Close it, then try \
             again. Nothing was erased.",
            agent.title()
        ))),
    }
}

/// Claude Code keeps a file for each of its processes, and leaves it behind when it is killed.
fn claude_process(folder: &Path) -> Option<u32> {
    children(&folder.join("sessions")).iter().find_map(|path| {
        let text = text_of(path);
        let process = Object::parse(&text)?;
        let pid = process.get("pid").number()?.try_into().ok()?;
        system::is_alive(pid, &process.text("procStart")).then_some(pid)
    })
}

/// Whether a command's words start Gemini CLI, directly or through Node.
fn is_gemini<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    let stem = |word: &str| Path::new(word).file_stem().map(|stem| stem.to_ascii_lowercase());
    let program = words.next().and_then(stem).unwrap_or_default();
    let script = words.find(|word| !word.starts_with('-')).unwrap_or_default();
    let is_script = script.contains("gemini-cli") || stem(script).is_some_and(|s| s == "gemini");
    program == "gemini"
        || is_script && ["node", "nodejs", "bun"].iter().any(|name| program == *name)
}

#[cfg(target_os = "linux")]
mod system {
    use std::collections::HashSet;
    use std::os::unix::fs::PermissionsExt;
    use std::path::PathBuf;

    use super::{Target, children, is_gemini};
    use crate::earlier::folders::{Agent, Folder, Kind};
    use crate::forget::files::name_of;

    fn processes() -> impl Iterator<Item = (u32, PathBuf)> {
        let numbered = |path: PathBuf| Some((name_of(&path).parse().ok()?, path));
        children("/proc".as_ref()).into_iter().filter_map(numbered)
    }

    fn read(path: PathBuf) -> String {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    }

    /// `started` tells the process from a later one with its number, if it is not empty.
    pub fn is_alive(pid: u32, started: &str) -> bool {
        let stat = read(format!("/proc/{pid}/stat").into());
        let Some((_, fields)) = stat.rsplit_once(") ") else { return false };
        let start_time = fields.split(' ').nth(19);
        let comparable = started.parse::<u64>().is_ok();
        !fields.starts_with('Z') && (!comparable || start_time == Some(started))
    }

    pub fn writer_of_transcript(target: &Target) -> Option<u32> {
        let files = target.sources.iter().filter(|source| source.kind != Kind::Database);
        let files: HashSet<_> =
            files.filter_map(|source| source.path.canonicalize().ok()).collect();
        // A descriptor's link has the permissions that the file was opened with.
        let writes = |descriptor: &PathBuf| {
            descriptor.read_link().is_ok_and(|file| files.contains(&file))
                && descriptor.symlink_metadata().is_ok_and(|l| l.permissions().mode() & 0o200 != 0)
        };
        let mut all = processes().filter(|_| !files.is_empty());
        all.find(|(_, path)| children(&path.join("fd")).iter().any(writes)).map(|(pid, _)| pid)
    }

    /// Gemini CLI leaves no sign in its folder, so its processes are asked which folder they use.
    pub fn gemini_process(target: &Target) -> Option<u32> {
        let ours = target.folder.path.canonicalize().ok()?;
        let mut running =
            processes().filter(|(_, path)| is_gemini(read(path.join("cmdline")).split('\0')));
        let uses_ours = |(_, path): &(u32, PathBuf)| {
            let variables = read(path.join("environ"));
            let variables = variables.split('\0').filter_map(|pair| pair.split_once('='));
            let homes: Vec<_> =
                variables.filter(|(name, _)| ["HOME", "GEMINI_CLI_HOME"].contains(name)).collect();
            let folder = || Folder::of(Agent::Gemini, &homes.iter().copied().collect()).path;
            !homes.is_empty() && folder().canonicalize().is_ok_and(|folder| folder == ours)
        };
        running.find(uses_ours).map(|(pid, _)| pid)
    }
}

/// With no `/proc`, the system's own process listing is used.
#[cfg(not(target_os = "linux"))]
mod system {
    use std::process::Command;

    use super::{Target, is_gemini};
    use crate::environment::SPACE_VAR;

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

    pub fn is_alive(pid: u32, _started: &str) -> bool {
        processes().iter().any(|(other, command)| *other == pid && command.contains("claude"))
    }

    pub fn writer_of_transcript(_: &Target) -> Option<u32> {
        None
    }

    pub fn gemini_process(_: &Target) -> Option<u32> {
        let is_outside = |(_, command): &(u32, String)| {
            // Every other piece lies between quotes, and is one word.
            let pieces = command.split('"').enumerate();
            let words = pieces.flat_map(|(n, piece)| piece.split(move |c| c == ' ' && n % 2 == 0));
            is_gemini(words.filter(|word| !word.is_empty())) && !command.contains(SPACE_VAR)
        };
        processes().into_iter().find(is_outside).map(|(pid, _)| pid)
    }
}
