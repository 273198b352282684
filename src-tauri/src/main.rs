//! The shell around the engine: the command line, and the desktop's windows and tray.

mod cli;
mod desktop;
mod host;
mod logging;

use std::process::ExitCode;

use os::environment::Environment;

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

/// A dump would put chat text on disk. Webviews and agents inherit the limit, and a shell can
/// raise it again.
fn forbid_core_dumps() {
    #[cfg(unix)]
    // SAFETY: the limit is a valid struct.
    unsafe {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        libc::getrlimit(libc::RLIMIT_CORE, &mut limit);
        // Linux ignores a limit of 0 when it pipes dumps to a program, but not one of 1 byte.
        limit.rlim_cur = limit.rlim_max.min(cfg!(target_os = "linux").into());
        libc::setrlimit(libc::RLIMIT_CORE, &limit);
        if limit.rlim_max == 0 {
            drop(std::fs::write("/proc/self/coredump_filter", "0"));
        }
    }
}
