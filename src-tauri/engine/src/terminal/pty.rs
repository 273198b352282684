//! A program on a pseudo-terminal.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use model::{Context, Error, Result};
use os::environment::Environment;
use os::processes::{self, Mark};
use parking_lot::Mutex;
use portable_pty::{Child, MasterPty, PtyPair, PtySize};

use super::scrollback::Scrollback;
use crate::seat::Seated;

pub struct Pty {
    master: Mutex<Box<dyn MasterPty + Send>>,
    input: Mutex<Box<dyn Write + Send>>,
    pub output: Arc<Scrollback>,
    /// Until the program exits.
    program: Arc<Mutex<Option<u32>>>,
}

impl Pty {
    pub fn open(
        command: &[OsString],
        mut env: Environment,
        folder: &Path,
        seated: Option<&Seated>,
        size: PtySize,
    ) -> Result<Self> {
        env.set("TERM", "xterm-256color");
        env.set("COLORTERM", "truecolor");
        env.set("PWD", folder);
        #[cfg(windows)]
        load_no_library_of_a_project();
        let pair = portable_pty::native_pty_system().openpty(size).map_err(failed)?;
        let mut child = spawn(&pair, command, &env, folder, seated)
            .context(format!("Could not start {}", command[0].display()))?;
        let mut reader = pair.master.try_clone_reader().map_err(failed)?;
        let output = Arc::new(Scrollback::default());
        let program = Arc::new(Mutex::new(child.process_id()));

        let (scrollback, (drained, was_drained)) =
            (output.clone(), std::sync::mpsc::channel::<()>());
        std::thread::spawn(move || {
            let (_drained, mut block) = (drained, vec![0; 16 * 1024]);
            while let Ok(read @ 1..) = reader.read(&mut block) {
                scrollback.write(&block[..read]);
            }
        });
        let (scrollback, running) = (output.clone(), program.clone());
        std::thread::spawn(move || {
            drop(child.wait());
            running.lock().take();
            // A background job may hold the terminal open for ever.
            let _ = was_drained.recv_timeout(std::time::Duration::from_millis(300));
            scrollback.end();
        });
        let input = Mutex::new(pair.master.take_writer().map_err(failed)?);
        Ok(Self { master: Mutex::new(pair.master), input, output, program })
    }

    /// Blocks while the program is not reading.
    pub fn write(&self, text: &str) -> Result<()> {
        Ok(self.input.lock().write_all(text.as_bytes())?)
    }

    pub fn resize(&self, size: PtySize) -> Result<()> {
        self.master.lock().resize(size).map_err(failed)
    }

    /// Whether something other than the shell has the terminal.
    #[cfg(unix)]
    pub fn is_busy(&self) -> bool {
        let front = self.master.lock().process_group_leader().filter(|group| *group > 0);
        self.program.lock().zip(front).is_some_and(|(shell, front)| shell != front as u32)
    }

    /// A Windows console doesn't say what is in front, so a living shell counts.
    #[cfg(windows)]
    pub fn is_busy(&self) -> bool {
        self.program.lock().is_some()
    }

    /// Interactive shells ignore TERM, but leave when their terminal does.
    pub fn hang_up(&self) {
        self.output.end();
        #[cfg(unix)]
        if let Some(group) =
            self.program.lock().and_then(|id| rustix::process::Pid::from_raw(id as i32))
        {
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::HUP);
        }
    }
}

/// The library asks for `conpty.dll` by name, which Windows would look for in the working folder.
#[cfg(windows)]
fn load_no_library_of_a_project() {
    #[link(name = "kernel32")]
    unsafe extern "system" {
        safe fn SetDefaultDllDirectories(folders: u32) -> i32;
    }
    const OURS_AND_THE_SYSTEMS: u32 = 0x1000;
    SetDefaultDllDirectories(OURS_AND_THE_SYSTEMS);
}

fn mark_of(seated: Option<&Seated>) -> Mark {
    seated.map_or(Mark::OUTSIDE, |seated| seated.mark)
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::failed(format!("The terminal failed: {error}"))
}

/// The library's own spawn has no way to set the mark before the program runs.
#[cfg(unix)]
fn spawn(
    pair: &PtyPair,
    command: &[OsString],
    env: &Environment,
    folder: &Path,
    seated: Option<&Seated>,
) -> Result<Box<dyn Child + Send + Sync>> {
    use std::os::unix::process::CommandExt;

    let name = pair.master.tty_name().ok_or_else(|| failed("it has no name"))?;
    let tty = os::change::open_device(&name)?;
    let mut process = std::process::Command::new(&command[0]);
    process.args(&command[1..]).env_clear().envs(env.iter()).current_dir(folder);
    process.stdin(tty.try_clone()?).stdout(tty.try_clone()?).stderr(tty.try_clone()?);
    let adopt_terminal = move || {
        // Whatever started us may have had these ignored, and Ctrl-C must work here.
        for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP] {
            // SAFETY: no handler is installed.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
        rustix::process::setsid()?;
        Ok(rustix::process::ioctl_tiocsctty(&tty)?)
    };
    // SAFETY: it makes only async-signal-safe calls.
    unsafe { process.pre_exec(adopt_terminal) };
    seated.iter().try_for_each(|seated| seated.enter(&mut process))?;
    Ok(Box::new(processes::spawn_in_terminal(&mut process, mark_of(seated))?))
}

#[cfg(windows)]
fn spawn(
    pair: &PtyPair,
    command: &[OsString],
    env: &Environment,
    folder: &Path,
    seated: Option<&Seated>,
) -> Result<Box<dyn Child + Send + Sync>> {
    let mut process = portable_pty::CommandBuilder::from_argv(command.to_vec());
    process.env_clear();
    env.iter().for_each(|(name, value)| process.env(name, value));
    process.cwd(folder);
    let child = pair.slave.spawn_command(process).map_err(failed)?;
    if let Some(handle) = child.as_raw_handle() {
        // SAFETY: `child` keeps the handle open.
        processes::adopt(
            unsafe { std::os::windows::io::BorrowedHandle::borrow_raw(handle) },
            mark_of(seated),
        )?;
    }
    Ok(child)
}
