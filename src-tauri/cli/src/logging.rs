//! The engine's log. Only our own crates write to it, since a library's trace may quote a chat.

use os::paths::{
    Paths, {self},
};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

/// A longer log is started afresh.
const LOG_BYTES: u64 = 1 << 20;

pub fn start(paths: &Paths) {
    let is_long = paths.log().metadata().is_ok_and(|log| log.len() > LOG_BYTES);
    let mut options = std::fs::OpenOptions::new();
    options.create(true).write(true).append(!is_long).truncate(is_long);
    // With no file, such as on a read-only disk, there is still stderr.
    let file = paths::create_private(&paths.data).and_then(|()| options.open(paths.log())).ok();
    tracing_subscriber::registry()
        .with(file.map(|file| fmt::layer().log_internal_errors(false).with_writer(file)))
        .with(fmt::layer().log_internal_errors(false).with_writer(std::io::stderr))
        .with(Targets::new().with_target("sennight", Level::INFO))
        .init();
}
