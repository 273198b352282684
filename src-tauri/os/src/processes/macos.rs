//! macOS lets no process read another's limits, so the mark is a variable. A process that
//! clears its environment is found only while one of its marked ancestors lives.

use std::io;
use std::process::{Child, Command};
use std::time::Duration;

use rustix::process::{
    Signal, {self as sys},
};
use sysinfo::{Pid, ProcessStatus, ProcessesToUpdate};

use super::Mark;
use super::unix::{Process, Scan, Seen, as_mark};
pub use super::unix::{end, marked_spaces, spawn};

const MARK_VAR: &str = "SENNIGHT_MARK";

pub fn spawn_in_terminal(command: &mut Command, mark: Mark) -> io::Result<Child> {
    command.env(MARK_VAR, mark.0.to_string()).spawn()
}

pub fn scan() -> Scan {
    // A list of all processes is one snapshot here, but their variables are read after it.
    Scan { seen: look(ProcessesToUpdate::All), raced: true }
}

/// Whether its input is a pipe or a socket.
pub fn is_fed(id: u32) -> bool {
    let mut first = libc::proc_fdinfo { proc_fd: -1, proc_fdtype: 0 };
    let size = size_of_val(&first) as i32;
    // SAFETY: the call writes at most `size` bytes, which hold the lowest descriptor.
    unsafe {
        libc::proc_pidinfo(id as i32, libc::PROC_PIDLISTFDS, 0, (&raw mut first).cast(), size)
    };
    let kind = first.proc_fdtype as i32;
    first.proc_fd == 0 && matches!(kind, libc::PROX_FDTYPE_PIPE | libc::PROX_FDTYPE_SOCKET)
}

pub fn signal(process: Process, signal: Signal) {
    if let Some(id) = sys::Pid::from_raw(process.id as i32).filter(|_| lives(process)) {
        // It has just ended, or it is root's and will be reported as a survivor.
        let _ = sys::kill_process(id, signal);
    }
}

pub fn wait_for_all(processes: &[Process], timeout: Duration) {
    const STEPS: u32 = 10;
    for _ in (0..STEPS).take_while(|_| processes.iter().copied().any(lives)) {
        std::thread::sleep(timeout / STEPS);
    }
}

pub fn mark_of(id: u32) -> Option<Mark> {
    look(ProcessesToUpdate::Some(&[Pid::from_u32(id)])).first()?.mark
}

/// Start times are whole seconds since 1970.
pub fn age(process: Process) -> Duration {
    let started = std::time::UNIX_EPOCH + Duration::from_secs(process.started + 1);
    started.elapsed().unwrap_or_default()
}

pub fn lives(process: Process) -> bool {
    look(ProcessesToUpdate::Some(&[Pid::from_u32(process.id)]))
        .iter()
        .any(|seen| seen.process == process)
}

fn look(which: ProcessesToUpdate) -> Vec<Seen> {
    let system = super::listing::list(which);
    let living =
        system.processes().values().filter(|found| found.status() != ProcessStatus::Zombie);
    living
        .map(|found| Seen {
            process: Process { id: found.pid().as_u32(), started: found.start_time() },
            parent: found.parent().map_or(0, Pid::as_u32),
            session: found.session_id().map_or(0, Pid::as_u32),
            name: found.name().to_string_lossy().into_owned(),
            mark: found.environ().iter().find_map(|pair| {
                as_mark(pair.to_str()?.strip_prefix(MARK_VAR)?.strip_prefix('=')?.parse().ok()?)
            }),
        })
        .collect()
}
