//! Finds the secrets in every chat. Neither they nor where they are is stored.

mod arrivals;
mod findings;
mod saved;
mod seen;
mod text;

use std::sync::Arc;

use model::{ChatStore, PathNote, Result};
use rayon::prelude::*;

pub use self::arrivals::Arrivals;
pub use self::findings::Findings;
use self::findings::Sightings;
pub(crate) use self::saved::own_row;
pub use self::saved::{AgentFolder, NoRows, Rows, Saved, SavedChat};
pub use self::seen::{Seen, secrets_in};
pub(crate) use self::text::{line_around, read};
use crate::earlier::Earlier;
use crate::holdings::{Holding, Holdings, Owner};
use crate::job::Job;

impl Earlier {
    pub fn secrets(&self, saved: &Saved, job: &Job) -> Result<Findings> {
        let holdings = self.holdings();
        let mut findings = Findings::new(holdings.unreadable.clone());
        job.begin("Looking for secrets", holdings.all.len() + saved.chats.len());
        let each = holdings.all.par_iter().filter(|_| job.step());
        let each = each.map_init(Vec::new, |buffer, holding| {
            let mut sightings = Sightings::new(&holding.path);
            sightings
                .read(holding, buffer, |piece, at| holdings.chat_at(holding, piece, at).cloned());
            (holding, sightings)
        });
        let mut found: Vec<_> = each.filter(|(_, sightings)| !sightings.is_empty()).collect();
        job.check()?;
        give_named_files_their_chats(&holdings, &mut found);

        let index = self.live().index();
        let describe = |id: &str| Some(index.describe(index.chat(id)?));
        found.into_iter().for_each(|(_, sightings)| findings.add(sightings, describe));
        drop(index);
        findings.stores = self.stores();
        for store in &mut findings.stores {
            let folders = holdings.all.iter().filter_map(|holding| holding.folder.as_ref());
            store.files = folders
                .filter(|it| it.agent.title() == store.title && it.path == store.path)
                .count();
        }

        let own = saved.chats.par_iter().filter(|_| job.step());
        let mut files = 0;
        for (chat, found) in own.map(|it| (it, sightings_in(saved, it))).collect::<Vec<_>>() {
            files += found.len();
            let found = found.into_iter().filter(|sightings| !sightings.is_empty());
            found.for_each(|found| findings.add(found, |_| Some(chat.listed.clone())));
        }
        let (title, path) = ("Sennight".to_owned(), os::files::parent(&saved.database).to_owned());
        findings.stores.push(ChatStore {
            title,
            path,
            chats: saved.chats.len(),
            files,
            ..ChatStore::default()
        });
        job.check().map(|()| findings)
    }
}

fn sightings_in(saved: &Saved, chat: &SavedChat) -> Vec<Sightings> {
    let id = Arc::<str>::from(chat.id());
    let mut rows = Sightings::new(&saved.database);
    if let Err(error) = saved.read(&id, |row| rows.note(row, |_| (Some(id.clone()), None))) {
        rows.unreadable = Some(PathNote::new(&saved.database, error));
    }
    let mut buffer = Vec::new();
    let in_file = |holding: Holding| {
        let mut sightings = Sightings::new(&holding.path);
        sightings.read(&holding, &mut buffer, |_, _| Some(id.clone()));
        sightings
    };
    chat.holdings().into_iter().map(in_file).chain([rows]).collect()
}

fn give_named_files_their_chats(holdings: &Holdings, found: &mut [(&Holding, Sightings)]) {
    let named = found.iter_mut().filter(|(holding, _)| holding.owner == Owner::WhoeverNamesIt);
    let (files, sightings): (Vec<_>, Vec<_>) = named.map(|(file, found)| (*file, found)).unzip();
    for (sightings, chats) in sightings.into_iter().zip(holdings.chats_naming(&files)) {
        sightings.give_to(&chats);
    }
}
