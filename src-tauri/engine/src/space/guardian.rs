//! A small process that outlives a killed app just long enough to clean up after it.
//!
//! It runs while there is a space to look after. Its owner writes it the whole list at each
//! change, a line of JSON. When the pipe closes, the owner is dead.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use model::{Context, Result};
use os::processes;
use parking_lot::Mutex;

use super::{Space, erase};

/// The hidden subcommand that calls [`serve`].
pub const COMMAND: &str = "guardian";

pub struct Guardian {
    /// Our own binary. Without one, as in unit tests, only the next start cleans up.
    program: Option<PathBuf>,
    /// The engine's lock. The guardian shares it, so that no new engine starts an agent which
    /// the guardian would take for the dead one's.
    lock: Mutex<Option<File>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    spaces: HashSet<Space>,
    child: Option<Child>,
}

impl Guardian {
    pub fn new(program: Option<PathBuf>) -> Self {
        Self { program, lock: Mutex::default(), state: Mutex::default() }
    }

    pub fn share_lock(&self, lock: Option<File>) {
        *self.lock.lock() = lock;
    }

    /// Call before the space gets a process or any text.
    pub fn watch(&self, space: &Space) -> Result<()> {
        let mut state = self.state.lock();
        state.spaces.insert(space.clone());
        self.tell(&mut state).context("Could not start the process that cleans up after a crash")
    }

    pub fn release(&self, space: &Space) {
        let mut state = self.state.lock();
        if !state.spaces.remove(space) {
            return;
        }
        if state.spaces.is_empty() {
            state.dismiss();
        } else if let Err(error) = self.tell(&mut state) {
            tracing::warn!(%error, "the guardian could not be restarted");
        }
    }

    fn tell(&self, state: &mut State) -> Result<()> {
        let Some(program) = &self.program else { return Ok(()) };
        let line = serde_json::to_string(&state.spaces)? + "\n";
        let send = |child: &mut Child| match &mut child.stdin {
            Some(pipe) => pipe.write_all(line.as_bytes()),
            None => Err(std::io::ErrorKind::BrokenPipe.into()),
        };
        if state.child.as_mut().is_some_and(|child| send(child).is_ok()) {
            return Ok(());
        }
        state.dismiss();
        let mut command = Command::new(program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "sennight").current_dir("/");
        let lock = self.lock.lock().as_ref().map(File::try_clone).transpose()?;
        command
            .arg(COMMAND)
            .stdin(Stdio::piped())
            .stdout(lock.map_or(Stdio::null(), Stdio::from))
            .stderr(Stdio::null());
        Ok(send(state.child.insert(processes::spawn(&mut command, processes::Mark::OUTSIDE)?))?)
    }
}

impl State {
    fn dismiss(&mut self) {
        if let Some(mut child) = self.child.take() {
            // Either fails only if it has already gone.
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

/// The guardian's own main function.
pub fn serve() {
    // Logout signals every process at once, and this one must be the last to go.
    #[cfg(unix)]
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let lines = std::io::stdin().lock().lines().map_while(Result::ok);
    let last: Option<Vec<Space>> = lines.filter_map(|line| serde_json::from_str(&line).ok()).last();
    std::thread::scope(|scope| {
        for space in last.unwrap_or_default() {
            scope.spawn(move || {
                let _lock = space.inherit();
                erase::abandoned(&space)
            });
        }
    });
}
