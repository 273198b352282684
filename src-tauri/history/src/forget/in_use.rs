//! Tells whether an agent is running on the folder that Forget would change. One that runs in a
//! private home does not count.

use std::path::Path;

use os::processes::{self, Running};

use crate::contract::Folder;

/// For an agent that leaves no sign in its folder: its processes are asked which one they use.
/// `package` is a part of the path of its Node script.
pub fn running_on(folder: &Folder, package: &str) -> Option<u32> {
    let (agent, ours) = (folder.agent, folder.path.canonicalize().ok()?);
    let uses_ours = |Running { environment, .. }: &Running| {
        let mut homes = agent.variables().iter().chain(&["HOME", "USERPROFILE"]);
        homes.any(|name| environment.get(name).is_some())
            && Folder::of(agent, environment).path.canonicalize().is_ok_and(|path| path == ours)
    };
    let running = processes::running(|command| starts(command, agent.name(), package));
    running.into_iter().find(uses_ours).map(|process| process.id)
}

/// Whether a command's words start the program `name`, directly or as a Node script of `package`.
fn starts(command: &[String], name: &str, package: &str) -> bool {
    let mut words = command.iter().map(String::as_str);
    let stem = |word: &str| Path::new(word).file_stem().map(|stem| stem.to_ascii_lowercase());
    let program = words.next().and_then(stem).unwrap_or_default();
    let script = words.find(|word| !word.starts_with('-')).unwrap_or_default();
    let is_script = script.contains(package) || stem(script).is_some_and(|stem| stem == name);
    program == name || is_script && ["node", "nodejs", "bun"].iter().any(|node| program == *node)
}
