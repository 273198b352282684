//! Claude Code saves "don't ask again" in the project, whatever its home is, and the rule quotes
//! the command. Such a rule is moved to the private settings, where it lasts as long as the space.
//!
//! A rule is this home's if it is new since the project was first seen, and if it fits a tool
//! call that one of this home's chats was waiting on. Any other rule is the user's.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::credentials::Outcome;
use super::{files, settings};
use crate::Result;
use crate::purge::backstop;

const NOTES: &str = "projects.json";
const LOCAL_SETTINGS: &str = ".claude/settings.local.json";
const LISTS: [&str; 2] = ["allow", "additionalDirectories"];
/// The tool doesn't wait for its rule to be saved, so a quick one can finish first.
const SAVING: Duration = Duration::from_secs(5);

/// A project's local settings, as they were before any chat of this home.
#[derive(Serialize, Deserialize)]
struct Before {
    text: Option<String>,
    had_folder: bool,
}

pub struct Projects {
    home: PathBuf,
    /// By the path of the settings file.
    before: BTreeMap<PathBuf, Before>,
}

impl Projects {
    pub fn of(home: &Path) -> Self {
        let notes = fs_err::read(home.join(NOTES)).unwrap_or_default();
        Self { home: home.to_owned(), before: serde_json::from_slice(&notes).unwrap_or_default() }
    }

    /// Starts afresh, since the user may have added rules while no agent of this home ran.
    pub fn forget(home: &Path) -> Result<()> {
        Ok(files::unlink(&home.join(NOTES))?)
    }

    /// Each Claude Code notes its working folder here as it starts.
    pub fn sessions_folder(home: &Path) -> PathBuf {
        super::agent_folder(home, "claude").join("sessions")
    }

    pub fn settings_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.before.keys()
    }

    pub fn note(&mut self, work: &Path) -> Result<()> {
        let known = self.before.len();
        for root in roots(work) {
            let file = root.join(LOCAL_SETTINGS);
            let text = fs_err::read_to_string(&file).ok();
            let had_folder = files::parent(&file).exists();
            // One that can't be read can't be put back either.
            if text.is_some() || !file.exists() {
                self.before.entry(file).or_insert(Before { text, had_folder });
            }
        }
        if self.before.len() > known {
            files::write_private(&self.home.join(NOTES), &serde_json::to_vec(&self.before)?)?;
        }
        Ok(())
    }

    /// Notes the projects that a terminal has moved to.
    pub fn note_running_sessions(&mut self) -> Result<()> {
        let folder = Self::sessions_folder(&self.home);
        for name in files::names(&folder) {
            let session = read_json(&folder.join(name)).unwrap_or_default();
            if let Some(work) = session["cwd"].as_str() {
                self.note(Path::new(work))?;
            }
        }
        Ok(())
    }

    /// `Unfinished` while the file has a new rule that no transcript explains yet.
    pub fn take_back(&self, file: &Path) -> Result<Outcome> {
        let (Some(before), true) = (self.before.get(file), file.exists()) else {
            return Ok(Outcome::Settled);
        };
        let _turn = files::lock_folder(files::parent(file));
        let Some(mut now) = read_json(file) else { return Ok(Outcome::Settled) };
        let old =
            settings::parse_json(before.text.as_deref().unwrap_or_default()).unwrap_or_default();
        let saved = files::modified(file).unwrap_or_else(SystemTime::now);
        let mut calls = None;
        let (mut taken, mut outcome) = (Vec::new(), Outcome::Settled);
        for list in LISTS {
            let known = old["permissions"][list].as_array().cloned().unwrap_or_default();
            let Some(Value::Array(rules)) = now.pointer_mut(&format!("/permissions/{list}")) else {
                continue;
            };
            rules.retain(|rule| {
                let Some(text) = rule.as_str().filter(|_| !known.contains(rule)) else {
                    return true;
                };
                let calls = calls.get_or_insert_with(|| calls_open_at(&self.home, saved));
                let ours = calls.iter().any(|call| call.explains(text));
                if ours {
                    taken.push((list, rule.clone()));
                } else {
                    outcome = Outcome::Unfinished;
                }
                !ours
            });
        }
        if !taken.is_empty() {
            // With the RAM folder full, the agent will merely ask again.
            let _ = self.allow_privately(taken);
            restore(file, before, &old, &now)?;
        }
        Ok(outcome)
    }

    fn allow_privately(&self, taken: Vec<(&str, Value)>) -> Result<()> {
        let file = super::agent_folder(&self.home, "claude").join("settings.json");
        let mut private = read_json(&file).unwrap_or_else(|| json!({}));
        for (list, rule) in taken {
            let mut rules = private["permissions"][list].as_array().cloned().unwrap_or_default();
            rules.push(rule);
            settings::set(&mut private, &["permissions", list], rules.into());
        }
        Ok(files::write_private(&file, &serde_json::to_vec_pretty(&private)?)?)
    }
}

/// What tells this home's rules from the user's.
pub fn evidence(home: &Path) -> [PathBuf; 2] {
    [home.join(NOTES), super::agent_folder(home, "claude").join("projects")]
}

fn restore(file: &Path, before: &Before, old: &Value, now: &Value) -> Result<()> {
    let text = match &before.text {
        _ if without_empties(now) != without_empties(old) => {
            serde_json::to_string_pretty(now)? + "\n"
        }
        Some(text) => text.clone(),
        None => return Ok(backstop::remove_emptied_settings(file, !before.had_folder)?),
    };
    Ok(files::write_users(file, text.as_bytes(), SystemTime::now())?)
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

/// The folders that Claude Code may take for the project: the working folder, its repository,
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

fn read_json(file: &Path) -> Option<Value> {
    settings::parse_json(&fs_err::read_to_string(file).ok()?).ok()
}

struct ToolCall {
    tool: String,
    /// Each text of its input, reduced to its words.
    input: String,
}

impl ToolCall {
    /// Rules look like `Bash(npm test *)`, `WebFetch(domain:a.org)`, `Read(//etc/**)`, `mcp__a__b`
    /// or a folder's path. Quoting and wildcards differ from the call's, so only words count.
    fn explains(&self, rule: &str) -> bool {
        match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, content)) => {
                let content = words(content.strip_prefix("domain:").unwrap_or(content));
                let about_files = ["Read", "Edit"].contains(&tool);
                (tool == self.tool || about_files) && self.input.contains(&content)
            }
            None if Path::new(rule).is_absolute() => self.input.contains(&words(rule)),
            None => self.tool == rule || self.tool.starts_with(&format!("{rule}__")),
        }
    }
}

fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(String::from(" "), |joined, word| joined + word + " ")
}

/// The calls that had no result yet at `time`. An approval falls between a call and its result.
fn calls_open_at(home: &Path, time: SystemTime) -> Vec<ToolCall> {
    let transcripts = walkdir::WalkDir::new(super::agent_folder(home, "claude").join("projects"));
    let lines = (transcripts.into_iter().flatten())
        .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "jsonl"))
        .filter_map(|entry| std::fs::File::open(entry.path()).ok())
        .flat_map(|file| BufReader::new(file).lines().map_while(std::io::Result::ok));
    let since =
        time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().saturating_sub(SAVING);
    let since = since.as_secs().cast_signed();
    let mut calls = BTreeMap::new();
    for line in lines.filter(|line| line.contains("\"tool_use")) {
        let record: Value = serde_json::from_str(&line).unwrap_or_default();
        let written = record["timestamp"].as_str().and_then(|at| at.parse::<Timestamp>().ok());
        for block in record["message"]["content"].as_array().into_iter().flatten() {
            if let (Some(tool), Some(input)) = (block["name"].as_str(), block["input"].as_object())
            {
                let input = input.values().filter_map(Value::as_str).map(words).collect();
                calls.insert(block["id"].to_string(), ToolCall { tool: tool.to_owned(), input });
            } else if written.is_some_and(|written| written.as_second() < since) {
                calls.remove(&block["tool_use_id"].to_string());
            }
        }
    }
    calls.into_values().collect()
}
