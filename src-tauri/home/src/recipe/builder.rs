//! Furnishes one private home from recipes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use changes::{HomeNotes, Place, Table};
use layer::Inside;
use model::{Error, Receipt, Result};
use os::change::{self, OwnFolder, remove};
use os::environment::Environment;

use super::Recipe;
use crate::add_ons::AddOns;
use crate::credentials::Renewal;
use crate::local::Local;
use crate::manifest::Manifest;
use crate::profile::{Profile, is_general};
use crate::sources::Sources;

/// How many files and folders below a recipe's depth are copied too, before the rest are linked.
const SPARE_COPIES: usize = 200;
pub const TEMP: &str = "tmp";
/// A socket's path may be little over 100 bytes, and programs add up to 50 to the temporary folder.
const MAX_TEMP_PATH_BYTES: usize = 50;
const TEMP_VARIABLES: &[&str] =
    if cfg!(windows) { &["TMPDIR", "TEMP", "TMP"] } else { &["TMPDIR"] };

pub struct Plan<'a> {
    /// Every built-in agent's.
    pub recipes: &'static [&'static Recipe],
    pub table: &'static Table,
    /// The paths that the user has added to the table as records.
    pub records: &'a [Place],
    pub layer: Option<&'a Layered>,
    pub user: &'a Environment,
    /// An existing folder for one chat, terminal or command. It may have been prepared before.
    pub home: &'a Path,
    pub work: &'a Path,
    /// `work` is our own folder.
    pub scratch: bool,
    pub incognito: bool,
    pub add_ons: &'a AddOns,
    /// Set if this model is all that its occupant can reach.
    pub local: Option<&'a Local>,
}

/// The layer that a home's occupant will run in.
pub struct Layered {
    pub inside: Inside,
    /// It covers the whole home folder.
    pub is_sealed: bool,
    /// Its temporary folder there. With `None`, that is in the home.
    pub temp: Option<PathBuf>,
}

impl Plan<'_> {
    pub(crate) fn recipe_of(&self, profile: &Profile) -> Option<&'static Recipe> {
        self.recipes.iter().copied().find(|recipe| profile.agent == Some(recipe.name))
    }
}

/// What holds for one program alone.
#[derive(Clone, Default)]
pub struct Program {
    pub variables: BTreeMap<String, OsString>,
    /// Why it must not start, and the one folder where that is so, if it isn't everywhere.
    pub refusal: Option<(Error, Option<PathBuf>)>,
    /// Such as `node`, which also runs much else, and so gets no stand-in.
    pub is_interpreter: bool,
}

/// A home that is being furnished, as [`Recipe::furnish`] gets it.
pub struct Builder<'a> {
    pub plan: &'a Plan<'a>,
    pub home: OwnFolder,
    /// The agent of a chat. `None` for a terminal or a command.
    pub chat: Option<&'a Profile>,
    /// A shell or a script can go on to work anywhere.
    pub any_project: bool,
    /// The environment before any redirect, which says where the user's own files are.
    pub user: Environment,
    pub env: Environment,
    /// Each redirect, for a shell to restore after the user's start-up files.
    pub(crate) pinned: BTreeMap<String, OsString>,
    /// What holds for one program alone, by the name that it is started by.
    pub(crate) programs: BTreeMap<String, Program>,
    /// Shell scripts, each by the variable that is to name it. The home may forbid programs.
    pub scripts: BTreeMap<&'static str, String>,
    pub(crate) manifest: Manifest,
    /// What is to be compared with the user's own files afterwards.
    pub notes: HomeNotes,
    /// What is copied or linked in is noted here by itself. Add what the agent reads in place.
    pub sources: Sources,
    /// What the user should know about how the agent was started.
    pub notice: Option<String>,
    shared_before: BTreeSet<PathBuf>,
    pub(super) spare_copies: usize,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(
        plan: &'a Plan<'a>,
        chat: Option<&'a Profile>,
        mut user: Environment,
    ) -> Result<Self> {
        let home = OwnFolder::open(plan.home)?;
        let shared_before = Manifest::read(plan.home).unwrap_or_default().shared;
        for path in &shared_before {
            if home.has_folder(path) && !home.is_linked(path) {
                // A backup that follows links has put a copy in its place, which would go stale.
                remove::tree(&home.join(path), &mut Receipt::default());
            } else if !home.has_file(path) {
                home.unlink(path)?;
            }
        }

        plan.recipes.iter().flat_map(|recipe| recipe.markers).for_each(|name| user.remove(name));
        chat.iter().for_each(|chat| chat.set_variables(&mut user));
        let agent_folders = plan
            .recipes
            .iter()
            .map(|recipe| (recipe.name.into(), recipe.real_folder(&user)))
            .collect();
        let manifest = Manifest {
            started: Some(SystemTime::now()),
            agent_folders,
            commands: vec![user.home().join(".local/bin")],
            ..Manifest::default()
        };
        let places = [plan.table.places(&user), plan.records.to_vec()].concat();
        let mut builder = Self {
            plan,
            notes: HomeNotes::begin(&home, &user, places)?,
            home,
            chat,
            any_project: false,
            env: user.clone(),
            user,
            pinned: BTreeMap::new(),
            programs: BTreeMap::new(),
            scripts: BTreeMap::new(),
            sources: if chat.is_some() { Sources::noted() } else { Sources::ignored() },
            notice: None,
            manifest,
            spare_copies: SPARE_COPIES,
            shared_before,
        };
        if plan.layer.is_none_or(|layer| layer.temp.is_none()) {
            builder.home.create_folder(TEMP)?;
            builder.manifest.temp_link = short_path(&builder.user, &plan.home.join(TEMP));
            builder.notes.add_temporary(TEMP.as_ref());
        }
        if !plan.scratch {
            let roots: BTreeSet<_> = super::project_roots(plan.work).into_iter().take(2).collect();
            let home = os::files::resolved(&builder.user.home());
            // There, new hidden names are nothing unusual.
            let lists = |root: &PathBuf| (plan.incognito || plan.layer.is_some()) && *root != home;
            roots.iter().for_each(|root| builder.notes.add_project(root, lists(root)));
        }
        let temp = builder.temp_folder();
        TEMP_VARIABLES.iter().for_each(|name| builder.redirect(name, &temp));
        Ok(builder)
    }

    pub(crate) fn temp_folder(&self) -> PathBuf {
        let in_layer = self.plan.layer.and_then(|layer| layer.temp.clone());
        in_layer.or(self.manifest.temp_link.clone()).unwrap_or_else(|| self.plan.home.join(TEMP))
    }

    pub fn redirect(&mut self, name: &str, value: impl Into<OsString>) {
        let value = value.into();
        self.env.redirect(name, &value);
        self.pinned.insert(name.to_owned(), value);
    }

    /// Puts a start-up file of ours in place of the user's, which ours then reads.
    pub(crate) fn chain(&mut self, name: &str, ours: PathBuf) {
        let own = self.user.get(name).unwrap_or_default().to_owned();
        self.env.redirect(&format!("SENNIGHT_{name}"), own);
        self.redirect(name, ours);
    }

    /// Adds it to `programs` if need be.
    pub(super) fn program(&mut self, name: &str) -> &mut Program {
        self.programs.entry(name.to_owned()).or_default()
    }

    /// Sets a variable that all programs go by, for these alone.
    pub fn move_for(&mut self, programs: &[&str], name: &str, value: impl Into<OsString>) {
        let value = value.into();
        for program in programs {
            self.program(program).variables.insert(name.to_owned(), value.clone());
        }
    }

    /// Keeps an agent from starting, anywhere or in one folder.
    pub fn refuse(&mut self, recipe: &Recipe, why: Error, only_in: Option<&Path>) {
        for program in recipe.programs {
            self.program(program).refusal = Some((why.clone(), only_in.map(Path::to_owned)));
        }
    }

    /// Our own empty working folder, which the user shouldn't be asked to trust.
    pub fn scratch(&self) -> Option<String> {
        self.plan.scratch.then(|| self.plan.work.to_string_lossy().into_owned())
    }

    /// Whether this is the home of a chat with that agent.
    pub fn is_chat_with(&self, recipe: &Recipe) -> bool {
        self.chat.is_some_and(|chat| chat.agent == Some(recipe.name))
    }

    /// Names a folder where an installer puts links to programs. They are mended in this order,
    /// and before those in `~/.local/bin`.
    pub fn mend_links_in(&mut self, folder: PathBuf) {
        let last = self.manifest.commands.len() - 1;
        self.manifest.commands.insert(last, folder);
    }

    /// The variables that a setting must not change.
    pub fn pinned_names(&self) -> Vec<&'static str> {
        let recipes = self.plan.recipes.iter();
        let own = recipes.clone().map(|recipe| recipe.variable).filter(|name| !is_general(name));
        own.chain(recipes.flat_map(|recipe| recipe.escapes).chain(TEMP_VARIABLES).copied())
            .collect()
    }

    pub(crate) fn renewal(&self, recipe: &Recipe) -> Option<Renewal> {
        let keyring = self.manifest.twins().find_map(|twins| recipe.claim(twins));
        Some(Renewal { folder: recipe.real_folder(&self.user), renewed: recipe.renewed?, keyring })
    }

    /// What is made outside the home comes after the manifest that lists it.
    pub(crate) fn finish(&mut self) -> Result<()> {
        for gone in self.shared_before.difference(&self.manifest.shared) {
            if self.home.has_file(gone) {
                self.home.unlink(gone)?;
            }
        }
        self.manifest.write(&self.home)?;
        if let Some(link) = &self.manifest.temp_link {
            change::create_link(&self.home.join(TEMP), link)?;
        }
        for twins in self.manifest.twins() {
            let twins = self.plan.recipes.iter().find_map(|recipe| recipe.claim(twins));
            // The agent will say for itself that it isn't signed in, and no other program minds.
            if let Some(Err(error)) = twins.map(|twins| twins.create(&self.home)) {
                tracing::warn!(%error, "could not reach the keyring");
            }
        }
        Ok(self.notes.finish()?)
    }
}

/// Where to put a link to a temporary folder whose own path is too long for sockets.
fn short_path(user: &Environment, temp: &Path) -> Option<PathBuf> {
    if cfg!(windows) || temp.as_os_str().len() <= MAX_TEMP_PATH_BYTES {
        return None;
    }
    // An agent's sandbox may have a /dev of its own, where the link would be missing.
    let runtime =
        user.get("XDG_RUNTIME_DIR").map(Path::new).filter(|path| !path.starts_with("/dev"));
    let mut folders = runtime.into_iter().chain([Path::new("/tmp")]);
    let folder = folders.find(|folder| change::nameless_file(folder).is_ok())?;
    Some(folder.join(format!("sennight-{:08x}", uuid::Uuid::new_v4().as_fields().0)))
}
