//! The variables that the user's shell sets up. An app started from a launcher lacks them.

use std::sync::Arc;
use std::time::Duration;

use os::environment::{Environment, SHELLS_OWN_VARS};
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

/// What a login starts with, before the shell's files add to it.
const SYSTEM_PATH: &str = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin";
/// How long anyone waits for the shell. An answer that comes later serves those who ask later.
const PATIENCE: Duration = Duration::from_secs(5);
/// How long the shell may take in all. A failure stands for twice that, from the shell's start.
const LIMIT: Duration = Duration::from_secs(30);

pub struct UserEnvironment {
    inherited: Environment,
    asked: Mutex<Option<Asked>>,
}

#[derive(Clone)]
struct Asked {
    at: Instant,
    answer: watch::Receiver<Option<Arc<Probed>>>,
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
        Self { inherited, asked: Mutex::default() }
    }

    /// The engine's own variables, which are enough to find the home folder.
    pub fn inherited(&self) -> &Environment {
        &self.inherited
    }

    /// What a chat or a terminal starts from: its caller's variables, if a command asked for it.
    /// The shell is asked only if those did not come from one.
    pub async fn of(&self, caller: Option<Environment>) -> Environment {
        let is_whole = cfg!(windows) && caller.is_some();
        let own = caller.unwrap_or_else(|| self.inherited.clone());
        let terminal = own.get("TERM").is_some_and(|term| term != "linux" && term != "dumb");
        if terminal || is_whole { own } else { merge(&own, &self.with_shell().await.shell) }
    }

    /// Two callers with the same of these would get the same agent.
    pub async fn settled(&self, caller: Option<Environment>) -> Environment {
        self.of(caller).await.without(&SHELLS_OWN_VARS)
    }

    pub async fn with_shell(&self) -> Arc<Probed> {
        let Asked { at, mut answer } = {
            let mut asked = self.asked.lock();
            let standing = asked.take().filter(|asked| {
                let is_good = asked.answer.borrow().as_ref().is_some_and(|it| it.problem.is_none());
                is_good || asked.at.elapsed() < 2 * LIMIT
            });
            asked.insert(standing.unwrap_or_else(|| self.ask())).clone()
        };
        drop(timeout_at(at + PATIENCE, answer.wait_for(Option::is_some)).await);
        let answer = answer.borrow().clone();
        answer.unwrap_or_else(|| Probed::of(&self.inherited, Err(too_slow(PATIENCE))))
    }

    fn ask(&self) -> Asked {
        let (inherited, at) = (self.inherited.clone(), Instant::now());
        let (tell, answer) = watch::channel(None);
        tokio::spawn(async move {
            let outcome = timeout_at(at + LIMIT, probe(&at_login(&inherited))).await;
            let outcome = outcome.unwrap_or_else(|_| Err(too_slow(LIMIT)));
            tell.send_replace(Some(Probed::of(&inherited, outcome)));
        });
        Asked { at, answer }
    }

    /// The user may have installed something since. A shell that is still starting may yet tell.
    pub fn forget_shell(&self) {
        self.asked.lock().take_if(|asked| asked.answer.borrow().is_some());
    }
}

impl Probed {
    fn of(inherited: &Environment, outcome: Result<Environment, String>) -> Arc<Self> {
        let problem = outcome.as_ref().err().map(|cause| {
            let shell = inherited.get("SHELL").unwrap_or_default().display();
            format!("Your shell ({shell}) {cause}, so its PATH was not searched.")
        });
        let shell = outcome.unwrap_or_else(|_| at_login(inherited));
        Arc::new(Self { env: merge(inherited, &shell), shell, problem })
    }
}

fn at_login(inherited: &Environment) -> Environment {
    let mut session = inherited.of_the_session();
    session.set("PATH", SYSTEM_PATH);
    session
}

fn too_slow(waited: Duration) -> String {
    format!("did not finish its start-up files in {} seconds", waited.as_secs())
}

/// What we inherited wins. The shell adds the other variables, and folders to the end of PATH.
fn merge(inherited: &Environment, shell: &Environment) -> Environment {
    let added = shell.without(&SHELLS_OWN_VARS);
    let mut merged: Environment = added.iter().chain(inherited.iter()).collect();
    merged.set_search_path([inherited.search_path(), shell.search_path()].concat());
    merged
}

#[cfg(unix)]
async fn probe(session: &Environment) -> Result<Environment, String> {
    // Start-up files print things too, so fence off our part.
    const SCRIPT: &str = "printf '\\0sennight-start\\0'; /usr/bin/env -0; printf 'sennight-end\\0'";

    let Some(shell) = session.get("SHELL") else { return Ok(session.clone()) };
    // A start-up file may hand over to another program. A shell, as in `exec fish`, reads its input.
    // Others, as in `exec tmux`, are started only from an interactive shell.
    let ways: [(&[&str], &str); 3] = [
        (&["-l", "-i", "-c", SCRIPT], ""),
        (&["-l", "-i", "-c", SCRIPT], SCRIPT),
        (&["-l", "-c", SCRIPT], ""),
    ];
    for (arguments, input) in ways {
        let printed = unix::variables_printed_by(shell, arguments, input, session).await;
        if let Some(found) = printed.map_err(|error| format!("could not be started ({error})"))? {
            return Ok(found);
        }
    }
    Err("exited during its start-up files".to_owned())
}

#[cfg(unix)]
mod unix {
    use std::ffi::OsStr;
    use std::io::Write;
    use std::os::unix::ffi::OsStrExt;
    use std::process::{Child, Command, Stdio};

    use os::environment::Environment;
    use os::processes::{self, Mark};
    use rustix::process::{Pid, Signal, kill_process_group};
    use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
    use tokio::process::ChildStdout;

    /// It is killed if it is given up on.
    struct Shell {
        child: Option<Child>,
        has_answered: bool,
    }

    impl Drop for Shell {
        fn drop(&mut self) {
            let Some(mut child) = self.child.take() else { return };
            if !self.has_answered {
                // It has not been waited for, so the id is still its own.
                let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
            }
            std::thread::spawn(move || child.wait());
        }
    }

    pub async fn variables_printed_by(
        shell: &OsStr,
        arguments: &[&str],
        input: &str,
        session: &Environment,
    ) -> std::io::Result<Option<Environment>> {
        let mut command = Command::new(shell);
        command.args(arguments).env_clear().envs(session.iter()).current_dir(session.home());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = processes::spawn(&mut command, Mark::OUTSIDE)?;
        drop(child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes())));
        let stdout = child.stdout.take().and_then(|pipe| ChildStdout::from_std(pipe).ok());
        let mut shell = Shell { child: Some(child), has_answered: false };
        let found = read(stdout).await;
        shell.has_answered = true;
        Ok(found)
    }

    async fn read(stdout: Option<ChildStdout>) -> Option<Environment> {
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
    }
}

/// Windows keeps the user's variables itself, and no shell has to be asked.
#[cfg(windows)]
async fn probe(session: &Environment) -> Result<Environment, String> {
    let own = Environment::of_the_account().map_err(|it| format!("could not be asked ({it})"))?;
    // Whoever chose another home must not get the sign-ins that the usual one's variables name.
    let is_same_home = own.home().as_os_str().eq_ignore_ascii_case(session.home());
    Ok(if is_same_home { own } else { Environment::default() })
}
