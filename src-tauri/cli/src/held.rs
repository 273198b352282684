//! `held`, and the questions that `run` asks: what looked like the user's work in a space.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use engine::Held;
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
            let notes: Vec<_> =
                all.into_iter().map(|it| PathNote::new(it.path, it.reason)).collect();
            let row = |note: &PathNote| [note.path.display().to_string(), note.reason.clone()];
            return out.result(&notes, || table(&notes.iter().map(row).collect::<Vec<_>>()));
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
        Some(HeldCommand::Discard { paths }) => {
            let ids = ids(named(all, &paths)?);
            let changes = counted(ids.len(), "held change", "held changes");
            if !ids.is_empty() && confirm(&format!("Discard {changes}?"), false) == Some(false) {
                return Ok(ExitCode::FAILURE);
            }
            (Request::HeldDiscard { ids }, Some(format!("Discarded {changes}.\n")))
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
        let held = spellings(&change.path);
        spellings(path)
            .iter()
            .any(|path| held.iter().any(|it| it.starts_with(path) || path.starts_with(it)))
    };
    let paths: Vec<_> = paths.iter().map(std::path::absolute).collect::<std::io::Result<_>>()?;
    if let Some(path) = paths.iter().find(|path| !all.iter().any(|change| fits(change, path))) {
        return Err(Error::not_found(format!(
            "Nothing is held at {}. See `sennight held`.",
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

/// On a terminal, asks about each change that the space left. What gets no answer stays held.
pub fn review(held: &Held, receipt: &mut Receipt) {
    if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
        return;
    }
    let mut for_all = None;
    let own: Vec<_> =
        held.list().into_iter().filter(|change| change.space == receipt.space).collect();
    for (number, change) in own.iter().enumerate() {
        let Some(keep) = for_all.or_else(|| ask(held, change, own.len() - number, &mut for_all))
        else {
            break;
        };
        if let Ok(settled) = held.settle(std::slice::from_ref(&change.id), keep) {
            report_failures(&settled);
            receipt.kept.extend(settled.kept);
        }
    }
    held.list_on(receipt);
}

/// Whether to keep it. `None`: decide later.
fn ask(held: &Held, change: &HeldChange, left: usize, for_all: &mut Option<bool>) -> Option<bool> {
    note(&format!("\n{}: {}", change.path.display(), change.reason));
    let diff = held.diff(&change.id).unwrap_or_default();
    diff.lines().take(SHOWN_LINES).for_each(|line| note(&format!("  {line}")));
    if diff.lines().count() > SHOWN_LINES {
        note("  …");
    }
    let all = if left > 1 { format!(" K or D for all {left}.") } else { String::new() };
    loop {
        match output::ask_for_line(&format!("Keep, discard, or decide later?{all} [k/d/L] ")).trim()
        {
            "k" | "keep" | "y" => return Some(true),
            "d" | "discard" | "n" => return Some(false),
            all @ ("K" | "D") => return Some(*for_all.insert(all == "K")),
            "" | "l" | "L" | "later" => return None,
            _ => {}
        }
    }
}
