//! Asks the agent to delete the chat itself. It knows of things that we cannot reach, such as a
//! page that the chat was shared on.

use std::process::Stdio;
use std::time::{Duration, Instant};

use super::target::Target;

const PATIENCE: Duration = Duration::from_secs(30);

/// A chat that has a page on the web.
pub struct SharedPage {
    pub session: String,
    pub address: String,
    /// The arguments of the agent's command that takes it down.
    pub arguments: Vec<String>,
}

/// Fails with the reason. What the agent prints may quote the chat, so it is not part of that.
pub fn run(target: &Target, arguments: &[String]) -> Result<(), String> {
    let (agent, folder) = (target.agent, &target.folder.path);
    let program = which::which_in(agent.name(), target.folder.user.get("PATH"), folder)
        .map_err(|_| format!("{} is not installed", agent.title()))?;
    let mut command = os::shims::command(&program, &target.folder.user);
    command.args(arguments).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let shown = format!("`{} {}`", agent.name(), arguments.join(" "));
    let mut child = os::processes::unseen(&mut command)
        .spawn()
        .map_err(|error| format!("{shown} did not start: {error}"))?;
    let started = Instant::now();
    while matches!(child.try_wait(), Ok(None)) {
        if started.elapsed() > PATIENCE {
            // The program on PATH is often a launcher for the real one.
            #[cfg(unix)]
            let _ = rustix::process::kill_process_group(
                rustix::process::Pid::from_child(&child),
                rustix::process::Signal::KILL,
            );
            let _ = child.kill();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.wait().is_ok_and(|status| status.success()).then_some(()).ok_or(format!("{shown} failed"))
}
