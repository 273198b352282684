//! `run`: any command in a space of its own, behaving as it would without us.

#[cfg_attr(unix, path = "relay_unix.rs")]
#[cfg_attr(windows, path = "relay_windows.rs")]
mod relay;

use std::ffi::OsString;
use std::io::ErrorKind;
use std::process::ExitCode;

use engine::{CommandSpace, Held};
use model::Result;
use os::paths::Paths;

use super::output::{note, report};
use crate::host;

pub fn run(paths: Paths, command: &[OsString], no_layer: bool, no_hooks: bool) -> Result<ExitCode> {
    let runtime = host::runtime()?;
    let mut relay = runtime.block_on(async { relay::Relay::new() })?;
    let socket = paths.socket();
    let held = Held::under(&paths.ram());
    let space =
        runtime.block_on(CommandSpace::open(host::setup(paths)?, command, no_layer, no_hooks))?;
    space.notices().iter().for_each(|notice| note(&format!("sennight: {notice}")));
    let ended = space.spawn().map(|child| relay.wait(child));
    space.lack_of_room().inspect(|full| note(&format!("sennight: {full}")));
    let mut receipts = runtime.block_on(space.close());
    runtime.shutdown_background();
    if relay.let_go() {
        receipts.iter_mut().for_each(|receipt| crate::held::review(&held, receipt));
    }
    let purged = report(&receipts);
    crate::receipts::hand_in(&socket, &receipts);
    match ended {
        Ok(Ok(status)) if status.success() => Ok(purged),
        Ok(status) => Ok(relay::pass_on(status?)),
        Err(error) => {
            note(&format!("sennight: Could not run {}: {error}", command[0].display()));
            // As a shell would.
            Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}
