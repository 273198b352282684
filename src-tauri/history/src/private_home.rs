//! The agent's own records of one of Sennight's saved chats. They hold more than our history does,
//! such as the files that were attached.

use std::path::Path;
use std::sync::Arc;

use os::environment::Environment;

use super::contract::Folder;
use super::forget::{History, holdings_of};
use super::holdings::{Holding, Holdings};
use super::index::{Changes, Index};
use super::job::Job;
use super::search::{Query, search};

/// The variables by which an agent finds its records in the private `home`. `variable` is the one
/// that leads it to its folder there, and its value.
pub fn private_home_variables(home: &Path, variable: (&str, &Path)) -> Environment {
    let homes = ["HOME", "USERPROFILE", "TMPDIR"].map(|name| (name, home));
    homes.into_iter().chain([variable]).collect()
}

pub fn holdings_in_private_home(
    agent: &'static dyn History,
    home: &Path,
    variable: (&str, &Path),
) -> Holdings {
    let user = private_home_variables(home, variable);
    let folders = Folder::all(agent, &Arc::new(user)).into_iter().map(Arc::new);
    let mut index = Index::new(folders.collect());
    index.rescan(&mut Changes::default());
    let folders = Vec::from_iter(index.folders.iter().map(|folder| (agent, folder.clone())));
    holdings_of(&folders, &Vec::from_iter(index.sources().cloned()), index.unreadable())
}

/// A snippet of a match in any chat there. What was only copied from the user is in no chat.
pub fn match_in_private_home(mut holdings: Holdings, query: &Query) -> Option<String> {
    // A database is slow to open, and what was said in a transcript it only repeats.
    if !query.is_distinctive && holdings.all.iter().any(|one| one.what == Holding::TRANSCRIPT) {
        holdings.all.retain(|one| !one.is_database());
    }
    let found = search(&holdings, query, |_| true, &Job::default());
    found.chats.into_values().next().map(|found| found.snippet)
}
