//! Commands that find the secrets in chats, and overwrite them.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use clap::Args;
use engine::socket::Connection;
use model::text::counted;
use model::{
    Blocked, Error, Receipt, RedactPlan, RedactedFile, Request, Result, Secret, SecretList,
};
use serde_json::json;

use super::erasing::{self, Answer, Watched};
use super::output::{Output, exit_code, local_time, note, table};
use super::stores;

const ROTATE: &str = "What was in a chat has reached the model's provider, so rotate it first.";
const TEXT_WAS_SENT: &str = "The model's provider may keep its own copy.";
const NOWHERE: &str = "That text was found nowhere, so nothing was overwritten. \
                       `sennight secrets --where` says where it looked.\n";
/// The engine refuses far less, and says so.
const MOST_READ: u64 = 1 << 20;

#[derive(Args, Debug)]
pub struct Redact {
    /// Ids from `sennight secrets`, or `-` for the text on stdin
    #[arg(value_name = "ID", required_unless_present = "all", conflicts_with = "all")]
    ids: Vec<String>,
    /// Every secret that is found, but for the doubtful ones
    #[arg(long)]
    all: bool,
    /// Leave out this chat, or this file that is no chat's
    #[arg(long, value_name = "ID")]
    except: Vec<String>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Don't ask first
    #[arg(long, short)]
    yes: bool,
}

pub async fn list(engine: Connection, places: bool, out: Output) -> Result<ExitCode> {
    let found: SecretList = Watched::new(engine)?.call(Request::SecretList {}).await?;
    if places {
        return list_places(found, out);
    }
    stores::note_unreadable(&found.unreadable);
    let (doubtful, sure): (Vec<_>, Vec<_>) = found.secrets.iter().partition(|it| it.doubtful);
    let mut text = match stores::among(&found.stores) {
        _ if !sure.is_empty() => format!("{ROTATE}\n\n{}", rows(&sure)),
        among if among.is_empty() => "No secret was found, and no chat.\n".to_owned(),
        among => format!("No secret was found{among}.\n"),
    };
    if !doubtful.is_empty() {
        let row = |it: &&Secret| [it.id.clone(), it.line.clone().unwrap_or_default()];
        text += "\nDoubtful, and so no part of `redact --all`:\n";
        text += &table(doubtful.iter().map(row));
    }
    text += &stores::not_read(&found.passed_over);
    text += match found.secrets.is_empty() {
        true => "`sennight secrets --where` says where it looked.\n",
        false => "\n`sennight redact ID` overwrites one, and keeps its chats.\n",
    };
    out.result(&found.secrets, || text)
}

fn list_places(found: SecretList, out: Output) -> Result<ExitCode> {
    let SecretList { stores: mut read, passed_over, mut unreadable, .. } = found;
    read.retain(|store| store.path.exists());
    unreadable.extend(passed_over);
    let text = || stores::rows(&read) + &stores::not_read(&unreadable);
    out.result(&json!({"read": read, "not_read": unreadable}), text)
}

pub async fn redact(engine: Connection, options: Redact, out: Output) -> Result<ExitCode> {
    let Redact { mut ids, all, except, dry_run, yes } = options;
    let text = ids.iter().any(|id| id == "-").then(read_text).transpose()?;
    ids.retain(|id| id != "-");
    let has_terminal =
        std::io::stdin().is_terminal() || text.is_some() && std::io::stderr().is_terminal();
    let asks = !yes && !dry_run && has_terminal;
    if all && !(yes || dry_run || asks) {
        return Err(Error::invalid("With no terminal to ask on, `redact --all` needs `--yes`."));
    }
    let mut engine = Watched::new(engine)?;
    let mut secrets = Vec::new();
    if all || text.is_none() && (asks || !out.json) {
        let found: SecretList = engine.call(Request::SecretList {}).await?;
        stores::note_unreadable(&found.unreadable);
        let starts: BTreeSet<_> = ids.iter().map(String::as_str).collect();
        let is_named = |it: &Secret| (1..=it.id.len()).any(|end| starts.contains(&it.id[..end]));
        let others;
        (secrets, others) =
            found.secrets.into_iter().partition(|it| is_named(it) || all && !it.doubtful);
        if all {
            ids = secrets.iter().map(|secret| secret.id.clone()).collect();
        }
        if all && !others.is_empty() {
            let findings = counted(others.len(), "doubtful finding", "doubtful findings");
            note(&format!("This leaves {findings}, which `sennight secrets` shows."));
        }
    }
    let secrets: Vec<_> = secrets.iter().collect();
    let is_any = text.is_some() || !ids.is_empty();
    let plan = async |engine: &mut Watched, only| match is_any {
        true => {
            engine.call(Request::RedactPlan { ids: ids.clone(), text: text.clone(), only }).await
        }
        false => Ok(RedactPlan::default()),
    };
    let is_only_text = text.is_some() && ids.is_empty() && except.is_empty();
    let mut only = None;
    if !except.is_empty() {
        let mut names = ticked(&plan(&mut engine, None).await?);
        erasing::except(&mut names, &except)?;
        only = Some(names);
    }
    let mut is_agreed = !dry_run && !asks;
    while !is_agreed {
        let plan = plan(&mut engine, only.clone()).await?;
        let preview =
            if secrets.is_empty() { String::new() } else { rows(&secrets) } + &preview(&plan);
        if dry_run {
            let is_absent = is_only_text
                && plan.files.is_empty()
                && plan.blocked.is_empty()
                && plan.stays.is_empty();
            let preview =
                if is_absent { NOWHERE.into() } else { preview + "Nothing was overwritten.\n" };
            return out.result(&dry_run_of(&plan), || preview);
        }
        let mut names = ticked(&plan);
        if plan.files.is_empty() {
            only = Some(names);
            break;
        }
        preview.lines().for_each(note);
        let subject = text
            .as_ref()
            .map_or(counted(secrets.len(), "secret", "secrets"), |_| "that text".into());
        let question = format!("Overwrite {subject} there, with no backup?");
        let answer =
            engine.ask(&question, names.len() - plan.blocked.len(), text.is_some()).await?;
        match answer {
            Answer::Yes => is_agreed = true,
            Answer::LeaveOut(positions) => {
                let mut at = 0..;
                names.retain(|_| !at.next().is_some_and(|at| positions.contains(&at)));
            }
        }
        only = Some(names);
    }
    let receipt: Receipt = match is_any {
        true => engine.call(Request::Redact { ids, text, only }).await?,
        false => Receipt::default(),
    };
    out.result(&receipt, || summary(&receipt, &secrets, is_only_text))?;
    for failed in &receipt.failed {
        note(&format!("Could not redact {}: {}", failed.path.display(), failed.reason));
    }
    Ok(exit_code(receipt.failed.is_empty()))
}

fn files_of_no_chat(plan: &RedactPlan) -> impl Iterator<Item = &RedactedFile> {
    plan.files.iter().filter(|file| file.line.is_some())
}

/// In the order of the preview's numbers. The blocked chats come last, so that the receipt has them.
fn ticked(plan: &RedactPlan) -> Vec<String> {
    let files = files_of_no_chat(plan).map(|file| file.path.to_string_lossy().into_owned());
    let blocked = plan.blocked.iter().map(|blocked| blocked.chat.id.clone());
    plan.chats.iter().map(|chat| chat.id.clone()).chain(files).chain(blocked).collect()
}

fn preview(plan: &RedactPlan) -> String {
    let file = |RedactedFile { path, what, places, .. }: &RedactedFile| match places {
        0 => format!("Change {}: the freed pages of {what}\n", path.display()),
        _ => format!(
            "Change {}: {} in {what}\n",
            path.display(),
            counted(*places, "place", "places")
        ),
    };
    let loose = files_of_no_chat(plan).zip(plan.chats.len()..).map(|(file, at)| {
        erasing::item(at, &format!("No chat's: {}", file.path.display()), file.line.clone())
    });
    format!(
        "{}{}{} and {} would change.\n{}{}",
        plan.files.iter().map(file).collect::<String>(),
        erasing::staying(&plan.blocked, &plan.stays),
        counted(plan.chats.len(), "chat", "chats"),
        counted(plan.files.len(), "file", "files"),
        erasing::numbered(&plan.chats),
        loose.collect::<String>()
    )
}

/// The receipt that there would be, with each chat and each file.
fn dry_run_of(plan: &RedactPlan) -> serde_json::Value {
    let (chats, files, kept) = (plan.chats.len(), plan.files.len(), plan.stays.clone());
    let failed = plan.blocked.iter().map(Blocked::note).collect();
    let mut receipt = json!(Receipt { chats, files, kept, failed, ..Receipt::default() });
    (receipt["matches"], receipt["changes"]) = (json!(plan.chats), json!(plan.files));
    receipt
}

fn read_text() -> Result<String> {
    if std::io::stdin().is_terminal() {
        note("Paste the text, then press Enter and Ctrl+D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_READ).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|_| Error::invalid("The text to redact is not UTF-8."))
}

fn rows(secrets: &[&Secret]) -> String {
    let row = |secret: &&Secret| {
        let doubt = if secret.doubtful { ", doubtful" } else { "" };
        let label = secret.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
        [
            secret.id.clone(),
            format!("{}{label}{doubt}", secret.kind),
            secret.masked.clone(),
            secret.chats.len().to_string(),
            local_time(secret.first_seen, "%F"),
            local_time(secret.last_seen, "%F"),
            secret.revoke.clone().unwrap_or_default(),
        ]
    };
    let heading = ["ID", "KIND", "VALUE", "CHATS", "FIRST", "LAST", "REVOKE AT"].map(str::to_owned);
    let rows = table([heading].into_iter().chain(secrets.iter().map(row)));
    let seen = [None].into_iter().chain(secrets.iter().map(|secret| secret.line.as_ref()));
    let with_line = |(row, line): (&str, Option<&String>)| match line {
        Some(line) => format!("{row}\n    {line}\n"),
        None => format!("{row}\n"),
    };
    rows.lines().zip(seen).map(with_line).collect()
}

/// The secrets are listed no more, so this is the last place for the links that revoke them.
fn summary(receipt: &Receipt, secrets: &[&Secret], is_only_text: bool) -> String {
    let advice = if secrets.is_empty() { TEXT_WAS_SENT } else { ROTATE };
    let done = match receipt.files {
        0 if is_only_text && receipt.kept.is_empty() && receipt.failed.is_empty() => NOWHERE.into(),
        0 => "Nothing was overwritten.\n".to_owned(),
        files => format!(
            "Redacted {} and {}. {advice}\n",
            counted(receipt.chats, "chat", "chats"),
            counted(files, "file", "files")
        ),
    };
    let kept =
        receipt.kept.iter().map(|kept| format!("Left {}: {}\n", kept.path.display(), kept.reason));
    let to_rotate =
        if receipt.files > 0 && !secrets.is_empty() { rows(secrets) } else { String::new() };
    done + &to_rotate + &kept.collect::<String>()
}
