//! One agent, in one mode.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use agents::Rehearsal;
use home::Profile;
use model::{Error, Result};
use os::environment::Environment;
use parking_lot::Mutex;
use serde::Serialize;

use crate::mock_model::MockModel;
use crate::scan;
use crate::stage::Stage;

const DEADLINE: Duration = Duration::from_secs(120);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// An incognito chat.
    Acp,
    /// `sennight run` with the agent's own command.
    Print,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Private,
    Escaped,
    /// The chat didn't get far enough to tell.
    Unproven,
    NotInstalled,
    /// The kernel allows no layer.
    Unavailable,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub agent: String,
    pub mode: Mode,
    pub verdict: Verdict,
    /// How many files of the space held the chat while it was open.
    pub contained: usize,
    /// Files outside the space that held its text or session id, or that outlived the purge.
    /// `~` is the throwaway home.
    pub escaped: Vec<PathBuf>,
    pub problem: Option<String>,
}

impl Finding {
    pub(crate) fn new(agent: &str, mode: Mode, verdict: Verdict) -> Self {
        Self {
            agent: agent.into(),
            mode,
            verdict,
            contained: 0,
            escaped: Vec::new(),
            problem: None,
        }
    }

    pub(crate) fn conclude(self, ran: Result<()>) -> Self {
        let verdict = match (self.escaped.is_empty(), &ran) {
            (false, _) => Verdict::Escaped,
            (true, Err(_)) => Verdict::Unproven,
            (true, Ok(())) => Verdict::Private,
        };
        Self { verdict, problem: ran.err().map(|error| error.message), ..self }
    }
}

/// `sennight` is this program, and `user` gives the PATH on which the agent is found.
pub fn check(
    user: &Environment,
    sennight: &Path,
    profile: &Profile,
    rehearsal: &'static Rehearsal,
    mode: Mode,
) -> Finding {
    let mut finding = Finding::new(&profile.name, mode, Verdict::NotInstalled);
    let command: Vec<String> = match mode {
        Mode::Acp => profile.command.clone(),
        Mode::Print => {
            let arguments = rehearsal.print.iter().map(ToString::to_string);
            [profile.name.clone()].into_iter().chain(arguments).collect()
        }
    };
    let find = |program| which::which_in(user.expand(program), user.get("PATH"), user.home()).ok();
    let Some(program) = command.first().and_then(find) else { return finding };
    let command: Vec<_> =
        [program.into_os_string()].into_iter().chain(command[1..].iter().map(Into::into)).collect();

    let ran =
        Trial::new(user, sennight, rehearsal).and_then(|trial| trial.run(&command, &mut finding));
    finding.conclude(ran)
}

/// What the scans have found so far.
struct Evidence {
    started: SystemTime,
    /// The canary, and the session ids once they are known.
    markers: BTreeSet<String>,
    /// Where a program that ignores its environment would write.
    real_folders: Vec<PathBuf>,
    contained: usize,
    escaped: BTreeSet<PathBuf>,
}

impl Evidence {
    fn look_while_open(&mut self, stage: &Stage, session_id: &str) {
        let inside = scan::holding(stage.memory.path(), &self.markers);
        self.contained = inside.len();
        self.markers.extend(scan::session_ids(&inside, session_id));
        self.escaped.extend(scan::holding(stage.disk.path(), &self.markers));
    }

    fn look_after_purge(&mut self, stage: &Stage) {
        for root in [&stage.disk, &stage.memory] {
            self.escaped.extend(scan::holding(root.path(), &self.markers));
        }
        for root in &self.real_folders {
            let found =
                scan::changed_and_holding(root, self.started, stage.disk.path(), &self.markers);
            self.escaped.extend(found);
        }
    }
}

struct Trial<'a> {
    sennight: &'a Path,
    env: Environment,
    evidence: Arc<Mutex<Evidence>>,
    _model: MockModel,
    stage: Arc<Stage>,
}

impl<'a> Trial<'a> {
    fn new(user: &Environment, sennight: &'a Path, rehearsal: &'static Rehearsal) -> Result<Self> {
        let stage = Arc::new(Stage::new(user)?);
        let evidence = Arc::new(Mutex::new(Evidence {
            started: SystemTime::now(),
            markers: [stage.canary.clone()].into(),
            real_folders: agents::RECIPES
                .iter()
                .map(|recipe| recipe.real_folder(user))
                .chain([if cfg!(windows) { user.temp_folder() } else { "/tmp".into() }])
                .collect(),
            contained: 0,
            escaped: BTreeSet::new(),
        }));
        let (seen, place) = (evidence.clone(), stage.clone());
        let model = MockModel::start(&stage.canary, rehearsal, move || {
            // Agents save a turn a moment after they send it.
            std::thread::sleep(Duration::from_millis(300));
            seen.lock().look_while_open(&place, rehearsal.session_id);
        })?;
        let env = stage.furnish(user, rehearsal, &model.url())?;
        Ok(Self { sennight, env, evidence, _model: model, stage })
    }

    fn run(&self, command: &[OsString], finding: &mut Finding) -> Result<()> {
        let stderr = match finding.mode {
            Mode::Acp => self.chat(&finding.agent, command)?,
            Mode::Print => {
                finish(self.sennight().args(["run", "--"]).args(command).arg(&self.stage.canary))?
            }
        };
        let mut evidence = self.evidence.lock();
        evidence.look_after_purge(&self.stage);
        finding.contained = evidence.contained;
        finding.escaped = evidence.escaped.iter().map(|path| self.stage.label(path)).collect();
        if evidence.contained == 0 && evidence.escaped.is_empty() {
            let lines: Vec<_> = stderr.trim().lines().collect();
            let last = lines[lines.len().saturating_sub(5)..].join("\n");
            return Err(Error::failed(format!("The chat stopped before it was recorded.\n{last}")));
        }
        Ok(())
    }

    fn chat(&self, agent: &str, command: &[OsString]) -> Result<String> {
        let words = command.iter().map(|word| word.to_string_lossy().into_owned());
        let command = toml_edit::Array::from_iter(words);
        let settings = os::paths::Paths::of(&self.env)?.config_file();
        self.stage.write(settings, format!("agents.{agent}.command = {command}"))?;

        let mut engine = self.sennight().arg("serve").stdout(Stdio::piped()).spawn()?;
        let ready = engine.stdout.take().and_then(|out| BufReader::new(out).lines().next());
        // Only an engine that we started may be told to quit.
        let asked = if ready.is_some() {
            let ask = ["ask", "--incognito", "--allow", "--agent", agent, &self.stage.canary];
            let asked = finish(self.sennight().args(ask).arg("--dir").arg(self.stage.project()));
            finish(self.sennight().arg("quit")).and(asked)
        } else {
            Err(Error::failed("A second engine could not be started for the check."))
        };
        wait(&mut engine)?;
        asked
    }

    fn sennight(&self) -> Command {
        self.stage.command(self.sennight, &self.env)
    }
}

/// Runs a command to its end and returns its stderr. Its status says nothing, since the model
/// fails the last request on purpose.
fn finish(command: &mut Command) -> Result<String> {
    let mut stderr = os::change::nameless_file(&std::env::temp_dir())?;
    wait(&mut command.stderr(stderr.try_clone()?).spawn()?)?;
    let mut bytes = Vec::new();
    stderr.rewind()?;
    stderr.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn wait(child: &mut Child) -> Result<()> {
    let deadline = Instant::now() + DEADLINE;
    while child.try_wait()?.is_none() {
        if Instant::now() > deadline {
            child.kill()?;
            child.wait()?;
            return Err(Error::failed(format!("No end after {} seconds.", DEADLINE.as_secs())));
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}
