//! Reads, watches and edits config.toml. A mistake in it leaves the last good settings in force.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use model::{Context, Error, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use os::change::{OnReceipt, UsersFile};
use parking_lot::Mutex;
use toml_edit::{DocumentMut, Item, Table, value};

use super::{Config, Profile};

pub struct ConfigFile {
    path: PathBuf,
    last_good: Mutex<Option<Config>>,
    editing: Mutex<()>,
}

#[derive(PartialEq)]
pub struct Loaded {
    pub config: Config,
    pub problem: Option<String>,
    /// The file has been broken since the start, so `config` is only the defaults.
    pub guessed: bool,
}

impl ConfigFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, last_good: Mutex::default(), editing: Mutex::default() }
    }

    /// Reads the file each time, so a command straight after a save needn't wait for the watcher.
    pub fn load(&self) -> Loaded {
        let mut last_good = self.last_good.lock();
        let parsed = self.read().and_then(|text| self.parse(&text));
        let problem = parsed.map(|config| *last_good = Some(config)).err();
        Loaded {
            config: last_good.clone().unwrap_or_default(),
            problem: problem.map(|error| error.message),
            guessed: last_good.is_none(),
        }
    }

    pub fn profile(&self, name: &str) -> Result<Profile> {
        let Loaded { config, problem, .. } = self.load();
        let profiles = config.profiles();
        if let Some(profile) = profiles.iter().find(|profile| profile.name == name) {
            return Ok(profile.clone());
        }
        let names: Vec<_> = profiles.iter().map(|profile| profile.name.as_str()).collect();
        let advice = problem.unwrap_or_else(|| format!("Others go in {}.", self.path.display()));
        Err(Error::not_found(format!(
            "There is no agent named \"{name}\". The agents are {}. {advice}",
            names.join(", ")
        )))
    }

    fn read(&self) -> Result<String> {
        match fs_err::read_to_string(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                // With the defaults, a prompt could go to another agent than the user chose.
                let is_dangling = |path: &&Path| path.is_symlink() && !path.exists();
                self.path.ancestors().find(is_dangling).map_or(Ok(String::new()), |link| {
                    let why = format!("{} is a link to something that is missing.", link.display());
                    Err(Error::invalid(why))
                })
            }
            read => Ok(read?),
        }
    }

    fn parse(&self, text: &str) -> Result<Config> {
        Config::parse(text).map_err(|at| Error::invalid(format!("{}, {at}", self.path.display())))
    }

    /// The file itself, where the path is a link into the user's dotfiles.
    fn target(&self) -> PathBuf {
        self.path.canonicalize().unwrap_or_else(|_| self.path.clone())
    }

    /// Watches folders rather than the file, since editors save by renaming over it.
    pub fn watch(&self, changed: impl Fn() + Send + 'static) -> Result<RecommendedWatcher> {
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if !event.is_ok_and(|event| event.kind.is_access()) {
                    changed();
                }
            })?;
        for folder in [&self.path, &self.target()].into_iter().filter_map(|path| path.parent()) {
            os::change::create_folder(folder)?;
            watcher.watch(folder, RecursiveMode::NonRecursive)?;
        }
        Ok(watcher)
    }

    pub fn set(&self, changes: &[(&str, Option<toml_edit::Value>)]) -> Result<()> {
        self.edit(|document| {
            for (key, new) in changes {
                let Some(mut new) = new.clone() else { continue };
                if let Some(old) = document.get(key).and_then(Item::as_value) {
                    *new.decor_mut() = old.decor().clone();
                }
                document[key] = Item::Value(new);
            }
            Ok(())
        })
    }

    pub fn add_agent(&self, profile: &Profile) -> Result<()> {
        if self.profile(&profile.name).is_ok() {
            return Err(Error::invalid(format!(
                "There is already an agent named \"{}\".",
                profile.name
            )));
        }
        let list = |words: &[String]| value(words.iter().collect::<toml_edit::Array>());
        let mut table = Table::new();
        table["command"] = list(&profile.command);
        if let Some(variable) = &profile.home_env {
            table["home_env"] = value(variable);
        }
        if !profile.share.is_empty() {
            table["share"] = list(&profile.share);
        }
        self.edit(|document| {
            let mut section = Table::new();
            section.set_implicit(true);
            if let Some(agents) =
                document.entry("agents").or_insert(section.into()).as_table_like_mut()
            {
                agents.insert(&profile.name, table.into());
            }
            Ok(())
        })
    }

    /// Has changes at the paths of these held ones be discarded unasked from now on.
    pub fn always_discard(&self, held: &changes::Held, ids: &[String]) -> Result<()> {
        let tops: Vec<_> = ids.iter().map(|id| held.tops_of(id)).collect::<Result<_>>()?;
        self.edit(|document| {
            let list = document.entry("always_discard").or_insert(value(toml_edit::Array::new()));
            if let Some(list) = list.as_array_mut() {
                list.extend(tops.iter().flatten().filter_map(|top| top.to_str()));
            }
            Ok(())
        })
    }

    pub fn remove_agent(&self, name: &str) -> Result<()> {
        self.edit(|document| {
            let agents = document.get_mut("agents").and_then(Item::as_table_like_mut);
            let removed = agents.and_then(|agents| agents.remove(name)).ok_or_else(|| {
                Error::invalid(format!("\"{name}\" is built in, and has no profile to remove."))
            })?;
            // Comments above the table may be about anything, so they stay.
            let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
            if let Some(comments) = above.filter(|text| text.contains('#')) {
                let rest = document.trailing().as_str().unwrap_or_default();
                document.set_trailing(format!("{comments}{rest}"));
            }
            if document.get("default_agent").and_then(Item::as_str) == Some(name) {
                document.remove("default_agent");
            }
            Ok(())
        })
    }

    /// Keeps the user's comments, and never writes over a broken file or writes a broken one.
    fn edit(&self, change: impl FnOnce(&mut DocumentMut) -> Result<()>) -> Result<()> {
        let _editing = self.editing.lock();
        let file = UsersFile::read(&self.path)
            .context(format!("Could not read {}", self.path.display()))?;
        let before = self.read()?;
        self.parse(&before)?;
        let mut document: DocumentMut =
            before.parse().map_err(|error| Error::invalid(format!("{error}")))?;
        change(&mut document)?;
        let after = document.to_string();
        self.parse(&after)?;
        file.replace(after.as_bytes(), OnReceipt::NotNeeded)
            .context(format!("Could not save {}", self.path.display()))
    }
}
