//! Asks the agent to delete the chat itself. It knows of things that we cannot reach, such as a
//! page that the chat was shared on.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::target::Target;

const PATIENCE: Duration = Duration::from_secs(30);

/// Whatever the agent leaves is erased next, so it need not succeed, or even be installed.
pub fn run(target: &Target, arguments: &[String]) {
    let (agent, folder) = (target.agent, &target.folder.path);
    let Ok(program) = which::which_in(agent.name(), target.user.get("PATH"), folder) else {
        return;
    };
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder);
    command.env_clear().envs(target.user.iter());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let Ok(mut child) = os::processes::unseen(&mut command).spawn() else { return };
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
}
