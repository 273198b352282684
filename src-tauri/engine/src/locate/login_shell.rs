//! The variables that the user's shell sets up. An app started from a launcher lacks them.

use std::sync::Arc;

use os::environment::{Environment, SHELLS_OWN_VARS};
use tokio::sync::Mutex;

/// What a login starts with, before the shell's files add to it.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";

pub struct UserEnvironment {
    inherited: Environment,
    from_shell: Mutex<Option<Arc<Probed>>>,
}

pub struct Probed {
    /// What we inherited, and what the shell adds to it.
    pub env: Environment,
    /// What the shell makes of the session's variables alone.
    shell: Environment,
    /// Why the shell's variables could not be had.
    pub problem: Option<String>,
}

impl UserEnvironment {
    pub fn new(inherited: Environment) -> Self {
        Self { inherited, from_shell: Mutex::default() }
    }

    /// What a chat or a terminal starts from: its caller's variables, if a command asked for it.
    /// The shell is asked only if those did not come from one.
    pub async fn of(&self, caller: Option<Environment>) -> Environment {
        let own = caller.unwrap_or_else(|| self.inherited.clone());
        let terminal = own.get("TERM").is_some_and(|term| term != "linux" && term != "dumb");
        if terminal { own } else { merge(&own, &self.with_shell().await.shell) }
    }

    /// Two callers with the same of these would get the same agent.
    pub async fn settled(&self, caller: Option<Environment>) -> Environment {
        self.of(caller).await.without(&SHELLS_OWN_VARS)
    }

    pub async fn with_shell(&self) -> Arc<Probed> {
        let mut known = self.from_shell.lock().await;
        if let Some(probed) = &*known {
            return probed.clone();
        }
        let mut session = self.inherited.of_the_session();
        session.set("PATH", SYSTEM_PATH);
        let (shell, problem) = match probe(&session).await {
            Ok(shell) => (shell, None),
            Err(problem) => (session, Some(problem)),
        };
        let probed = Probed { env: merge(&self.inherited, &shell), shell, problem };
        known.insert(Arc::new(probed)).clone()
    }

    /// The user may have installed something since.
    pub async fn forget_shell(&self) {
        *self.from_shell.lock().await = None;
    }
}

/// What we inherited wins. The shell adds the other variables, and folders to the end of PATH.
fn merge(inherited: &Environment, shell: &Environment) -> Environment {
    let added = shell.without(&SHELLS_OWN_VARS);
    let mut merged: Environment = added.iter().chain(inherited.iter()).collect();
    merged.set_search_path([inherited.search_path(), shell.search_path()].concat());
    merged
}

#[cfg(unix)]
async fn probe(inherited: &Environment) -> Result<Environment, String> {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::process::{Command, Stdio};

    use os::processes::{self, Mark};
    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};

    const PATIENCE: std::time::Duration = std::time::Duration::from_secs(5);
    // Start-up files print things too, so fence off our part.
    const SCRIPT: &str = "printf '\\0sennight-start\\0'; /usr/bin/env -0; printf 'sennight-end\\0'";

    let Some(shell) = inherited.get("SHELL") else { return Ok(inherited.clone()) };
    let mut command = Command::new(shell);
    command.args(["-l", "-i", "-c", SCRIPT]).env_clear().envs(inherited.iter());
    command
        .current_dir(inherited.home())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let failed = |cause: String| {
        format!("Your shell ({}) {cause}, so its PATH was not searched.", shell.display())
    };
    let mut child = processes::spawn(&mut command, Mark::OUTSIDE)
        .map_err(|error| failed(format!("could not be started ({error})")))?;
    let stdout =
        child.stdout.take().and_then(|pipe| tokio::process::ChildStdout::from_std(pipe).ok());
    let read = async {
        let mut fields = BufReader::new(stdout?.take(4 << 20)).split(0);
        while fields.next_segment().await.ok()?? != b"sennight-start" {}
        let mut pairs = Vec::new();
        loop {
            let field = fields.next_segment().await.ok()??;
            let Some(equals) = field.iter().position(|byte| *byte == b'=') else {
                return Some(pairs.into_iter().collect());
            };
            let owned = |bytes| OsStr::from_bytes(bytes).to_owned();
            pairs.push((owned(&field[..equals]), owned(&field[equals + 1..])));
        }
    };
    let outcome = match tokio::time::timeout(PATIENCE, read).await {
        Ok(read) => read.ok_or_else(|| failed("exited during its start-up files".to_owned())),
        Err(_) => {
            // It has not been waited for, so the id is still its own.
            let group = Pid::from_raw(child.id() as i32);
            let _ = group.map(|group| kill_process_group(group, Signal::KILL));
            Err(failed(format!(
                "did not finish its start-up files in {} seconds",
                PATIENCE.as_secs()
            )))
        }
    };
    std::thread::spawn(move || child.wait());
    outcome
}

/// Windows gives every program the user's variables.
#[cfg(windows)]
async fn probe(_inherited: &Environment) -> Result<Environment, String> {
    Ok(Environment::default())
}
