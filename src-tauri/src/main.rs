//! The shell around the engine: the command line, and the desktop's windows and tray.

mod cli;
mod desktop;
mod host;
mod logging;

use std::process::ExitCode;

use sennight_engine::environment::Environment;

fn main() -> ExitCode {
    // Inside a space, the folders that the environment names are the space's and not the user's.
    for (name, value) in Environment::of_this_process().outer_values() {
        // SAFETY: no other thread exists yet.
        unsafe {
            match value {
                Some(value) => std::env::set_var(name, value),
                None => std::env::remove_var(name),
            }
        }
    }
    forbid_core_dumps();
    cli::main()
}

/// A dump would put chat text on disk. Webviews and agents inherit both settings.
fn forbid_core_dumps() {
    #[cfg(unix)]
    // SAFETY: the limit is a valid struct.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
    }
    // The kernel ignores the limit when it pipes dumps to a program, so leave memory out too.
    #[cfg(target_os = "linux")]
    drop(std::fs::write("/proc/self/coredump_filter", "0"));
}
