//! Paths below a root, in which `*` and `{id}` stand for any text within one name.

use std::path::{Path, PathBuf};

use crate::disk::{children, name_of};

const ID: &str = "{id}";

pub struct Pattern(Vec<Name>);

struct Name {
    written: String,
    glob: glob::Pattern,
}

impl Pattern {
    pub fn new(path: &str) -> Self {
        let name = |written: &str| {
            let plain = written.split(ID).flat_map(|part| part.split('*'));
            let glob =
                Vec::from_iter(plain.map(glob::Pattern::escape)).join("*").replace("**", "*");
            Name { written: written.to_owned(), glob: glob.parse().unwrap_or_default() }
        };
        Self(path.split('/').map(name).collect())
    }

    pub fn matches(&self, names: &[&str]) -> bool {
        names.len() == self.0.len() && self.starts_with(names)
    }

    /// Whether a match could be below the folder that `names` lead to.
    pub fn passes_through(&self, names: &[&str]) -> bool {
        names.len() < self.0.len() && self.starts_with(names)
    }

    fn starts_with(&self, names: &[&str]) -> bool {
        self.0.iter().zip(names).all(|(own, name)| own.glob.matches(name))
    }

    /// What stands for `{id}` in a path that matches.
    pub fn id_in<'a>(&self, names: &[&'a str]) -> Option<&'a str> {
        self.0.iter().zip(names).find_map(|(own, name)| {
            let (before, after) = own.written.split_once(ID)?;
            let rest = match before.rsplit_once('*') {
                Some((_, last)) => name.rsplit_once(last)?.1,
                None => name.strip_prefix(before)?,
            };
            match after.split_once('*') {
                Some((first, _)) => Some(rest.split_once(first)?.0),
                None => rest.strip_suffix(after),
            }
        })
    }

    /// The matches that are there.
    pub fn below(&self, root: &Path) -> Vec<PathBuf> {
        let step = |folders: Vec<PathBuf>, name: &Name| {
            let next = |folder: PathBuf| match name.written.contains(['*', '{']) {
                true => children(&folder),
                false => Vec::from_iter(Some(folder.join(&name.written)).filter(|it| it.exists())),
            };
            let found = folders.into_iter().flat_map(next);
            found.filter(|path| name.glob.matches(name_of(path))).collect()
        };
        self.0.iter().fold(vec![root.to_owned()], step)
    }
}
