//! Reads, watches and edits config.toml. A mistake in it leaves the last good settings in force.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use model::{Context, Error, Result};
use notify::{RecommendedWatcher, RecursiveMode, Watcher};
use os::change::{OnReceipt, UsersFile};
use parking_lot::Mutex;
use toml_edit::{DocumentMut, InlineTable, Item, Table, TableLike, Value, value};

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
    guessed: bool,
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

    /// Fails if the file has a mistake now.
    pub fn load_if_sound(&self) -> Result<Config> {
        let Loaded { config, problem, .. } = self.load();
        problem.map_or(Ok(config), |problem| Err(Error::failed(problem)))
    }

    /// The last good settings. Fails if there have been none, where the defaults would be a guess.
    pub fn load_if_known(&self) -> Result<Config> {
        let Loaded { config, problem, guessed } = self.load();
        problem.filter(|_| guessed).map_or(Ok(config), |problem| Err(Error::failed(problem)))
    }

    /// Such as "Claude Code", or the name itself if no profile has it any more.
    pub fn title_of(&self, name: &str) -> String {
        self.profile(name).as_ref().map_or(name, agents::title).to_owned()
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
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                let path = self.path.display();
                Err(Error::invalid(format!("{path} is not UTF-8 text. Save it again as UTF-8.")))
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

    pub fn set(&self, changes: &[(&str, Option<Value>)]) -> Result<()> {
        self.edit(|document| {
            for (key, new) in changes {
                new.iter().for_each(|new| put(document.as_table_mut(), key, new.clone()));
            }
            Ok(())
        })
    }

    pub fn set_local(&self, model: &model::LocalModel) -> Result<()> {
        self.edit(|document| {
            let table = document.entry("local").or_insert(Table::new().into()).as_table_like_mut();
            let table = table.ok_or_else(|| Error::invalid("`local` is not a table."))?;
            put(table, "url", model.url().into());
            put(table, "model", model.name.as_str().into());
            Ok(())
        })
    }

    /// Gives the folder a table if it has none. A key with no value is taken out.
    pub fn set_folder(&self, dir: &Path, changes: &[(&str, Option<Value>)]) -> Result<()> {
        self.edit(|document| {
            let table = table_in(document, "folders", key_for(dir)?)?;
            for (key, new) in changes {
                match new {
                    Some(new) => put(table, key, new.clone()),
                    None => drop(table.remove(key)),
                }
            }
            Ok(())
        })
    }

    pub fn remove_folder(&self, dir: &Path) -> Result<()> {
        self.edit(|document| {
            remove_table(document, "folders", key_for(dir)?)
                .ok_or_else(|| Error::not_found(format!("{} has no settings.", dir.display())))
        })
    }

    pub fn check_unused(&self, name: &str) -> Result<()> {
        match self.profile(name) {
            Ok(_) => Err(Error::invalid(format!("There is already an agent named \"{name}\"."))),
            Err(_) => Ok(()),
        }
    }

    pub fn add_agent(&self, profile: &Profile) -> Result<()> {
        self.check_unused(&profile.name)?;
        let list = |words: &[String]| value(words.iter().collect::<toml_edit::Array>());
        self.edit(|document| {
            let table = table_in(document, "agents", &profile.name)?;
            table.insert("command", list(&profile.command));
            if !profile.env.is_empty() {
                table.insert("env", value(profile.env.iter().collect::<InlineTable>()));
            }
            if let Some(variable) = &profile.home_env {
                table.insert("home_env", value(variable));
            }
            if !profile.share.is_empty() {
                table.insert("share", list(&profile.share));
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
            remove_table(document, "agents", name).ok_or_else(|| {
                Error::invalid(format!("\"{name}\" is built in, and has no profile to remove."))
            })?;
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

fn key_for(dir: &Path) -> Result<&str> {
    dir.to_str().ok_or_else(|| Error::invalid(format!("{} is not valid UTF-8.", dir.display())))
}

/// The comments around an old value stay.
fn put(table: &mut dyn TableLike, key: &str, mut new: Value) {
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        None => drop(table.insert(key, Item::Value(new))),
    }
}

/// `[section.name]`, which is made if it is missing.
fn table_in<'a>(
    document: &'a mut DocumentMut,
    section: &str,
    name: &str,
) -> Result<&'a mut dyn TableLike> {
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let all = document.entry(section).or_insert(implicit.into());
    let empty = if all.is_table() { Table::new().into() } else { value(InlineTable::new()) };
    let table = all.as_table_like_mut().map(|all| all.entry(name).or_insert(empty));
    let table = table.and_then(Item::as_table_like_mut);
    table.ok_or_else(|| Error::invalid(format!("{section}.{name} is not a table.")))
}

fn remove_table(document: &mut DocumentMut, section: &str, name: &str) -> Option<()> {
    let removed = document.get_mut(section)?.as_table_like_mut()?.remove(name)?;
    // Comments above the table may be about anything, so they stay.
    let above = removed.as_table().and_then(|table| table.decor().prefix()?.as_str());
    if let Some(comments) = above.filter(|text| text.contains('#')) {
        let rest = document.trailing().as_str().unwrap_or_default();
        document.set_trailing(format!("{comments}{rest}"));
    }
    Some(())
}
