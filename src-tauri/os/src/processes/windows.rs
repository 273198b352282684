//! On Windows each mark is a job object. The system ends a job's processes when its last handle
//! closes, so none outlives a killed app, and there is nothing for a later start to find.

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
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NO_WINDOW, CREATE_SUSPENDED,
};

use super::{Ended, Mark};

const PATIENCE: Duration = Duration::from_secs(4);

static JOBS: Mutex<Vec<(Mark, OwnedHandle)>> = Mutex::new(Vec::new());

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
    let job = unsafe {
        let raw = CreateJobObjectW(std::ptr::null(), std::ptr::null());
        check(!raw.is_null())?;
        let job = OwnedHandle::from_raw_handle(raw);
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
        job
    };
    JOBS.lock().push((mark, job));
    Ok(())
}

/// Returns when every process with the mark has ended.
pub fn end(mark: Mark, _: super::Grace) -> Ended {
    let jobs: Vec<_> = JOBS.lock().extract_if(.., |(held, _)| mark.covers(*held)).collect();
    let living = || jobs.iter().map(|(_, job)| active_processes(job)).sum::<usize>();
    let count = living();
    for (_, job) in &jobs {
        // SAFETY: the handle is open.
        unsafe { TerminateJobObject(job.as_raw_handle(), 1) };
    }
    // A file stays locked until its process has wholly gone.
    let start = Instant::now();
    while living() > 0 && start.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_millis(10));
    }
    let survivors: Vec<_> = jobs.iter().flat_map(|(_, job)| process_ids(job)).collect();
    // The purge is tried again, and must find them then.
    JOBS.lock().extend(jobs.into_iter().filter(|(_, job)| active_processes(job) > 0));
    Ended { count: count.saturating_sub(survivors.len()), survivors, ..Ended::default() }
}

/// Windows has no sessions of this kind, so nothing here tells a tool from an agent's helper.
pub fn tools(_: Mark) -> BTreeSet<String> {
    BTreeSet::new()
}

/// Only a job's owner can tell who is in it.
pub fn mark_of(_id: u32) -> Option<Mark> {
    None
}

pub fn marked_spaces() -> HashSet<Mark> {
    JOBS.lock().iter().map(|(mark, _)| mark.space()).collect()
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
