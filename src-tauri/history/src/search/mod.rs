//! Finds text in all that the agents hold of chats. There is no index: it would be one more copy.

mod query;
mod scan;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use model::PathNote;
use rayon::prelude::*;

pub use self::query::Query;
use self::scan::{Matches, Scanner};
use super::holdings::{Holding, Holdings, Owner};
use super::job::Job;

/// Up to this many chats that match are read again, only to tell whose a side file is.
const FEW: usize = 50;

#[derive(Default)]
pub struct Found {
    pub chats: HashMap<Arc<str>, Match>,
    /// The files with a match that is not known to be any chat's, each with what it is.
    pub elsewhere: Vec<PathNote>,
    pub unreadable: Vec<PathNote>,
}

pub struct Match {
    pub snippet: String,
    /// What kind of file it is in, unless that is the chat's own record.
    pub found_in: Option<&'static str>,
}

/// Gives each chat's best match: in a transcript if there is one.
pub fn search(
    holdings: &Holdings,
    query: &Query,
    is_chat: impl Fn(&str) -> bool,
    job: &Job,
) -> Found {
    let mut found = Found { unreadable: holdings.unreadable.clone(), ..Found::default() };
    let (mut elsewhere, mut named) = (BTreeMap::new(), Vec::new());
    let all = holdings.all.iter().filter(|one| query.is_distinctive || one.what != Holding::LOG);
    let (transcripts, others): (Vec<_>, _) = all.partition(|one| one.what == Holding::TRANSCRIPT);
    job.begin("Searching", transcripts.len() + others.len());
    for mut group in [transcripts, others] {
        let settled = |chat: &str| found.chats.contains_key(chat);
        group.retain(|holding| !matches!(&holding.owner, Owner::Chat(chat) if settled(chat)));
        let scan = |scanner: &mut Scanner, holding: &&Holding| match job.step() {
            true => scanner.scan(holding, settled),
            false => (Matches::new(), Ok(())),
        };
        // Each scanner warms up a copy of the patterns, so they are not made for a few files.
        let at_a_time = group.len() / (8 * rayon::current_num_threads()) + 1;
        let scanned: Vec<_> = (group.par_iter().with_min_len(at_a_time))
            .map_init(|| Scanner::new(holdings, query), scan)
            .collect();
        for (holding, (matches, read)) in group.into_iter().zip(scanned) {
            if let Err(error) = read
                && found.unreadable.iter().all(|note| note.path != *holding.path)
            {
                found.unreadable.push(PathNote::new(&*holding.path, error));
            }
            for (chat, snippet) in matches {
                match chat.filter(|chat| is_chat(chat)) {
                    Some(chat) => found.add(chat, snippet, holding),
                    None if holding.owner == Owner::WhoeverNamesIt => {
                        named.push((holding, snippet))
                    }
                    None => drop(elsewhere.insert(&holding.path, holding.what)),
                }
            }
        }
    }
    let files: Vec<_> = named.iter().map(|(holding, _)| *holding).collect();
    let wanted = |chat: &str| found.chats.len() <= FEW || !found.chats.contains_key(chat);
    let naming = holdings.chats_naming_among(&files, wanted);
    for ((holding, snippet), mut chats) in named.into_iter().zip(naming) {
        chats.retain(|chat| is_chat(chat));
        elsewhere.extend(chats.is_empty().then_some((&holding.path, holding.what)));
        chats.into_iter().for_each(|chat| found.add(chat, snippet.clone(), holding));
    }
    found.elsewhere = elsewhere.iter().map(|(path, what)| PathNote::new(&***path, what)).collect();
    found
}

impl Found {
    fn add(&mut self, chat: Arc<str>, snippet: String, holding: &Holding) {
        let is_own = [Holding::TRANSCRIPT, Holding::MESSAGES].contains(&holding.what);
        let found_in = (!is_own).then_some(holding.what);
        self.chats.entry(chat).or_insert(Match { snippet, found_in });
    }
}
