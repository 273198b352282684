//! `run`: any command in a space of its own, behaving as it would without us.

#[cfg_attr(unix, path = "relay_unix.rs")]
#[cfg_attr(windows, path = "relay_windows.rs")]
mod relay;
pub mod saved;

use std::ffi::OsString;
use std::io::{ErrorKind, IsTerminal};
use std::process::{ExitCode, ExitStatus};

use engine::api::Setup;
use engine::{CommandSpace, Held, Wishes};
use model::Result;

use super::output::{note, report};
use crate::host;

pub fn run(
    setup: Setup,
    command: &[OsString],
    wishes: Wishes,
    local: Option<&str>,
) -> Result<ExitCode> {
    let runtime = host::runtime()?;
    let mut relay = runtime.block_on(async { relay::Relay::new() })?;
    let paths = &setup.paths;
    let (held, settings, socket) = (Held::new(paths), paths.config_file(), paths.socket());
    let space = runtime.block_on(CommandSpace::open(setup, command, wishes, local))?;
    let is_watched = std::io::stderr().is_terminal();
    if is_watched {
        crate::held::tell_of_lost(held.take_lost());
        note(
            "sennight: This run is incognito. Its chat is deleted from this computer when it ends.",
        );
        if let Some(model) = space.local() {
            note(&format!("sennight: Local only. It reaches {}, and nothing else.", model.name));
        }
    }
    space.notices().iter().for_each(|notice| note(&format!("sennight: {notice}")));
    let ended = space.spawn().map(|child| relay.wait(child));
    space.trouble().inspect(|cause| note(&format!("sennight: {cause}")));
    let mut receipts = runtime.block_on(space.close());
    runtime.shutdown_background();
    if relay.let_go() {
        receipts.iter_mut().for_each(|receipt| crate::held::review(&held, &settings, receipt));
    }
    let purged = report(&receipts);
    crate::receipts::hand_in(&socket, &receipts);
    if is_watched && receipts.iter().all(|receipt| receipt.failed.is_empty()) {
        let folders = receipts.iter().flat_map(|receipt| &receipt.discarded);
        let folders: Vec<_> =
            folders.map(|(folder, count)| format!("{count} in {folder}")).collect();
        let files =
            (!folders.is_empty()).then(|| format!(" Files discarded: {}.", folders.join(", ")));
        let gone = "This run's chat has been deleted, so it can't be resumed.";
        note(&format!("sennight: {gone}{}", files.unwrap_or_default()));
    }
    exit_as(ended, &command[0], purged)
}

/// Exits as the command did. If that went well, `cleaned` says how the clean-up went.
fn exit_as(
    ended: std::io::Result<std::io::Result<ExitStatus>>,
    program: &OsString,
    cleaned: ExitCode,
) -> Result<ExitCode> {
    match ended {
        Ok(Ok(status)) if status.success() => Ok(cleaned),
        Ok(status) => Ok(relay::pass_on(status?)),
        Err(error) => {
            note(&format!("sennight: Could not run {}: {error}", program.display()));
            // As a shell would.
            Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
        }
    }
}
