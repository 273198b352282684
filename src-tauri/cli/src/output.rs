//! Prints results, and asks questions on the terminal.

use std::io::{BufRead, BufReader, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::text::counted;
use model::{PathNote, PathOutcome, Receipt, Result, Swept};
use os::paths::{Paths, is_in_ram};
use serde::Serialize;

use super::plain::plain;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<ExitCode> {
        if self.json {
            write(&(json(value)? + "\n"))?;
        } else {
            write(&plain(&text()))?;
        }
        Ok(ExitCode::SUCCESS)
    }

    /// The words go to stderr either way.
    pub fn failure(self, error: &model::Error) {
        drop(self.result(&serde_json::json!({"error": error}), String::new));
    }

    pub fn receipt(self, receipt: &Receipt) -> Result<ExitCode> {
        self.result(receipt, || format!("{}\n{}", receipt.summary(), remarks(receipt)))?;
        Ok(report_failures(std::slice::from_ref(receipt)))
    }

    pub fn swept(self, swept: &Swept) -> Result<ExitCode> {
        self.result(swept, || {
            format!("Deleted {}.\n", counted(swept.deleted.len(), "chat", "chats"))
        })?;
        for id in &swept.failed {
            note(&format!(
                "Could not delete all of {id}. `sennight purge {id}` tries again and says why."
            ));
        }
        Ok(exit_code(swept.failed.is_empty()))
    }
}

/// JSON escapes the first 32 control characters, but not the second set, which terminals obey too.
pub fn json(value: &impl Serialize) -> Result<String> {
    let mut json = serde_json::to_string(value)?;
    while let Some(control) = json.chars().find(|letter| ('\u{7f}'..='\u{9f}').contains(letter)) {
        json = json.replace(control, &format!("\\u{:04x}", control as u32));
    }
    Ok(json)
}

pub fn exit_code(success: bool) -> ExitCode {
    if success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// For a command whose stdout is for something else. It says nothing of a clean purge.
pub fn report(receipts: &[Receipt]) -> ExitCode {
    receipts.iter().map(remarks).for_each(|lines| lines.lines().for_each(note));
    report_failures(receipts)
}

/// The receipt's lists, and what to do about the changes that wait.
pub fn remarks(receipt: &Receipt) -> String {
    let mut advice = "Decide with `sennight held keep PATH` or `sennight held discard`.".to_owned();
    if Paths::of_this_user().is_ok_and(|paths| is_in_ram(&paths.ram())) {
        advice += " What was changed in incognito waits only until you log out; a file that was \
                   moved stays.";
    }
    let advice = (!receipt.held.is_empty()).then_some(advice);
    paths_on(receipt).into_iter().chain(advice).map(|line| line + "\n").collect()
}

/// A line for each path that stayed or was changed, and for each program that had to be ended.
pub fn paths_on(receipt: &Receipt) -> Vec<String> {
    let line = |what, note: &PathNote| format!("{what}: {} ({})", note.path.display(), note.reason);
    let of = |what, outcome| receipt.notes(outcome).map(move |note| line(what, note));
    of("Still on disk", PathOutcome::OnDisk)
        .chain(of("Saved", PathOutcome::Saved))
        .chain(of("Removed", PathOutcome::Removed))
        .chain(of("Discarded", PathOutcome::Discarded))
        .chain(receipt.ended.iter().map(|name| format!("Ended {name}, which was still running.")))
        .chain(receipt.held.iter().map(|note| line("Waiting for you", note)))
        .collect()
}

pub fn failures(receipt: &Receipt) -> impl Iterator<Item = String> {
    let line =
        |note: &PathNote| format!("Could not remove {}: {}", note.path.display(), note.reason);
    receipt.failed.iter().map(line)
}

fn report_failures(receipts: &[Receipt]) -> ExitCode {
    exit_code(receipts.iter().flat_map(failures).inspect(|line| note(line)).count() == 0)
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn write(text: &str) -> Result<()> {
    let mut stdout = std::io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn note(text: &str) {
    drop(writeln!(std::io::stderr(), "{}", plain(text)));
}

/// In the user's own time zone, in the notation of `strftime`.
pub fn local_time(time: Timestamp, format: &str) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime(format).to_string()
}

/// Lines up every column but the last.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = Vec::from_iter(rows);
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] =
        std::array::from_fn(|column| if column + 1 < N { width(column) + 2 } else { 0 });
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{:width$}", cell.replace('\n', " ")));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// `None` if there is no terminal to ask on. `stdin_is_spent`: it was read for the prompt.
pub fn confirm(question: &str, stdin_is_spent: bool) -> Option<bool> {
    answer(question, stdin_is_spent).map(|line| is_yes(&line))
}

pub fn is_yes(line: &str) -> bool {
    ["y", "yes"].contains(&line)
}

/// The line that was typed at such a question, trimmed and in lower case.
pub fn answer(question: &str, stdin_is_spent: bool) -> Option<String> {
    let mut terminal: Box<dyn BufRead> = if std::io::stdin().is_terminal() {
        Box::new(std::io::stdin().lock())
    } else if stdin_is_spent && std::io::stderr().is_terminal() {
        Box::new(BufReader::new(
            std::fs::File::open(if cfg!(windows) { "CONIN$" } else { "/dev/tty" }).ok()?,
        ))
    } else {
        return None;
    };
    drop(write!(std::io::stderr(), "{} [y/N] ", plain(question)));
    let mut line = String::new();
    drop(terminal.read_line(&mut line));
    Some(line.trim().to_lowercase())
}

/// Empty if the terminal has gone.
pub fn ask_for_line(question: &str) -> String {
    drop(write!(std::io::stderr(), "{}", plain(question)));
    let mut line = String::new();
    drop(std::io::stdin().read_line(&mut line));
    line
}
