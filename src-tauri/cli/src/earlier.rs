//! Lists and searches other programs' chats.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use engine::socket::Connection;
use jiff::{SignedDuration, Timestamp};
use model::text::counted;
use model::{AgentInfo, EarlierFilter, EarlierList, Error, Request, Result, Settings};

use super::erasing::{Watched, row};
use super::output::{Output, note, table};
use super::stores;

/// Of the files that match and are no chat's, this many are named one by one.
const NAMED: usize = 20;

#[derive(Args, Debug)]
pub struct Filter {
    /// Only chats idle for longer than this, such as 12h, 30d or 8w
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<SignedDuration>,
    /// Only this agent's chats, or this account's
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only chats that worked in this folder, or below it
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

impl Filter {
    pub fn resolved(self) -> Result<EarlierFilter> {
        let Self { older_than, agent, dir } = self;
        // A client's folder may have been deleted already.
        let folder = crate::absolute(dir)?.map(|dir| os::files::resolved(&dir));
        let folder = folder.map(|folder| folder.components().collect());
        Ok(EarlierFilter { agent, folder, before: older_than.map(|age| Timestamp::now() - age) })
    }
}

/// A name that found nothing may be a typo. One that did may be of an agent since removed.
pub async fn check_agent(
    engine: &mut Watched,
    filter: &EarlierFilter,
    found: &EarlierList,
) -> Result<()> {
    let is_odd = |name: &&String| found.total == 0 && !found.agents.contains(*name);
    let Some(name) = filter.agent.as_ref().filter(is_odd) else { return Ok(()) };
    let settings: Settings = engine.call(Request::SettingsGet {}).await?;
    let accounts = found.stores.iter().filter_map(|store| store.account.clone());
    let mut names = BTreeSet::from_iter(settings.tools.into_keys().chain(accounts));
    let added: Vec<AgentInfo> = engine.call(Request::AgentList {}).await?;
    names.extend(added.into_iter().map(|agent| agent.name));
    if names.contains(name) {
        return Ok(());
    }
    let names = Vec::from_iter(names).join(", ");
    Err(Error::invalid(format!("There is no agent named \"{name}\". The agents are {names}.")))
}

fn age(text: &str) -> Result<SignedDuration, &'static str> {
    let units = [('h', 1), ('d', 24), ('w', 7 * 24)];
    let hours = units.into_iter().find_map(|(unit, hours)| {
        Some(i64::from(text.strip_suffix(unit)?.parse::<u16>().ok()?) * hours)
    });
    hours.map(SignedDuration::from_hours).ok_or("give hours, days or weeks, such as 12h, 30d or 8w")
}

pub async fn list(
    engine: Connection,
    text: Option<String>,
    filter: Filter,
    out: Output,
) -> Result<ExitCode> {
    let text = text.filter(|text| !text.trim().is_empty());
    let (mut engine, wanted) = (Watched::new(engine)?, filter.resolved()?);
    let (saved, filter, skip_open) = (Some(text.is_some()), Some(wanted.clone()), Some(true));
    let request =
        Request::EarlierList { text, whole_words: None, limit: None, skip_open, saved, filter };
    let found: EarlierList = engine.call(request).await?;
    check_agent(&mut engine, &wanted, &found).await?;
    stores::note_unreadable(&found.unreadable);
    for file in found.elsewhere.iter().take(NAMED) {
        note(&format!("Also in {}: {}", file.path.display(), file.reason));
    }
    if let Some(more @ 1..) = found.elsewhere.len().checked_sub(NAMED) {
        note(&format!("Also in {}.", counted(more, "more file", "more files")));
    }
    if found.total == 0 && !out.json {
        let text = format!("Nothing was found{}.\n", stores::among(&found.stores));
        (text + &stores::not_read(&found.passed_over)).lines().for_each(note);
    }
    let dated = |chat| {
        let [id, agent, when, title] = row(chat);
        [id, agent, when, super::cleanup::date(chat), title]
    };
    out.result(&found.chats, || table(found.chats.iter().map(dated)))
}
