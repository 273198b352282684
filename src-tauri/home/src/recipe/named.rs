//! A hook or a status line can name a script of the user's through the agent's variable, as in
//! `$AGENT_HOME/scripts/guard.sh`. No recipe lists those, so they are found by their names.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use model::Result;
use os::files;

use super::{Builder, Recipe, project_roots};
use crate::settings;

/// Any agent's records and logs.
const RECORDS: [&str; 4] = ["log", "logs", "tmp", ".tmp"];
const RECORD_ENDINGS: [&str; 4] = [".db", ".jsonl", ".log", ".sqlite"];
/// How much of a named folder is read, for the further names in it.
const MAX_SCRIPTS: usize = 200;
const MAX_SCRIPT_BYTES: u64 = 256 * 1024;

impl Builder<'_> {
    /// They are copied, so that what a hook writes there stays in the space.
    pub(super) fn share_what_is_named(
        &mut self,
        recipe: &Recipe,
        real: &Path,
        ours: &Path,
    ) -> Result<()> {
        let Some(settings) = recipe.settings else { return Ok(()) };
        let names = files::names(real).into_iter().filter_map(|name| name.into_string().ok());
        let mut left: BTreeSet<_> =
            names.filter(|name| !self.is_settled(recipe, ours, name)).collect();
        let hidden = if recipe.inner.is_empty() { recipe.default } else { recipe.inner };
        let projects = project_roots(self.plan.work).into_iter().map(|root| root.join(hidden));
        let mut unread: Vec<PathBuf> = (projects.chain([real.to_owned()]))
            .flat_map(|folder| {
                recipe.hooks.iter().chain([&settings]).map(move |name| folder.join(name))
            })
            .collect();
        let mut read = BTreeSet::new();
        while let Some(source) = unread.pop().filter(|_| !left.is_empty()) {
            if !read.insert(source.clone()) {
                continue;
            }
            for text in scripts(&source) {
                let named: Vec<_> =
                    left.iter().filter(|name| names_entry(&text, name)).cloned().collect();
                for name in named {
                    // One that is named by its real path needs no copy, but may name others.
                    unread.push(real.join(&name));
                    if text.contains(recipe.variable) {
                        self.copy(&real.join(&name), &ours.join(&name), 2)?;
                        left.remove(&name);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether the recipe has brought the entry in, or keeps it out.
    fn is_settled(&self, recipe: &Recipe, ours: &Path, name: &str) -> bool {
        self.plan.table.0.get(recipe.name).is_some_and(|row| row.is_its_own(name))
            || RECORDS.contains(&name)
            || RECORD_ENDINGS.iter().any(|ending| name.ends_with(ending))
            || recipe.shares.iter().any(|(path, _)| Path::new(path).starts_with(name))
            || self.manifest.shared.contains(self.home.relative(&ours.join(name)))
    }
}

fn scripts(source: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = walkdir::WalkDir::new(source).follow_links(true).max_depth(3).into_iter();
    (entries.flatten().take(MAX_SCRIPTS))
        .filter(|entry| entry.metadata().is_ok_and(|m| m.is_file() && m.len() <= MAX_SCRIPT_BYTES))
        .filter_map(|entry| settings::read_text(entry.path()).ok())
}

/// As a whole part of a path, or as a string that a script joins to one.
fn names_entry(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(at, _)| {
        text[..at].ends_with(['/', '\\', '"', '\''])
            && !text[at + name.len()..]
                .starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c))
    })
}
