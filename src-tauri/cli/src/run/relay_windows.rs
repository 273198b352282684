//! The console sends Ctrl-C to the command itself, so we need only outlive it.

use std::io;
use std::process::{Child, ExitCode, ExitStatus};

use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

pub struct Relay(#[expect(dead_code, reason = "held to keep the handlers")] (CtrlC, CtrlBreak));

impl Relay {
    pub fn new() -> io::Result<Self> {
        Ok(Self((ctrl_c()?, ctrl_break()?)))
    }

    pub fn let_go(&mut self) -> bool {
        true
    }

    pub fn wait(&mut self, mut child: Child) -> io::Result<ExitStatus> {
        child.wait()
    }
}

/// A status here has 32 bits, which `ExitCode` can't carry.
pub fn pass_on(status: ExitStatus) -> ExitCode {
    std::process::exit(status.code().unwrap_or(1))
}
