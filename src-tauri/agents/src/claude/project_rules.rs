//! Claude Code saves "don't ask again" in the project, whatever its home is, and the rule quotes
//! the command. Such a rule is moved to the private settings, where it lasts as long as the space.
//!
//! A rule is this home's if, when it first appeared, it fitted a call that one of this home's
//! sessions was waiting on, and none that the user's own were. Any other rule is the user's.
//! Only terminals and `run` are watched: in a chat we answer "once", so no rule is ever saved.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use home::settings::{self, Dialect};
use home::{Outcome, Pace, Reconciler, project_roots};
use model::{PathOutcome, Receipt};
use os::change::{OnReceipt, OwnFolder, UsersFile};
use os::environment::Environment;
use os::files;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::open_calls;
use super::recipe::RECIPE;

pub const NOTES: &str = "approvals.json";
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
        let found = UsersFile::read(file).ok()?;
        let text =
            found.exists().then(|| String::from_utf8(found.bytes().into())).transpose().ok()?;
        Some(Self { text, had_folder: files::parent(file).exists(), appeared: BTreeMap::new() })
    }

    fn put_back(&self, home: &OwnFolder, file: &UsersFile, reason: &str) -> io::Result<()> {
        match &self.text {
            Some(text) => file.replace(text.as_bytes(), OnReceipt::Listed(home, reason)),
            None => file.remove(!self.had_folder, OnReceipt::Listed(home, reason)),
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

impl Reconciler for Projects {
    fn pace(&mut self, home: &OwnFolder) -> Pace {
        let _ = self.note_running_sessions(home);
        let any_session = Self::sessions_folder(home.path()).join("*");
        let paths = self.settings_files().into_iter().chain([any_session]);
        Pace::OnChange(paths.flat_map(|path| [files::parent(&path).to_owned(), path]).collect())
    }

    fn tend(&mut self, home: &OwnFolder) -> Outcome {
        let mut outcome = Outcome::Settled;
        for file in self.settings_files() {
            if !matches!(self.take_back(home, &file), Ok(Outcome::Settled)) {
                outcome = Outcome::Unfinished;
            }
        }
        outcome
    }

    fn finish(&mut self, home: &OwnFolder, receipt: &mut Receipt) -> Vec<PathBuf> {
        let mut needed = Vec::new();
        let mut check = |file: &Path, done: io::Result<()>| {
            if let Err(error) = done {
                receipt
                    .fail(file, format!("this chat's approvals are still in it: {}", error.kind()));
                // What tells this home's rules from the user's.
                needed =
                    vec![home.join(NOTES), RECIPE.private_folder(home.path()).join("projects")];
            }
        };
        for file in self.settings_files() {
            check(&file, self.take_back(home, &file).map(drop));
        }
        if let Some((file, before)) = self.git_ignore.as_ref().filter(|_| self.took_a_rule) {
            check(file, take_back_ignore_line(home, file, before));
        }
        needed
    }
}

impl Projects {
    pub fn start(home: &OwnFolder, user: &Environment, real: &Path) -> io::Result<Self> {
        let ignore = user.folder("XDG_CONFIG_HOME", ".config").join("git/ignore");
        let git_ignore = Before::of(&ignore).map(|before| (ignore, before));
        let projects =
            Self { real: real.into(), before: BTreeMap::new(), git_ignore, took_a_rule: false };
        home.create_folder(Self::sessions_folder(home.path()))?;
        projects.save(home).map(|()| projects)
    }

    /// `None` for a home whose projects are not watched.
    pub fn of(home: &OwnFolder) -> Option<Self> {
        serde_json::from_slice(&home.read(NOTES).ok()?).ok()
    }

    fn save(&self, home: &OwnFolder) -> io::Result<()> {
        home.write(NOTES, serde_json::to_vec(self)?)
    }

    /// Each Claude Code notes its working folder here as it starts.
    fn sessions_folder(home: &Path) -> PathBuf {
        RECIPE.private_folder(home).join("sessions")
    }

    fn settings_files(&self) -> Vec<PathBuf> {
        self.before.keys().cloned().collect()
    }

    pub fn note(&mut self, home: &OwnFolder, work: &Path) -> io::Result<()> {
        let known = self.before.len();
        for file in project_roots(work).into_iter().map(|root| root.join(LOCAL_SETTINGS)) {
            if let Some(before) = Before::of(&file) {
                self.before.entry(file).or_insert(before);
            }
        }
        if self.before.len() > known { self.save(home) } else { Ok(()) }
    }

    /// Notes the projects that a terminal has moved to.
    fn note_running_sessions(&mut self, home: &OwnFolder) -> io::Result<()> {
        let folder = Self::sessions_folder(home.path());
        for name in files::names(&folder) {
            let session = parse(&home.read(folder.join(name)).unwrap_or_default());
            if let Some(work) = session.unwrap_or_default()["cwd"].as_str() {
                self.note(home, Path::new(work))?;
            }
        }
        Ok(())
    }

    /// `Unfinished` while the file has a new rule that no transcript explains yet.
    fn take_back(&mut self, home: &OwnFolder, path: &Path) -> io::Result<Outcome> {
        let (Some(before), true) = (self.before.get_mut(path), path.exists()) else {
            return Ok(Outcome::Settled);
        };
        let _turn = os::turn::take(files::parent(path));
        let file = UsersFile::read(path)?;
        let Some(mut now) = parse(file.bytes()) else { return Ok(Outcome::Settled) };
        let old = parse(before.text.as_deref().unwrap_or_default().as_bytes()).unwrap_or_default();
        let saved = files::modified(path).unwrap_or_else(SystemTime::now);
        let private = RECIPE.private_folder(home.path());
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
                    |folder| open_calls::at(folder, appeared).iter().any(|c| c.explains(text));
                if fits(&private) {
                    if !fits(&self.real) {
                        taken.push((list, rule.clone()));
                        return false;
                    }
                    let reason = "a new rule in it may come from this chat, or be your own";
                    home.note(PathOutcome::OnDisk, path, reason);
                }
                left.insert(text.to_owned(), appeared);
                true
            });
        }
        let outcome = if left.is_empty() { Outcome::Settled } else { Outcome::Unfinished };
        let is_news = !taken.is_empty() || left != before.appeared;
        if !taken.is_empty() {
            let reason = "an approval that was given in this chat was taken back";
            if without_empties(&now) == without_empties(&old) {
                before.put_back(home, &file, reason)?;
            } else {
                file.replace(format!("{now:#}\n").as_bytes(), OnReceipt::Listed(home, reason))?;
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

fn allow_privately(home: &OwnFolder, folder: &Path, taken: Vec<(&str, Value)>) -> io::Result<()> {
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
fn take_back_ignore_line(home: &OwnFolder, path: &Path, before: &Before) -> io::Result<()> {
    let file = UsersFile::read(path)?;
    let added = file.bytes().strip_prefix(before.text.as_deref().unwrap_or_default().as_bytes());
    if added.is_some_and(|added| added.trim_ascii() == IGNORED.as_bytes()) {
        before.put_back(home, &file, "the line that an approval added was taken out of it")?;
    }
    Ok(())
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

fn parse(bytes: &[u8]) -> Option<Value> {
    settings::parse_json(&settings::decode(bytes), Dialect::Json).ok()
}
