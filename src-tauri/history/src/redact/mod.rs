//! Overwrites secrets in every chat that holds them, and keeps the chats.
//!
//! No copy is made and no length changes, so a kill leaves each chat readable. The places where a
//! secret would be recognised go last, and only if the others have gone, so after a kill or a
//! failure it is still listed and can be redacted again.

mod plan;
mod spans;
mod write;

use std::collections::{BTreeSet, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use detector::{Secret, Traces};
use model::{Blocked, Error, PathNote, Receipt, RedactPlan, Result};

use self::plan::{Affected, NOT_TEXT, Plan, Scope};
pub use self::spans::Redaction;
use self::spans::{Hit, redacted};
use crate::disk::culprits;
use crate::earlier::Earlier;
use crate::forget::ONE_AT_A_TIME;
use crate::holdings::{Form, Holding, Piece, note_leftovers, unchecked};
use crate::job::Job;
use crate::secrets::{Saved, SavedChat, own_row};

const NO_CHATS: &str = "it is also here, outside any chat, as in a sign-in or a setting";
const UNTICKED: &str = "you left it out";
const HELD_BACK: &str = "a secret stays where it is recognised, so that the next run can find its \
                         other copies. Mend what failed, then redact again";
/// Enough on each side of a copy to tell again that it is one.
const AROUND: usize = 256;

impl Redaction {
    /// Whether a saved chat holds any of the secrets. Its agent must then be stopped.
    pub fn concerns(&self, saved: &Saved, chat: &SavedChat) -> bool {
        let mut found = false;
        let read = saved.read(chat.id(), |row| found |= self.copies(row).next().is_some());
        let holds = |file: &Holding| {
            self.is_in(file).unwrap_or(true) || file.is_database() && self.is_in_pages(file)
        };
        found || read.is_err() || chat.holdings().iter().any(holds)
    }
}

impl Earlier {
    /// What [`Self::redact`] would change. It changes nothing.
    pub fn redact_plan(
        &self,
        redaction: &Redaction,
        saved: &Saved,
        only: Option<&[String]>,
        job: &Job,
    ) -> Result<RedactPlan> {
        Ok(Scope::new(self, redaction, saved, job).plan(only, false)?.preview())
    }

    /// `only` has the ids of the chats, and the paths of the files of no chat, that may change.
    /// A chat that its agent could write back is listed as failed. If that leaves nothing to
    /// change, this fails. No chat of `saved` may have an agent, unless it is busy.
    pub fn redact(
        &self,
        redaction: &Redaction,
        saved: &Saved,
        only: Option<&[String]>,
        job: &Job,
    ) -> Result<Receipt> {
        let _turn = ONE_AT_A_TIME.lock();
        let scope = Scope::new(self, redaction, saved, job);
        let plan = scope.plan(only, true)?;
        let mut failed: Vec<_> = plan.blocked.iter().map(Blocked::note).collect();
        failed.extend(plan.waiting.iter().cloned());
        if let Some(first) =
            failed.first().filter(|_| !plan.places.iter().any(Affected::will_change))
        {
            let reason = plan.blocked.first().map_or(&first.reason, |blocked| &blocked.reason);
            return Err(Error::failed(format!("{reason} Nothing was erased.")));
        }
        let going = plan.places.iter().filter(|it| it.will_change() && it.rows_of.is_none());
        let linked = write::linked_elsewhere(going.map(|place| place.holding));
        let receipt = Receipt { failed, ..Receipt::default() };
        let (changed, broken, held_back) = Default::default();
        Ok(Run { scope: &scope, plan: &plan, linked, receipt, changed, broken, held_back }.run())
    }
}

struct Run<'a> {
    scope: &'a Scope<'a>,
    plan: &'a Plan<'a>,
    linked: BTreeSet<Arc<Path>>,
    receipt: Receipt,
    /// Of the plan's places, by position.
    changed: BTreeSet<usize>,
    broken: BTreeSet<usize>,
    /// The secrets that must stay where they are recognised.
    held_back: HashSet<usize>,
}

impl Run<'_> {
    fn run(mut self) -> Receipt {
        let (job, places) = (self.scope.job, &self.plan.places);
        let is_database = |place: &Affected| place.holding.is_database();
        // Wiping a database takes room on the disk, so it is tried before any last copy goes.
        self.overwrite("Overwriting copies", |it| it.has_unrecognised || is_database(it), false);
        self.hold_back();
        let failures = self.broken.len();
        self.overwrite("Overwriting secrets", |it| it.has_recognised && is_database(it), true);
        if self.broken.len() > failures {
            self.hold_back();
        }
        self.overwrite("Overwriting secrets", |it| it.has_recognised && !is_database(it), true);

        let changed = self.changed.iter().map(|at| &places[*at]);
        let paths: BTreeSet<_> = changed.clone().map(|place| &place.holding.path).collect();
        let chats: BTreeSet<_> = changed.flat_map(Affected::chats_going).collect();
        (self.receipt.files, self.receipt.chats) = (paths.len(), chats.len());
        for path in self.linked.iter().filter(|path| paths.contains(path)) {
            self.receipt
                .keep(&**path, "it had another name (a hard link), which keeps the old text");
        }
        for (chat, _) in
            self.scope.busy(chats.into_iter(), &self.scope.folders_changing(places), false).0
        {
            let reason =
                "its agent started meanwhile, and may write it back. Close that, then redact again";
            self.receipt.keep(&*chat.path, reason);
        }
        if !job.is_stopped() {
            self.note_leftovers();
        }
        if job.is_stopped() {
            let reason = "stopped before the end. Every chat is readable: redact again to finish";
            self.receipt.fail(self.scope.earlier.user.home(), reason);
        }
        self.receipt
    }

    /// With `recognised`, the copies that a search would find go too.
    fn overwrite(&mut self, doing: &str, wanted: impl Fn(&Affected) -> bool, recognised: bool) {
        let Scope { redaction, saved, job, .. } = self.scope;
        let places = self.plan.places.iter().enumerate();
        let places =
            places.filter(|(at, it)| it.will_change() && wanted(it) && !self.broken.contains(at));
        let places: Vec<_> = places.collect();
        job.begin(doing, places.len());
        for (at, place) in places.into_iter().take_while(|_| job.step()) {
            let goes =
                |hit: &Hit| hit.shows.is_none_or(|it| recognised && !self.held_back.contains(&it));
            let has_changed = std::cell::Cell::new(place.needs_wiping);
            let change = |piece: &Piece| {
                let hits = self.scope.whose(place.holding, piece, redaction.hits(piece).0);
                let hits = hits.filter(|(hit, whose)| goes(hit) && place.may_change(whose));
                redacted(piece.bytes, hits.map(|(hit, _)| hit)).inspect(|_| has_changed.set(true))
            };
            let path = &place.holding.path;
            let written = match place.rows_of {
                Some(chat) => saved.rows.rewrite(chat.id(), &|row| change(&own_row(row))),
                None => {
                    write::overwrite(redaction, place.holding, &change, self.linked.contains(path))
                }
            };
            match written {
                Ok(()) => self.changed.extend(has_changed.get().then_some(at)),
                Err(error) => {
                    self.broken.insert(at);
                    self.receipt.fail(&**path, error);
                }
            }
        }
    }

    /// Finds the secrets that would be lost sight of: a place that could not be changed has a
    /// copy, and no such place has one that a search would recognise.
    fn hold_back(&mut self) {
        let Scope { redaction, .. } = self.scope;
        if redaction.is_told {
            return;
        }
        let (mut shown, mut copies) = (HashSet::new(), BTreeSet::new());
        let mut is_blind = self.plan.unreadable.iter().any(|note| is_shut(&note.path));
        let mut note_copies = |piece: &Piece| {
            copies.extend(redaction.copies(piece).map(|copy| {
                let end = piece.bytes.len().min(copy.end + AROUND);
                piece.bytes[copy.start.saturating_sub(AROUND)..end].to_vec()
            }));
        };
        for (at, place) in self.plan.places.iter().enumerate() {
            let (holding, is_broken) = (place.holding, self.broken.contains(&at));
            let is_waiting = self.plan.waiting.iter().any(|note| note.path == *holding.path);
            if !is_broken && !is_waiting && !place.tallies.values().any(|tally| tally.is_blocked) {
                continue;
            }
            let read = self.scope.read(holding, place.rows_of, |piece| {
                let hits = self.scope.whose(holding, piece, redaction.hits(piece).0);
                let stays = hits.filter(|(_, whose)| is_broken || !place.may_change(whose));
                shown.extend(stays.filter_map(|(hit, _)| hit.shows));
                note_copies(piece);
            });
            is_blind |= read.is_err();
            if holding.is_database() {
                for file in Holding::raw_database(&holding.path) {
                    is_blind |= self.scope.read(&file, None, &mut note_copies).is_err();
                }
            }
        }
        let secrets = redaction.secrets.iter().enumerate();
        let unshown: Vec<_> = secrets.filter(|(at, _)| !shown.contains(at)).collect();
        let has_copy = |some: &[(usize, &Secret)]| {
            let traces = || Traces::of(&Vec::from_iter(some.iter().map(|(_, it)| (*it).clone())));
            !copies.is_empty() && {
                let traces = traces();
                copies.iter().any(|it| !traces.find(it).is_empty())
            }
        };
        self.held_back.extend(culprits(&unshown, &has_copy).into_iter().map(|(at, _)| *at));
        // A file that could not be opened may have any of them, but a key shows itself.
        let needs_its_name = |secret: &Secret| {
            !secret.could_be_word
                && detector::find(secret.value.as_bytes()).next().is_none()
                && !secret.value.contains('\n')
        };
        let unseen = unshown.iter().filter(|(_, secret)| is_blind && needs_its_name(secret));
        let unseen: Vec<_> = unseen.map(|(at, _)| *at).collect();
        for PathNote { path, reason, .. } in
            self.plan.unreadable.iter().filter(|_| !unseen.is_empty())
        {
            if is_shut(path) && self.receipt.failed.iter().all(|note| note.path != *path) {
                self.receipt.fail(path, unchecked(reason));
            }
        }
        self.held_back.extend(unseen);
    }

    /// Searches again, and lists what still holds a secret.
    fn note_leftovers(&mut self) {
        let Scope { earlier, redaction, saved, job, own, .. } = self.scope;
        let (receipt, places) = (&mut self.receipt, &self.plan.places);
        let holdings = earlier.holdings();
        let with = |test: fn(&plan::Tally) -> bool| -> HashSet<_> {
            let places = places.iter().filter(|place| place.tallies.values().any(test));
            places.map(|place| &place.holding.path).collect()
        };
        let (unticked, blocked) = (with(|tally| !tally.is_ticked), with(|tally| tally.is_blocked));
        let shows_held_back = |file: &Holding, rows_of: Option<&str>| {
            let rows_of = saved.chats.iter().find(|it| Some(it.id()) == rows_of);
            let mut found = false;
            let is_held_back = |hit: &Hit| hit.shows.is_some_and(|it| self.held_back.contains(&it));
            let look = |piece: &Piece| found |= redaction.hits(piece).0.iter().any(is_held_back);
            !self.held_back.is_empty() && self.scope.read(file, rows_of, look).is_ok() && found
        };
        let why = |file: &Holding, rows_of: Option<&str>| match self.scope.why_out_of_reach(file) {
            Some(reason) => reason,
            None if matches!(file.form, Form::Bytes) && rows_of.is_none() => NO_CHATS,
            None if blocked.contains(&file.path) => "a chat that is in use holds it here",
            None if unticked.contains(&file.path) => UNTICKED,
            None if shows_held_back(file, rows_of) => HELD_BACK,
            None => NOT_TEXT,
        };
        let still_holds = |place: &&Affected| {
            let mut found = false;
            let look = |piece: &Piece| found |= redaction.copies(piece).next().is_some();
            place.rows_of.is_some()
                && self.scope.read(place.holding, place.rows_of, look).is_ok()
                && found
        };
        if let Some(place) = places.iter().find(still_holds) {
            receipt.keep(&saved.database, why(place.holding, place.rows_of.map(SavedChat::id)));
        }
        // Of some files only a part is a chat's, and their other bytes are looked at too.
        let known = holdings.all.iter().chain(own);
        let is_whole = |file: &&Holding| matches!(file.form, Form::Plain | Form::Data);
        let whole: HashSet<_> = known.clone().filter(is_whole).map(|file| &file.path).collect();
        let folders = earlier.folders().into_iter().filter(|(agent, _)| agent.owns_folder());
        let folders = folders.map(|(_, folder)| folder.path.clone());
        let mut rest =
            Holding::all_under(folders.chain(saved.chats.iter().map(|it| it.home.clone())));
        rest.extend(known.clone().map(|file| Holding::raw(&file.path)));
        let untouched = known.clone().filter(|file| file.why_untouched().is_some());
        let mut seen: HashSet<_> = untouched.map(|file| file.path.clone()).collect();
        rest.retain(|file| !whole.contains(&file.path) && seen.insert(file.path.clone()));
        note_leftovers(known.chain(&rest), receipt, job, |file| {
            Ok(redaction.is_in(file)?.then(|| why(file, None).to_owned()))
        });
        // After the search, which passes over what is in a folder that the receipt names.
        for PathNote { path, reason, .. } in &holdings.unreadable {
            if receipt.kept.iter().chain(&receipt.failed).all(|note| note.path != *path) {
                receipt.keep(path, unchecked(reason));
            }
        }
        receipt.kept.extend(self.plan.words().into_values());
        receipt.kept.sort_by(|a, b| a.path.cmp(&b.path));
    }
}

/// It can't be opened now, but may be later. A damaged file stays damaged.
fn is_shut(path: &Path) -> bool {
    let error = if path.is_dir() {
        std::fs::read_dir(path).err()
    } else if path.is_file() {
        std::fs::File::open(path).err()
    } else {
        None
    };
    error.is_some_and(|error| error.kind() != ErrorKind::NotFound)
}
