//! Claude Code saves "don't ask again" in the project, whatever its home is, and the rule quotes
//! the command. Such a rule is moved to the private settings, where it lasts as long as the space.
//!
//! A rule is this home's if, when it first appeared, it fitted a call that one of this home's
//! sessions was waiting on, and none that the user's own were. Any other rule is the user's.
//! Only terminals and `run` are watched: in a chat we answer "once", so no rule is ever saved.

mod calls;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::agent_folder;
use super::credentials::Outcome;
use super::handle::Home;
use super::outside::{
    UsersFile, {self},
};
use super::settings::{
    Dialect, {self},
};

const NOTES: &str = "approvals.json";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const LISTS: [&str; 2] = ["allow", "additionalDirectories"];
/// What Claude Code adds to the global git ignore file when it saves a rule.
const IGNORED: &str = "**/.claude/settings.local.json";

/// A file of the user's, as it was before any session of this home.
#[derive(Clone, Serialize, Deserialize)]
struct Before {
    text: Option<String>,
    had_folder: bool,
    /// The file's time when each new rule was first seen. A later write doesn't make it newer.
    appeared: BTreeMap<String, SystemTime>,
}

impl Before {
    /// `None` for a file that can't be read or named, and so couldn't be put back.
    fn of(file: &Path) -> Option<Self> {
        file.to_str()?;
        let text = UsersFile::read(file).ok()?.content.map(String::from_utf8).transpose().ok()?;
        Some(Self { text, had_folder: files::parent(file).exists(), appeared: BTreeMap::new() })
    }

    fn put_back(&self, home: &Home, file: &UsersFile, reason: &str) -> io::Result<()> {
        match &self.text {
            Some(text) => file.replace(home, text.as_bytes(), SystemTime::now(), reason),
            None => file.remove(home, !self.had_folder, reason),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Projects {
    /// The user's own Claude Code folder.
    real: PathBuf,
    /// By the path of the settings file.
    before: BTreeMap<PathBuf, Before>,
    git_ignore: Option<(PathBuf, Before)>,
    took_a_rule: bool,
}

impl Projects {
    pub fn start(home: &Home, user: &Environment, real: &Path) -> io::Result<Self> {
        let ignore = user.folder("XDG_CONFIG_HOME", ".config").join("git/ignore");
        let git_ignore = Before::of(&ignore).map(|before| (ignore, before));
        let projects =
            Self { real: real.into(), before: BTreeMap::new(), git_ignore, took_a_rule: false };
        home.create_folder(Self::sessions_folder(home.path()))?;
        projects.save(home).map(|()| projects)
    }

    /// `None` for a home whose projects are not watched.
    pub fn of(home: &Home) -> Option<Self> {
        serde_json::from_slice(&home.read(NOTES).ok()?).ok()
    }

    fn save(&self, home: &Home) -> io::Result<()> {
        home.write(NOTES, serde_json::to_vec(self)?)
    }

    /// Each Claude Code notes its working folder here as it starts.
    pub fn sessions_folder(home: &Path) -> PathBuf {
        agent_folder(home, "claude").join("sessions")
    }

    pub fn settings_files(&self) -> Vec<PathBuf> {
        self.before.keys().cloned().collect()
    }

    pub fn note(&mut self, home: &Home, work: &Path) -> io::Result<()> {
        let known = self.before.len();
        for file in roots(work).into_iter().map(|root| root.join(LOCAL_SETTINGS)) {
            if let Some(before) = Before::of(&file) {
                self.before.entry(file).or_insert(before);
            }
        }
        if self.before.len() > known { self.save(home) } else { Ok(()) }
    }

    /// Notes the projects that a terminal has moved to.
    pub fn note_running_sessions(&mut self, home: &Home) -> io::Result<()> {
        let folder = Self::sessions_folder(home.path());
        for name in files::names(&folder) {
            let session = parse(&home.read(folder.join(name)).unwrap_or_default());
            if let Some(work) = session.unwrap_or_default()["cwd"].as_str() {
                self.note(home, Path::new(work))?;
            }
        }
        Ok(())
    }

    /// For when the home's processes have ended. Returns the files that could not be put right.
    pub fn finish(&mut self, home: &Home) -> Vec<(PathBuf, io::Error)> {
        let mut failures = Vec::new();
        for file in self.settings_files() {
            failures.extend(self.take_back(home, &file).err().map(|error| (file, error)));
        }
        if let Some((file, before)) = self.git_ignore.as_ref().filter(|_| self.took_a_rule) {
            let undone = take_back_ignore_line(home, file, before);
            failures.extend(undone.err().map(|error| (file.clone(), error)));
        }
        failures
    }

    /// `Unfinished` while the file has a new rule that no transcript explains yet.
    pub fn take_back(&mut self, home: &Home, path: &Path) -> io::Result<Outcome> {
        let (Some(before), true) = (self.before.get_mut(path), path.exists()) else {
            return Ok(Outcome::Settled);
        };
        let _turn = files::lock_folder(files::parent(path));
        let file = UsersFile::read(path)?;
        let Some(mut now) = parse(file.bytes()) else { return Ok(Outcome::Settled) };
        let old = parse(before.text.as_deref().unwrap_or_default().as_bytes()).unwrap_or_default();
        let saved = files::modified(path).unwrap_or_else(SystemTime::now);
        let private = agent_folder(home.path(), "claude");
        let (mut taken, mut left) = (Vec::new(), BTreeMap::new());
        for list in LISTS {
            let known = old["permissions"][list].as_array().cloned().unwrap_or_default();
            let Some(Value::Array(rules)) = now.pointer_mut(&format!("/permissions/{list}")) else {
                continue;
            };
            rules.retain(|rule| {
                let Some(text) = rule.as_str().filter(|_| !known.contains(rule)) else {
                    return true;
                };
                let appeared = before.appeared.get(text).copied().unwrap_or(saved);
                let fits =
                    |folder| calls::open_at(folder, appeared).iter().any(|c| c.explains(text));
                if fits(&private) {
                    if !fits(&self.real) {
                        taken.push((list, rule.clone()));
                        return false;
                    }
                    outside::note(home, path, "a new rule in it may be this space's, or your own");
                }
                left.insert(text.to_owned(), appeared);
                true
            });
        }
        let outcome = if left.is_empty() { Outcome::Settled } else { Outcome::Unfinished };
        let is_news = !taken.is_empty() || left != before.appeared;
        if !taken.is_empty() {
            let reason = "an approval that was given in this space was taken out of it";
            if without_empties(&now) == without_empties(&old) {
                before.put_back(home, &file, reason)?;
            } else {
                file.replace(home, format!("{now:#}\n").as_bytes(), SystemTime::now(), reason)?;
            }
            self.took_a_rule = true;
            // With the RAM folder full, the agent will merely ask again.
            let _ = allow_privately(home, &private, taken);
        }
        before.appeared = left;
        if is_news {
            let _ = self.save(home);
        }
        Ok(outcome)
    }
}

fn allow_privately(home: &Home, folder: &Path, taken: Vec<(&str, Value)>) -> io::Result<()> {
    let file = folder.join("settings.json");
    let mut private = parse(&home.read(&file).unwrap_or_default()).unwrap_or_else(|| json!({}));
    for (list, rule) in taken {
        let mut rules = private["permissions"][list].as_array().cloned().unwrap_or_default();
        rules.push(rule);
        settings::set(&mut private, &["permissions", list], rules.into());
    }
    home.write(&file, format!("{private:#}"))
}

/// Only where that line is all that has changed.
fn take_back_ignore_line(home: &Home, path: &Path, before: &Before) -> io::Result<()> {
    let file = UsersFile::read(path)?;
    let added = file.bytes().strip_prefix(before.text.as_deref().unwrap_or_default().as_bytes());
    if added.is_some_and(|added| added.trim_ascii() == IGNORED.as_bytes()) {
        before.put_back(home, &file, "the line that an approval added was taken out of it")?;
    }
    Ok(())
}

/// What tells this home's rules from the user's.
pub fn evidence(home: &Home) -> [PathBuf; 2] {
    [home.join(NOTES), agent_folder(home.path(), "claude").join("projects")]
}

fn without_empties(value: &Value) -> Option<Value> {
    match value {
        Value::Array(items) if items.is_empty() => None,
        Value::Object(object) => {
            let kept = object.iter().filter_map(|(k, v)| Some((k.clone(), without_empties(v)?)));
            Some(kept.collect::<serde_json::Map<_, _>>())
                .filter(|kept| !kept.is_empty())
                .map(Into::into)
        }
        other => Some(other.clone()),
    }
}

/// The folders that an agent may take for the project: the working folder, its repository,
/// and the main checkout of a linked worktree.
pub fn roots(work: &Path) -> Vec<PathBuf> {
    let work = work.canonicalize().unwrap_or_else(|_| work.to_owned());
    let repository = work.ancestors().find(|folder| folder.join(".git").exists());
    let main = repository.and_then(|repository| {
        let link = fs_err::read_to_string(repository.join(".git")).ok()?;
        let git = repository.join(link.strip_prefix("gitdir:")?.trim()).canonicalize().ok()?;
        Some(git.ancestors().find(|folder| folder.ends_with(".git"))?.parent()?.to_owned())
    });
    [Some(work.clone()), repository.map(Path::to_owned), main].into_iter().flatten().collect()
}

fn parse(bytes: &[u8]) -> Option<Value> {
    settings::parse_json(&settings::decode(bytes), Dialect::Json).ok()
}
