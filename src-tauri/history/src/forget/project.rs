//! What an agent keeps under the name of a folder that is being forgotten, rather than of a chat.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use model::PathNote;
use serde_json::Value;
use walkdir::WalkDir;

use super::edit::Edit;
use super::residue::Residue;
use super::target::Target;
use crate::disk::{children, name_of};

/// How far below the folder a project is looked for on the disk.
const DEPTH: usize = 4;
const MOST_FOLDERS: usize = 20_000;

impl Target {
    /// Whether `project` is in the folder that is being forgotten, with no chat or agent left there.
    pub fn leaves(&self, project: impl AsRef<Path>) -> bool {
        let project = project.as_ref();
        let project = &os::files::cased_as_on_disk(project);
        self.dir.as_ref().is_some_and(|dir| project.starts_with(dir))
            && !self.folders_in_use.iter().any(|used| used.starts_with(project))
    }

    /// The paths that an agent may have named a folder after: in the one that is being forgotten,
    /// beside it, or wherever a chat has worked.
    pub fn known_projects(&self) -> BTreeSet<PathBuf> {
        let Some(dir) = &self.dir else { return BTreeSet::new() };
        let is_plain = |entry: &walkdir::DirEntry| {
            let name = name_of(entry.path());
            entry.depth() == 0
                || entry.file_type().is_dir() && ![".git", "node_modules"].contains(&name)
        };
        let below = WalkDir::new(dir).max_depth(DEPTH).into_iter().filter_entry(is_plain);
        let below = below.take(MOST_FOLDERS).flatten().map(walkdir::DirEntry::into_path);
        let beside = dir.parent().map(children).unwrap_or_default();
        let worked = self.chats.iter().filter_map(|chat| chat.folder.as_deref());
        let worked = worked.chain(self.folders_in_use.iter().map(PathBuf::as_path));
        let worked = worked.flat_map(Path::ancestors).map(Path::to_owned);
        below.chain(beside).chain(worked).chain([dir.clone()]).collect()
    }
}

impl Residue<'_> {
    /// Adds the projects' entries in the object at `pointer` of a JSON file, whose names are
    /// paths. One stays unless its value `may_go`.
    pub fn projects_in(
        &mut self,
        path: PathBuf,
        pointer: &'static str,
        may_go: fn(&Value) -> bool,
    ) {
        let target = self.target;
        let name = target.dir.as_deref().map(name_of).unwrap_or_default();
        let lower = name.to_lowercase();
        let mentions = move |text: &str| text.contains(name) || text.contains(&lower);
        self.edit(Edit::json(path, "the project's entry", mentions, move |document| {
            if let Some(Value::Object(projects)) = document.pointer_mut(pointer) {
                projects.retain(|project, value| !(target.leaves(project) && may_go(value)));
            }
        }));
    }

    /// Adds an agent's folder for a project that is being left, unless a chat that stays is in it.
    pub fn project_folder(&mut self, path: PathBuf) {
        let target = self.target;
        let is_used = target.others.iter().any(|other| other.path.starts_with(&path))
            || target
                .unread
                .iter()
                .any(|unread| unread.starts_with(&path) || path.starts_with(unread));
        if is_used {
            self.keep(path, "it is named after the folder, and may hold a chat that stays");
        } else if path.symlink_metadata().is_ok() {
            let what = "the agent's folder for that project, with any notes";
            self.project_folders.push(PathNote::new(path, what));
        }
    }

    /// Adds the folders in `parent` that are named after such a project. Two paths can have one
    /// `name`, so it must be that of one of the `projects`, and of none that stays.
    pub fn named_after(
        &mut self,
        parent: &Path,
        projects: &BTreeSet<PathBuf>,
        name: fn(&Path) -> String,
    ) {
        let Some(dir) = &self.target.dir else { return };
        let names = |leaves: bool| -> HashSet<String> {
            projects
                .iter()
                .filter(|at| self.target.leaves(at) == leaves)
                .map(|at| name(at))
                .collect()
        };
        let (going, staying, below) = (names(true), names(false), name(&dir.join("")));
        let sources = &self.target.sources;
        let has_theirs = |path: &Path| sources.iter().any(|it| it.path.starts_with(path));
        for path in children(parent) {
            let own = name_of(&path);
            match (going.contains(own), staying.contains(own)) {
                (true, false) => self.project_folder(path),
                (false, true) => {}
                (false, false) if !own.starts_with(&below) => {
                    if has_theirs(&path) {
                        self.keep(path, "a chat was filed here, but it has another folder's name");
                    }
                }
                (false, false) if children(&path).is_empty() => self.project_folder(path),
                _ => self.keep(path, "its name fits the folder, but may be another project's"),
            }
        }
    }
}
