//! Commands on other programs' chats.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use engine::socket::Connection;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use model::text::counted;
use model::{
    EarlierChat, EarlierFilter, EarlierList, Error, ForgetPlan, PathNote, Receipt, Request, Result,
};
use serde::Serialize;

use super::output::{Output, confirm, note, table};

/// Of the files that match and are no chat's, this many are named one by one.
const NAMED: usize = 20;

#[derive(Args, Debug)]
pub struct Filter {
    /// Only chats idle for longer than this, such as 12h, 30d or 8w
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<SignedDuration>,
    /// Only this agent's chats
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only chats that worked in this folder, or below it
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(Args, Debug)]
#[command(group(ArgGroup::new("which").args(["ids", "matching", "older_than", "agent", "dir"]).required(true).multiple(true)))]
pub struct Forget {
    /// Their ids, or the start of each
    #[arg(value_name = "ID", conflicts_with_all = ["matching", "older_than", "agent", "dir"])]
    ids: Vec<String>,
    /// Every chat that `earlier TEXT` finds, saved ones too
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = not_blank)]
    matching: Option<String>,
    #[command(flatten)]
    filter: Filter,
    /// Show what would go, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

fn age(text: &str) -> Result<SignedDuration, &'static str> {
    let units = [('h', 1), ('d', 24), ('w', 7 * 24)];
    let hours = units.into_iter().find_map(|(unit, hours)| {
        Some(i64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * hours)
    });
    hours.map(SignedDuration::from_hours).ok_or("give hours, days or weeks, such as 12h, 30d or 8w")
}

/// An unset variable in a script must not choose every chat.
fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

async fn find(
    engine: &mut Connection,
    text: Option<String>,
    filter: Filter,
    skip_open: bool,
) -> Result<EarlierList> {
    let Filter { older_than, agent, dir } = filter;
    let folder =
        dir.map(|dir| os::files::real(&dir).or_else(|_| std::path::absolute(dir))).transpose()?;
    let before = older_than.map(|age| Timestamp::now() - age);
    let (saved, filter) = (Some(text.is_some()), Some(EarlierFilter { agent, folder, before }));
    let skip_open = Some(skip_open);
    engine.call(Request::EarlierList { text, limit: None, skip_open, saved, filter }).await
}

pub async fn list(
    mut engine: Connection,
    text: Option<String>,
    filter: Filter,
    out: Output,
) -> Result<ExitCode> {
    let found =
        find(&mut engine, text.filter(|text| !text.trim().is_empty()), filter, true).await?;
    for file in &found.unreadable {
        note(&format!("Could not read {}: {}", file.path.display(), file.reason));
    }
    for file in found.elsewhere.iter().take(NAMED) {
        note(&format!("Also in {}: {}", file.path.display(), file.reason));
    }
    if let Some(more @ 1..) = found.elsewhere.len().checked_sub(NAMED) {
        note(&format!("Also in {}.", counted(more, "more file", "more files")));
    }
    out.result(&found.chats, || rows(&found.chats))
}

fn rows(chats: &[EarlierChat]) -> String {
    let zone = TimeZone::system();
    let row = |chat: &EarlierChat| {
        let when = chat.last_activity.to_zoned_datetime(zone.clone()).strftime("%F %R").to_string();
        let title = if chat.saved { format!("(saved) {}", chat.title) } else { chat.title.clone() };
        [chat.id.clone(), chat.agent.clone(), when, title]
    };
    table(&chats.iter().map(row).collect::<Vec<_>>())
}

pub async fn forget(mut engine: Connection, options: Forget, out: Output) -> Result<ExitCode> {
    let Forget { mut ids, matching, filter, dry_run, yes } = options;
    let asks = !yes && std::io::stdin().is_terminal();
    let mut beyond = Vec::new();
    if ids.is_empty() {
        if !(yes || dry_run || asks) {
            return Err(Error::invalid(
                "Nothing was erased. With no terminal to ask on, add --yes, or --dry-run to see \
                 what would go.",
            ));
        }
        let found = find(&mut engine, matching.clone(), filter, false).await?;
        beyond = out_of_reach(&found);
        ids = found.chats.into_iter().map(|chat| chat.id).collect();
    }
    if dry_run || asks && !ids.is_empty() {
        let mut plan: ForgetPlan = engine.call(Request::ForgetPlan { ids: ids.clone() }).await?;
        beyond.retain(|file| plan.erases.iter().all(|goes| !file.path.starts_with(&goes.path)));
        plan.stays.append(&mut beyond);
        if dry_run {
            return out.result(&DryRun::of(&plan), || preview(&plan) + "Nothing was erased.\n");
        }
        ids = agreed(plan)?;
    }
    let mut receipt: Receipt = engine.call(Request::Forget { ids }).await?;
    // Erasing a chat can take its part of a shared file with it, so the search is made again.
    if matching.is_some() {
        let everywhere = Filter { older_than: None, agent: None, dir: None };
        beyond = out_of_reach(&find(&mut engine, matching, everywhere, false).await?);
    }
    beyond.retain(|file| {
        receipt.kept.iter().chain(&receipt.failed).all(|noted| noted.path != file.path)
    });
    receipt.kept.append(&mut beyond);
    out.receipt(&receipt)
}

fn out_of_reach(found: &EarlierList) -> Vec<PathNote> {
    let elsewhere = found.elsewhere.iter().map(|PathNote { path, reason, .. }| {
        PathNote::new(path, format!("the text is in {reason}, and not known to be any chat's"))
    });
    let unreadable = found.unreadable.iter().map(|PathNote { path, reason, .. }| {
        PathNote::new(path, format!("it could not be read: {reason}"))
    });
    elsewhere.chain(unreadable).collect()
}

fn preview(plan: &ForgetPlan) -> String {
    let line = |verb: &str, place: &PathNote| {
        format!("{verb} {}: {}\n", place.path.display(), place.reason)
    };
    let erases = plan.erases.iter().map(|place| line("Erase", place));
    let mut text: String =
        erases.chain(plan.stays.iter().map(|place| line("Keep", place))).collect();
    text +=
        &format!("{} would go:\n{}", counted(plan.chats.len(), "chat", "chats"), rows(&plan.chats));
    if !plan.copies.is_empty() {
        text += &format!("Continued in Sennight:\n{}", rows(&plan.copies));
    }
    text
}

/// The ids that the user agrees to erase.
fn agreed(mut plan: ForgetPlan) -> Result<Vec<String>> {
    preview(&plan).lines().for_each(note);
    let what = match &plan.chats[..] {
        [chat] => format!("\"{}\"", chat.title),
        chats => format!("these {} chats", chats.len()),
    };
    if confirm(&format!("Erase {what} for good?"), false) != Some(true) {
        return Err(Error::failed("Nothing was erased."));
    }
    let copies = counted(plan.copies.len(), "continued copy", "continued copies");
    if !plan.copies.is_empty() && confirm(&format!("And the {copies}?"), false) == Some(true) {
        plan.chats.append(&mut plan.copies);
    }
    Ok(plan.chats.into_iter().map(|chat| chat.id).collect())
}

/// The receipt that there would be, with each path and not a count of the files in it.
#[derive(Serialize)]
struct DryRun<'a> {
    #[serde(flatten)]
    receipt: Receipt,
    erases: &'a [PathNote],
    copies: Vec<&'a str>,
}

impl<'a> DryRun<'a> {
    fn of(plan: &'a ForgetPlan) -> Self {
        let ids =
            |chats: &'a [EarlierChat]| Vec::from_iter(chats.iter().map(|chat| chat.id.as_str()));
        let (chats, files, kept) = (plan.chats.len(), plan.erases.len(), plan.stays.clone());
        let receipt = Receipt { chats, files, kept, ..Receipt::new(ids(&plan.chats).join(" ")) };
        Self { receipt, erases: &plan.erases, copies: ids(&plan.copies) }
    }
}
