//! The engine's log. Only our own crates write to it, since a library's trace may quote a chat.

use os::change::OwnFolder;
use os::paths::Paths;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// A longer log is started afresh.
const LOG_BYTES: u64 = 1 << 20;

pub fn start(paths: &Paths) {
    let is_long = paths.log().metadata().is_ok_and(|log| log.len() > LOG_BYTES);
    // With no file, such as on a read-only disk, there is still stderr.
    let open = if is_long { OwnFolder::emptied } else { OwnFolder::appending };
    let file = OwnFolder::make(&paths.data).and_then(|data| open(&data, paths.log())).ok();
    tracing_subscriber::registry()
        .with(file.map(|file| fmt::layer().log_internal_errors(false).with_writer(file)))
        .with(fmt::layer().log_internal_errors(false).with_writer(std::io::stderr))
        .with(Targets::new().with_target("sennight", Level::INFO))
        .init();
}
