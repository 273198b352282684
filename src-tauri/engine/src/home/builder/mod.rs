//! Furnishes one private home from recipes.

mod apply;
mod share;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::approvals::Projects;
use super::common::{self, Common, DATA};
use super::keyring::Twins;
use super::manifest::Manifest;
use super::recipes::{CODEX, RECIPES, Recipe};
use super::renewal::Renewal;
use super::watcher::Watcher;
use super::{Plan, PrivateHome, files, real_folder};
use crate::environment::Environment;
use crate::model::Receipt;
use crate::{Context, Error, Result};

/// How many files and folders below a recipe's depth are copied too, before the rest are linked.
const SPARE_COPIES: usize = 200;
const TEMP: &str = "tmp";
/// A socket's path may be little over 100 bytes, and programs add up to 50 to the temporary folder.
const MAX_TEMP_PATH_BYTES: usize = 50;
const TEMP_VARIABLES: &[&str] =
    if cfg!(windows) { &["TMPDIR", "TEMP", "TMP"] } else { &["TMPDIR"] };
/// Keeps Claude Code's sign-in, file or keychain entry, and its lock where they were.
const CLAUDE_STORAGE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";

pub struct Builder<'a> {
    pub plan: &'a Plan<'a>,
    /// The environment before any redirect, which says where the user's own files are.
    pub user: Environment,
    pub env: Environment,
    /// Each redirect, for a shell to restore after the user's start-up files.
    pub pinned: BTreeMap<String, OsString>,
    private_entries: BTreeMap<&'static Common, BTreeSet<String>>,
    manifest: Manifest,
    shared_before: BTreeSet<PathBuf>,
    spare_copies: usize,
}

impl<'a> Builder<'a> {
    pub fn new(plan: &'a Plan<'a>, overrides: &BTreeMap<String, String>) -> Result<Self> {
        // An earlier agent in this home may have died with a fresh token.
        let mut receipt = Receipt::default();
        super::hand_back(plan.home, &mut receipt);
        if let Some(failure) = receipt.failed.first() {
            return Err(Error::failed(format!("{}: {}", failure.path.display(), failure.reason)));
        }

        Projects::forget(plan.home)?;

        let mut user = plan.user.clone();
        RECIPES.iter().flat_map(|recipe| recipe.markers).for_each(|name| user.remove(name));
        super::shell::leave_outer_space(&mut user);
        overrides.iter().for_each(|(name, value)| user.set(name, value));
        let agent_folders =
            RECIPES.iter().map(|recipe| (recipe.name.into(), real_folder(&user, recipe))).collect();
        let manifest =
            Manifest { started: Some(SystemTime::now()), agent_folders, ..Manifest::default() };
        let mut builder = Self {
            plan,
            env: user.clone(),
            user,
            pinned: BTreeMap::new(),
            private_entries: BTreeMap::new(),
            manifest,
            spare_copies: SPARE_COPIES,
            shared_before: Manifest::read(plan.home).unwrap_or_default().shared,
        };
        files::create_folder(&plan.home.join(TEMP))?;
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

    /// Redirects a common folder, so that this one entry of it is private.
    pub fn keep_private(&mut self, common: &'static Common, entry: &str) {
        self.private_entries.entry(common).or_default().insert(entry.to_owned());
    }

    /// Makes the twins of the common folders. Redirects are final after this.
    pub fn mirror_common_folders(&mut self) -> Result<()> {
        for (common, mut private) in std::mem::take(&mut self.private_entries) {
            let real = self.user.folder(common.variable, common.default);
            let twin = self.plan.home.join(common.twin);
            // A profile's own recipe may have claimed the whole folder.
            if self.pinned.get(common.variable).is_some_and(|value| *value != twin) {
                continue;
            }
            // The desktop's list of recent files.
            private.insert("recently-used.xbel".into());
            common::mirror(&real, &twin, &private)?;
            self.redirect(common.variable, twin);
            if *common == DATA {
                for (name, folder) in common::INSTALLERS {
                    // pipx has other places that it prefers.
                    let elsewhere = name == "PIPX_HOME"
                        && (!cfg!(target_os = "linux")
                            || self.user.home().join(".local/pipx").exists());
                    if cfg!(unix) && self.user.get(name).is_none() && !elsewhere {
                        self.env.redirect(name, real.join(folder));
                    }
                }
                self.manifest.data_folder = Some((real, private));
            }
        }
        Ok(())
    }

    pub fn renewal(&self, recipe: &Recipe) -> Option<Renewal> {
        let file = real_folder(&self.user, recipe).join(recipe.renewed?);
        let keyring = self.manifest.keyring.clone().filter(|_| recipe.name == CODEX.name);
        Some(Renewal { file, keyring })
    }

    pub fn finish(mut self) -> Result<PrivateHome> {
        self.mirror_common_folders()?;
        let home = self.plan.home;
        for gone in self.shared_before.difference(&self.manifest.shared) {
            let gone = home.join(gone);
            if !self.is_linked(files::parent(&gone)) && (gone.is_symlink() || gone.is_file()) {
                files::unlink(&gone)?;
            }
        }
        self.manifest.write(home)?;
        if let Some(link) = &self.manifest.temp_link {
            files::link(&home.join(TEMP), link)?;
        }
        // Codex will say for itself that it isn't signed in, and no other program minds.
        if let Some(Err(error)) = self.manifest.keyring.as_ref().map(Twins::create) {
            tracing::warn!(%error, "could not reach the keyring");
        }
        let watcher = Watcher::start(home, self.manifest).context("Could not watch the sign-in")?;
        Ok(PrivateHome { env: self.env, renewal: None, _watcher: watcher })
    }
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
