//! The process that makes a layer and keeps it. It outlives a killed owner, so that whoever cleans
//! up can still save the user's work.

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::path::Path;
use std::sync::Arc;

use model::{Context, Result};
use os::environment::Environment;
use parking_lot::Mutex;
use rustix::process::{getegid, geteuid};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use serde::{Deserialize, Serialize};

use super::mounts::Mounts;
use super::network;
use super::watch::Watch;
use crate::{Exposed, Mount, SIZE_VAR};

const USUAL_SIZE: &str = "25%";

/// Each is a line of JSON, and so is its `Result`.
#[derive(Serialize, Deserialize)]
pub enum Order {
    Build { at: OsString, home: OsString, size: String, port: Option<u16>, is_trial: bool },
    Mount(Vec<(OsString, Mount)>),
}

impl Order {
    pub fn build(at: &Path, user: &Environment, port: Option<u16>, is_trial: bool) -> Self {
        let size = user.get(SIZE_VAR).map_or(USUAL_SIZE.into(), |size| size.display().to_string());
        Self::Build {
            at: at.into(),
            home: os::files::resolved(&user.home()).into(),
            size,
            port,
            is_trial,
        }
    }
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
    let Some(Order::Build { at, home, size, port, is_trial }) = orders.next() else { return };
    let watch = Arc::new(Watch::new());
    let is_local = port.is_some();
    let built = enter_namespaces()
        .and_then(|()| port.map_or(Ok(()), |port| network::enter(port, std::io::stdin())))
        .and_then(|()| Mounts::build(at.as_ref(), home.as_ref(), &size, is_local, watch.clone()));
    reply(built.as_ref().map(|_| Vec::new()).map_err(Clone::clone));
    let Some(mounts) = built.ok().filter(|_| !is_trial).map(Mutex::new) else { return };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            // The space's folder may have gone before it was watched.
            let mut patience = Some(std::time::Duration::ZERO);
            loop {
                let changed = watch.wait(patience);
                patience = mounts.lock().follow(changed);
            }
        });
        for order in orders {
            if let Order::Mount(wanted) = order {
                let wanted = wanted.into_iter().map(|(path, kind)| (path.into(), kind));
                reply(mounts.lock().mount(&wanted.collect::<Vec<_>>()));
            }
        }
    });
}

fn reply(outcome: Result<Vec<Exposed>>) {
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
