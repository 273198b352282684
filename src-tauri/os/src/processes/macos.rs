//! macOS lets no process read another's limits, so the mark is a variable. Apple's own
//! programs, the shells among them, hide their variables, so it is also the position in a file
//! that they inherit. A process that shows neither is found only while a marked ancestor lives.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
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
/// Above those that scripts use, and below the default limit of 256.
const MARK_DESCRIPTOR: i32 = 247;

pub fn spawn_in_terminal(command: &mut Command, mark: Mark) -> io::Result<Child> {
    // Any regular file would do, since it is never read.
    let mut file = File::open("/bin/sh")?;
    file.seek(SeekFrom::Start(mark.0))?;
    // SAFETY: both are bare system calls. Should they fail, the variable still serves.
    unsafe {
        command.pre_exec(move || {
            libc::dup2(file.as_raw_fd(), MARK_DESCRIPTOR);
            libc::fcntl(MARK_DESCRIPTOR, libc::F_SETFD, 0);
            Ok(())
        })
    };
    command.env(MARK_VAR, mark.0.to_string()).spawn()
}

fn mark_in_variables(variables: &[std::ffi::OsString]) -> Option<Mark> {
    variables.iter().find_map(|pair| {
        as_mark(pair.to_str()?.strip_prefix(MARK_VAR)?.strip_prefix('=')?.parse().ok()?)
    })
}

fn mark_in_descriptor(id: u32) -> Option<Mark> {
    /// `vnode_fdinfo` of <sys/proc_info.h>.
    #[repr(C)]
    struct Open {
        flags_and_status: [u32; 2],
        offset: u64,
        kind_and_guard: [u32; 2],
        file: libc::vnode_info,
    }
    const PROC_PIDFDVNODEINFO: i32 = 1;
    // SAFETY: it holds only numbers, and the call writes no more than its size.
    let open = unsafe {
        let mut open: Open = std::mem::zeroed();
        let (into, size) = ((&raw mut open).cast(), size_of::<Open>() as i32);
        libc::proc_pidfdinfo(id as i32, MARK_DESCRIPTOR, PROC_PIDFDVNODEINFO, into, size);
        open
    };
    as_mark(open.offset)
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

/// The system doesn't tell.
pub fn is_asleep(_: Process) -> bool {
    false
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
            mark: mark_in_variables(found.environ())
                .or_else(|| mark_in_descriptor(found.pid().as_u32())),
        })
        .collect()
}
