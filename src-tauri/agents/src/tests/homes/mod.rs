mod backstop;
mod credentials;
mod project_rules;
mod recipes;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use home::{Plan, PrivateHome, Profile, for_agent, for_command, hand_back, record_session};
use model::{Receipt, Result};
use os::environment::Environment;

use crate::RECIPES;

/// A user with a home folder and a project, and nothing from this process's environment.
struct User {
    root: tempfile::TempDir,
    env: Environment,
}

impl User {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let env = [("HOME", root.path().join("user")), ("XDG_RUNTIME_DIR", root.path().into())]
            .into_iter()
            .collect();
        let user = Self { root, env };
        fs::create_dir_all(user.path("project")).unwrap();
        user
    }

    fn path(&self, path: &str) -> PathBuf {
        self.env.home().join(path)
    }

    fn write(&self, path: &str, text: &str) -> PathBuf {
        write(&self.path(path), text);
        self.path(path)
    }

    fn home(&self, name: &str) -> PathBuf {
        let home = self.root.path().join(name);
        fs::create_dir_all(&home).unwrap();
        home
    }

    fn prepare(&self, home: &Path, profile: &Profile) -> Result<PrivateHome> {
        let work = self.path("project");
        let plan = Plan {
            local: None,
            add_ons: &Default::default(),
            table: &crate::TABLE,
            records: &[],
            layer: None,
            recipes: &RECIPES,
            user: &self.env,
            home,
            work: &work,
            scratch: false,
            incognito: true,
        };
        for_agent(&plan, profile)
    }

    fn start(&self, home: &Path, agent: &str) -> PrivateHome {
        self.prepare(home, &profile(agent)).unwrap()
    }

    /// As for `sennight run`.
    fn run(&self, home: &Path) -> PrivateHome {
        let work = self.path("project");
        let plan = Plan {
            local: None,
            add_ons: &Default::default(),
            table: &crate::TABLE,
            records: &[],
            layer: None,
            recipes: &RECIPES,
            user: &self.env,
            home,
            work: &work,
            scratch: false,
            incognito: true,
        };
        for_command(&plan, &[], &["true".into()]).unwrap().0
    }

    /// A home whose watcher has died with its process.
    fn crashed(&self, name: &str, agent: &str) -> PathBuf {
        let home = self.home(name);
        drop(self.start(&home, agent));
        home
    }
}

fn profile(name: &str) -> Profile {
    let agent = RECIPES.iter().map(|recipe| recipe.name).find(|own| *own == name);
    Profile { name: name.into(), agent, ..Profile::default() }
}

fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Saves as Gemini CLI does, which puts a file in place of a link.
fn replace(path: &Path, text: &str, time: SystemTime) {
    let new = path.with_extension("new");
    write(&new, text);
    fs::File::open(&new).unwrap().set_modified(time).unwrap();
    fs::rename(new, path).unwrap();
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default()
}

fn handed_back(home: &Path) -> Receipt {
    let mut receipt = Receipt::default();
    hand_back(&RECIPES, home, &mut receipt);
    receipt
}

fn wait_until(done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !done() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
