//! On Windows each mark is a job object. The system ends a job's processes when its last handle
//! closes, so none outlives a killed app, and there is nothing for a later start to find.
//!
//! No job lets a process leave: Git Bash would take that chance for every command.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::os::windows::io::{
    AsHandle, AsRawHandle, BorrowedHandle, FromRawHandle, OwnedHandle, RawHandle,
};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::SystemServices::JOB_OBJECT_QUERY;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_SUSPENDED, OpenProcess,
    PROCESS_QUERY_INFORMATION,
};

use super::{Ended, Mark};

const PATIENCE: Duration = Duration::from_secs(4);

/// Each with the job of its whole space, which has a name, so that other processes can ask it.
static JOBS: Mutex<Vec<(Mark, OwnedHandle, OwnedHandle)>> = Mutex::new(Vec::new());

#[link(name = "ntdll")]
unsafe extern "system" {
    /// The standard library gives no handle on the first thread, which ResumeThread needs.
    fn NtResumeProcess(process: RawHandle) -> i32;
}

pub fn spawn(command: &mut Command, mark: Mark) -> io::Result<Child> {
    start(command, mark, CREATE_NO_WINDOW)
}

pub fn spawn_in_terminal(command: &mut Command, mark: Mark) -> io::Result<Child> {
    start(command, mark, 0)
}

fn start(command: &mut Command, mark: Mark, flags: u32) -> io::Result<Child> {
    if mark == Mark::OUTSIDE {
        // Another program's job may forbid leaving it.
        let left = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
        return left.or_else(|_| command.creation_flags(flags).spawn());
    }
    // Suspended, so that it starts nothing before it is in the job.
    let mut child = command.creation_flags(flags | CREATE_SUSPENDED).spawn()?;
    if let Err(error) = adopt(child.as_handle(), mark) {
        child.kill()?;
        return Err(error);
    }
    // SAFETY: `child` keeps the handle open.
    unsafe { NtResumeProcess(child.as_raw_handle()) };
    Ok(child)
}

/// Puts a running process, and all that it starts from now on, in a new job with the mark.
pub fn adopt(process: BorrowedHandle, mark: Mark) -> io::Result<()> {
    let check = |succeeded: bool| if succeeded { Ok(()) } else { Err(io::Error::last_os_error()) };
    if mark == Mark::OUTSIDE {
        return Ok(());
    }
    // SAFETY: the handles are open, and the struct is the one that its class names.
    let (job, spaces) = unsafe {
        let spaces = owned(CreateJobObjectW(std::ptr::null(), name_of(mark).as_ptr()))?;
        check(AssignProcessToJobObject(spaces.as_raw_handle(), process.as_raw_handle()) != 0)?;
        let job = owned(CreateJobObjectW(std::ptr::null(), std::ptr::null()))?;
        let raw = job.as_raw_handle();
        let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
        limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
        let size = size_of_val(&limits) as u32;
        check(
            SetInformationJobObject(
                raw,
                JobObjectExtendedLimitInformation,
                (&raw const limits).cast(),
                size,
            ) != 0,
        )?;
        check(AssignProcessToJobObject(raw, process.as_raw_handle()) != 0)?;
        (job, spaces)
    };
    JOBS.lock().push((mark, job, spaces));
    Ok(())
}

fn name_of(mark: Mark) -> Vec<u16> {
    format!("Local\\sennight-{:x}\0", mark.space().0).encode_utf16().collect()
}

/// Takes the result of a call that has just returned a new handle, or null.
unsafe fn owned(handle: RawHandle) -> io::Result<OwnedHandle> {
    if handle.is_null() {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the caller vouches that nobody else will close it.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}

/// Returns when every process with the mark has ended.
pub fn end(mark: Mark, _: super::Grace) -> Ended {
    let jobs: Vec<_> = JOBS.lock().extract_if(.., |(held, ..)| mark.covers(*held)).collect();
    let living = || jobs.iter().map(|(_, job, _)| active_processes(job)).sum::<usize>();
    let count = living();
    for (_, job, _) in &jobs {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
    }
    // A file stays locked until its process has wholly gone.
    let start = Instant::now();
    while living() > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
    let survivors: Vec<_> = jobs.iter().flat_map(|(_, job, _)| process_ids(job)).collect();
    // The purge is tried again, and must find them then.
    JOBS.lock().extend(jobs.into_iter().filter(|(_, job, _)| active_processes(job) > 0));
    Ended { count: count.saturating_sub(survivors.len()), survivors, ..Ended::default() }
}

/// Windows has no sessions of this kind, so nothing here tells a tool from an agent's helper.
pub fn tools(_: Mark) -> BTreeSet<String> {
    BTreeSet::new()
}

/// A process doesn't tell which jobs it is in, so each of the `likely` spaces is asked.
pub fn mark_among(id: u32, likely: impl FnOnce() -> Vec<Mark>) -> Option<Mark> {
    // SAFETY: the name ends in a zero, and each handle is open while it is used.
    unsafe {
        let process = owned(OpenProcess(PROCESS_QUERY_INFORMATION, 0, id)).ok()?;
        likely().into_iter().find(|mark| {
            let mut is_in = 0;
            owned(OpenJobObjectW(JOB_OBJECT_QUERY, 0, name_of(*mark).as_ptr())).is_ok_and(|job| {
                IsProcessInJob(process.as_raw_handle(), job.as_raw_handle(), &mut is_in) != 0
                    && is_in != 0
            })
        })
    }
}

pub fn marked_spaces() -> HashSet<Mark> {
    JOBS.lock().iter().map(|(mark, ..)| mark.space()).collect()
}

fn active_processes(job: &OwnedHandle) -> usize {
    let mut counts = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    // SAFETY: the struct is the one that its class names.
    unsafe { query(job, JobObjectBasicAccountingInformation, &mut counts) };
    counts.ActiveProcesses as usize
}

/// The first few, which is enough for a receipt.
fn process_ids(job: &OwnedHandle) -> Vec<u32> {
    #[repr(C)]
    #[derive(Default)]
    struct List {
        assigned: u32,
        listed: u32,
        ids: [usize; 32],
    }
    let mut list = List::default();
    // SAFETY: this is JOBOBJECT_BASIC_PROCESS_ID_LIST, whose array may have any length.
    unsafe { query(job, JobObjectBasicProcessIdList, &mut list) };
    list.ids.iter().take(list.listed as usize).map(|id| *id as u32).collect()
}

unsafe fn query<T>(job: &OwnedHandle, class: JOBOBJECTINFOCLASS, answer: &mut T) {
    let (answer, size) = (std::ptr::from_mut(answer).cast(), size_of::<T>() as u32);
    // SAFETY: the handle is open, and the caller vouches for the type.
    unsafe {
        QueryInformationJobObject(job.as_raw_handle(), class, answer, size, std::ptr::null_mut())
    };
}
