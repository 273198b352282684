//! Which folders are private, and which stay real.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Of two wishes for one path, the later kind wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Mount {
    /// The real files are seen, and changes to them go to RAM.
    Overlay,
    /// A folder of its own in RAM, which has none of an overlay's quirks.
    Empty,
    Real,
}

/// A folder that was to be private, and is not.
#[derive(Debug, Serialize, Deserialize)]
pub struct Exposed {
    /// JSON can hold every name only in this form.
    pub path: OsString,
    pub why: String,
}

/// Of the wishes above a path, the deepest decides. Paths have their links resolved.
#[derive(Debug, Clone, Default)]
pub struct Plan {
    wanted: BTreeMap<PathBuf, Mount>,
    /// In the order of their mounting, so each hides those before it that are below it.
    mounted: Vec<(PathBuf, Mount)>,
}

impl Plan {
    /// Returns what has to be mounted now, parents first.
    pub fn add(&mut self, wanted: Vec<(PathBuf, Mount)>) -> Vec<(PathBuf, Mount)> {
        for (path, kind) in wanted {
            let known = self.wanted.entry(path).or_insert(kind);
            *known = kind.max(*known);
        }
        let before = self.mounted.len();
        for (path, kind) in &self.wanted {
            if self.kind_at(path) != *kind {
                self.mounted.push((path.clone(), *kind));
            }
        }
        self.mounted[before..].to_vec()
    }

    /// Takes note that `path` is real after all.
    pub fn expose(&mut self, path: &Path) {
        let at = self.mounted.iter().rposition(|(above, _)| path.starts_with(above));
        self.mounted.insert(at.map_or(0, |at| at + 1), (path.to_owned(), Mount::Real));
    }

    pub fn is_private(&self, path: &Path) -> bool {
        self.kind_at(path) != Mount::Real
    }

    fn kind_at(&self, path: &Path) -> Mount {
        let top = self.mounted.iter().rfind(|(above, _)| path.starts_with(above));
        top.map_or(Mount::Real, |(_, kind)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deepest_wish_decides_in_whatever_order_tabs_bring_them() {
        let paths = ["/h", "/h/.a", "/h/.a/deep", "/h/code", "/h/code/one", "/t"].map(Path::new);
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut plan, mut wishes) = (Plan::default(), Vec::new());
            for _ in 0..4 {
                let kinds = [Mount::Overlay, Mount::Real];
                let mut wish = || (paths[random.usize(..6)].into(), kinds[random.usize(..2)]);
                let new = vec![wish(), wish()];
                wishes.extend(new.clone());
                plan.add(new);
                assert_eq!(plan.add(Vec::new()), [], "seed {seed}");
                for path in paths {
                    let deepest = wishes.iter().filter(|(above, _)| path.starts_with(above)).max();
                    let is_private = deepest.is_some_and(|(_, kind)| *kind == Mount::Overlay);
                    assert_eq!(plan.is_private(path), is_private, "seed {seed}: {path:?}");
                }
            }
        }
    }
}
