//! How a private home was when its occupant started. It is noted in the home, so that any process
//! can tell afterwards what was changed there.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use os::change::OwnFolder;
use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edits::{self, KeyEdit, Keys};
use crate::project::Project;
use crate::rules::Rules;
use crate::scan::{Listed, Listing, Root};
use crate::stored::Stored;
use crate::table::{Place, Table};

const FILE: &str = "start.json";

/// Private paths are relative to the home. It is removed once the changes are held.
#[derive(Serialize, Deserialize)]
pub struct HomeNotes {
    /// By the clock that stamps files.
    pub started: SystemTime,
    temp: Stored,
    places: Vec<Place>,
    folders: Vec<Folder>,
    settings: Vec<SettingsCopy>,
    /// Files whose changes reach the user in another way.
    passed_over: Vec<Stored>,
    pub(crate) projects: Vec<Project>,
    #[serde(skip)]
    home: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Folder {
    private: Stored,
    /// With none, it is temporary.
    real: Option<Stored>,
    before: Listing,
}

#[derive(Serialize, Deserialize)]
struct SettingsCopy {
    private: Stored,
    real: Stored,
    keys: Keys,
    before: Value,
    copied: Option<Listed>,
}

impl HomeNotes {
    pub fn begin(home: &OwnFolder, user: &Environment, places: Vec<Place>) -> io::Result<Self> {
        home.write(FILE, "")?;
        let started = home.join(FILE).metadata()?.modified()?;
        home.unlink(FILE)?;
        let (temp, home) = (Stored(user.temp_folder()), home.path().to_owned());
        let (folders, settings, passed_over, projects) = Default::default();
        let places = places.into_iter().map(Place::resolved).collect();
        Ok(Self { started, temp, places, folders, settings, passed_over, projects, home })
    }

    /// Has what is changed in the folder `private` judged as if it were in `real`.
    pub fn stand_for(&mut self, private: &Path, real: &Path) {
        self.add_folder(private, Some(Stored(files::resolved(real))));
    }

    /// All that is written in this folder is records.
    pub fn add_temporary(&mut self, private: &Path) {
        self.add_folder(private, None);
    }

    /// The copy of a settings file, which holds `value`, is compared key by key.
    pub fn add_settings(&mut self, private: &Path, real: &Path, value: &Value, keys: Keys) {
        self.pass_over(private);
        let (private, real, before) = (self.relative(private), real.into(), keys.of(value));
        self.settings.push(SettingsCopy { private, real, keys, before, copied: None });
    }

    pub fn pass_over(&mut self, private: &Path) {
        self.passed_over.push(self.relative(private));
    }

    /// With `lists_new_names`, the receipt names the hidden entries that appear at its top.
    pub fn add_project(&mut self, root: &Path, lists_new_names: bool) {
        self.projects.push(Project::at(root, lists_new_names));
    }

    /// Call it once the home is furnished.
    pub fn finish(&mut self) -> io::Result<()> {
        let passed_over = self.passed_over();
        for folder in &mut self.folders {
            let top = self.home.join(&*folder.private);
            let entries = walkdir::WalkDir::new(&top).follow_root_links(false).min_depth(1);
            // What can't be listed now counts as new, and so is asked about.
            let listed = entries
                .into_iter()
                .filter_entry(|it| !passed_over.iter().any(|path| path == it.path()))
                .flatten()
                .filter_map(|entry| {
                    let name = entry.path().strip_prefix(&top).ok()?.into();
                    Some((name, Listed::of(entry.path(), &entry.metadata().ok()?)))
                });
            folder.before = listed.collect();
        }
        for copy in &mut self.settings {
            let path = self.home.join(&*copy.private);
            copy.copied = files::look(&path)?.map(|found| Listed::of(&path, &found));
        }
        self.save()
    }

    pub(crate) fn read(home: &Path) -> io::Result<Option<Self>> {
        let notes = files::load_json(&home.join(FILE))?;
        Ok(notes.map(|notes| Self { home: home.to_owned(), ..notes }))
    }

    pub(crate) fn remove(&self) -> io::Result<()> {
        OwnFolder::open(&self.home)?.unlink(FILE)
    }

    /// For a home of which only the `needed` paths are to stay. Returns them all.
    pub(crate) fn narrow_to(&mut self, mut needed: Vec<PathBuf>) -> io::Result<Vec<PathBuf>> {
        for Folder { private, before, .. } in &mut self.folders {
            // Otherwise the next try would take all the rest for deleted.
            let top = self.home.join(&**private);
            before.retain(|(name, _)| needed.contains(&top.join(&**name)));
        }
        self.save()?;
        needed.extend(self.settings.iter().map(|copy| self.home.join(&*copy.private)));
        needed.push(self.home.join(FILE));
        Ok(needed)
    }

    pub(crate) fn rules(&self, table: &Table) -> Rules {
        let mut rules = Rules::new(table, &self.places);
        self.folders.iter().flat_map(|it| &it.real).for_each(|real| rules.add_shared(real));
        rules
    }

    pub(crate) fn roots(&self) -> Vec<Root<'_>> {
        let roots = self.folders.iter().map(|Folder { private, real, before }| Root {
            private: self.home.join(&**private),
            path: real.as_ref().unwrap_or(&self.temp).to_path_buf(),
            started: self.started,
            is_temporary: real.is_none(),
            before: Some(before),
            passed_over: self.passed_over(),
        });
        roots.collect()
    }

    /// Each private folder with its real one. An installer writes their paths down.
    pub(crate) fn renames(&self) -> impl Iterator<Item = (String, String)> {
        let text = |path: &Path| Some(path.to_str()?.to_owned());
        let folders = self.folders.iter();
        folders
            .filter_map(move |it| text(&self.home.join(&*it.private)).zip(text(it.real.as_ref()?)))
    }

    /// Each real settings file, with what was changed in its copy.
    pub(crate) fn edits(&self) -> io::Result<Vec<(&Path, Vec<KeyEdit>)>> {
        let mut all = Vec::new();
        for SettingsCopy { private, real, keys, before, copied } in &self.settings {
            let copy = self.home.join(&**private);
            let found = files::look(&copy)?
                .filter(|it| Some(Listed::of(&copy, it)) != *copied && it.is_file());
            // One that no longer parses is of no use to its agent either.
            if found.is_some()
                && let Some(now) = edits::parse(&copy, &fs_err::read(&copy)?)
            {
                all.push((&**real, edits::between(before, &keys.of(&now))));
            }
        }
        all.retain(|(_, edits)| !edits.is_empty());
        Ok(all)
    }

    /// One folder may be inside another, and is scanned by itself.
    fn passed_over(&self) -> Vec<PathBuf> {
        let all = self.passed_over.iter().chain(self.folders.iter().map(|folder| &folder.private));
        all.map(|private| self.home.join(&**private)).collect()
    }

    fn add_folder(&mut self, private: &Path, real: Option<Stored>) {
        let private = self.relative(private);
        if !self.folders.iter().any(|known| known.private == private) {
            self.folders.push(Folder { private, real, before: Listing::default() });
        }
    }

    fn relative(&self, private: &Path) -> Stored {
        private.strip_prefix(&self.home).unwrap_or(private).into()
    }

    fn save(&self) -> io::Result<()> {
        OwnFolder::open(&self.home)?.write(FILE, serde_json::to_vec(self)?)
    }
}
