//! Tells the user's work from records. Where nothing tells, it is work.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use layer::Change;
use memchr::memmem;
use model::Receipt;
use os::files;

use super::zones::{Zone, Zones};
use super::{names, tokens};
use crate::edits;
use crate::held::{Held, Origin, is_same};

const SIGN_IN: &str = "a new sign-in";
const MOVED: &str = "it was moved or copied here, and may be the only copy";
/// A larger file is not searched for a prompt, and so is asked about.
const MAX_SEARCHED_BYTES: u64 = 64 << 20;

pub struct Sorter<'a> {
    pub zones: &'a Zones,
    pub started: SystemTime,
    /// Whether it is as we put it there, or has already been written through.
    pub is_settled: &'a dyn Fn(&Change) -> bool,
    /// Paths that an agent's edit or the user's command named.
    pub named: &'a BTreeSet<PathBuf>,
    pub prompts: &'a [String],
    /// Files that held a prompt of a chat that has since been closed.
    pub said: &'a BTreeSet<PathBuf>,
}

#[derive(Default)]
pub struct Sorted {
    pub work: Vec<Work>,
    pub records: Vec<Change>,
    /// Those of the records that are known only by a prompt's text.
    pub said: Vec<PathBuf>,
}

/// One question.
pub struct Work {
    pub top: Change,
    /// What it needs from elsewhere.
    pub with: Vec<Change>,
    reason: &'static str,
}

impl Sorted {
    pub fn ask(&mut self, top: Change, reason: &'static str) {
        self.work.push(Work { top, with: Vec::new(), reason });
    }

    /// Without those that are part of some work after all.
    pub fn only_records(&self) -> impl Iterator<Item = &Change> {
        let tops = self.work.iter().flat_map(|work| work.with.iter().chain([&work.top]));
        let taken: BTreeSet<_> = tops.map(|top| top.real.as_path()).collect();
        self.records.iter().filter(move |it| !it.real.ancestors().any(|path| taken.contains(path)))
    }
}

/// How far a walk has come.
#[derive(Clone, Copy)]
struct Place {
    zone: Zone,
    /// Levels below the top of the zone.
    depth: usize,
    /// A folder above has a record's name.
    in_records: bool,
}

impl Sorter<'_> {
    pub fn sort(&self, top: Change, zone: Zone, sorted: &mut Sorted) {
        self.visit(top, Place { zone, depth: 0, in_records: false }, sorted);
    }

    fn visit(&self, change: Change, above: Place, sorted: &mut Sorted) {
        let mut place = match self.zones.at(&change.real) {
            Some(zone) => Place { zone, depth: 0, in_records: false },
            None => above,
        };
        if !change.is_folder() {
            return self.file(change, place, sorted);
        }
        let is_new = is_new_folder(&change);
        if let Some(reason) = self.whole(&change, place, is_new) {
            return sorted.ask(change, reason);
        }
        place.in_records |= place.depth > 0 && is_record(&change, place.zone);
        place.depth += 1;
        let (work, records) = (sorted.work.len(), sorted.records.len());
        change.children().into_iter().for_each(|child| self.visit(child, place, sorted));
        // A new folder of nothing but work is one question, and keeps its empty folders.
        let is_one = sorted.work.len() > work + 1 && sorted.records.len() == records;
        if is_new && is_one && sorted.work[work..].iter().all(|it| it.reason != SIGN_IN) {
            let reason = if sorted.work[work].reason == MOVED { MOVED } else { "a new folder" };
            sorted.work.truncate(work);
            sorted.ask(change, reason);
        }
    }

    /// Why a folder is asked about as a whole, if it is.
    fn whole(&self, folder: &Change, place: Place, is_new: bool) -> Option<&'static str> {
        let holds = |name: &str| folder.private.join(name).symlink_metadata().is_ok();
        let link = std::fs::read_to_string(folder.private.join(".git")).unwrap_or_default();
        if is_new && link.starts_with("gitdir:") && link.contains("/worktrees/") {
            return Some("a git worktree");
        }
        let may_be_work = matches!(place.zone, Zone::Yours | Zone::Unknown)
            && !place.in_records
            && !names::is_surely_a_record(&folder.real)
            && !self.zones.has_work_below(&folder.real);
        let has_news = || folder.clone().tree().any(|it| !it.is_folder() && self.differs(&it));
        let is_package = || {
            let is_named_so = place.zone == Zone::Unknown && is_record(folder, place.zone);
            let is_known = place.depth == 0 && place.zone == Zone::Unknown;
            let marks = names::PACKAGE_FILES.iter().filter(|name| !is_named_so || **name != "bin");
            !is_known && marks.into_iter().any(|name| holds(name))
        };
        if !may_be_work && place.zone != Zone::Plain {
            None
        } else if is_new && folder.replaced().is_some() {
            Some("a folder has taken its place")
        } else if !may_be_work {
            None
        } else if folder.real.ends_with(".git") {
            // Even `git status` writes its index.
            let has_commits = holds("objects") || holds("refs");
            (has_commits && has_news()).then_some("a repository was changed")
        } else {
            (is_new && is_package() && has_news()).then_some("a new program, plugin or skill")
        }
    }

    fn file(&self, change: Change, place: Place, sorted: &mut Sorted) {
        if !self.differs(&change) {
            return;
        }
        let is_record = place.in_records || is_record(&change, place.zone);
        let is_new = change.replaced().is_none();
        let is_cache = is_record || matches!(place.zone, Zone::Records | Zone::Agents);
        let guess = match change.metadata() {
            Some(found) if self.was_moved(&change, found, is_cache) => {
                return sorted.ask(change, MOVED);
            }
            // An agent writes its own plans and notes with the same tool.
            Some(_)
                if self.named.contains(&change.real)
                    && !(is_record && place.zone == Zone::Agents) =>
            {
                return sorted.ask(change, "it was written on request");
            }
            _ if place.zone == Zone::Plain => {
                return sorted.ask(change, "it could not be written through");
            }
            None if is_cache || place.zone == Zone::Temporary => None,
            None => Some("it was deleted"),
            Some(found) if is_new && found.len() == 0 => None,
            Some(_) if place.zone == Zone::Temporary || is_bookkeeping(&change) => None,
            Some(_) if names::is_sign_in(&change.real) && place.depth <= 3 => Some(SIGN_IN),
            Some(_) if is_record || place.zone == Zone::Records => None,
            Some(_) if place.zone == Zone::Agents && !is_script(&change, place) => None,
            Some(_) => Some(if is_new { "a new file" } else { "it was changed" }),
        };
        match guess {
            Some(_) if self.said.contains(&change.real) || self.holds_a_prompt(&change) => {
                sorted.said.push(change.real.clone());
                sorted.records.push(change);
            }
            Some(reason) => sorted.ask(change, reason),
            None if change.metadata().is_some() => sorted.records.push(change),
            None => {}
        }
    }

    fn differs(&self, change: &Change) -> bool {
        let Some(found) = change.metadata() else {
            return !(self.is_settled)(change) && change.replaced().is_some();
        };
        // It was opened for writing but never written, and the real one has moved on.
        let is_stale = || {
            let is_newer = |real: Metadata| files::changed(&real) > self.started;
            change.was_copied_up()
                && found.modified().ok() < found.created().ok()
                && change.replaced().is_some_and(is_newer)
        };
        let is_unchanged = || change.replaced().is_some() && is_same(&change.private, &change.real);
        !(self.is_settled)(change) && !is_unchanged() && !is_stale()
    }

    /// `mv` makes a new file that has the old one's times. So does unpacking an archive, whose
    /// times are whole seconds.
    fn was_moved(&self, change: &Change, found: &Metadata, is_cache: bool) -> bool {
        let (Ok(modified), Ok(read)) = (found.modified(), found.accessed()) else { return false };
        let born = found.created().unwrap_or(self.started);
        let is_round = modified.duration_since(UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
        let is_older = if is_cache {
            // Programs fill their caches from archives and temporary files.
            modified < self.started && !(is_round && (read == modified || read >= self.started))
        } else {
            modified.min(read) < born && !(is_round && read + Duration::from_millis(2) >= born)
        };
        is_older && !change.was_copied_up()
    }

    fn holds_a_prompt(&self, change: &Change) -> bool {
        let is_small = |it: &Metadata| it.is_file() && it.len() <= MAX_SEARCHED_BYTES;
        if self.prompts.is_empty() || !change.metadata().is_some_and(is_small) {
            return false;
        }
        let [private, real] =
            [&change.private, &change.real].map(|path| std::fs::read(path).unwrap_or_default());
        let count = |bytes: &[u8], text: &str| memmem::find_iter(bytes, text).count();
        self.prompts.iter().any(|text| count(&private, text) > count(&real, text))
    }

    /// Holds the work, and counts the records by their top folder.
    pub fn finish(&self, sorted: &Sorted, held: &Held, origin: &Origin, receipt: &mut Receipt) {
        for Work { top, with, reason } in &sorted.work {
            let is_needed =
                |it: &Change| if it.is_folder() { is_new_folder(it) } else { self.differs(it) };
            let changes: Vec<_> = with
                .iter()
                .chain([top])
                .cloned()
                .flat_map(Change::tree)
                .filter(is_needed)
                .collect();
            let is_secret = *reason == SIGN_IN || names::is_sign_in(&top.real);
            if let Err(error) = held.hold(origin, (&top.real, reason, is_secret), &changes) {
                let reason =
                    format!("it may be your work, and could not be held: {}", error.kind());
                receipt.fail(&*top.real.to_string_lossy(), reason);
            }
        }
        for record in sorted.only_records() {
            let folder = self.top_folder(&record.real).to_string_lossy().into_owned();
            *receipt.discarded.entry(folder).or_default() += 1;
            receipt.files += 1;
        }
    }

    /// Only known folders are named, since a program may name its own after the chat.
    fn top_folder(&self, path: &Path) -> PathBuf {
        let is_known = |folder: &&Path| {
            *folder == self.zones.home
                || self.zones.at(folder).is_some() && !crate::recipe::is_seats_temp(folder)
        };
        path.ancestors().skip(1).find(is_known).unwrap_or("/".as_ref()).to_owned()
    }
}

fn is_new_folder(folder: &Change) -> bool {
    folder.replaced().is_none_or(|real| !real.is_dir())
}

fn is_record(change: &Change, zone: Zone) -> bool {
    match zone {
        Zone::Plain | Zone::Temporary => false,
        Zone::Yours => names::is_surely_a_record(&change.real),
        _ if change.real.ends_with(".git") => true,
        _ => names::is_likely_a_record(&change.real, change.is_folder()),
    }
}

/// Near the top of an agent's folder, people keep their own hooks and notes.
fn is_script(change: &Change, place: Place) -> bool {
    let endings = ["sh", "bash", "py", "md"];
    place.depth <= 2
        && change.real.extension().is_some_and(|ending| endings.iter().any(|it| ending == *it))
}

/// Whether a JSON file differs only in times, counts and renewed tokens.
fn is_bookkeeping(change: &Change) -> bool {
    let nothing = change.real.symlink_metadata().is_err().then(|| serde_json::json!({}));
    let old = nothing.or_else(|| tokens::read_json(&change.real));
    let Some((old, new)) = old.zip(tokens::read_json(&change.private)) else { return false };
    let renewal = tokens::renewal(&old, &new);
    let all = edits::between(&old, &new);
    // The tokens have been written through, and the rest of such a file is the agent's own.
    let is_same_account =
        tokens::read(&change.real).is_some() && !tokens::is_another_account(&old, &new);
    is_same_account && names::is_sign_in(&change.real)
        || all.iter().all(|edit| {
            renewal.contains(edit) || edit.keys.last().is_some_and(|key| names::is_bookkeeping(key))
        })
}
