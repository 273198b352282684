//! The project, which is real: what a space leaves in it, and what it still holds.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::OsStr;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{PathNote, Receipt};
use os::files;
use serde::{Deserialize, Serialize};

use crate::git;
use crate::stored::{Stored, shown};
use crate::table::Table;

/// The project may be the whole home folder. What isn't found by then is asked about.
const MOST_ENTRIES: usize = 300_000;
/// So many take about a millisecond to list.
const MOST_NOTED: usize = 1000;

/// One of its top folders, as it was when the space began.
#[derive(Serialize, Deserialize)]
pub struct Project {
    pub root: Stored,
    hidden: Option<BTreeSet<String>>,
    /// The files nearest to its top.
    files: Vec<Stored>,
}

impl Project {
    pub fn at(root: &Path, lists_new_names: bool) -> Self {
        Self {
            root: root.into(),
            hidden: lists_new_names.then(|| hidden_names(root)),
            files: nearest_files(root),
        }
    }

    /// The names of files that it had, and has no more.
    pub fn lost_names(&self) -> impl Iterator<Item = &OsStr> {
        let now: HashSet<_> = nearest_files(&self.root).into_iter().map(|file| file.0).collect();
        let is_gone =
            move |file: &&Stored| !now.contains(&file.0) && !self.root.join(&***file).exists();
        self.files.iter().filter(is_gone).filter_map(|file| file.file_name())
    }

    /// It deletes nothing: any of them may be work.
    pub fn list_what_is_left(&self, table: &Table, receipt: &mut Receipt) {
        let is_known = |name: &String| {
            name == ".git" || table.0.values().any(|row| row.in_project.contains(name))
        };
        let Some(before) = &self.hidden else { return };
        for name in hidden_names(&self.root).difference(before).filter(|it| !is_known(it)) {
            let reason = "it is new and hidden, and may hold the chat's text";
            let note = PathNote::new(shown(&self.root.join(name)), reason);
            let tracked = || git::lines(&self.root, &["ls-files", "--error-unmatch", "--", name]);
            if !receipt.left.contains(&note) && tracked().is_none() {
                receipt.left.push(note);
            }
        }
    }
}

fn nearest_files(root: &Path) -> Vec<Stored> {
    let (mut waiting, mut found) = (VecDeque::from([PathBuf::new()]), Vec::new());
    let mut room = MOST_NOTED;
    while let Some(folder) = waiting.pop_front() {
        for entry in
            std::fs::read_dir(root.join(&folder)).into_iter().flatten().flatten().take(room)
        {
            let path = folder.join(entry.file_name());
            room -= 1;
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                found.push(Stored(path));
            } else if !files::is_hidden(&path)
                && !path.ends_with("node_modules")
                && !files::is_mount_point(&entry.path())
            {
                waiting.push_back(path);
            }
        }
        if room == 0 {
            break;
        }
    }
    found
}

fn hidden_names(folder: &Path) -> BTreeSet<String> {
    let names = files::names(folder).into_iter().filter_map(|name| name.into_string().ok());
    #[cfg(unix)]
    let is_marked = |_: &str| false;
    #[cfg(windows)]
    let is_marked = |name: &str| {
        use std::os::windows::fs::MetadataExt;
        const HIDDEN: u32 = 2;
        folder.join(name).symlink_metadata().is_ok_and(|it| it.file_attributes() & HIDDEN != 0)
    };
    names.filter(|name| name.starts_with('.') || is_marked(name)).collect()
}

/// What `mv` and `cp -p` carry over.
pub type Likeness = (u64, Option<SystemTime>);

pub fn likeness(found: &Metadata) -> Likeness {
    (found.len(), found.modified().ok())
}

/// Those of the `files` that have their equal, of the same name, in a project.
pub fn copies<'a>(
    roots: &[&Path],
    files: impl Iterator<Item = (&'a Path, &'a Metadata)>,
) -> BTreeSet<PathBuf> {
    let mut sought = HashMap::<_, Vec<_>>::new();
    files.for_each(|(path, found)| sought.entry(likeness(found)).or_default().push(path));
    let walks = roots.iter().flat_map(|root| walkdir::WalkDir::new(root).same_file_system(true));
    let (mut entries, mut copies) = (walks.take(MOST_ENTRIES).flatten(), BTreeSet::new());
    while !sought.is_empty()
        && let Some(entry) = entries.next()
    {
        let Some(key) = entry.metadata().ok().filter(Metadata::is_file).as_ref().map(likeness)
        else {
            continue;
        };
        let Some(mut alike) = sought.remove(&key) else { continue };
        let is_equal = |path: &mut &Path| {
            path.file_name() == Some(entry.file_name())
                && files::are_equal(path, entry.path()).unwrap_or(false)
        };
        copies.extend(alike.extract_if(.., is_equal).map(Path::to_owned));
        sought.extend((!alike.is_empty()).then_some((key, alike)));
    }
    copies
}
