//! Applies a recipe: a built-in one, or the one that a profile gives.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use model::{Code, Error, Result};
use os::environment::COMMON_FOLDERS;
use os::files::{self, join};

use super::{Builder, Plan, Recipe, Share};
use crate::profile::{Profile, is_general};

impl Builder<'_> {
    pub(crate) fn apply(&mut self, recipe: &Recipe) -> Result<()> {
        let real = recipe.real_folder(&self.user);
        let ours = recipe.private_folder(self.plan.home);
        self.home.create_folder(&ours)?;
        self.point(recipe.programs, recipe.variable, self.home.join(recipe.name_in_home));
        // Each gets a stand-in, which sees to a second account.
        for name in recipe.programs {
            self.program(name);
        }
        for name in recipe.escapes {
            if self.user.get(name).is_some() {
                self.redirect(name, ours.join(name.to_lowercase()));
            }
        }
        let files = recipe.settings.into_iter().chain(recipe.renewed.map(|renewed| renewed.file));
        files.for_each(|name| self.sources.file(&real.join(name)));
        for (pattern, share) in recipe.shares {
            self.note_matches(&real, pattern);
            for path in matches(&real, pattern) {
                self.share(&join(&real, &path), &join(&ours, &path), *share)?;
            }
        }
        self.notes.stand_for(&ours, &real);
        if !recipe.inner.is_empty() {
            self.notes.stand_for(files::parent(&ours), files::parent(&real));
        }
        self.link_worktrees(recipe, &real, &ours)?;
        match (recipe.furnish)(self, &real, &ours) {
            Err(why) if why.code == Code::Invalid => {
                // An agent that is started past its stand-in finds a broken file too, not none.
                if let Some(name) = recipe.settings {
                    self.write_shared(&ours.join(name), &why.message)?;
                }
                self.refuse(recipe, why, None);
                Ok(())
            }
            furnished => furnished.and_then(|()| self.share_what_is_named(recipe, &real, &ours)),
        }
    }

    /// Notes among the sources whichever files in `folder` fit the pattern, now or later.
    pub(crate) fn note_matches(&mut self, folder: &Path, pattern: &'static str) {
        let folder = folder.to_owned();
        self.sources
            .listed(move || matches(&folder, pattern).iter().map(|it| join(&folder, it)).collect());
    }

    /// A worktree is work, so it is made where it would be without Sennight.
    fn link_worktrees(&mut self, recipe: &Recipe, real: &Path, ours: &Path) -> Result<()> {
        let row = self.plan.table.0.get(recipe.name);
        let Some(name) = row.and_then(|row| row.worktrees.as_ref()) else { return Ok(()) };
        let (folder, private) = (real.join(name), ours.join(name));
        // A layer has seen to it, and a chat over ACP makes none.
        if self.plan.layer.is_none() && self.chat.is_none() && real.is_dir() {
            drop(os::change::create_folder(&folder));
        }
        let is_sealed =
            self.plan.layer.is_some_and(|layer| layer.is_sealed && layer.temp.is_some());
        if (folder.is_dir() || is_sealed && real.is_dir()) && !self.home.has_folder(&private) {
            self.home.link(&folder, &private)?;
        }
        Ok(())
    }

    /// What the table's agents and recorders need, in a layer or not.
    pub(crate) fn apply_table(&mut self) {
        for row in self.plan.table.0.values() {
            row.variables.iter().for_each(|(name, value)| self.redirect(name, value));
            for name in &row.histories {
                self.redirect(name, self.home.join(name.to_lowercase()));
            }
        }
        let Plan { table, add_ons, .. } = self.plan;
        for name in add_ons.recorders.iter().flat_map(|row| &table.0[row].moves) {
            self.redirect(name, self.temp_folder().join(name.to_lowercase()));
        }
    }

    fn point(&mut self, programs: &[&str], variable: &str, ours: PathBuf) {
        if is_general(variable) {
            self.move_for(programs, variable, ours);
        } else {
            self.redirect(variable, ours);
        }
    }

    /// The recipe that a profile gives in `home_env` and `share`.
    pub(crate) fn apply_profile(&mut self, profile: &Profile) -> Result<()> {
        let variable = profile.home_env.as_deref();
        let ours = match (self.plan.recipe_of(profile), variable) {
            (Some(recipe), variable) if variable.is_none_or(|name| name == recipe.variable) => {
                recipe.private_folder(self.plan.home)
            }
            (_, Some(variable)) => {
                let safe = variable.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let ours = self.plan.home.join(format!("_{}", safe.to_lowercase()));
                self.home.create_folder(&ours)?;
                self.notes.add_temporary(&ours);
                let name = profile.program();
                self.point(&[&name], variable, ours.clone());
                if let Some(program) = self.programs.get_mut(&name) {
                    program.is_interpreter =
                        !name.contains(&profile.name) && !profile.name.contains(&name);
                }
                ours
            }
            (_, None) => return Ok(()),
        };
        // Where the variable's usual value is known, a shared path keeps its place under it.
        let base = variable.and_then(|variable| {
            let default =
                COMMON_FOLDERS.iter().find(|(name, _)| *name == variable).map(|(_, path)| *path);
            let known = default.is_some() || self.user.get(variable).is_some();
            known.then(|| self.user.folder(variable, default.unwrap_or_default()))
        });
        let mut taken = BTreeSet::new();
        let real_of = |shared| self.user.home().join(self.user.expand(shared));
        let mut shares: Vec<_> = profile.share.iter().map(|path| (real_of(path), path)).collect();
        // A folder comes before what is in it.
        shares.sort();
        for (real, shared) in shares {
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
            let private = ours.join(place);
            // A folder that is shared may have brought it in already.
            let is_there = self.home.is_linked(files::parent(&private))
                && files::parent(&private).canonicalize().ok()
                    == files::parent(&real).canonicalize().ok();
            if !is_there {
                self.share(&real, &private, share)?;
            }
        }
        Ok(())
    }
}

/// The paths under `folder` that a recipe's pattern stands for.
pub fn matches(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some((start, ending)) = pattern.split_once('*') else { return vec![pattern.into()] };
    let (inner, start) = start.rsplit_once('/').unwrap_or(("", start));
    let matching = files::names(&folder.join(inner)).into_iter().filter(|name| {
        let name = name.as_encoded_bytes();
        name.starts_with(start.as_bytes()) && name.ends_with(ending.as_bytes())
    });
    matching.map(|name| Path::new(inner).join(name)).collect()
}
