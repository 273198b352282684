//! Finds the secrets in every chat. Neither they nor where they are is stored.

mod findings;
mod saved;
mod text;

use model::{PathNote, SecretChat};
use rayon::prelude::*;

pub use self::findings::Findings;
use self::findings::{Seen, Sightings};
pub(crate) use self::saved::Place;
pub use self::saved::{NoRows, Rows, Saved, SavedChat, Twin};
pub(crate) use self::text::read;
use crate::earlier::Earlier;
use crate::holdings::{Holding, Holdings, Owner};

impl Earlier {
    pub fn secrets(&self, saved: &Saved) -> Findings {
        let holdings = self.holdings();
        let mut findings = Findings::new(holdings.unreadable.clone());
        let each = holdings.all.par_iter().map_init(Vec::new, |buffer, holding| {
            let mut sightings = Sightings::new(&holding.path);
            sightings.read(holding.form, buffer, Some(holding.agent), |piece, at| {
                holdings.chat_at(holding, piece, at).cloned()
            });
            (holding, sightings)
        });
        let mut found: Vec<_> = each.filter(|(_, sightings)| !sightings.is_empty()).collect();
        give_named_files_their_chats(&holdings, &mut found);

        let index = self.live().index();
        let describe = |id: &str| {
            let chat = index.describe(index.chat(id)?);
            let title = detector::mask(&chat.title).into_owned();
            let described = SecretChat { id: chat.id, agent: chat.agent, title, saved: false };
            Some(Seen { chat: described, last_activity: chat.last_activity })
        };
        found.into_iter().for_each(|(_, sightings)| findings.add(sightings, describe));
        drop(index);

        let own = saved.chats.par_iter().map(|chat| (chat, sightings_in(saved, chat)));
        for (chat, found) in own.collect::<Vec<_>>() {
            found.into_iter().for_each(|found| findings.add(found, |_| Some(chat.seen.clone())));
        }
        findings
    }
}

fn sightings_in(saved: &Saved, chat: &SavedChat) -> Vec<Sightings> {
    let id = std::sync::Arc::from(chat.id());
    let mut rows = Sightings::new(&saved.database);
    if let Err(error) = saved.rows.read(chat.id(), &mut |row| rows.note_row(row, &id)) {
        rows.unreadable = Some(PathNote::new(&saved.database, error));
    }
    let mut buffer = Vec::new();
    let in_file = |place: Place| {
        let mut sightings = Sightings::new(&place.path);
        let agent = place.agent.map(|agent| agent as _);
        sightings.read(place.form, &mut buffer, agent, |_, _| Some(id.clone()));
        sightings
    };
    let files = chat.places().into_iter().map(in_file);
    files.chain([rows]).filter(|sightings| !sightings.is_empty()).collect()
}

fn give_named_files_their_chats(holdings: &Holdings, found: &mut [(&Holding, Sightings)]) {
    let named = found.iter_mut().filter(|(holding, _)| holding.owner == Owner::WhoeverNamesIt);
    let (files, sightings): (Vec<_>, Vec<_>) = named.map(|(file, found)| (*file, found)).unzip();
    for (sightings, chats) in sightings.into_iter().zip(holdings.chats_naming(&files)) {
        sightings.give_to(&chats);
    }
}
