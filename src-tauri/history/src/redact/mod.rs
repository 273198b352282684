//! Overwrites secrets in every chat that holds them, and keeps the chats.
//!
//! No copy is made and no length changes, so a kill leaves each chat readable. The places where a
//! secret would be recognised go last, so after a kill it is still listed and can be redacted again.

mod blot;
mod leftovers;
mod structure;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use model::{Receipt, Result};
use rayon::prelude::*;

use self::blot::Pass;
pub use self::blot::Redaction;
use self::leftovers::Leftovers;
use crate::contract::Folder;
use crate::earlier::Earlier;
use crate::forget::{ONE_AT_A_TIME, refuse_if_busy, refuse_if_running};
use crate::holdings::{Form, Holding, Holdings, Owner};
use crate::secrets::{Place, Saved, SavedChat};
use crate::sqlite;

impl Redaction {
    /// Whether a saved chat holds any of the secrets. Its agent must then be stopped.
    pub fn concerns(&self, saved: &Saved, chat: &SavedChat) -> bool {
        self.is_in_rows(saved, chat) || chat.places().iter().any(|place| holds(self, place))
    }
}

impl Earlier {
    /// Fails, with nothing changed, while an agent that holds one runs or its database is in use.
    /// Every chat of `saved` is redacted, and none may have an agent.
    pub fn redact(&self, redaction: &Redaction, saved: &Saved) -> Result<Receipt> {
        let _turn = ONE_AT_A_TIME.lock();
        let holdings = self.holdings();
        let mut receipt = Receipt { chats: saved.chats.len(), ..Receipt::default() };
        let place = |holding| Place::of(holding, &self.agents);
        let mut held: Vec<_> =
            holdings.all.par_iter().filter(|one| holds(redaction, &place(one))).collect();
        held.retain(|holding| write::is_possible(holding.form) && self.is_the_agents_own(holding));
        self.refuse_if_in_use(&holdings, &held)?;
        let mut places: Vec<_> = held.iter().map(|holding| place(holding)).collect();
        receipt.chats += chats_in(redaction, &holdings, &held);
        let private = || saved.chats.iter().flat_map(SavedChat::places);
        places
            .extend(private().filter(|one| write::is_possible(one.form) && holds(redaction, one)));

        let linked = write::linked_elsewhere(&places);
        let mut changed = HashSet::<&Path>::new();
        for pass in [Pass::Unrecognised, Pass::All] {
            for Place { path, form, .. } in &places {
                if receipt.failed.iter().all(|note| note.path != **path) {
                    match write::overwrite(redaction, pass, path, *form, linked.contains(path)) {
                        Ok(is_changed) => changed.extend(is_changed.then_some(&**path)),
                        Err(error) => receipt.fail(&**path, error),
                    }
                }
            }
            for chat in saved.chats.iter().filter(|chat| redaction.is_in_rows(saved, chat)) {
                match saved.rows.rewrite(chat.id(), &|row| redaction.blot(row, true, pass)) {
                    Ok(()) => changed.extend([saved.database.as_path()]),
                    Err(error) => receipt.fail(&saved.database, error),
                }
            }
        }
        receipt.files = changed.len();
        for path in linked {
            receipt.keep(&*path, "it had another name (a hard link), which keeps the old text");
        }

        let holdings = self.holdings();
        let mut leftovers = Leftovers { redaction, receipt: &mut receipt };
        leftovers.unread(&holdings.unreadable);
        let (own, behind_links): (Vec<_>, Vec<_>) =
            holdings.all.iter().partition(|holding| self.is_the_agents_own(holding));
        let places = |holdings: Vec<_>| holdings.into_iter().map(place).collect::<Vec<_>>();
        let folders = self.agents.iter().map(|agent| Folder::of(*agent, &self.user).path);
        let homes = saved.chats.iter().map(|chat| chat.home.clone());
        leftovers.behind_links(&places(behind_links));
        leftovers.in_rows(saved);
        leftovers
            .anywhere(places(own).into_iter().chain(private()).collect(), folders.chain(homes));
        Ok(receipt)
    }

    /// Any of an agent's databases being open shows that it runs.
    fn refuse_if_in_use(&self, holdings: &Holdings, held: &[&Holding]) -> Result<()> {
        let is_database = |holding: &&Holding| matches!(holding.form, Form::Database(_));
        for agent in &self.agents {
            let is_own = |holding: &&Holding| holding.agent.name() == agent.name();
            let own = held.iter().copied().filter(is_own);
            if own.clone().next().is_some() {
                let files = own.filter(|one| !is_database(one)).map(|one| &*one.path);
                refuse_if_running(*agent, &Folder::of(*agent, &self.user), files)?;
                let mut databases = holdings.all.iter().filter(is_own).filter(is_database);
                databases.try_for_each(|database| refuse_if_busy(*agent, &database.path))?;
            }
        }
        Ok(())
    }

    /// People link an agent's notes into a project. A whole folder of transcripts is only moved.
    fn is_the_agents_own(&self, holding: &Holding) -> bool {
        let folder = Folder::of(holding.agent, &self.user);
        if holding.what == Holding::TRANSCRIPT || matches!(holding.form, Form::Database(_)) {
            return true;
        }
        if !holding.path.starts_with(&folder.path) {
            return !holding.path.is_symlink();
        }
        let roots = folder.trees.iter().chain([&folder.path]);
        let mut roots = roots.filter_map(|root| root.canonicalize().ok());
        holding.path.canonicalize().is_ok_and(|real| roots.any(|root| real.starts_with(root)))
    }
}

/// A database can hold a secret in a freed page or its log, and in no row.
fn holds(redaction: &Redaction, Place { path, form, .. }: &Place) -> bool {
    let is_in = |path: &Path, form| redaction.is_in(path, form).unwrap_or(false);
    is_in(path, *form)
        || matches!(form, Form::Database(_))
            && (is_in(path, Form::Plain) || is_in(&sqlite::beside(path, "-wal"), Form::Plain))
}

fn chats_in(redaction: &Redaction, holdings: &Holdings, held: &[&Holding]) -> usize {
    let mut chats = BTreeSet::new();
    for holding in held {
        if let Owner::Chat(chat) = &holding.owner {
            chats.insert(chat);
            continue;
        }
        // One that can't be read is on the receipt.
        let _ = redaction.read(&holding.path, holding.form, |piece| {
            let traces = redaction.traces(piece.bytes);
            chats.extend(
                traces.iter().filter_map(|at| holdings.chat_at(holding, piece, at.span.start)),
            );
            std::ops::ControlFlow::Continue(())
        });
    }
    chats.len()
}
