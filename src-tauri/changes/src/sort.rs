//! Gives each change of a closing space or tab its fate, and holds those that are to be asked about.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use layer::Upper;
use model::Receipt;
use os::change::remove;
use os::files;
use serde_json::json;

use crate::fate::{Facts, Fate, fate};
use crate::held::Shelf;
use crate::in_home::HomeNotes;
use crate::in_layer::LayerNotes;
use crate::project::Project;
use crate::questions::{self, Candidate, Kind};
use crate::renames::Renames;
use crate::renewals;
use crate::rules::{Role, Rules, top_of};
use crate::scan::{Change, Found, Root};
use crate::stored::shown;
use crate::table::Table;
use crate::tokens::{self, JsonChange};

/// Something could not be read or held, so the layers have to stay.
pub struct Unsorted {
    /// What another try needs of the homes.
    pub needed: Vec<PathBuf>,
}

/// Call it once the processes have ended, and the homes' sign-ins are handed back. It can be
/// repeated. With `is_last`, the homes are about to go.
pub fn sort_out(
    table: &Table,
    (layers, homes): (&[Upper], &[PathBuf]),
    shelf: &Shelf,
    is_last: bool,
    receipt: &mut Receipt,
) -> Result<(), Unsorted> {
    let mut sorter = Sorter::default();
    let sorted = (|| {
        sorter.read_homes(homes)?;
        for upper in layers {
            let notes = LayerNotes::read(upper)?;
            let rules = notes.rules(table);
            renewals::save_last(upper, &rules, &shelf.space, receipt)?;
            sorter.sort(&notes.roots(upper)?, &rules)?;
        }
        sorter.in_layers = sorter.records.len();
        sorter.sort_homes(table)
    })();
    let looked = sorted.map(|()| {
        for (notes, upper) in layers.iter().filter_map(|it| Some((LayerNotes::read(it).ok()?, it)))
        {
            notes.look_outside(table, upper, receipt);
        }
    });
    sorter.finish(looked, table, homes, shelf, is_last, receipt)
}

/// For one tab that closes while others go on. `temp` is its `TMPDIR` in each layer's RAM.
pub fn sort_out_tab(
    table: &Table,
    (layers, home): (&[(Upper, PathBuf)], &Path),
    shelf: &Shelf,
    receipt: &mut Receipt,
) -> Result<(), Unsorted> {
    let (mut sorter, homes) = (Sorter::default(), &[home.to_owned()]);
    let sorted = (|| {
        sorter.read_homes(homes)?;
        for (upper, temp) in layers {
            let mut roots = LayerNotes::read(upper)?.roots(upper)?;
            roots.retain(|root| root.private == *temp);
            sorter.sort(&roots, &Rules::default())?;
        }
        sorter.sort_homes(table)
    })();
    sorter.finish(sorted, table, homes, shelf, true, receipt)?;
    layers.iter().for_each(|(_, temp)| remove::tree(temp, receipt));
    Ok(())
}

#[derive(Default)]
struct Sorter {
    candidates: Vec<Candidate>,
    records: Vec<PathBuf>,
    /// How many of the records, from the first, go with a layer. The others are counted as they go.
    in_layers: usize,
    discarded: BTreeMap<PathBuf, usize>,
    homes: Vec<HomeNotes>,
    /// Of files that have left a project.
    lost_names: HashSet<OsString>,
}

impl Sorter {
    fn read_homes(&mut self, homes: &[PathBuf]) -> io::Result<()> {
        for home in homes {
            self.homes.extend(HomeNotes::read(home)?);
        }
        let projects = self.homes.iter().flat_map(|home| &home.projects);
        self.lost_names = projects.flat_map(Project::lost_names).map(Into::into).collect();
        Ok(())
    }

    fn sort_homes(&mut self, table: &Table) -> io::Result<()> {
        let homes = std::mem::take(&mut self.homes);
        let sorted = homes.iter().try_for_each(|home| self.sort(&home.roots(), &home.rules(table)));
        self.homes = homes;
        sorted
    }

    fn sort(&mut self, roots: &[Root], rules: &Rules) -> io::Result<()> {
        roots.iter().try_for_each(|root| root.scan(&mut |found| self.judge(root, rules, found)))
    }

    fn judge(&mut self, root: &Root, rules: &Rules, mut found: Found) -> io::Result<()> {
        // Saving a moved file anew gives it new times, but leaves its name.
        let has_a_lost_name = found.path.file_name().is_some_and(|it| self.lost_names.contains(it));
        found.is_older |= has_a_lost_name
            && root.is_temporary
            && found.now.as_ref().is_some_and(Metadata::is_file);
        let (is_temporary, is_older) = (root.is_temporary, found.is_older);
        let worktree = found.worktree.clone();
        let worktree = worktree.as_deref();
        let first =
            fate(Facts { path: &found.path, is_temporary, is_older, worktree, json: None }, rules);
        let file = found.now.as_ref().filter(|now| !now.is_dir());
        // It may be a file of the user's that was moved here from another private folder.
        let has_old_content = file.is_some_and(|it| it.modified().ok() < Some(root.started));
        let older_folder = found.older_folder.clone().filter(|_| file.is_some());
        if first == Fate::Discard && !has_old_content && older_folder.is_none() {
            if file.is_some() {
                self.count(root, rules, &found.path, found.private);
            }
            return Ok(());
        }
        let (path, repository) = (found.path.clone(), found.repository.clone());
        let Some(change) = root.compare(found)? else { return Ok(()) };
        let role = rules.find(&path).map(|ruling| ruling.role);
        let json = json_change(&change, role);
        let facts = Facts { path: &path, is_temporary, is_older, worktree, json: json.as_ref() };
        let kind = match fate(facts, rules) {
            Fate::Discard if first == Fate::Discard => Kind::Record,
            Fate::Discard | Fate::Renewal => return Ok(()),
            // `gather` tells whether the project still has it.
            Fate::MovedIn => Kind::Record,
            Fate::Ask { whole } => {
                let is_collected = role == Some(&Role::Collection) && repository.is_none();
                let collection = is_collected.then(|| files::parent(&whole).to_owned());
                let whole = repository.unwrap_or(whole);
                Kind::Ask {
                    whole: if root.before.is_some() { files::resolved(&whole) } else { whole },
                    collection,
                    is_in_a_place: root.before.is_some() || role != Some(&Role::Shared),
                    is_sign_in: role == Some(&Role::SignIn),
                }
            }
        };
        self.candidates.push(Candidate { change, kind, older_folder, started: root.started });
        Ok(())
    }

    fn count(&mut self, root: &Root, rules: &Rules, path: &Path, private: PathBuf) {
        let ruling = (!root.is_temporary).then(|| rules.find(path)).flatten();
        let place = ruling.map_or(&*root.path, |ruling| top_of(path, ruling.place_depth));
        match self.discarded.get_mut(place) {
            Some(count) => *count += 1,
            None => drop(self.discarded.insert(place.to_owned(), 1)),
        }
        self.records.push(private);
    }

    fn finish(
        self,
        sorted: io::Result<()>,
        table: &Table,
        homes: &[PathBuf],
        shelf: &Shelf,
        is_last: bool,
        receipt: &mut Receipt,
    ) -> Result<(), Unsorted> {
        let Self { candidates, records, in_layers, discarded, homes: mut notes, .. } = self;
        let mut needed: Vec<_> = homes.to_vec();
        let held = sorted.and_then(|()| {
            let in_homes = |path: &&PathBuf| homes.iter().any(|home| path.starts_with(home));
            needed =
                candidates.iter().map(|it| &it.change.private).filter(in_homes).cloned().collect();
            hold(candidates, &notes, shelf)?;
            notes.iter().try_for_each(HomeNotes::remove)
        });
        if let Err(error) = held {
            // Its text may name a file that is named after the chat.
            let why = format!("what was changed in it could not be put aside: {}", error.kind());
            receipt.fail(&shelf.space, why);
            if is_last {
                records.iter().for_each(|record| remove::file(record, receipt));
                let is_known = needed != homes;
                for home in notes.iter_mut().filter(|_| is_known) {
                    needed = home.narrow_to(needed).unwrap_or_else(|_| homes.to_vec());
                }
            }
            return Err(Unsorted { needed });
        }
        receipt.files += in_layers;
        for (place, count) in discarded.into_iter().filter(|_| is_last) {
            *receipt.discarded.entry(shown(&place).display().to_string()).or_default() += count;
        }
        let projects = notes.iter().flat_map(|home| &home.projects);
        projects.for_each(|project| project.list_what_is_left(table, receipt));
        Ok(())
    }
}

fn hold(candidates: Vec<Candidate>, homes: &[HomeNotes], shelf: &Shelf) -> io::Result<()> {
    let renames = Renames(homes.iter().flat_map(HomeNotes::renames).collect());
    let projects: Vec<_> =
        homes.iter().flat_map(|home| &home.projects).map(|it| &*it.root).collect();
    for question in questions::gather(candidates, &projects, &renames) {
        shelf.hold(&question, &renames)?;
    }
    for home in homes {
        for (real, edits) in home.edits()? {
            shelf.hold_edits(real, home.started, edits, &renames)?;
        }
    }
    Ok(())
}

/// A file that is missing counts as empty. One that can't be read is simply asked about.
fn json_change(change: &Change, role: Option<&Role>) -> Option<JsonChange> {
    let is_named = matches!(role, Some(Role::SignIn | Role::Bookkeeping(_)));
    let read = |path: &Path, found: &Option<Metadata>| match found {
        Some(_) => tokens::read_json(path),
        None => is_named.then(|| json!({})),
    };
    let old = read(&change.real, &change.replaced)?;
    let new = read(&change.private, &change.now)?;
    let [was, is] = [&change.replaced, &change.now].map(|it| it.as_ref().map(files::mode));
    Some(JsonChange::between(&old, &new, was == is))
}
