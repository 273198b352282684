//! Where the secrets are, whose each place is, and what must be left. A preview shows this, and a
//! redaction carries it out.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use model::{Blocked, EarlierChat, PathNote, RedactPlan, RedactedFile, Result};
use rayon::prelude::*;

use super::spans::{Hit, Redaction};
use super::write;
use crate::contract::{Folder, Source};
use crate::earlier::Earlier;
use crate::forget::busy;
use crate::holdings::{Holding, Holdings, Owner, Piece, unchecked};
use crate::job::Job;
use crate::lines::line_at;
use crate::secrets::{Saved, SavedChat};

const SNAPSHOT: &str = "a snapshot of a project's files holds it, and changing that would break \
                        the agent's undo. Forget the project's chats to remove it";
const LINKED: &str = "it is a link to a file outside the agent's folder, which holds it";
const AS_A_WORD: &str = "a secret's letters are also here, where they may be a word or a name. \
                         `sennight redact -` overwrites a text wherever it was said";
pub const NOT_TEXT: &str = "it is also here outside what was said, run or attached: in a path, a \
                            name or an id that the chat may need, or in encoded data";

/// The chat that a record names, if any.
pub type Whose = Option<Arc<str>>;

/// A chat that its agent could write back, and why.
type InUse = (Arc<Source>, String);

/// One chat's places in one file.
#[derive(Default)]
pub struct Tally {
    places: usize,
    /// The first, masked.
    line: String,
    /// The chats that they belong to. With none, they are ticked under the file's path.
    chats: Vec<Arc<str>>,
    pub is_ticked: bool,
    pub is_blocked: bool,
}

/// A file that holds a secret, or a saved chat's rows.
pub struct Affected<'a> {
    pub holding: &'a Holding,
    pub rows_of: Option<&'a SavedChat>,
    pub tallies: BTreeMap<Whose, Tally>,
    /// Whether it has copies that a search would recognise.
    pub has_recognised: bool,
    /// Whether it has copies that a search would not.
    pub has_unrecognised: bool,
    /// A database's freed pages or its log hold one.
    pub needs_wiping: bool,
    /// Why some or all of its copies can never be overwritten.
    stays: Option<String>,
    has_word: bool,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub places: Vec<Affected<'a>>,
    /// Those that are ticked and hold something that can go, by id.
    pub chats: BTreeMap<Arc<str>, EarlierChat>,
    pub blocked: Vec<Blocked>,
    /// The files of no chat that must wait for their agent.
    pub waiting: Vec<PathNote>,
    pub unreadable: Vec<PathNote>,
}

/// All that there is to look through.
pub struct Scope<'a> {
    pub earlier: &'a Earlier,
    pub redaction: &'a Redaction,
    pub saved: &'a Saved<'a>,
    pub job: &'a Job,
    pub holdings: Holdings,
    /// The saved chats' files.
    pub own: Vec<Holding>,
    /// Stands for each saved chat's rows.
    rows: Vec<Holding>,
}

impl Affected<'_> {
    pub fn may_change(&self, whose: &Whose) -> bool {
        self.tallies.get(whose).is_some_and(|tally| tally.is_ticked && !tally.is_blocked)
    }

    fn going(&self) -> impl Iterator<Item = &Tally> {
        self.tallies.values().filter(|tally| tally.is_ticked && !tally.is_blocked)
    }

    pub fn will_change(&self) -> bool {
        self.needs_wiping || self.going().next().is_some()
    }

    pub fn chats_going(&self) -> impl Iterator<Item = &Arc<str>> {
        self.going().flat_map(|tally| &tally.chats)
    }
}

impl<'a> Scope<'a> {
    pub fn new(
        earlier: &'a Earlier,
        redaction: &'a Redaction,
        saved: &'a Saved,
        job: &'a Job,
    ) -> Self {
        let own = saved.chats.par_iter().flat_map_iter(SavedChat::holdings).collect();
        let rows = saved.chats.iter().map(|chat| Holding {
            what: "Sennight's saved chats",
            owner: Owner::Chat(chat.id().into()),
            ..Holding::raw(&saved.database)
        });
        Self {
            earlier,
            redaction,
            saved,
            job,
            holdings: earlier.holdings(),
            own,
            rows: rows.collect(),
        }
    }

    /// `only` has the ids of the chats, and the paths of the files of no chat, that may change.
    pub fn plan(&self, only: Option<&[String]>, may_lock: bool) -> Result<Plan<'_>> {
        let files = self.holdings.all.iter().chain(&self.own).map(|holding| (holding, None));
        let all: Vec<_> =
            files.chain(self.rows.iter().zip(self.saved.chats.iter().map(Some))).collect();
        self.job.begin("Finding every copy", all.len());
        let looked = all.into_par_iter().filter(|_| self.job.step());
        let looked: Vec<_> = looked.map(|(holding, chat)| self.look_in(holding, chat)).collect();
        self.job.check()?;
        let mut plan = Plan { unreadable: self.holdings.unreadable.clone(), ..Plan::default() };
        for place in looked {
            match place {
                Ok(place) => plan.places.extend(place),
                Err(note) if plan.unreadable.iter().any(|known| known.path == note.path) => {}
                Err(note) => plan.unreadable.push(note),
            }
        }
        self.give_to_chats(&mut plan, only);
        self.hold_back_busy(&mut plan, may_lock);
        Ok(plan)
    }

    /// Gives `visit` each piece of a file or of a saved chat's rows.
    pub fn read(
        &self,
        holding: &Holding,
        rows_of: Option<&SavedChat>,
        mut visit: impl FnMut(&Piece),
    ) -> Result<()> {
        match rows_of {
            Some(chat) => self.saved.read(chat.id(), visit),
            None => self.redaction.read(holding, |piece| {
                visit(piece);
                ControlFlow::Continue(())
            }),
        }
    }

    /// Each of `hits` with the chat that it is in.
    pub fn whose<'b>(
        &'b self,
        holding: &'b Holding,
        piece: &'b Piece,
        hits: Vec<Hit>,
    ) -> impl Iterator<Item = (Hit, Whose)> + 'b {
        // One long line can hold thousands.
        let (mut line, mut whose) = (0..0, None);
        hits.into_iter().map(move |hit| {
            if !line.contains(&hit.span.start) {
                line = line_at(piece.bytes, hit.span.start);
                whose = self.holdings.chat_at(holding, piece, hit.span.start).cloned();
            }
            (hit, whose.clone())
        })
    }

    fn look_in<'b>(
        &self,
        holding: &'b Holding,
        rows_of: Option<&'b SavedChat>,
    ) -> Result<Option<Affected<'b>>, PathNote> {
        let (mut tallies, mut has_others, mut has_word) = (BTreeMap::new(), false, false);
        let (mut has_recognised, mut has_unrecognised) = (false, false);
        let read = self.read(holding, rows_of, |piece| {
            let (hits, others) = self.redaction.hits(piece);
            has_others |= others;
            has_word = has_word || self.redaction.has_word(piece, &hits);
            for (hit, whose) in self.whose(holding, piece, hits) {
                has_recognised |= hit.shows.is_some();
                has_unrecognised |= hit.shows.is_none();
                let first =
                    || Tally { line: self.redaction.line_of(piece, &hit.span), ..Tally::default() };
                tallies.entry(whose).or_insert_with(first).places += 1;
            }
        });
        // What was found before a failure is tried, and then the receipt says what is wrong.
        if let Some(error) = read.err().filter(|_| tallies.is_empty()) {
            return Err(PathNote::new(&*holding.path, error));
        }
        let needs_wiping = holding.is_database()
            && holding.why_untouched().is_none()
            && !has_others
            && tallies.is_empty()
            && self.redaction.is_in_pages(holding);
        if tallies.is_empty() && !has_others && !needs_wiping && !has_word {
            return Ok(None);
        }
        let out_of_reach = self.why_out_of_reach(holding);
        if out_of_reach.is_some() {
            tallies.clear();
        }
        let stays = out_of_reach.or(has_others.then_some(NOT_TEXT)).map(str::to_owned);
        Ok(Some(Affected {
            holding,
            rows_of,
            tallies,
            has_recognised,
            has_unrecognised,
            needs_wiping,
            stays,
            has_word,
        }))
    }

    pub fn why_out_of_reach(&self, holding: &Holding) -> Option<&'static str> {
        if !write::is_possible(holding.form) {
            return Some(SNAPSHOT);
        }
        if let Some(reason) = holding.why_untouched() {
            return Some(reason);
        }
        // People link an agent's notes into a project. A whole folder of transcripts is only moved.
        if holding.what == Holding::TRANSCRIPT || holding.is_database() {
            return None;
        }
        let Some(folder) = self.others_folder(holding) else {
            return (holding.folder.is_some() && holding.path.is_symlink()).then_some(LINKED);
        };
        let roots = folder.trees.iter().chain([&folder.path]);
        let mut roots = roots.filter_map(|root| root.canonicalize().ok());
        let is_own = match holding.path.starts_with(&folder.path) {
            true => {
                holding.path.canonicalize().is_ok_and(|real| roots.any(|at| real.starts_with(at)))
            }
            false => !holding.path.is_symlink(),
        };
        (!is_own).then_some(LINKED)
    }

    /// The folder that a file is kept for, unless that is in a saved chat.
    fn others_folder<'b>(&self, holding: &'b Holding) -> Option<&'b Arc<Folder>> {
        let is_saved = self.saved.chats.iter().any(|it| holding.path.starts_with(&it.home));
        holding.folder.as_ref().filter(|_| !is_saved)
    }

    /// Those in which `places` will change.
    pub fn folders_changing(&self, places: &[Affected]) -> HashSet<PathBuf> {
        let changing = places.iter().filter(|place| place.will_change());
        changing.filter_map(|place| Some(self.others_folder(place.holding)?.path.clone())).collect()
    }

    fn give_to_chats(&self, plan: &mut Plan, only: Option<&[String]>) {
        let is_named = |place: &Affected| place.holding.owner == Owner::WhoeverNamesIt;
        let named: Vec<_> =
            plan.places.iter().filter(|it| is_named(it)).map(|it| it.holding).collect();
        let mut naming = self.holdings.chats_naming(&named).into_iter();
        let only: Option<HashSet<_>> = only.map(|only| only.iter().map(String::as_str).collect());
        let is_ticked = |name: &str| only.as_ref().is_none_or(|only| only.contains(name));
        let saved: BTreeMap<_, _> =
            self.saved.chats.iter().map(|it| (it.id(), &it.listed)).collect();
        let index = self.earlier.live().index();
        let describe = |id: &str| {
            let earlier = || Some(index.describe(index.chat(id)?));
            saved.get(id).map(|chat| (*chat).clone()).or_else(earlier)
        };
        for place in &mut plan.places {
            let naming =
                if is_named(place) { naming.next().unwrap_or_default() } else { BTreeSet::new() };
            for (whose, tally) in &mut place.tallies {
                let chats = whose.iter().chain(&naming);
                let chats: Vec<_> =
                    chats.filter_map(|id| Some((id.clone(), describe(id)?))).collect();
                tally.chats = chats.iter().map(|(id, _)| id.clone()).collect();
                tally.is_ticked = match chats.is_empty() {
                    true => is_ticked(&place.holding.path.to_string_lossy()),
                    false => chats.iter().all(|(id, _)| is_ticked(id)),
                };
                for (id, mut chat) in chats.into_iter().filter(|_| tally.is_ticked) {
                    chat.title = self.redaction.hidden(chat.title.as_bytes());
                    chat.snippet = Some(tally.line.clone());
                    let known = plan.chats.entry(id).or_insert(chat);
                    *known.places.get_or_insert(0) += tally.places;
                }
            }
        }
    }

    /// Why each of `chats` can't be changed now, and why no file of one of `folders` can.
    pub fn busy<'b>(
        &self,
        chats: impl Iterator<Item = &'b Arc<str>>,
        folders: &HashSet<PathBuf>,
        may_lock: bool,
    ) -> (Vec<InUse>, BTreeMap<PathBuf, String>) {
        let index = self.earlier.live().index();
        let families: Vec<_> = chats.filter_map(|id| Some(index.family(index.chat(id)?))).collect();
        drop(index);
        let (mut blocked, mut wholly) = (Vec::new(), BTreeMap::new());
        for (agent, folder) in
            self.earlier.folders().iter().filter(|it| folders.contains(&it.1.path))
        {
            let own = families.iter().filter(|family| family.iter().any(|it| it.folder == *folder));
            let sessions: Vec<_> = own.clone().flatten().map(|source| &**source).collect();
            let busy = busy(*agent, folder, &sessions, may_lock);
            blocked
                .extend(own.filter_map(|family| Some((family[0].clone(), busy.blocks(family)?))));
            wholly.extend(busy.wholly.map(|why| (folder.path.clone(), why)));
        }
        (blocked, wholly)
    }

    fn hold_back_busy(&self, plan: &mut Plan, may_lock: bool) {
        let (earlier, wholly) =
            self.busy(plan.chats.keys(), &self.folders_changing(&plan.places), may_lock);
        // A prompt history's line is known to be a chat's only while the two are spelled alike.
        let in_use: BTreeMap<_, _> =
            earlier.iter().map(|(it, why)| (&it.folder.path, why)).collect();
        let earlier = earlier.iter().map(|(chat, why)| (&*chat.summary.id, &*chat.path, why));
        let saved = self.saved.chats.iter();
        let saved = saved.filter_map(|chat| Some((chat.id(), &*chat.home, chat.busy.as_ref()?)));
        let mut blocked = HashSet::new();
        for (id, path, reason) in earlier.chain(saved) {
            if let Some(chat) = plan.chats.remove(id) {
                plan.blocked.push(Blocked { chat, path: path.to_owned(), reason: reason.clone() });
                blocked.insert(id);
            }
        }
        for place in &mut plan.places {
            let folder = self.others_folder(place.holding).map(|it| &it.path);
            let wholly = folder.and_then(|it| wholly.get(it));
            let waits = wholly.or_else(|| in_use.get(folder?).copied());
            let is_no_chats =
                place.needs_wiping || place.going().any(|tally| tally.chats.is_empty());
            if let Some(why) = waits.filter(|_| is_no_chats) {
                plan.waiting.push(PathNote::new(&*place.holding.path, why));
                place.needs_wiping = false;
            }
            for tally in place.tallies.values_mut().filter(|tally| tally.is_ticked) {
                tally.is_blocked = wholly.is_some()
                    || waits.is_some() && tally.chats.is_empty()
                    || tally.chats.iter().any(|id| blocked.contains(&**id));
            }
        }
        let going: HashSet<_> = plan.places.iter().flat_map(Affected::chats_going).collect();
        plan.chats.retain(|id, _| going.contains(id));
    }
}

impl Plan<'_> {
    /// The files in which a secret that could be a word stays, since it is not recognised there.
    pub fn words(&self) -> BTreeMap<PathBuf, PathNote> {
        let paths =
            self.places.iter().filter(|it| it.has_word).map(|it| it.holding.path.to_path_buf());
        paths.map(|path| (path.clone(), PathNote::new(path, AS_A_WORD))).collect()
    }

    pub fn preview(self) -> RedactPlan {
        let (mut files, words) = (BTreeMap::new(), self.words().into_values());
        for place in self.places.iter().filter(|place| place.will_change()) {
            let Holding { path, what, .. } = place.holding;
            let (path, what) = (path.to_path_buf(), what.to_string());
            let file = RedactedFile { path: path.clone(), what, places: 0, line: None };
            let file = files.entry(path).or_insert(file);
            file.places += place.going().map(|tally| tally.places).sum::<usize>();
            file.line = place.going().find(|it| it.chats.is_empty()).map(|it| it.line.clone());
        }
        let stays = self
            .places
            .iter()
            .filter_map(|place| Some(PathNote::new(&*place.holding.path, place.stays.as_ref()?)));
        let unread =
            self.unreadable.iter().map(|it| PathNote::new(&it.path, unchecked(&it.reason)));
        let mut stays: Vec<_> =
            self.waiting.into_iter().chain(stays).chain(words).chain(unread).collect();
        stays.dedup();
        let mut chats: Vec<_> = self.chats.into_values().collect();
        chats.sort_by_key(|chat| std::cmp::Reverse(chat.last_activity));
        RedactPlan { chats, files: files.into_values().collect(), blocked: self.blocked, stays }
    }
}
