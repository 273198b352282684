//! `held`, and the questions that `run` asks: changes that wait for the user.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use engine::Held;
use engine::config::ConfigFile;
use engine::socket::Connection;
use model::text::counted;
use model::{Error, HeldChange, PathNote, Receipt, Request, Result};
use os::files::resolved;

use super::args::HeldCommand;
use super::output::{self, Output, confirm, note, table};

const SHOWN_LINES: usize = 24;

pub async fn held(
    mut engine: Connection,
    command: Option<HeldCommand>,
    out: Output,
) -> Result<ExitCode> {
    let all: Vec<HeldChange> = engine.call(Request::HeldList {}).await?;
    let (request, done) = match command {
        None => {
            tell_of_lost(engine.call(Request::HeldLost {}).await?);
            let notes: Vec<_> =
                all.into_iter().map(|it| PathNote::new(it.path, it.reason)).collect();
            let row = |note: &PathNote| [note.path.display().to_string(), note.reason.clone()];
            return out.result(&notes, || table(notes.iter().map(row)));
        }
        Some(HeldCommand::Diff { paths }) => {
            let mut diffs = Vec::new();
            for HeldChange { id, path, .. } in named(all, &paths)? {
                let diff: String = engine.call(Request::HeldDiff { id }).await?;
                diffs.push(serde_json::json!({"path": path, "diff": diff}));
            }
            let field =
                |diff: &serde_json::Value, name| diff[name].as_str().unwrap_or_default().to_owned();
            let shown = |diff| format!("{}\n{}\n", field(diff, "path"), field(diff, "diff"));
            return out.result(&diffs, || diffs.iter().map(shown).collect());
        }
        Some(HeldCommand::Keep { paths }) => {
            (Request::HeldKeep { ids: ids(named(all, &paths)?) }, None)
        }
        Some(HeldCommand::Discard { paths, always }) => {
            let named = named(all, &paths)?;
            named.iter().for_each(|it| note(&format!("{} ({})", it.reason, it.path.display())));
            let ids = ids(named);
            let changes = counted(ids.len(), "change", "changes");
            if !ids.is_empty() && confirm(&format!("Discard {changes}?"), false) == Some(false) {
                return Ok(ExitCode::FAILURE);
            }
            (
                Request::HeldDiscard { ids, always: Some(always) },
                Some(format!("Discarded {changes}.\n")),
            )
        }
    };
    let receipt: Receipt = engine.call(request).await?;
    out.result(&receipt, || done.unwrap_or_else(|| output::remarks(&receipt)))?;
    Ok(report_failures(&receipt))
}

fn ids(changes: Vec<HeldChange>) -> Vec<String> {
    changes.into_iter().map(|change| change.id).collect()
}

/// Those at, below or around the paths. With no path, all.
fn named(mut all: Vec<HeldChange>, paths: &[PathBuf]) -> Result<Vec<HeldChange>> {
    // A link that is itself held is not followed, but those on the way to it are.
    let spellings = |path: &Path| {
        let own =
            path.parent().zip(path.file_name()).map(|(folder, name)| resolved(folder).join(name));
        own.into_iter().chain([resolved(path)]).collect::<Vec<_>>()
    };
    let fits = |change: &HeldChange, path: &Path| {
        let tops = change.also.iter().chain([&change.path]);
        let held: Vec<_> = tops.flat_map(|top| spellings(top)).collect();
        spellings(path)
            .iter()
            .any(|path| held.iter().any(|it| it.starts_with(path) || path.starts_with(it)))
    };
    let paths: Vec<_> = paths.iter().map(std::path::absolute).collect::<std::io::Result<_>>()?;
    if let Some(path) = paths.iter().find(|path| !all.iter().any(|change| fits(change, path))) {
        return Err(Error::not_found(format!(
            "Nothing is waiting at {}. See `sennight held`.",
            path.display()
        )));
    }
    all.retain(|change| paths.is_empty() || paths.iter().any(|path| fits(change, path)));
    Ok(all)
}

fn report_failures(receipt: &Receipt) -> ExitCode {
    receipt
        .failed
        .iter()
        .for_each(|failed| note(&format!("{}: {}", failed.path.display(), failed.reason)));
    output::exit_code(receipt.failed.is_empty())
}

pub fn tell_of_lost(count: usize) {
    if count > 0 {
        let changes = counted(
            count,
            "change that was waiting for you was",
            "changes that were waiting for you were",
        );
        note(&format!("sennight: {changes} lost at a logout, a restart or a disk clean-up."));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Keep,
    Discard,
    Always,
    Later,
}

/// On a terminal, asks about each change that the space left. What gets no answer stays held.
pub fn review(held: &Held, settings: &Path, receipt: &mut Receipt) {
    if receipt.held.is_empty()
        || !std::io::stdin().is_terminal()
        || !std::io::stderr().is_terminal()
    {
        return;
    }
    let mut for_all = None;
    let own: Vec<_> =
        held.list().into_iter().filter(|change| change.space == receipt.space).collect();
    for (number, change) in own.iter().enumerate() {
        let ids = std::slice::from_ref(&change.id);
        let settled =
            match for_all.unwrap_or_else(|| ask(held, change, own.len() - number, &mut for_all)) {
                Answer::Keep => held.keep_all(ids),
                Answer::Discard => held.discard_all(ids),
                Answer::Always => (ConfigFile::new(settings.to_owned()).always_discard(held, ids))
                    .and_then(|()| held.discard_all(ids)),
                Answer::Later => continue,
            };
        match settled {
            Ok(settled) => {
                report_failures(&settled);
                receipt.kept.extend(settled.kept);
            }
            Err(error) => note(&format!("sennight: {error}")),
        }
    }
    held.list_on(receipt);
}

fn ask(held: &Held, change: &HeldChange, left: usize, for_all: &mut Option<Answer>) -> Answer {
    note(&format!("\n{} ({})", change.reason, change.path.display()));
    let diff = held.diff(&change.id).unwrap_or_default();
    diff.lines().take(SHOWN_LINES).for_each(|line| note(&format!("  {line}")));
    if diff.lines().count() > SHOWN_LINES {
        note("  …");
    }
    let (always, key) =
        if change.may_always_discard { (", always discard here", "a/") } else { ("", "") };
    let all = if left > 1 { format!(" K or D for all {left}.") } else { String::new() };
    loop {
        // What was typed for the command, or before the question was shown, is no answer.
        #[cfg(unix)]
        // SAFETY: it takes no pointer.
        unsafe {
            libc::tcflush(libc::STDIN_FILENO, libc::TCIFLUSH)
        };
        let line = output::ask_for_line(&format!(
            "Keep, discard{always}, or decide later?{all} [k/d/{key}L] "
        ));
        return match line.trim() {
            // The terminal has gone, or Ctrl-D was pressed.
            _ if line.is_empty() => *for_all.insert(Answer::Later),
            "k" | "keep" => Answer::Keep,
            "d" | "discard" => Answer::Discard,
            "a" | "always" if change.may_always_discard => Answer::Always,
            "K" => *for_all.insert(Answer::Keep),
            "D" => *for_all.insert(Answer::Discard),
            "" | "l" | "L" | "later" => Answer::Later,
            _ => continue,
        };
    }
}
