//! JSON-RPC 2.0 on a local socket, one message a line, for its owner alone.

mod connection;
pub mod link;
pub(crate) mod server;

use std::path::Path;

pub use connection::Connection;
use interprocess::local_socket::{GenericFilePath, Name, ToFsName};

#[cfg(unix)]
fn name(path: &Path) -> std::io::Result<Name<'_>> {
    path.to_fs_name::<GenericFilePath>()
}

/// A pipe is no file, so it is named after the path that a socket would have.
#[cfg(windows)]
fn name(path: &Path) -> std::io::Result<Name<'_>> {
    format!(r"\\.\pipe\{}", path.to_string_lossy().replace(['\\', ':'], "-"))
        .to_fs_name::<GenericFilePath>()
}
