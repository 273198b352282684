//! Applies a recipe: a built-in one, or the one that a profile gives.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use super::{Builder, CLAUDE_STORAGE, join};
use crate::config::Profile;
use crate::home::approvals::{self, Projects};
use crate::home::common::{CACHE, DATA, STATE};
use crate::home::keyring::Twins;
use crate::home::recipes::{
    CLAUDE, CODEX, CODEX_SECRETS, GEMINI, OPENCODE, OPENCODE_PREFERENCES, Recipe, Share,
};
use crate::home::settings::Format;
use crate::home::{agent_folder, files, real_folder};
use crate::{Error, Result};

const GEMINI_TRUST: &str = "GEMINI_CLI_TRUSTED_FOLDERS_PATH";

impl Builder<'_> {
    pub fn apply(&mut self, recipe: &Recipe) -> Result<()> {
        let real = real_folder(&self.user, recipe);
        let twin = agent_folder(self.plan.home, recipe.name);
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
                    let slug = crate::home::claude_slug(&root);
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
                agent_folder(self.plan.home, recipe.name)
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
}

/// The paths under `folder` that a recipe's pattern stands for.
fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some((inner, ending)) = pattern.split_once('*') else { return vec![pattern.into()] };
    let names = files::names(&folder.join(inner)).into_iter();
    let matching = names.filter(|name| name.as_encoded_bytes().ends_with(ending.as_bytes()));
    matching.map(|name| Path::new(inner).join(name)).collect()
}
