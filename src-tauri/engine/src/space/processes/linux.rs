//! On Linux the mark is the soft RLIMIT_LOCKS. The kernel has not enforced that limit since
//! 2.4, but it is inherited through fork, exec and setsid, and its owner can always read it.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self as sys, Pid, PidfdFlags, Resource, Signal};

use super::Mark;
use super::unix::{Process, Scan, Seen, as_mark};
pub use super::unix::{end, marked_spaces, spawn};

pub fn spawn_in_terminal(command: &mut Command, mark: Mark) -> io::Result<Child> {
    let mut limit = sys::getrlimit(Resource::Locks);
    if limit.maximum.is_some() {
        return Err(io::Error::other(
            "the hard limit on file locks (ulimit -Hx) must be unlimited",
        ));
    }
    limit.current = Some(mark.0);
    // SAFETY: setrlimit is a bare system call.
    unsafe { command.pre_exec(move || Ok(sys::setrlimit(Resource::Locks, limit)?)) };
    command.spawn()
}

pub fn scan() -> Scan {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids: Vec<u32> = entries.filter_map(|e| e.file_name().to_str()?.parse().ok()).collect();
    let mut scan = Scan { seen: Vec::new(), raced: false };
    for id in ids {
        // The mark is read second: if the id is reused in between, the start time won't match.
        match status(id) {
            Some(Status { dead: false, parent, started }) => {
                scan.seen.push(Seen {
                    process: Process { id, started },
                    parent,
                    mark: mark_of(id),
                });
            }
            dead => scan.raced |= dead.is_none() || mark_of(id).is_some(),
        }
    }
    scan
}

pub fn signal(process: Process, signal: Signal) {
    if let Some(handle) = open(process) {
        // It has just ended, or it is root's and will be reported as a survivor.
        let _ = sys::pidfd_send_signal(handle, signal);
    }
}

pub fn wait_for_all(processes: &[Process], timeout: Duration) {
    let deadline = Instant::now() + timeout;
    for handle in processes.iter().copied().filter_map(open) {
        let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok();
        if poll(&mut [PollFd::new(&handle, PollFlags::IN)], left.as_ref()) == Ok(0) {
            return;
        }
    }
}

/// A handle on exactly this process. It can't come to mean another, as an id can.
fn open(process: Process) -> Option<OwnedFd> {
    let handle = sys::pidfd_open(Pid::from_raw(process.id as i32)?, PidfdFlags::empty()).ok()?;
    (status(process.id)?.started == process.started).then_some(handle)
}

pub fn mark_of(id: u32) -> Option<Mark> {
    let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: with a null new limit this only reads, into a valid struct.
    let read =
        unsafe { libc::prlimit64(id as i32, libc::RLIMIT_LOCKS, std::ptr::null(), &mut limit) };
    as_mark(limit.rlim_cur).filter(|_| read == 0)
}

struct Status {
    dead: bool,
    parent: u32,
    started: u64,
}

/// Reads the fields of proc_pid_stat(5) that follow the name, which may hold any bytes.
fn status(id: u32) -> Option<Status> {
    let line = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    let after_name = line.rsplit(|byte| *byte == b')').next()?;
    let fields: Vec<_> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    Some(Status {
        // A process whose first thread has ended shows as a zombie while its others run on.
        dead: matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1"),
        parent: fields.get(1)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
    })
}
