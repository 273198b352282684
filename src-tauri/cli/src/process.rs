//! This process's own state: its variables, limits, signals and streams.

use model::Result;
use os::environment::Environment;
use tokio::io::{AsyncRead, AsyncWrite};
#[cfg(windows)]
use windows_sys::Win32::System::Console;

pub const STDOUT: i32 = 1;
pub const STDERR: i32 = 2;
/// In the order of their numbers elsewhere.
#[cfg(windows)]
const STREAMS: [Console::STD_HANDLE; 3] =
    [Console::STD_INPUT_HANDLE, Console::STD_OUTPUT_HANDLE, Console::STD_ERROR_HANDLE];

/// Call first, while there is one thread.
pub fn prepare() {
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
    // SAFETY: likewise, and nothing has opened a database.
    unsafe { history::sqlite::zero_new_memory() };
    forbid_core_dumps();
    #[cfg(windows)]
    keep_streams_to_ourselves();
}

/// A child on Windows inherits every handle that allows it, whatever its own streams are. The engine
/// would hold a command's pipe open for good. A child that should share a stream is given a copy.
#[cfg(windows)]
fn keep_streams_to_ourselves() {
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    for stream in STREAMS {
        // SAFETY: for a stream that is missing, the call merely fails.
        unsafe { SetHandleInformation(Console::GetStdHandle(stream), HANDLE_FLAG_INHERIT, 0) };
    }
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
            let filter = os::change::open_device("/proc/self/coredump_filter".as_ref());
            drop(filter.and_then(|mut filter| std::io::Write::write_all(&mut filter, b"0")));
        }
    }
}

/// Resolves at the first request to end. Later ones are ignored, so they can't cut a purge short.
#[cfg(unix)]
pub fn termination() -> Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
            _ = hang_up.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn termination() -> Result<impl Future<Output = ()> + use<>> {
    use tokio::signal::windows::{ctrl_c, ctrl_close, ctrl_shutdown};
    let (mut interrupt, mut close, mut shutdown) = (ctrl_c()?, ctrl_close()?, ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = close.recv() => {}
            _ = shutdown.recv() => {}
        }
    })
}

/// Points standard streams at nothing.
#[cfg(unix)]
pub fn silence(streams: &[i32]) -> Result<()> {
    use std::os::fd::AsRawFd;
    let null = os::change::open_device("/dev/null".as_ref())?;
    for stream in streams {
        // SAFETY: both descriptors are open.
        unsafe { libc::dup2(null.as_raw_fd(), *stream) };
    }
    Ok(())
}

#[cfg(windows)]
pub fn silence(streams: &[i32]) -> Result<()> {
    for stream in streams {
        // SAFETY: the standard library takes a null handle for a stream that leads nowhere.
        unsafe { Console::SetStdHandle(STREAMS[*stream as usize], std::ptr::null_mut()) };
    }
    Ok(())
}

/// Takes stdin and stdout for the caller alone: no library can print into them, and no program
/// that we start inherits them.
#[cfg(unix)]
pub fn take_stdio() -> Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    use std::os::fd::AsFd;

    use tokio::net::unix::pipe::{Receiver, Sender};
    let input = Receiver::from_owned_fd(std::io::stdin().as_fd().try_clone_to_owned()?)?;
    let output = Sender::from_owned_fd(std::io::stdout().as_fd().try_clone_to_owned()?)?;
    silence(&[libc::STDIN_FILENO, STDOUT])?;
    Ok((input, output))
}

#[cfg(windows)]
pub fn take_stdio() -> Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
    Ok((tokio::io::stdin(), tokio::io::stdout()))
}
