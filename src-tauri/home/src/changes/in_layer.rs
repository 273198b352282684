//! A layer's changes. What is needed to sort them is noted in the space's folder, so that any
//! process can do it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use layer::{Layer, Upper};
use model::Receipt;
use os::change::{OwnFolder, remove};
use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};

use super::in_home::prompts;
use super::sort::{Sorted, Sorter};
use super::write_through::WriteThrough;
use super::zones::{Zone, Zones};
use super::{checkpoints, links, names};
use crate::furnished::Furnished;
use crate::held::{Held, Origin};
use crate::recipe::Plan;

const NOTES: &str = "notes.jsonl";

/// Paths have their links resolved. JSON can hold every name only as an `OsString`.
#[derive(PartialEq, Serialize, Deserialize)]
enum Note {
    Home(OsString),
    Zone(OsString, Zone),
    /// A private folder, and the real one that it stands for.
    Twin(PathBuf, PathBuf),
    Named(OsString),
    Said(OsString),
    Checkpoints(checkpoints::Noted),
}

/// A folder of the space's, outside the layer's own RAM, which may fill up.
#[derive(Clone)]
pub struct LayerNotes(pub PathBuf);

impl LayerNotes {
    pub fn folder(&self) -> &Path {
        &self.0
    }

    fn read(&self) -> Vec<Note> {
        let text = std::fs::read_to_string(self.0.join(NOTES)).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    fn add(&self, notes: impl IntoIterator<Item = Note>) -> std::io::Result<()> {
        let known = self.read();
        let new = notes.into_iter().filter(|note| !known.contains(note));
        let lines: Vec<_> = new.filter_map(|note| serde_json::to_string(&note).ok()).collect();
        OwnFolder::open(&self.0)?.append_line(NOTES, &lines.join("\n"))
    }

    /// Call it once the home of `plan` is furnished, and before its occupant starts.
    pub fn note_seat(&self, plan: &Plan) -> std::io::Result<()> {
        let (user, home) = (plan.user, plan.user.home());
        let furnished = Furnished::read(plan.home).unwrap_or_default();
        let mut zones = Vec::new();
        let mut add = |zone, paths: &mut dyn Iterator<Item = PathBuf>| {
            zones.extend(paths.map(|path| Note::Zone(files::resolved(&path).into(), zone)));
        };
        // A temporary folder that is the project holds work.
        let work = files::resolved(plan.work);
        let (projects, temporary): (Vec<_>, _) =
            layer::temp_folders(user).into_iter().partition(|folder| *folder == work);
        add(
            Zone::Temporary,
            &mut temporary.into_iter().chain(plan.layer.and_then(|it| it.temp.clone())),
        );
        add(Zone::Yours, &mut projects.into_iter());
        add(Zone::Records, &mut record_folders(user));
        for recipe in plan.recipes {
            let folder = recipe.real_folder(user);
            add(Zone::Agents, &mut [folder.clone()].into_iter());
            add(Zone::Records, &mut recipe.records.iter().map(|name| folder.join(name)));
            add(Zone::Records, &mut (recipe.churn)(user).into_iter());
            add(
                Zone::Yours,
                &mut recipe.yours.iter().chain(&recipe.settings).map(|name| folder.join(name)),
            );
        }
        for other in plan.others {
            add(Zone::Agents, &mut other.folders.iter().map(|name| home.join(name)));
            add(Zone::Yours, &mut other.yours.iter().map(|name| home.join(name)));
        }
        add(Zone::Plain, &mut names::PLAIN.iter().map(|name| home.join(name)));
        let twins = furnished.twins.into_iter().map(|(private, real)| Note::Twin(private, real));
        let checkpoints = plan.others.iter().flat_map(|other| &other.checkpoints);
        zones.extend(checkpoints.map(|it| Note::Checkpoints(checkpoints::Noted::new(it, &home))));
        self.add([Note::Home(files::resolved(&home).into())].into_iter().chain(zones).chain(twins))
    }

    /// Paths that an agent's edit or the user's command named. `layer` resolves them.
    pub fn note_named(&self, layer: &Layer, paths: impl Iterator<Item = PathBuf>) {
        let private = paths.filter(|path| path.is_absolute() && layer.is_private(path));
        let named: Vec<_> =
            private.map(|path| Note::Named(files::resolved(&path).into())).collect();
        if !named.is_empty() {
            // Without the note it is sorted by its name, as any other file is.
            drop(self.add(named));
        }
    }

    pub(super) fn zones(&self, upper: &Upper) -> Zones {
        let mut zones = Zones::default();
        for note in self.read() {
            match note {
                Note::Home(home) => zones.home = home.into(),
                Note::Zone(path, zone) => drop(zones.known.insert(path.into(), zone)),
                _ => {}
            }
        }
        upper.roots().into_iter().for_each(|root| zones.add_root(root.real));
        zones
    }

    fn sort<T>(
        &self,
        upper: &Upper,
        homes: &[PathBuf],
        then: impl FnOnce(&Sorter, Sorted) -> T,
    ) -> T {
        let (mut named, mut said) = (BTreeSet::new(), BTreeSet::new());
        for note in self.read() {
            match note {
                Note::Named(path) => drop(named.insert(path.into())),
                Note::Said(path) => drop(said.insert(path.into())),
                _ => {}
            }
        }
        let (zones, through) = (&self.zones(upper), WriteThrough::new(self.clone(), upper.clone()));
        // An agent's scratch files are its own, whichever tool it writes them with.
        named.retain(|path: &PathBuf| !path.ancestors().any(crate::recipe::is_seats_temp));
        let prompts: Vec<_> = homes.iter().flat_map(|home| prompts(home)).collect();
        let sorter = Sorter {
            zones,
            started: upper.started(),
            is_settled: &|change| through.has_passed(change),
            named: &named,
            prompts: &prompts,
            said: &said,
        };
        let mut sorted = Sorted::default();
        upper.roots().into_iter().for_each(|root| sorter.sort(root, Zone::Unknown, &mut sorted));
        then(&sorter, sorted)
    }

    /// For one tab that closes while others go on: removes its temporary files, and remembers which
    /// files hold its prompts, since those go with its home.
    pub fn forget_home(&self, layer: &Layer, home: &Path, receipt: &mut Receipt) {
        let temp = crate::recipe::seats_temp(home);
        self.sort(layer.upper(), &[home.to_owned()], |_, sorted| {
            drop(self.add(sorted.said.into_iter().map(|path| Note::Said(path.into()))));
            if !sorted.work.iter().any(|work| work.top.real.starts_with(&temp)) {
                return remove::tree(&layer.view(&temp), receipt);
            }
            for record in sorted.records.iter().filter(|it| it.real.starts_with(&temp)) {
                remove::file(&layer.view(&record.real), receipt);
            }
        });
    }

    /// Once every process in the layer has ended. It can be repeated. False: some work could not be
    /// held, so the layer has to stay, though its records have gone.
    pub fn finish(
        &self,
        upper: &Upper,
        homes: &[PathBuf],
        held: &Held,
        receipt: &mut Receipt,
    ) -> bool {
        WriteThrough::new(self.clone(), upper.clone()).pass(None);
        for note in self.read() {
            if let (Note::Checkpoints(noted), Ok(folder)) = (note, OwnFolder::open(&self.0)) {
                noted.remove(upper, &folder, receipt);
            }
        }
        let twins = self.read().into_iter().filter_map(|note| match note {
            Note::Twin(private, real) => Some((private, real)),
            _ => None,
        });
        let (space, renames) = (&receipt.space.clone(), &twins.collect::<Vec<_>>());
        let origin = Origin { space, started: upper.started(), renames };
        let failures = receipt.failed.len();
        self.sort(upper, homes, |sorter, mut sorted| {
            links::bring_targets(upper, &origin, &mut sorted.work);
            sorter.finish(&sorted, held, &origin, receipt);
            if receipt.failed.len() > failures {
                for record in sorted.only_records() {
                    remove::file(&record.private, &mut Receipt::default());
                }
            }
        });
        if let Ok(folder) = OwnFolder::open(&self.0) {
            folder.list_changes(receipt);
        }
        receipt.failed.len() == failures
    }
}

fn record_folders(user: &Environment) -> impl Iterator<Item = PathBuf> {
    let common = [("XDG_CACHE_HOME", ".cache"), ("XDG_STATE_HOME", ".local/state")];
    let common = common.map(|(name, usual)| [user.folder(name, usual), user.home().join(usual)]);
    common.into_iter().flatten().chain(names::STORES.iter().map(|name| user.home().join(name)))
}
