//! Our two programs, and how each finds the other.

use std::path::PathBuf;
use std::process::Command;

use model::{Context, Error, Result};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const DESKTOP: &str = "sennight-desktop";
const COMMAND_LINE: &str = "sennight";

/// `sennight-desktop`, told which version it must be.
pub fn desktop() -> Result<Command> {
    let program = find(DESKTOP).ok_or_else(|| {
        Error::failed(format!(
            "A window needs {DESKTOP}, which is neither beside {COMMAND_LINE} nor on the PATH. \
             Install Sennight again to get both."
        ))
    })?;
    let mut command = Command::new(program);
    command.args(["--for-version", VERSION]);
    Ok(command)
}

/// What a launcher should start: `sennight`, or without it this program.
pub fn launcher() -> Result<PathBuf> {
    find(COMMAND_LINE).map_or_else(std::env::current_exe, Ok).context("Could not find Sennight")
}

/// This program. On Linux the path holds even after an upgrade has replaced the file.
pub fn own() -> Result<PathBuf> {
    Ok(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? })
}

/// The desktop's guardian is the `sennight` beside it, which loads no window system.
pub fn guardian_of_desktop() -> Result<PathBuf> {
    let Some(program) = beside_us(COMMAND_LINE) else { return own() };
    // Held open for good, so that an upgrade can't swap it.
    #[cfg(target_os = "linux")]
    let program = {
        let held = std::os::fd::IntoRawFd::into_raw_fd(std::fs::File::open(program)?);
        format!("/proc/self/fd/{held}").into()
    };
    Ok(program)
}

fn find(name: &str) -> Option<PathBuf> {
    // A relative folder on the PATH would be the caller's project.
    beside_us(name).or_else(|| which::which_global(name).ok().filter(|path| path.is_absolute()))
}

fn beside_us(name: &str) -> Option<PathBuf> {
    let own = std::env::current_exe().ok()?;
    // Linux has resolved it already, and it may since have been replaced.
    let own = if cfg!(target_os = "macos") { own.canonicalize().ok()? } else { own };
    let path = own.with_file_name(format!("{name}{}", std::env::consts::EXE_SUFFIX));
    path.is_file().then_some(path)
}
