//! The list of processes, where there is no `/proc`.

use std::path::Path;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::Running;

/// With their commands, variables and working folders.
pub fn list(which: ProcessesToUpdate) -> System {
    let wanted = ProcessRefreshKind::nothing()
        .with_cmd(UpdateKind::Always)
        .with_environ(UpdateKind::Always)
        .with_cwd(UpdateKind::Always);
    let mut system = System::new();
    system.refresh_processes_specifics(which, true, wanted);
    system
}

pub fn running(is_wanted: impl Fn(&[String]) -> bool) -> Vec<Running> {
    let describe = |found: &Process| {
        let environment =
            found.environ().iter().filter_map(|v| v.to_str()?.split_once('=')).collect();
        let folder = found.cwd().map(Path::to_owned);
        Running { id: found.pid().as_u32(), environment, folder, words: command(found) }
    };
    let system = list(ProcessesToUpdate::All);
    system.processes().values().filter(|found| is_wanted(&command(found))).map(describe).collect()
}

pub fn is_alive(id: u32, _started: Option<u64>, program: &str) -> bool {
    let id = Pid::from_u32(id);
    let system = list(ProcessesToUpdate::Some(&[id]));
    system.process(id).is_some_and(|found| command(found).iter().any(|word| word.contains(program)))
}

pub fn is_ending(id: u32) -> bool {
    !is_alive(id, None, "")
}

/// These systems don't say.
pub fn writer_of<'a>(_: impl Iterator<Item = &'a Path>) -> Option<u32> {
    None
}

fn command(process: &Process) -> Vec<String> {
    process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect()
}
