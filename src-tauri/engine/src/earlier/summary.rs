//! What the list shows of a file, read from its two ends.

use std::fs::File;
use std::path::Path;

use memchr::memmem;

use super::folders::{Agent, Folder, Kind, MARKER_PREFIX};
use super::formats::{self, Summary, claude, codex, gemini, opencode, title};
use super::json::{Object, decode, is_unfinished};
use super::lines::{Lines, backwards, read_document, read_span};
use crate::model::Entry;
use crate::{Error, Result};

/// No line that starts past this is read in search of the first prompt.
const HEAD: u64 = 1 << 20;
/// The ends that are tried in turn until one holds a whole record with a time. Claude Code
/// repeats a chat's title so that it stays within the first of them.
const TAILS: [u64; 2] = [64 << 10, 4 << 20];

/// The sessions in one file. A file in which nothing has been said yet has none.
pub fn summarize(folder: &Folder, kind: Kind, path: &Path, length: u64) -> Result<Vec<Summary>> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let rollout = codex::rollout_id(path).filter(|_| folder.agent == Agent::Codex);
    let id = rollout.unwrap_or(&stem).to_owned();
    let blank = Summary { id, parent: folder.parent_by_path(path), ..Summary::default() };
    let mut summary = match kind {
        Kind::Lines => of_lines(folder.agent, path, length, blank)?,
        Kind::Document => of_document(folder.agent, path, blank)?,
        Kind::Database => return opencode::sessions_in_database(path),
        Kind::Compressed => return Err(Error::failed("compressed transcripts are not supported")),
        Kind::Names => None,
        Kind::Marker => stem.strip_prefix(MARKER_PREFIX).map(|id| Summary {
            id: id.to_owned(),
            name: Some("Partly forgotten chat".to_owned()),
            ..Summary::default()
        }),
    };
    if let (Some(summary), Agent::Gemini) = (&mut summary, folder.agent) {
        summary.folder = gemini::project_of(path);
    }
    Ok(summary.into_iter().collect())
}

fn of_lines(
    agent: Agent,
    path: &Path,
    length: u64,
    mut summary: Summary,
) -> Result<Option<Summary>> {
    let file = File::open(path)?;
    let mut lines = Lines::new(&file, 0..length)?;
    let (mut records, mut rubbish, mut spoken) = (0, false, false);
    // It stands in for the first prompt in a chat that has only slash commands.
    let mut command = None;
    while let Some(line) = lines.read()? {
        let text = decode(line.bytes);
        if let Some(record) = Object::parse(&text) {
            match agent {
                Agent::Claude => claude::note_header(&record, &mut summary),
                Agent::Codex => codex::note_header(&record, records == 0, &mut summary),
                _ => gemini::note_header(&record, records == 0, &mut summary),
            }
            records += 1;
            for item in formats::items(agent, &record) {
                spoken = true;
                match item.into_entry() {
                    Entry::Notice { text } if text.starts_with('/') => {
                        command = command.or_else(|| title(&text));
                    }
                    entry => summary.note_opening(&entry),
                }
            }
        } else {
            let half_written = (!line.ended || line.is_cut()) && is_unfinished(&text);
            rubbish |= !half_written && !text.trim().is_empty();
        }
        if summary.opening.is_some() || line.span.end > HEAD {
            spoken = true;
            break;
        }
    }
    if records == 0 && rubbish {
        return Err(Error::failed("it holds no JSON record"));
    }
    // Codex creates the file with the first turn; the others do so when they start.
    if !(spoken || agent == Agent::Codex && records > 0) {
        return Ok(None);
    }
    summary.opening = summary.opening.or(command);
    for size in TAILS {
        let tail = read_span(&file, length.saturating_sub(size)..length)?;
        summary.name = name_in(agent, &tail).or(summary.name);
        summary.last_activity = backwards(&tail).find_map(|line| {
            Object::parse(&decode(line))?.any(&["timestamp", "created_at"]).time()
        });
        if summary.last_activity.is_some() || size >= length {
            break;
        }
    }
    Ok(Some(summary))
}

fn name_in(agent: Agent, tail: &[u8]) -> Option<String> {
    let last_with = |field: &str, name: &dyn Fn(&Object) -> Option<String>| {
        let finder = memmem::Finder::new(field);
        finder.find(tail)?;
        let mut lines = backwards(tail).filter(|line| finder.find(line).is_some());
        lines.find_map(|line| name(&Object::parse(&decode(line))?))
    };
    match agent {
        Agent::Claude => (claude::TITLE_FIELDS.iter())
            .find_map(|field| last_with(field, &|record| title(&record.text(field)))),
        Agent::Gemini => last_with("\"summary\"", &gemini::name),
        Agent::Codex | Agent::OpenCode => None,
    }
}

fn of_document(agent: Agent, path: &Path, mut summary: Summary) -> Result<Option<Summary>> {
    let bytes = read_document(path)?;
    let text = decode(&bytes);
    if text.trim().is_empty() {
        return Ok(None);
    }
    let document = Object::parse(&text).ok_or_else(|| Error::failed("it is not a JSON object"))?;
    if agent == Agent::OpenCode {
        let session = opencode::session_in_file(path, &document);
        return session.map(Some).ok_or_else(|| Error::failed("it names no session"));
    }
    gemini::note_header(&document, true, &mut summary);
    summary.last_activity = document.get("lastUpdated").time();
    let items = gemini::items(&document);
    let spoken = !items.is_empty();
    items.into_iter().for_each(|item| summary.note_opening(&item.into_entry()));
    Ok(spoken.then_some(summary))
}
