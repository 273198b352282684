//! What is needed to judge a layer's changes. It is noted in the layer's own RAM, so that it lasts
//! as long as they do, and any process can use it.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use layer::Upper;
use model::Receipt;
use os::change::OwnFolder;
use os::environment::{COMMON_FOLDERS, Environment};
use os::files;
use serde::{Deserialize, Serialize};

use crate::rules::Rules;
use crate::scan::Root;
use crate::stored::{Stored, shown};
use crate::table::{Place, Table};

const FILE: &str = "notes.json";
/// Enough for `skills/NAME`.
const LINK_DEPTH: usize = 2;
/// A link may lead to a whole checkout.
const MOST_LOOKED_AT: usize = 5000;

/// Paths have their links resolved.
#[derive(Default, Serialize, Deserialize)]
pub struct LayerNotes {
    places: BTreeSet<Place>,
    /// Folders whose entries have nothing to do with each other.
    shared: BTreeSet<Stored>,
    /// The folder that holds each seat's `TMPDIR`, and the user's own.
    temp: Option<(Stored, Stored)>,
    /// Each link that leads out of a place, with its target.
    links_out: BTreeSet<(Stored, Stored)>,
    /// Places of tools that were not installed, and so are not covered.
    missing: BTreeSet<Stored>,
}

impl LayerNotes {
    pub fn read(upper: &Upper) -> io::Result<Self> {
        Ok(files::load_json(&upper.path().join(FILE))?.unwrap_or_default())
    }

    pub fn write(&self, upper: &Upper) -> io::Result<()> {
        OwnFolder::make(upper.path())?.write(FILE, serde_json::to_vec(self)?)
    }

    pub fn add_places(&mut self, places: impl IntoIterator<Item = Place>) {
        self.places.extend(places);
    }

    pub fn add_missing(&mut self, place: &Path) {
        self.missing.insert(place.into());
    }

    /// A later tab may cover what was missing for an earlier one.
    pub fn retain_missing(&mut self, is_real: impl Fn(&Path) -> bool) {
        self.missing.retain(|place| is_real(place));
        self.links_out.retain(|(_, target)| is_real(target));
    }

    pub fn set_temp(&mut self, private: &Path, user: &Environment) {
        self.temp = Some((private.into(), Stored(files::resolved(&user.temp_folder()))));
    }

    pub fn seal(&mut self, folders: &[PathBuf], user: &Environment) {
        let common = COMMON_FOLDERS.map(|(name, usual)| files::resolved(&user.folder(name, usual)));
        self.shared.extend(folders.iter().cloned().chain(common).map(Stored));
    }

    /// Follows the links near the top of these places. Returns those that lead to records, each
    /// with its target, which has to be private too. What is written through any other is real.
    pub fn follow_links(&mut self, table: &Table, tops: &[PathBuf]) -> Vec<(PathBuf, PathBuf)> {
        let (rules, mut to_records) = (self.rules(table), Vec::new());
        for top in tops {
            let mut walk =
                walkdir::WalkDir::new(top).min_depth(1).max_depth(LINK_DEPTH).into_iter();
            while let Some(entry) = walk.next() {
                let Ok(entry) = entry else { continue };
                let is_records = || rules.is_records(entry.path());
                if entry.file_type().is_dir() && is_records() {
                    walk.skip_current_dir();
                } else if entry.path_is_symlink()
                    && let Ok(target) = entry.path().canonicalize()
                    && !target.starts_with(top)
                {
                    if !is_records() {
                        self.links_out.insert((entry.path().into(), Stored(target)));
                        continue;
                    }
                    self.places.extend(target.is_dir().then(|| Place::of_records(target.clone())));
                    to_records.push((entry.into_path(), target));
                }
            }
        }
        to_records
    }

    pub(crate) fn rules(&self, table: &Table) -> Rules {
        let mut rules = Rules::new(table, &self.places);
        self.shared.iter().for_each(|folder| rules.add_shared(folder));
        rules
    }

    pub(crate) fn roots(&self, upper: &Upper) -> io::Result<Vec<Root<'static>>> {
        let mut roots = Vec::new();
        for layer::upper::Overlay { real, changes, started } in upper.overlays()? {
            let root = |private, path, is_temporary| Root {
                private,
                path,
                started,
                is_temporary,
                before: None,
                passed_over: Vec::new(),
            };
            let Some((_, temp)) = self.temp.as_ref().filter(|(private, _)| **private == *real)
            else {
                roots.push(root(changes, real, false));
                continue;
            };
            for entry in fs_err::read_dir(changes)? {
                roots.push(root(entry?.path(), temp.to_path_buf(), true));
            }
        }
        Ok(roots)
    }

    /// Once its processes have ended: removes agents' checkpoints, and lists what has got past it.
    pub(crate) fn look_outside(&self, table: &Table, upper: &Upper, receipt: &mut Receipt) {
        for place in &self.places {
            let checkpoints = table.row_of(place).and_then(|row| row.checkpoints.as_ref());
            checkpoints.inspect(|it| it.remove(place.path(), upper, receipt));
        }
        for place in self.missing.iter().filter(|place| !files::names(place).is_empty()) {
            let why =
                "its tool was not installed when this began, so what it wrote here is not private";
            receipt.keep(shown(place), why);
        }
        let overlays = upper.overlays().unwrap_or_default();
        let Some(started) = overlays.iter().map(|overlay| overlay.started).min() else { return };
        for (link, target) in &self.links_out {
            let is_listed =
                |path: &Path| receipt.kept.iter().any(|it| files::resolved(&it.path) == path);
            let mut entries = walkdir::WalkDir::new(&**target)
                .into_iter()
                .filter_entry(|it| it.file_name() != ".git")
                .take(MOST_LOOKED_AT)
                .flatten();
            if entries.any(|it| it.metadata().is_ok_and(|it| files::changed(&it) > started))
                && !is_listed(target)
            {
                let why = format!("it was changed, and {} is only a link to it", link.display());
                receipt.keep(shown(target), why);
            }
        }
    }
}
