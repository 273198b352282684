//! The process that makes a layer and keeps it. It outlives a killed owner, so that whoever cleans
//! up can still save the user's work.

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::path::Path;
use std::time::Duration;

use model::{Context, Result};
use parking_lot::Mutex;
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use serde::{Deserialize, Serialize};

use super::mounts::Mounts;
use crate::Plan;

/// How soon a process inside sees a real file that was replaced, such as a renewed sign-in.
const REFRESH: Duration = Duration::from_millis(200);

/// Each is a line of JSON, and so is its `Result`.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Build { at: OsString, plan: Plan, is_trial: bool },
    Bind(OsString),
}

/// The keeper's own main function.
pub fn keep() {
    // Logout signals every process at once, and the guardian needs this one until it is done.
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let lines = std::io::stdin().lock().lines().map_while(Result::ok);
    let mut orders = lines.filter_map(|line| serde_json::from_str(&line).ok());
    let Some(Order::Build { at, plan, is_trial }) = orders.next() else { return };
    let built = enter_namespaces().and_then(|()| Mounts::build(at.as_ref(), plan));
    reply(built.as_ref().map(drop).map_err(Clone::clone));
    let Some(mounts) = built.ok().filter(|_| !is_trial).map(Mutex::new) else { return };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // Once the space's folder has gone, nobody will come for what is here.
            while mounts.lock().refresh() {
                std::thread::sleep(REFRESH);
            }
            std::process::exit(0);
        });
        for order in orders {
            if let Order::Bind(path) = order {
                reply(mounts.lock().bind(path.as_ref()));
            }
        }
    });
}

fn reply(outcome: Result<()>) {
    let line = serde_json::to_string(&outcome).unwrap_or_default();
    // The owner may have died.
    drop(writeln!(std::io::stdout(), "{line}"));
}

/// The user keeps their own ids, so a program that is started here has no privilege at all.
fn enter_namespaces() -> Result<()> {
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    let enter = || {
        // SAFETY: no other thread exists yet, and the descriptors stay shared.
        unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS) }?;
        let (users, groups) = (format!("{user} {user} 1"), format!("{group} {group} 1"));
        for (name, text) in [("setgroups", "deny"), ("uid_map", &users), ("gid_map", &groups)] {
            os::change::open_device(&Path::new("/proc/self").join(name))?
                .write_all(text.as_bytes())?;
        }
        std::io::Result::Ok(())
    };
    enter().context(super::mounts::REFUSED)
}
