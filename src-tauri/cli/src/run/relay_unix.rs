//! Passes signals down to the command, and its stops and its exit up to our parent.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitCode, ExitStatus};

use libc::{
    SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1,
    SIGUSR2, c_int,
};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;

/// How long a command may outlive its terminal.
const HANG_UP_SECONDS: u32 = 2;

pub struct Relay {
    signals: SignalsInfo<WithRawSiginfo>,
    had_terminal: bool,
    was_told_to_end: bool,
}

impl Relay {
    pub fn new() -> io::Result<Self> {
        // One that is ignored, as under nohup, stays so for the command to inherit.
        let passed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2];
        let passed =
            passed.into_iter().filter(|signal| action(*signal, None).sa_sigaction != libc::SIG_IGN);
        Ok(Self {
            signals: SignalsInfo::new(passed.chain([SIGCHLD, SIGALRM]))?,
            had_terminal: has_terminal(),
            was_told_to_end: false,
        })
    }

    /// Lets a signal end us again, as it should at a question. False: nobody is there to be asked.
    pub fn let_go(&mut self) -> bool {
        let is_told_to_end =
            self.signals.pending().any(|info| [SIGHUP, SIGTERM].contains(&info.si_signo));
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP] {
            if action(signal, None).sa_sigaction != libc::SIG_IGN {
                // SAFETY: all zeroes is the default action.
                action(signal, Some(&unsafe { std::mem::zeroed() }));
            }
        }
        // SAFETY: neither takes a pointer.
        let is_in_front = unsafe { libc::tcgetpgrp(libc::STDIN_FILENO) == libc::getpgrp() };
        is_in_front && !is_told_to_end && !self.was_told_to_end
    }

    pub fn wait(&mut self, child: Child) -> io::Result<ExitStatus> {
        let id = child.id() as libc::pid_t;
        // SAFETY: only this function reaps the child, so until it returns the id is the child's.
        let send = |signal| unsafe { libc::kill(id, signal) };
        loop {
            let mut raw = 0;
            // SAFETY: `raw` is a valid place for the status.
            let changed = unsafe { libc::waitpid(id, &mut raw, libc::WNOHANG | libc::WUNTRACED) };
            let status = ExitStatus::from_raw(raw);
            match (changed, status.stopped_signal()) {
                (-1, _) => return Err(io::Error::last_os_error()),
                (0, _) => {}
                (_, None) => return Ok(status),
                (_, Some(signal)) => {
                    raise_by_default(signal);
                    send(SIGCONT);
                }
            }
            for info in self.signals.wait() {
                // SAFETY: the field is zero for a signal that no process sent.
                let from_terminal = unsafe { info.si_pid() } == 0;
                match info.si_signo {
                    SIGCHLD => {}
                    // The terminal has already sent these to the whole process group.
                    SIGINT | SIGQUIT | SIGTSTP if from_terminal => {}
                    SIGALRM if self.had_terminal && !has_terminal() => drop(send(SIGKILL)),
                    SIGALRM => {}
                    signal => {
                        send(signal);
                        self.was_told_to_end |= [SIGHUP, SIGTERM].contains(&signal);
                        if signal == SIGHUP {
                            // SAFETY: it takes no pointer.
                            unsafe { libc::alarm(HANG_UP_SECONDS) };
                        }
                    }
                }
            }
        }
    }
}

/// Exits as the command did: a shell treats death by a signal differently from any exit code.
pub fn pass_on(status: ExitStatus) -> ExitCode {
    if let Some(signal) = status.signal() {
        raise_by_default(signal);
    }
    ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8)
}

fn has_terminal() -> bool {
    std::fs::File::open("/dev/tty").is_ok()
}

/// Returns if the signal only stops this process, once it is continued.
fn raise_by_default(signal: c_int) {
    // SAFETY: all zeroes is the default action.
    let ours = action(signal, Some(&unsafe { std::mem::zeroed() }));
    // SAFETY: it takes no pointer.
    unsafe { libc::raise(signal) };
    action(signal, Some(&ours));
}

/// Sets a signal's action if one is given, and returns the one that it had.
fn action(signal: c_int, new: Option<&libc::sigaction>) -> libc::sigaction {
    // SAFETY: both pointers are valid or null, and all zeroes is a valid action.
    unsafe {
        let mut old = std::mem::zeroed();
        libc::sigaction(signal, new.map_or(std::ptr::null(), std::ptr::from_ref), &mut old);
        old
    }
}
