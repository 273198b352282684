//! Erases other programs' chats, and the saved ones that are chosen with them.

use std::collections::{BTreeSet, HashMap};
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use engine::socket::Connection;
use jiff::Timestamp;
use model::text::counted;
use model::{
    Blocked, Context, EarlierChat, EarlierFilter, EarlierList, Error, ForgetPlan, PathNote,
    Receipt, Request, Result,
};
use serde_json::json;

use super::earlier::{Filter, check_agent};
use super::erasing::{self, Answer, Watched};
use super::output::{Output, note, remarks};
use super::stores;

#[derive(Args, Debug)]
#[command(group(ArgGroup::new("which").args(["ids", "matching", "older_than", "agent", "dir"]).required(true).multiple(true)))]
pub struct Forget {
    /// Their ids, or the start of each
    #[arg(value_name = "ID", conflicts_with_all = ["matching", "older_than", "agent", "dir"])]
    ids: Vec<String>,
    /// Every chat that has this text as whole words, saved ones too
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = not_blank)]
    matching: Option<String>,
    /// Match the text inside longer words too, as `earlier TEXT` does
    #[arg(long, requires = "matching")]
    substring: bool,
    #[command(flatten)]
    filter: Filter,
    /// With --dir, leave the saved chats there, and what the agents have named after the folder
    #[arg(long, requires = "dir", conflicts_with = "matching")]
    only_earlier: bool,
    /// Leave out this chat
    #[arg(long, value_name = "ID", conflicts_with = "ids")]
    except: Vec<String>,
    /// Erase a chat even if the page that it was shared on can't be taken down
    #[arg(long)]
    leave_shared: bool,
    /// Also save the receipt, which holds no chat text
    #[arg(long, value_name = "FILE", conflicts_with = "dry_run")]
    receipt: Option<PathBuf>,
    /// Show what would go, and erase nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

/// An unset variable in a script must not choose every chat.
fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("it is empty") } else { Ok(text.to_owned()) }
}

/// What is to go.
#[derive(Default)]
struct Chosen {
    ids: Vec<String>,
    /// What the agents have named after it goes too.
    dir: Option<PathBuf>,
    agent: Option<String>,
    by_age: Option<bool>,
    found: HashMap<String, EarlierChat>,
    /// The files that match and that no chat will take with it.
    beyond: Vec<PathNote>,
}

pub async fn forget(engine: Connection, options: Forget, out: Output) -> Result<ExitCode> {
    let Forget { ids, matching, substring, filter, only_earlier, except, dry_run, yes, .. } =
        options;
    let (mut engine, filter) = (Watched::new(engine)?, filter.resolved()?);
    let asks = !yes && std::io::stdin().is_terminal();
    let mut chosen = Chosen { ids, ..Chosen::default() };
    let search = |filter, whole_words, saved| Request::EarlierList {
        text: matching.clone(),
        whole_words: Some(whole_words),
        limit: None,
        skip_open: None,
        saved: Some(saved),
        filter: Some(filter),
    };
    let mut no_match = None;
    if chosen.ids.is_empty() {
        if !(yes || dry_run || asks) {
            return Err(Error::invalid(
                "Nothing was erased. With no terminal to ask on, add --yes, or --dry-run to see \
                 what would go.",
            ));
        }
        let is_whole_folder = matching.is_none() && filter.before.is_none() && !only_earlier;
        (chosen.dir, chosen.agent) =
            (filter.folder.clone().filter(|_| is_whole_folder), filter.agent.clone());
        chosen.by_age = Some(matching.is_none() && filter.folder.is_none());
        let saved = matching.is_some() || chosen.dir.is_some();
        let mut found: EarlierList = engine.call(search(filter.clone(), !substring, saved)).await?;
        check_agent(&mut engine, &filter, &found).await?;
        no_match = (found.total == 0).then(|| nothing_matched(&filter, &found));
        // A routine clean-up by age must not fail on the chats that it could never take.
        if chosen.by_age == Some(true) && filter.agent.is_none() {
            let read_only = found.chats.extract_if(.., |chat| chat.read_only.is_some());
            BTreeSet::from_iter(read_only.filter_map(|it| it.read_only))
                .iter()
                .for_each(|it| note(it));
        }
        if matching.is_some() && !substring {
            let parts: EarlierList = engine.call(search(filter, false, true)).await?;
            if let Some(more @ 1..) = parts.total.checked_sub(found.total) {
                let chats = counted(more, "chat has", "chats have");
                note(&format!(
                    "{chats} the text only inside a longer word. --substring takes those too."
                ));
            }
        }
        chosen.beyond = out_of_reach(&found);
        chosen.ids = found.chats.iter().map(|chat| chat.id.clone()).collect();
        erasing::except(&mut chosen.ids, &except)?;
        chosen.found = found.chats.into_iter().map(|chat| (chat.id.clone(), chat)).collect();
    }
    if dry_run {
        let plan = chosen.plan(&mut engine).await?;
        let preview = match no_match.filter(|_| plan.erases.is_empty()) {
            Some(no_match) => no_match + &erasing::staying(&plan.blocked, &plan.stays),
            None => chosen.preview(&plan),
        };
        return out.result(&dry_run_of(&plan), || preview + "Nothing was erased.\n");
    }
    if asks {
        chosen.agree(&mut engine).await?;
    }
    // First, so that a path that can't be written is no surprise.
    let file = options.receipt.as_deref().map(os::change::overwrite_chosen).transpose();
    let file = file.context("Nothing was erased")?;
    let Chosen { ids, dir, agent, by_age, found, mut beyond } = chosen;
    let leave_shared = Some(options.leave_shared);
    let mut receipt: Receipt =
        engine.call(Request::Forget { ids, dir, agent, by_age, leave_shared }).await?;
    // Erasing a chat can take its part of a shared file with it, so the search is made again.
    if matching.is_some() {
        match engine.call(search(EarlierFilter::default(), !substring, false)).await {
            Ok(left) => beyond = out_of_reach(&left),
            Err(_) => beyond.retain(|file| file.path.exists()),
        }
        beyond.extend(named_folders(&found, matching.as_deref().unwrap_or_default()));
    }
    beyond.retain(|file| receipt.kept.iter().chain(&receipt.failed).all(|it| it.path != file.path));
    receipt.kept.append(&mut beyond);
    let status = if receipt.chats == 0 && receipt.failed.is_empty() {
        let files = counted(receipt.files, "file was", "files were");
        let done = match receipt.files {
            0 => no_match.unwrap_or_default() + "Nothing was erased.\n",
            _ => format!("There was no chat to erase, and {files} removed or edited.\n"),
        };
        out.result(&receipt, || done + &remarks(&receipt)).map(|_| ExitCode::SUCCESS)
    } else {
        out.receipt(&receipt)
    };
    if let Some(mut file) = file {
        file.write_all(model::receipt_file(&receipt, Timestamp::now())?.as_bytes())?;
    }
    status
}

impl Chosen {
    async fn plan(&self, engine: &mut Watched) -> Result<ForgetPlan> {
        let (ids, dir, agent) = (self.ids.clone(), self.dir.clone(), self.agent.clone());
        let mut plan: ForgetPlan =
            engine.call(Request::ForgetPlan { ids, dir, agent, by_age: self.by_age }).await?;
        for chat in &mut plan.chats {
            *chat = self.found.get(&chat.id).unwrap_or(chat).clone();
        }
        let stays =
            |file: &&PathNote| plan.erases.iter().all(|goes| !file.path.starts_with(&goes.path));
        plan.stays.extend(self.beyond.iter().filter(stays).cloned());
        Ok(plan)
    }

    fn preview(&self, plan: &ForgetPlan) -> String {
        let erase = |PathNote { path, reason, .. }: &PathNote| match plan.edits.contains(path) {
            true => format!("Edit {}: take out {reason}\n", path.display()),
            false => format!("Erase {}: {reason}\n", path.display()),
        };
        let folder = self.dir.as_ref().map(|dir| {
            let what = format!("The agents' folders and entries for {}", dir.display());
            erasing::item(plan.chats.len(), &what, None)
        });
        let copies =
            plan.copies.iter().map(|it| format!("Continued in Sennight: {} {}\n", it.id, it.title));
        format!(
            "{}{}{} would go. {} would be erased, and {} edited.\n{}{}{}",
            plan.erases.iter().map(erase).collect::<String>(),
            erasing::staying(&plan.blocked, &plan.stays),
            counted(plan.chats.len(), "chat", "chats"),
            counted(plan.files - plan.edits.len(), "file", "files"),
            plan.edits.len(),
            erasing::numbered(&plan.chats),
            folder.unwrap_or_default(),
            copies.collect::<String>(),
        )
    }

    /// Narrows it to what the user agrees to erase.
    async fn agree(&mut self, engine: &mut Watched) -> Result<()> {
        loop {
            let plan = self.plan(engine).await?;
            if plan.erases.is_empty() && plan.chats.is_empty() {
                let Some(Blocked { reason, .. }) = plan.blocked.first() else { return Ok(()) };
                return Err(Error::failed(format!("{reason} Nothing was erased.")));
            }
            self.preview(&plan).lines().for_each(note);
            let what = match &plan.chats[..] {
                [chat] if self.dir.is_none() => format!("\"{}\"", chat.title),
                chats if self.dir.is_none() => format!("these {} chats", chats.len()),
                _ => "all this".to_owned(),
            };
            let count = plan.chats.len() + usize::from(self.dir.is_some());
            let answer = engine.ask(&format!("Erase {what} for good?"), count, false).await?;
            let left_out =
                if let Answer::LeaveOut(positions) = answer { positions } else { Vec::new() };
            self.dir.take_if(|_| left_out.contains(&plan.chats.len()));
            let going = plan.chats.iter().enumerate().filter(|(at, _)| !left_out.contains(at));
            let blocked = plan.blocked.iter().map(|blocked| &blocked.chat);
            self.ids = going.map(|(_, chat)| chat).chain(blocked).map(|it| it.id.clone()).collect();
            if left_out.is_empty() {
                return self.agree_to_copies(engine, plan.copies).await;
            }
        }
    }

    async fn agree_to_copies(
        &mut self,
        engine: &mut Watched,
        copies: Vec<EarlierChat>,
    ) -> Result<()> {
        if !copies.is_empty() {
            erasing::numbered(&copies).lines().for_each(note);
            let what = counted(copies.len(), "continued copy", "continued copies");
            if engine.confirm(&format!("And the {what}?")).await? {
                self.ids.extend(copies.into_iter().map(|chat| chat.id));
            }
        }
        Ok(())
    }
}

fn nothing_matched(filter: &EarlierFilter, found: &EarlierList) -> String {
    let among = stores::among(&found.stores);
    let folder = filter.folder.as_ref().map(|dir| {
        let absent = if dir.exists() { "" } else { ", which does not exist" };
        format!(" that worked in {}{absent}", dir.display())
    });
    format!(
        "Nothing matched{among}{}. `sennight secrets --where` lists the folders that are read.\n",
        folder.unwrap_or_default()
    ) + &stores::not_read(&found.passed_over)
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

/// The agents name folders of their own after these, so the text is still on the disk.
fn named_folders(found: &HashMap<String, EarlierChat>, text: &str) -> Vec<PathNote> {
    let text = text.trim().to_lowercase();
    let folders = found.values().filter_map(|chat| chat.folder.as_ref());
    let is_named = |folder: &&PathBuf| {
        let below = folder.strip_prefix(std::env::home_dir().unwrap_or_default());
        below.unwrap_or(folder).to_string_lossy().to_lowercase().contains(&text)
    };
    let why = "the agents may have folders and entries that are named after it. \
               `sennight forget --dir` removes those";
    folders
        .filter(is_named)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(|it| PathNote::new(it, why))
        .collect()
}

/// The receipt that there would be, with each chat and each path.
fn dry_run_of(plan: &ForgetPlan) -> serde_json::Value {
    let ids = |chats: &[EarlierChat]| Vec::from_iter(chats.iter().map(|chat| chat.id.clone()));
    let (chats, files, kept) = (plan.chats.len(), plan.files, plan.stays.clone());
    let (space, failed) =
        (ids(&plan.chats).join(" "), plan.blocked.iter().map(Blocked::note).collect());
    let mut receipt = json!(Receipt { chats, files, kept, failed, ..Receipt::new(space) });
    (receipt["matches"], receipt["edits"]) = (json!(plan.chats), json!(plan.edits));
    (receipt["erases"], receipt["copies"]) = (json!(plan.erases), json!(ids(&plan.copies)));
    receipt
}
