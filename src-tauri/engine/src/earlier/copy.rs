//! Copies a transcript into a private home, so that the agent can go on with it there.
//!
//! The copy gets an id of its own. Nothing that later goes by that id, such as the purge's
//! backstop, can then reach the original.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::json;
use uuid::Uuid;

use super::folders::{Agent, Kind};
use super::index::Source;
use super::json::{Object, decode};
use super::lines::Lines;
use super::transcript::Segment;
use crate::Result;

/// Claude Code ends a longer folder name with a hash of its own.
const MAX_CLAUDE_SLUG: usize = 200;

/// The copy's id, or `None` for a format that today's agent cannot load from a file.
pub fn copy(
    source: &Source,
    bases: &[Segment],
    home: &Path,
    work: &Path,
) -> Result<Option<String>> {
    let old = source.summary.id.as_str();
    // With an id of the same length, the byte offsets that Codex records stay right.
    if source.kind != Kind::Lines || old.len() != 36 || Uuid::try_parse(old).is_err() {
        return Ok(None);
    }
    // Codex finds a chat's day folder from the time that its id begins with.
    let kept = if source.agent == Agent::Codex { 15 } else { 0 };
    let new = format!("{}{}", &old[..kept], &Uuid::new_v4().to_string()[kept..]);
    let copier = Copier { agent: source.agent, old, new: &new };
    let work = resolved(work)?;
    let loadable = match source.agent {
        Agent::Claude => copier.claude(&source.path, home, &work)?,
        Agent::Codex => copier.codex(source, bases, home)?,
        Agent::Gemini => copier.gemini(source, home, &work)?,
        Agent::OpenCode => false,
    };
    Ok(loadable.then_some(new))
}

/// The working folder as the agent will see it.
fn resolved(work: &Path) -> Result<PathBuf> {
    Ok(if cfg!(windows) { std::path::absolute(work)? } else { fs_err::canonicalize(work)? })
}

struct Copier<'a> {
    agent: Agent,
    old: &'a str,
    new: &'a str,
}

impl Copier<'_> {
    fn claude(&self, from: &Path, home: &Path, work: &Path) -> Result<bool> {
        let slug = crate::home::claude_slug(work);
        let to = home.join("projects").join(&slug).join(format!("{}.jsonl", self.new));
        Ok(slug.len() <= MAX_CLAUDE_SLUG && self.lines(from, u64::MAX, &to)?)
    }

    fn codex(&self, source: &Source, bases: &[Segment], home: &Path) -> Result<bool> {
        let mut loadable = false;
        for (from, length) in bases.iter().chain([&(source.path.clone(), u64::MAX)]) {
            let name = from.file_name().unwrap_or_default().to_string_lossy();
            let day = name.strip_prefix("rollout-").and_then(|rest| rest.get(..10));
            let Some(day) = day.filter(|day| day.parse::<jiff::civil::Date>().is_ok()) else {
                return Ok(false);
            };
            let folder = home.join("sessions").join(day.split('-').collect::<PathBuf>());
            loadable |=
                self.lines(from, *length, &folder.join(name.replace(self.old, self.new)))?;
        }
        Ok(loadable)
    }

    /// Gemini CLI adopts any project folder whose marker names its working folder.
    fn gemini(&self, source: &Source, home: &Path, work: &Path) -> Result<bool> {
        let work = work.to_string_lossy();
        let registry = std::fs::read(home.join("projects.json")).unwrap_or_default();
        let registry = decode(&registry);
        let known = Object::parse(&registry).unwrap_or_default().object("projects").get(&work);
        let project = home.join("tmp").join(known.non_empty().as_deref().unwrap_or("continued"));
        // Not this minute: the agent would take the file for a new session's.
        let name = format!("session-2000-01-01T00-00-{}.jsonl", &self.new[..8]);
        let to = project.join("chats").join(name);
        if !self.lines(&source.path, u64::MAX, &to)? {
            return Ok(false);
        }
        fs_err::write(project.join(".project_root"), work.as_bytes())?;
        // At start, the agent deletes sessions that have been idle for a month.
        let touch = json!({"$set": {"lastUpdated": Timestamp::now()}});
        writeln!(fs_err::OpenOptions::new().append(true).open(to)?, "{touch}")?;
        Ok(true)
    }

    /// Copies the whole lines in the first `length` bytes. Returns whether the agent would find
    /// history in them.
    fn lines(&self, from: &Path, length: u64, to: &Path) -> Result<bool> {
        let from = fs_err::File::open(from)?;
        fs_err::create_dir_all(to.parent().unwrap_or(to))?;
        let mut to = BufWriter::new(fs_err::File::create_new(to)?);
        // In quotes, so that paths to the original's side files still lead there.
        let (old, new) = (format!("\"{}\"", self.old), format!("\"{}\"", self.new));
        let mut loadable = false;
        let mut lines = Lines::new(from.file(), 0..length)?;
        while let Some(line) = lines.read()? {
            let text = decode(line.bytes);
            if line.is_cut() || !line.ended && Object::parse(&text).is_none() {
                continue;
            }
            loadable = loadable || Object::parse(&text).is_some_and(|r| self.is_history(&r));
            to.write_all(text.replace(&old, &new).as_bytes())?;
            to.write_all(if line.ended { b"" } else { b"\n" })?;
        }
        to.flush()?;
        Ok(loadable)
    }

    fn is_history(&self, record: &Object) -> bool {
        let kind = record.text("type");
        match self.agent {
            Agent::Claude => {
                kind == "user"
                    && !record.get("uuid").is_null()
                    && !record.get("isSidechain").is_true()
            }
            Agent::Codex => kind == "response_item",
            Agent::Gemini | Agent::OpenCode => kind == "user" && !record.get("id").is_null(),
        }
    }
}
