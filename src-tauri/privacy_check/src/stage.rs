//! A throwaway user, whose agents have no account and know only the loopback model.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use agents::Rehearsal;
use model::Result;
use os::change::{self, OwnFolder, TempDir};
use os::environment::{Environment, RUNTIME_VAR};

/// What programs need in order to start at all.
const PASSED_ON: [&str; 8] =
    ["PATH", "PATHEXT", "LANG", "SystemRoot", "ComSpec", "USER", "LOGNAME", "USERNAME"];

pub struct Stage {
    /// The home, the project and the temporary folder: all that stands for the user's disk.
    pub disk: TempDir,
    /// Where its spaces go.
    pub memory: TempDir,
    /// The text of the chat, which nothing else on this machine holds.
    pub canary: String,
}

impl Stage {
    pub fn new(user: &Environment) -> Result<Self> {
        // Short names, since the engine's socket will be in one.
        let folder = |under: &Path| change::temp_folder(under, "sn");
        let temp = user.temp_folder();
        let in_ram = user.get("XDG_RUNTIME_DIR").map(Path::new).into_iter();
        let places = in_ram.chain(["/dev/shm", "/tmp"].map(Path::new));
        let memory = places.filter(|_| cfg!(unix)).find_map(|place| folder(place).ok());
        let canary = format!("canary{}", uuid::Uuid::new_v4().simple());
        let stage = Self {
            disk: folder(&temp)?,
            memory: memory.map_or_else(|| folder(&temp), Ok)?,
            canary,
        };
        for folder in [stage.project(), stage.disk.path().join("tmp")] {
            change::create_folder(&folder)?;
        }
        Ok(stage)
    }

    pub fn project(&self) -> PathBuf {
        self.disk.path().join("project")
    }

    /// Runs in the project, with no variables but `env`, and with no input or output.
    pub fn command(&self, program: &Path, env: &Environment) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(env.iter()).current_dir(self.project());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// A path as the user would know it, since the throwaway folders won't be there to look at.
    pub fn label(&self, path: &Path) -> PathBuf {
        let known = [("home", "~"), ("tmp", "$TMPDIR"), ("project", "<project>")];
        let label = known.into_iter().find_map(|(folder, label)| {
            Some(Path::new(label).join(path.strip_prefix(self.disk.path().join(folder)).ok()?))
        });
        label.unwrap_or_else(|| path.to_owned())
    }

    /// `name` is absolute, or from the home folder.
    pub fn write(&self, name: impl AsRef<Path>, content: impl ToString) -> Result<()> {
        let disk = OwnFolder::open(self.disk.path())?;
        Ok(disk.write(Path::new("home").join(name), content.to_string())?)
    }

    /// Writes the agent's settings, and returns the whole environment to run it in.
    pub fn furnish(&self, user: &Environment, agent: &Rehearsal, url: &str) -> Result<Environment> {
        self.write(agent.settings_file, (agent.settings)(url))?;
        let mut env: Environment = [
            ("HTTPS_PROXY", url),
            ("NO_PROXY", "127.0.0.1,localhost"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("METADATA_SERVER_DETECTION", "none"),
        ]
        .into_iter()
        .chain((agent.variables)(url))
        .collect();
        let (home, temp) = (self.disk.path().join("home"), self.disk.path().join("tmp"));
        ["HOME", "USERPROFILE"].iter().for_each(|name| env.set(name, &home));
        ["TMPDIR", "TEMP", "TMP"].iter().for_each(|name| env.set(name, &temp));
        env.set("APPDATA", home.join("AppData").join("Roaming"));
        env.set("LOCALAPPDATA", home.join("AppData").join("Local"));
        ["XDG_RUNTIME_DIR", RUNTIME_VAR].iter().for_each(|name| env.set(name, self.memory.path()));
        for name in PASSED_ON {
            user.get(name).into_iter().for_each(|value| env.set(name, value));
        }
        for (name, folder) in home::version_managers(user) {
            env.set(name, folder);
        }
        Ok(env)
    }
}
