//! Ending marked processes on Unix: TERM, then KILL, until none is left.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use rustix::process::Signal;

use super::{Ended, Grace, Mark, PREFIX, system, tools};

const GRACE: Duration = Duration::from_millis(1500);
const PATIENCE: Duration = Duration::from_secs(4);
const LEAST_KILLS: u32 = 10;
/// How soon to look again for the children of processes that are slow to end.
const RESCAN: Duration = Duration::from_millis(100);

/// A living process. Its start time tells it from a later one with the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process {
    pub id: u32,
    pub started: u64,
}

pub struct Seen {
    pub process: Process,
    pub parent: u32,
    pub session: u32,
    pub name: String,
    pub mark: Option<Mark>,
}

pub struct Scan {
    pub seen: Vec<Seen>,
    /// A process ended mid-scan, and may have left a child that the scan missed.
    pub raced: bool,
}

pub fn as_mark(value: u64) -> Option<Mark> {
    (value >> 60 == PREFIX >> 60).then_some(Mark(value))
}

/// The spaces that have a living process.
pub fn marked_spaces() -> HashSet<Mark> {
    system::scan().seen.iter().filter_map(|seen| Some(seen.mark?.space())).collect()
}

/// Starts a process in a session of its own, out of reach of our terminal and its signals.
pub fn spawn(command: &mut Command, mark: Mark) -> std::io::Result<Child> {
    // SAFETY: setsid is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    system::spawn_in_terminal(command, mark)
}

/// Returns when every process with the mark has ended.
pub fn end(mark: Mark, grace: Grace) -> Ended {
    let start = Instant::now();
    let mut asked = HashSet::new();
    let mut tools = BTreeSet::new();
    let (mut empty_scans, mut kills) = (0, 0);
    loop {
        let scan = system::scan();
        let members = members(&scan, mark, &asked);
        if asked.is_empty() {
            tools = tools::among(&members);
        }
        let living: Vec<_> = members.iter().map(|seen| seen.process).collect();
        if living.is_empty() {
            empty_scans += 1;
            // On a busy machine some stranger always ends mid-scan.
            if !scan.raced || empty_scans == 5 {
                return Ended { count: asked.len(), tools, survivors: Vec::new() };
            }
            continue;
        }
        // Time alone is not enough: this process may have been stalled through all of it.
        if start.elapsed() > PATIENCE && kills >= LEAST_KILLS {
            let survivors: Vec<_> = living.iter().map(|process| process.id).collect();
            return Ended { count: asked.len().saturating_sub(survivors.len()), tools, survivors };
        }
        let only_lingers = |it: &Process| asked.contains(it) && system::is_asleep(*it);
        let overdue = start.elapsed() > GRACE
            || (grace == Grace::WhileBusy && tools.is_empty() && living.iter().all(only_lingers));
        kills += u32::from(overdue);
        for process in &living {
            let first = asked.insert(*process);
            if overdue {
                system::signal(*process, Signal::KILL);
            } else if first {
                system::signal(*process, Signal::TERM);
                // A stopped job handles nothing until it runs again.
                system::signal(*process, Signal::CONT);
            }
        }
        system::wait_for_all(&living, RESCAN);
    }
}

/// Those with the mark, those already known, and their descendants that have lost it.
pub fn members<'a>(scan: &'a Scan, mark: Mark, known: &HashSet<Process>) -> Vec<&'a Seen> {
    let mut unmarked: HashMap<u32, Vec<&Seen>> = HashMap::new();
    let mut members = Vec::new();
    for seen in scan.seen.iter().filter(|seen| seen.process.id != std::process::id()) {
        if seen.mark.is_some_and(|found| mark.covers(found)) || known.contains(&seen.process) {
            members.push(seen);
        } else if seen.mark.is_none() {
            unmarked.entry(seen.parent).or_default().push(seen);
        }
    }
    let mut next = 0;
    while let Some(parent) = members.get(next) {
        members.extend(unmarked.remove(&parent.process.id).unwrap_or_default());
        next += 1;
    }
    members
}
