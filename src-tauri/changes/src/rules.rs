//! What the table says of each path, as a tree of names.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use os::files;

use crate::table::{Place, Table};

/// Of two for one path, the later wins.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Each of its entries is one whole thing, as in the home folder.
    Shared,
    /// Likewise, and it is a row's.
    Place,
    /// Likewise, and each is a skill, say.
    Collection,
    /// A JSON file in which its program notes these keys by itself.
    Bookkeeping(Vec<String>),
    SignIn,
    Records,
}

#[derive(Default)]
pub struct Rules {
    role: Option<Role>,
    is_place: bool,
    names: Vec<(OsString, Rules)>,
    patterns: Vec<(glob::Pattern, Rules)>,
}

/// The deepest rule at or above a path. Depths count a path's parts.
#[derive(Clone, Copy)]
pub struct Ruling<'a> {
    pub role: &'a Role,
    pub depth: usize,
    /// That of the nearest place, whose name can't be a chat's.
    pub place_depth: usize,
}

impl Rules {
    pub fn new<'a>(table: &Table, places: impl IntoIterator<Item = &'a Place>) -> Self {
        let mut rules = Self::default();
        for place in places {
            let top = rules.at(&place.path);
            top.is_place = true;
            let Some(row) = table.row_of(place) else {
                top.give(Role::Records);
                continue;
            };
            top.give(Role::Place);
            let lists = [
                (&row.collections, Role::Collection),
                (&row.sign_in, Role::SignIn),
                (&row.records, Role::Records),
            ];
            for (names, role) in lists {
                names.iter().for_each(|name| top.below(name).give(role.clone()));
            }
            for (name, keys) in &row.bookkeeping {
                top.below(name).give(Role::Bookkeeping(keys.clone()));
            }
        }
        rules
    }

    pub fn add_shared(&mut self, folder: &Path) {
        self.at(folder).give(Role::Shared);
    }

    pub fn find(&self, path: &Path) -> Option<Ruling<'_>> {
        self.find_below(path.iter(), 0, 0)
    }

    pub fn is_records(&self, path: &Path) -> bool {
        self.find(path).is_some_and(|ruling| *ruling.role == Role::Records)
    }

    fn find_below(
        &self,
        mut names: std::path::Iter,
        depth: usize,
        place_depth: usize,
    ) -> Option<Ruling<'_>> {
        let place_depth = if self.is_place { depth } else { place_depth };
        let own = self.role.as_ref().map(|role| Ruling { role, depth, place_depth });
        let Some(name) = names.next() else { return own };
        let named = self.names.iter().filter(|(known, _)| known == name).map(|(_, it)| it);
        let fitting = self.patterns.iter().filter(|(it, _)| it.matches(&name.to_string_lossy()));
        let below = fitting.map(|(_, it)| it).chain(named);
        let deeper = below.filter_map(|it| it.find_below(names.clone(), depth + 1, place_depth));
        deeper.max_by_key(|ruling| ruling.depth).or(own)
    }

    fn give(&mut self, role: Role) {
        self.role = self.role.take().max(Some(role));
    }

    fn at(&mut self, path: &Path) -> &mut Self {
        path.iter().fold(self, Self::named)
    }

    fn below(&mut self, relative: &str) -> &mut Self {
        relative.split('/').filter(|name| *name != ".").fold(self, |rules, name| {
            match glob::Pattern::new(name).ok().filter(|_| name.contains('*')) {
                Some(pattern) => entry(&mut rules.patterns, pattern),
                None => rules.named(name.as_ref()),
            }
        })
    }

    fn named(&mut self, name: &OsStr) -> &mut Self {
        entry(&mut self.names, name.to_owned())
    }
}

fn entry<K: PartialEq>(list: &mut Vec<(K, Rules)>, key: K) -> &mut Rules {
    let at = list.iter().position(|(known, _)| *known == key).unwrap_or_else(|| {
        list.push((key, Rules::default()));
        list.len() - 1
    });
    &mut list[at].1
}

/// The first `depth` parts of a path.
pub fn top_of(path: &Path, depth: usize) -> &Path {
    let extra = path.iter().count().saturating_sub(depth);
    path.ancestors().nth(extra).unwrap_or(path)
}

/// SQLite keeps one database in up to four files.
pub const DATABASE_ENDINGS: [&str; 4] = ["-wal", "-shm", "-journal", ""];

/// The database's own file, for any of those.
pub fn database_of(path: &Path) -> PathBuf {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let own = DATABASE_ENDINGS[..3].iter().find_map(|ending| name.strip_suffix(ending));
    own.filter(|own| !own.is_empty()).map_or(path.to_owned(), |own| files::parent(path).join(own))
}
