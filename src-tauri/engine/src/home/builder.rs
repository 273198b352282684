//! Furnishes one private home from recipes.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::approvals::{self, Projects};
use super::common::{self, CACHE, Common, DATA, STATE};
use super::credentials::Credential;
use super::keyring::Twins;
use super::manifest::Manifest;
use super::recipes::{CLAUDE, GEMINI, OPENCODE, OPENCODE_PREFERENCES, RECIPES, Recipe, Share};
use super::recipes::{CODEX, CODEX_SECRETS};
use super::settings::{self, Format, Setting};
use super::sign_in::SignInSettings;
use super::watcher::Watcher;
use super::{Plan, PrivateHome, files, real_folder};
use crate::config::Profile;
use crate::environment::Environment;
use crate::model::Receipt;
use crate::{Context, Error, Result};

/// Larger files are programs or data, not something that an agent adds a note to.
const MAX_COPY_BYTES: u64 = 1 << 20;
const TEMP: &str = "tmp";
/// A socket's path may be little over 100 bytes, and programs add up to 50 to the temporary folder.
const MAX_TEMP_PATH_BYTES: usize = 50;
const TEMP_VARIABLES: &[&str] =
    if cfg!(windows) { &["TMPDIR", "TEMP", "TMP"] } else { &["TMPDIR"] };
/// Keeps Claude Code's sign-in, file or keychain entry, and its lock where they were.
const CLAUDE_STORAGE: &str = "CLAUDE_SECURESTORAGE_CONFIG_DIR";
const GEMINI_TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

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

    pub fn apply(&mut self, recipe: &Recipe) -> Result<()> {
        let real = real_folder(&self.user, recipe);
        let twin = super::agent_folder(self.plan.home, recipe.name);
        for (common, entry) in recipe.common {
            self.keep_private(common, entry);
        }
        files::create_folder(&twin)?;
        self.redirect(recipe.variable, self.plan.home.join(recipe.twin));
        for name in recipe.escapes {
            if self.user.get(name).is_some() {
                self.redirect(name, twin.join(name.to_lowercase()));
            }
        }
        for (pattern, share) in recipe.shares {
            for path in matches(&real, pattern) {
                self.share(&join(&real, &path), &join(&twin, &path), *share)?;
            }
        }
        self.apply_particulars(recipe, &real, &twin)
    }

    /// The files whose place depends on more than the agent's folder.
    fn apply_particulars(&mut self, recipe: &Recipe, real: &Path, twin: &Path) -> Result<()> {
        if recipe.name == CLAUDE.name {
            let moved = self.user.get(CLAUDE.variable).map(OsString::from);
            let state = if moved.is_some() { real.to_owned() } else { self.user.home() };
            if !self.user.iter().any(|(name, _)| name == CLAUDE_STORAGE) {
                // The keychain entry's name is derived from this value, as it is spelled.
                self.redirect(CLAUDE_STORAGE, moved.unwrap_or_default());
            }
            let name = ".claude.json";
            self.copy_settings(&state.join(name), &twin.join(name), Format::ClaudeState)?;
            files::create_folder(&Projects::sessions_folder(self.plan.home))?;
            if !self.plan.scratch {
                Projects::of(self.plan.home).note(self.plan.work)?;
                for root in approvals::roots(self.plan.work) {
                    let slug =
                        root.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
                    let memory = Path::new("projects").join(slug).join("memory");
                    self.copy(&real.join(&memory), &twin.join(&memory), 2)?;
                }
            }
        } else if recipe.name == CODEX.name {
            self.manifest.keyring = Twins::for_codex(&self.user, real, twin);
            if self.manifest.keyring.is_some() {
                for name in CODEX_SECRETS {
                    self.share(&real.join(name), &twin.join(name), Share::Credentials)?;
                }
            }
        } else if recipe.name == GEMINI.name {
            let name = "trustedFolders.json";
            let moved = self.user.get(GEMINI_TRUST).map(PathBuf::from);
            if moved.is_some() {
                self.redirect(GEMINI_TRUST, twin.join(name));
            }
            let trust = moved.unwrap_or_else(|| real.join(name));
            self.copy_settings(&trust, &twin.join(name), Format::GeminiTrust)?;
        } else if recipe.name == OPENCODE.name {
            let state = self.user.folder(STATE.variable, STATE.default);
            for name in OPENCODE_PREFERENCES {
                self.copy(&state.join(name), &self.plan.home.join(STATE.twin).join(name), 0)?;
            }
        }
        Ok(())
    }

    /// The recipe that a profile gives in `home_env` and `share`.
    pub fn apply_profile(&mut self, profile: &Profile, built_in: Option<&Recipe>) -> Result<()> {
        let variable = profile.home_env.as_deref();
        let twin = match (built_in, variable) {
            (Some(recipe), variable) if variable.is_none_or(|name| name == recipe.variable) => {
                super::agent_folder(self.plan.home, recipe.name)
            }
            (_, Some(variable)) => {
                let safe = variable.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let twin = self.plan.home.join(format!("_{}", safe.to_lowercase()));
                files::create_folder(&twin)?;
                self.redirect(variable, &twin);
                twin
            }
            (_, None) => return Ok(()),
        };
        // Where the variable's usual value is known, a shared path keeps its place under it.
        let base = variable.and_then(|variable| {
            let common = [DATA, STATE, CACHE].into_iter().find(|c| c.variable == variable);
            let default = common.map(|common| common.default);
            let default = default.or((variable == "XDG_CONFIG_HOME").then_some(".config"));
            let known = default.is_some() || self.user.get(variable).is_some();
            known.then(|| self.user.folder(variable, default.unwrap_or_default()))
        });
        let mut taken = BTreeSet::new();
        for shared in &profile.share {
            let real = self.user.home().join(self.user.expand(shared));
            let under_base = base.as_ref().and_then(|base| real.strip_prefix(base).ok());
            let place = under_base
                .filter(|rest| matches!(rest.components().next(), Some(Component::Normal(_))))
                .or(real.file_name().map(Path::new))
                .filter(|place| !place.components().any(|part| part == Component::ParentDir));
            let Some(place) = place.filter(|place| taken.insert(place.to_path_buf())) else {
                return Err(Error::invalid(format!(
                    "[agents.{}] can't share \"{shared}\": each path needs a name of its own.",
                    profile.name
                )));
            };
            let share = if real.is_dir() { Share::Link } else { Share::Credentials };
            self.share(&real, &twin.join(place), share)?;
        }
        Ok(())
    }

    fn share(&mut self, real: &Path, private: &Path, share: Share) -> Result<()> {
        match share {
            Share::Link => self.link(real, private),
            Share::Copied(depth) => self.copy(real, private, depth),
            Share::Instructions => self.copy_instructions(real, private),
            Share::Settings(format) => self.copy_settings(real, private, format),
            Share::Credentials => {
                let credential = Credential {
                    private: self.relative(private),
                    real: real.to_owned(),
                    linked: files::modified(real),
                };
                credential.link(self.plan.home)?;
                self.manifest.credentials.retain(|other| other.private != credential.private);
                self.manifest.credentials.push(credential);
                Ok(())
            }
        }
    }

    fn relative(&self, private: &Path) -> PathBuf {
        private.strip_prefix(self.plan.home).unwrap_or(private).to_owned()
    }

    pub fn link(&mut self, real: &Path, private: &Path) -> Result<()> {
        let made_by_agent = private.symlink_metadata().is_ok_and(|metadata| metadata.is_dir());
        if real.exists() && !made_by_agent {
            files::create_folder(files::parent(private))?;
            files::unlink(private)?;
            files::link(real, private)?;
            self.manifest.shared.insert(self.relative(private));
        }
        Ok(())
    }

    fn copy(&mut self, real: &Path, private: &Path, depth: u8) -> Result<()> {
        let Ok(metadata) = real.metadata() else { return Ok(()) };
        let hidden = real.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if metadata.is_dir() && depth > 0 && !real.ends_with("node_modules") {
            // Hidden folders are a repository's or the agent's own, which it makes again.
            if hidden {
                return if real.ends_with(".system") { Ok(()) } else { self.link(real, private) };
            }
            if private.is_symlink() {
                files::unlink(private)?;
            }
            files::create_folder(private)?;
            return files::names(real)
                .iter()
                .try_for_each(|name| self.copy(&real.join(name), &private.join(name), depth - 1));
        }
        if !metadata.is_file() || metadata.len() > MAX_COPY_BYTES {
            return self.link(real, private);
        }
        files::create_folder(files::parent(private))?;
        files::unlink(private)?;
        match fs_err::copy(real, private) {
            // The agent couldn't have read it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => return Ok(()),
            copied => copied?,
        };
        self.manifest.shared.insert(self.relative(private));
        Ok(())
    }

    fn copy_instructions(&mut self, real: &Path, private: &Path) -> Result<()> {
        if self.manifest.shared.contains(&self.relative(private)) {
            return Ok(());
        }
        self.copy(real, private, 0)?;
        let text = fs_err::read_to_string(real).unwrap_or_default();
        for import in text.split_whitespace().filter_map(|word| word.strip_prefix('@')) {
            let real = join(files::parent(real), Path::new(import));
            let private = join(files::parent(private), Path::new(import));
            if real.is_file() && private.starts_with(self.plan.home) && !self.is_linked(&private) {
                self.copy_instructions(&real, &private)?;
            }
        }
        Ok(())
    }

    /// Whether a write to `private` would pass through a link to one of the user's folders.
    fn is_linked(&self, private: &Path) -> bool {
        private.ancestors().take_while(|path| *path != self.plan.home).any(Path::is_symlink)
    }

    fn copy_settings(&mut self, real: &Path, private: &Path, format: Format) -> Result<()> {
        let text = match fs_err::read_to_string(real) {
            Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
            Err(_) => return self.link(real, private),
            Ok(text) => text,
        };
        let pinned: Vec<_> = RECIPES
            .iter()
            .flat_map(|recipe| recipe.escapes.iter().copied().chain([recipe.variable]))
            .chain([CACHE.variable, STATE.variable, CLAUDE_STORAGE])
            .chain(TEMP_VARIABLES.iter().copied())
            .collect();
        let setting = Setting {
            real: files::parent(real),
            twin: files::parent(private),
            scratch: self.plan.scratch.then_some(self.plan.work),
            pinned: &pinned,
        };
        // A broken file goes in as it is, for its own agent to complain about.
        let copy = settings::private_copy(format, &text, &setting).unwrap_or_else(|_| text.clone());
        if !copy.is_empty() {
            files::write_private(private, copy.as_bytes())?;
            self.manifest.shared.insert(self.relative(private));
        }
        let sign_in =
            SignInSettings::of(format, &text, real, self.plan.home, self.relative(private));
        self.manifest.sign_in_settings.extend(sign_in);
        Ok(())
    }

    /// Makes the twins of the common folders. Redirects are final after this.
    pub fn mirror_common_folders(&mut self) -> Result<()> {
        for (common, private) in std::mem::take(&mut self.private_entries) {
            let real = self.user.folder(common.variable, common.default);
            let twin = self.plan.home.join(common.twin);
            // A profile's own recipe may have claimed the whole folder.
            if self.pinned.get(common.variable).is_some_and(|value| *value != twin) {
                continue;
            }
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
        Ok(PrivateHome { env: self.env, _watcher: watcher })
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

/// The paths under `folder` that a recipe's pattern stands for.
fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some((inner, ending)) = pattern.split_once('*') else { return vec![pattern.into()] };
    let names = files::names(&folder.join(inner)).into_iter();
    let matching = names.filter(|name| name.as_encoded_bytes().ends_with(ending.as_bytes()));
    matching.map(|name| Path::new(inner).join(name)).collect()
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
