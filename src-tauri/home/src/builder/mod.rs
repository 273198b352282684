//! Furnishes one private home from recipes.

mod apply;
mod named;
mod share;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use model::{Context, Error, Receipt, Result};
use os::environment::Environment;
use os::files;

use super::handle::Home;
use super::keyring::Twins;
use super::manifest::Manifest;
use super::recipes::{RECIPES, Recipe, codex};
use super::renewal::Renewal;
use super::shell::programs::{
    Program, {self},
};
use super::watcher::Watcher;
use super::{Plan, PrivateHome, real_folder};
use crate::Profile;

/// How many files and folders below a recipe's depth are copied too, before the rest are linked.
const SPARE_COPIES: usize = 200;
const TEMP: &str = "tmp";
/// A socket's path may be little over 100 bytes, and programs add up to 50 to the temporary folder.
const MAX_TEMP_PATH_BYTES: usize = 50;
const TEMP_VARIABLES: &[&str] =
    if cfg!(windows) { &["TMPDIR", "TEMP", "TMP"] } else { &["TMPDIR"] };

pub struct Builder<'a> {
    pub plan: &'a Plan<'a>,
    pub home: Home,
    /// The agent of a chat. `None` for a terminal or a command.
    pub chat: Option<&'a Profile>,
    /// A shell can go on to work anywhere.
    pub any_project: bool,
    /// The environment before any redirect, which says where the user's own files are.
    pub user: Environment,
    pub env: Environment,
    /// Each redirect, for a shell to restore after the user's start-up files.
    pub pinned: BTreeMap<String, OsString>,
    /// What holds for one program alone, by the name that it is started by.
    pub programs: BTreeMap<String, Program>,
    pub manifest: Manifest,
    pub notice: Option<String>,
    shared_before: BTreeSet<PathBuf>,
    spare_copies: usize,
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan<'a>, chat: Option<&'a Profile>) -> Result<Self> {
        // An earlier agent in this home may have died with a fresh token.
        let mut receipt = Receipt::default();
        super::hand_back(plan.home, &mut receipt);
        if let Some(failure) = receipt.failed.first() {
            return Err(Error::failed(format!("{}: {}", failure.path.display(), failure.reason)));
        }

        let home = Home::open(plan.home)?;
        let shared_before = Manifest::read(plan.home).unwrap_or_default().shared;
        for path in &shared_before {
            if home.has_folder(path) && !home.is_linked(path) {
                // A backup that follows links has put a copy in its place, which would go stale.
                os::remove::tree(&home.join(path), &mut receipt);
            } else if !home.has_file(path) {
                home.unlink(path)?;
            }
        }

        let mut user = plan.user.clone();
        RECIPES.iter().flat_map(|recipe| recipe.markers).for_each(|name| user.remove(name));
        super::leave_outer_space(&mut user);
        chat.iter().flat_map(|chat| &chat.env).for_each(|(name, value)| user.set(name, value));
        let agent_folders =
            RECIPES.iter().map(|recipe| (recipe.name.into(), real_folder(&user, recipe))).collect();
        let manifest = Manifest {
            started: Some(SystemTime::now()),
            agent_folders,
            commands: vec![user.home().join(".local/bin")],
            ..Manifest::default()
        };
        let mut builder = Self {
            plan,
            home,
            chat,
            any_project: false,
            env: user.clone(),
            user,
            pinned: BTreeMap::new(),
            programs: BTreeMap::new(),
            notice: None,
            manifest,
            spare_copies: SPARE_COPIES,
            shared_before,
        };
        builder.home.create_folder(TEMP)?;
        builder.manifest.temp_link = short_path(&builder.user, &plan.home.join(TEMP));
        let temp = builder.temp_folder();
        TEMP_VARIABLES.iter().for_each(|name| builder.redirect(name, &temp));
        Ok(builder)
    }

    pub fn temp_folder(&self) -> PathBuf {
        self.manifest.temp_link.clone().unwrap_or_else(|| self.plan.home.join(TEMP))
    }

    pub fn redirect(&mut self, name: &str, value: impl Into<OsString>) {
        let value = value.into();
        self.env.redirect(name, &value);
        self.pinned.insert(name.to_owned(), value);
    }

    /// Puts a start-up file of ours in place of the user's, which ours then reads.
    pub fn chain(&mut self, name: &str, ours: PathBuf) {
        let own = self.user.get(name).unwrap_or_default().to_owned();
        self.env.redirect(&format!("SENNIGHT_{name}"), own);
        self.redirect(name, ours);
    }

    /// Sets a variable that all programs go by, for these alone.
    pub fn move_for(&mut self, programs: &[&str], name: &str, value: impl Into<OsString>) {
        let value = value.into();
        for program in programs {
            let program = self.programs.entry((*program).to_owned()).or_default();
            program.variables.insert(name.to_owned(), value.clone());
        }
    }

    /// Keeps an agent from starting, anywhere or in one folder.
    pub fn refuse(&mut self, recipe: &Recipe, why: Error, only_in: Option<&Path>) {
        for program in recipe.programs {
            let program = self.programs.entry((*program).to_owned()).or_default();
            program.refusal = Some((why.clone(), only_in.map(Path::to_owned)));
        }
    }

    /// Our own empty working folder, which the user shouldn't be asked to trust.
    pub fn scratch(&self) -> Option<String> {
        self.plan.scratch.then(|| self.plan.work.to_string_lossy().into_owned())
    }

    pub fn renewal(&self, recipe: &Recipe) -> Option<Renewal> {
        let file = real_folder(&self.user, recipe).join(recipe.renewed?);
        let keyring = self.manifest.keyring.clone().filter(|_| recipe.name == codex::RECIPE.name);
        Some(Renewal { file, keyring })
    }

    pub fn finish(mut self) -> Result<PrivateHome> {
        let home = self.plan.home;
        for gone in self.shared_before.difference(&self.manifest.shared) {
            if self.home.has_file(gone) {
                self.home.unlink(gone)?;
            }
        }
        programs::write_stand_ins(&mut self)?;
        self.manifest.write(&self.home)?;
        if let Some(link) = &self.manifest.temp_link {
            files::link(&home.join(TEMP), link)?;
        }
        // Codex will say for itself that it isn't signed in, and no other program minds.
        if let Some(Err(error)) = self.manifest.keyring.as_ref().map(Twins::create) {
            tracing::warn!(%error, "could not reach the keyring");
        }
        let watcher = Watcher::start(home, self.manifest).context("Could not watch the sign-in")?;
        Ok(PrivateHome { env: self.env, renewal: None, notice: self.notice, _watcher: watcher })
    }
}

/// The variables that a setting must not change.
pub fn pinned_names() -> Vec<&'static str> {
    let own = RECIPES.iter().map(|recipe| recipe.variable).filter(|name| !super::is_general(name));
    let escapes = RECIPES.iter().flat_map(|recipe| recipe.escapes).chain(TEMP_VARIABLES);
    own.chain(escapes.copied()).collect()
}

/// Where to put a link to a temporary folder whose own path is too long for sockets.
fn short_path(user: &Environment, temp: &Path) -> Option<PathBuf> {
    if cfg!(windows) || temp.as_os_str().len() <= MAX_TEMP_PATH_BYTES {
        return None;
    }
    // Codex's sandbox has a /dev of its own, where the link would be missing.
    let runtime =
        user.get("XDG_RUNTIME_DIR").map(Path::new).filter(|path| !path.starts_with("/dev"));
    let folder = runtime.or(cfg!(target_os = "macos").then_some(Path::new("/tmp")))?;
    tempfile::tempfile_in(folder).ok()?;
    Some(folder.join(format!("sennight-{:08x}", uuid::Uuid::new_v4().as_fields().0)))
}

/// Joins without asking the file system what `..` means, since the folder may not exist.
fn join(folder: &Path, path: &Path) -> PathBuf {
    let mut joined = folder.to_owned();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(joined.pop()),
            Component::CurDir => {}
            part => joined.push(part),
        }
    }
    joined
}
