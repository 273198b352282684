//! What the list shows of a file, read from its two ends.

use std::fs::File;
use std::path::Path;
use std::sync::LazyLock;

use model::{Entry, Error, Result};
use regex::bytes::Regex;

use crate::contract::{Folder, Kind, Summary, Transcripts};
use crate::disk::{is_compressed, stream};
use crate::item::title;
use crate::json::{Object, decode, is_unfinished};
use crate::lines::{Lines, backwards, read_span};
use crate::{marker, prompts, sqlite};

/// No line that starts past this is read in search of the first prompt.
const HEAD: u64 = 1 << 20;
/// The ends that are tried in turn until one holds a whole record with a time. A chat's
/// name is looked for there too.
const TAILS: [u64; 2] = [64 << 10, 4 << 20];
/// Where the first records have no time, only so many of the last are asked for one.
const UNDATED_LINES: usize = 4;

/// Why a file is not listed. [`super::Index::unreadable`] tells of all such files at once.
pub const NEW_FORMAT: &str = "its format has changed";

/// The sessions in one file. A file in which nothing has been said yet has none.
pub fn summarize(folder: &Folder, kind: Kind, path: &Path, length: u64) -> Result<Vec<Summary>> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let agent = folder.agent;
    let mut blank = Summary { id: stem.to_string(), ..Summary::default() };
    if let Some(names) = folder.below_tree(path) {
        agent.note_path(path, &names, &mut blank);
    }
    let summary = match kind {
        Kind::Lines => of_lines(agent, path, length, blank)?,
        Kind::Document | Kind::Header => agent.session_at(path, blank)?,
        Kind::Database => return of_database(agent, path),
        Kind::Prompts => return Ok(prompts::sessions(path, &blank)),
        Kind::Names => None,
        Kind::Misplaced if has_a_speaker(&read_span(File::open(path)?, 0..HEAD)?) => {
            return Err(Error::failed(NEW_FORMAT));
        }
        Kind::Misplaced => None,
        Kind::Marker => {
            let name = Some("Partly forgotten chat".to_owned());
            let noted = |id| Summary { id, name: name.clone(), ..Summary::default() };
            return Ok(marker::read(path).into_keys().map(noted).collect());
        }
    };
    Ok(summary.into_iter().collect())
}

fn of_lines(
    agent: &dyn Transcripts,
    path: &Path,
    length: u64,
    mut summary: Summary,
) -> Result<Option<Summary>> {
    let mut lines = Lines::new(stream(path)?, 0..u64::MAX);
    let (mut records, mut rubbish, mut spoken) = (0, false, false);
    let (mut was_answered, mut is_familiar, mut is_dated) = (false, false, false);
    // It stands in for the first prompt in a chat that has only slash or shell commands.
    let mut command = None;
    while let Some(line) = lines.read()? {
        let text = decode(line.bytes);
        if let Some(record) = Object::parse(&text) {
            agent.note_header(&record, records == 0, &mut summary);
            records += 1;
            is_dated = is_dated || agent.time_of(&record).is_some();
            was_answered = was_answered || !spoken && has_a_speaker(line.bytes);
            is_familiar |= !record.any(&["type", "sessionId", "role", "id"]).is_null();
            for item in agent.items(&record) {
                spoken = true;
                match item.into_entry() {
                    Entry::Notice { text } if text.starts_with(['/', '!']) => {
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
    if !spoken && (was_answered || records > 1 && !is_familiar) {
        return Err(Error::failed(NEW_FORMAT));
    }
    if !(spoken || agent.writes_on_first_turn() && records > 0) {
        return Ok(None);
    }
    summary.opening = summary.opening.or(command);
    // Its end could only be reached by unpacking it all, so the file's own time stands in.
    if is_compressed(path) {
        return Ok(Some(summary));
    }
    let file = File::open(path)?;
    for size in TAILS {
        let tail = read_span(&file, length.saturating_sub(size)..length)?;
        summary.name = agent.name_in(&tail).or(summary.name);
        summary.is_named_by_user = agent.is_named_by_user(&tail);
        let mut last = backwards(&tail).take(if is_dated { usize::MAX } else { UNDATED_LINES });
        let time = last.find_map(|line| agent.time_of(&Object::parse(&decode(line))?));
        summary.last_activity = time.max(summary.last_activity);
        if time.is_some() || size >= length || !is_dated {
            break;
        }
    }
    Ok(Some(summary))
}

/// Whether a model speaks in these records, by the names that formats give it.
pub fn has_a_speaker(records: &[u8]) -> bool {
    static SPEAKER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#""(?:role|type|kind|author|speaker|from)": ?"(?:assistant|agent)"|"role": ?"model""#;
        Regex::new(pattern).expect("a valid pattern")
    });
    SPEAKER.is_match(records)
}

fn of_database(agent: &dyn Transcripts, path: &Path) -> Result<Vec<Summary>> {
    let database = sqlite::open_to_read(path)?;
    // A database that is being created has no tables yet.
    if sqlite::tables(&database)?.is_empty() {
        Ok(Vec::new())
    } else {
        agent.sessions_in(&database)
    }
}
