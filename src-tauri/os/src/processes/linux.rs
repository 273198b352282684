//! On Linux the mark is the soft RLIMIT_LOCKS. The kernel has not enforced that limit since
//! 2.4, but it is inherited through fork, exec and setsid, and its owner can always read it.

use std::collections::HashSet;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, PidfdFlags, Resource, Signal, {self as sys},
};

use super::unix::{Process, Scan, Seen, as_mark};
pub use super::unix::{end, marked_spaces, spawn};
use super::{Mark, Running};
use crate::files;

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

fn ids() -> impl Iterator<Item = u32> {
    files::names("/proc".as_ref()).into_iter().filter_map(|name| name.to_str()?.parse().ok())
}

/// The processes whose command's words are wanted.
pub fn running(is_wanted: impl Fn(&[String]) -> bool) -> Vec<Running> {
    let list = |id: u32, name: &str| -> Vec<String> {
        let bytes = std::fs::read(format!("/proc/{id}/{name}")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).split('\0').map(Into::into).collect()
    };
    let describe = |id| {
        let environment = list(id, "environ").iter().filter_map(|v| v.split_once('=')).collect();
        let folder = std::fs::read_link(format!("/proc/{id}/cwd")).ok();
        Running { id, environment, folder, words: list(id, "cmdline") }
    };
    ids().filter(|id| is_wanted(&list(*id, "cmdline"))).map(describe).collect()
}

/// For an id that a program noted. On Linux its start time, if known, tells it from a later
/// process with that id. Elsewhere the program's name does.
pub fn is_alive(id: u32, started: Option<u64>, _program: &str) -> bool {
    status(id).is_some_and(|found| !found.dead && started.is_none_or(|at| at == found.started))
}

/// Whether it has gone or is going. It keeps its locks until its last thread has.
pub fn is_ending(id: u32) -> bool {
    status(id).is_none_or(|found| found.dead || found.exiting)
}

/// A process that has one of these files open for writing.
pub fn writer_of<'a>(paths: impl Iterator<Item = &'a Path>) -> Option<u32> {
    let paths: HashSet<_> = paths.filter_map(|path| path.canonicalize().ok()).collect();
    // A descriptor's link has the permissions that the file was opened with.
    let writes = |descriptor: PathBuf| {
        descriptor.read_link().is_ok_and(|path| paths.contains(&path))
            && descriptor.symlink_metadata().is_ok_and(|l| l.permissions().mode() & 0o200 != 0)
    };
    ids().filter(|_| !paths.is_empty()).find(|id| {
        let folder = PathBuf::from(format!("/proc/{id}/fd"));
        files::names(&folder).iter().any(|name| writes(folder.join(name)))
    })
}

/// The ids of the processes that carry the mark themselves.
pub fn with_mark(mark: Mark) -> Vec<u32> {
    ids().filter(|id| mark_of(*id).is_some_and(|found| mark.covers(found))).collect()
}

/// Ends them at once, with no request to end first.
pub fn kill(mark: Mark) {
    let process = |id| Some(Process { id, started: status(id)?.started });
    let mut found: Vec<_> = with_mark(mark).into_iter().filter_map(process).collect();
    found.retain(|process| mark_of(process.id).is_some_and(|own| mark.covers(own)));
    found.iter().for_each(|process| signal(*process, Signal::KILL));
    wait_for_all(&found, Duration::from_secs(4));
}

pub fn scan() -> Scan {
    let mut scan = Scan { seen: Vec::new(), raced: false };
    for id in ids() {
        // The mark is read second: if the id is reused in between, the start time won't match.
        match status(id) {
            Some(Status { dead: false, parent, session, name, started, .. }) => {
                scan.seen.push(Seen {
                    process: Process { id, started },
                    parent,
                    session,
                    name: program_name(id, name),
                    mark: mark_of(id),
                });
            }
            dead => scan.raced |= dead.is_none() || mark_of(id).is_some(),
        }
    }
    scan
}

/// Not one that has begun to exit, which on a busy machine can take a while.
pub fn lives(process: Process) -> bool {
    status(process.id).is_some_and(|found| found.started == process.started && !found.exiting)
}

pub fn is_asleep(process: Process) -> bool {
    status(process.id).is_none_or(|found| found.asleep)
}

pub fn age(process: Process) -> Duration {
    // Start times are in hundredths of a second since the boot.
    let uptime = nix::time::ClockId::CLOCK_BOOTTIME.now().map_or(Duration::MAX, Duration::from);
    uptime.saturating_sub(Duration::from_millis(process.started * 10))
}

/// Whether its input is a pipe or a socket.
pub fn is_fed(id: u32) -> bool {
    let input = std::fs::metadata(format!("/proc/{id}/fd/0")).map(|input| input.file_type());
    input.is_ok_and(|input| input.is_fifo() || input.is_socket())
}

/// The kernel's name is a script's own, but newer Nodes put their thread's name there.
fn program_name(id: u32, name: String) -> String {
    let file = || {
        let path = std::fs::read_link(format!("/proc/{id}/exe")).ok()?;
        Some(path.file_name()?.to_string_lossy().into_owned())
    };
    name.contains("MainThread").then(file).flatten().unwrap_or(name)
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
        let wait = || {
            let left = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok();
            poll(&mut [PollFd::new(&handle, PollFlags::IN)], left.as_ref())
        };
        if rustix::io::retry_on_intr(wait) == Ok(0) {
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
    asleep: bool,
    exiting: bool,
    parent: u32,
    session: u32,
    name: String,
    started: u64,
}

/// Reads proc_pid_stat(5). The name in it may hold any bytes.
fn status(id: u32) -> Option<Status> {
    let line = std::fs::read(format!("/proc/{id}/stat")).ok()?;
    let line = String::from_utf8_lossy(&line);
    let (name, after_name) = line.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = after_name.split_whitespace().collect();
    Some(Status {
        // A process whose first thread has ended shows as a zombie while its others run on.
        dead: matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1"),
        asleep: *fields.first()? == "S",
        exiting: fields.get(6)?.parse::<u32>().ok()? & libc::PF_EXITING as u32 != 0,
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().unwrap_or_default(),
        name: name.to_owned(),
        started: fields.get(19)?.parse().ok()?,
    })
}
