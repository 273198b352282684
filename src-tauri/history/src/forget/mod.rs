//! Erases Earlier chats from their agents' own files, in one pass however many they are.
//!
//! A marker file stands in for the chats until everything else is gone, so after a crash they are
//! still listed and can be forgotten again. What can only be found from a chat's text goes before
//! the transcript does.

mod copies;
mod database;
mod edit;
mod misfiled;
mod needles;
mod own_delete;
mod project;
mod residue;
mod stores;
mod target;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::text::counted;
use model::{Blocked, Error, ForgetPlan, PathNote, Receipt, Result};
use os::change::remove;
use parking_lot::Mutex;

use self::database::Database;
pub use self::database::Schema;
pub use self::edit::Edit;
use self::needles::Needles;
pub use self::own_delete::SharedPage;
pub use self::residue::Residue;
pub use self::stores::{Erasing, Site, Stores};
pub(crate) use self::target::DISTINCTIVE_PROMPT;
pub use self::target::{Ids, Target};
use super::busy::{AtWork, Busy};
use super::contract::{Folder, MARKER_PREFIX, Source, Transcripts};
use super::disk::files_under;
use super::holdings::{Form, Holdings, Reading};
use super::index::Live;
use super::job::Job;
use super::marker;

/// All that an agent keeps of chats. The methods only look. The erasing is done here.
pub trait History: Transcripts {
    /// Lists all of it but the transcripts, for search, secrets, redact and Forget alike.
    fn stores(&self, site: &Site) -> Stores;

    /// Lists its folders and entries for the projects that `target` [leaves](Target::leaves).
    fn add_project<'a>(&self, _target: &'a Target, _residue: &mut Residue<'a>) {}

    /// Whether [`Self::add_project`] could find anything.
    fn names_projects(&self) -> bool {
        true
    }

    /// Its processes that use `folder`. One that keeps a transcript or a database open is found
    /// without this.
    fn running(&self, _folder: &Folder) -> Vec<AtWork> {
        Vec::new()
    }

    /// What the user must do, other than close the agent, to free its databases.
    fn also_to_stop(&self) -> Option<&'static str> {
        None
    }

    /// Its chats that have a page on the web, which only the agent can take down.
    fn shared_pages(&self, _folder: &Folder) -> Vec<SharedPage> {
        Vec::new()
    }
}

/// Two runs could each rewrite a shared file from the same old content.
pub(crate) static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Gives what stands in for an agent's folder, by its name, in each of Sennight's saved chats.
pub type PrivateFolders<'a> = dyn Fn(&str) -> Vec<PathBuf> + 'a;

/// What to forget.
pub struct Choice<'a> {
    /// Each is a chat's, or the start of just one.
    pub ids: &'a [String],
    /// The agents' folders and entries that are named after it, or after a folder in it, go too.
    pub dir: Option<&'a Path>,
    /// Only this agent's do.
    pub agent: Option<&'a str>,
    /// The folders of the saved chats that stay, whose own do not.
    pub in_use: &'a [PathBuf],
    /// A chat goes even if its page on the web could not be taken down.
    pub leave_shared: bool,
    /// The chats were chosen by age alone, so what may be a backup stays unless `agent` names it.
    pub by_age: bool,
    /// The caller erases other chats too, so it is no error if all of these are blocked.
    pub has_more: bool,
    pub private_folders: &'a PrivateFolders<'a>,
}

impl<'a> Choice<'a> {
    pub fn of(ids: &'a [String]) -> Self {
        Self {
            ids,
            dir: None,
            agent: None,
            in_use: &[],
            leave_shared: false,
            by_age: false,
            has_more: false,
            private_folders: &|_| Vec::new(),
        }
    }

    /// Whether `agent`, if it is given, names this folder's agent or its account.
    fn reaches(&self, folder: &Folder) -> bool {
        self.agent
            .is_none_or(|it| it == folder.agent.name() || Some(it) == folder.account.as_deref())
    }
}

/// Every file of these folders that holds something of a chat.
pub(crate) fn holdings_of(
    folders: &[(&'static dyn History, Arc<Folder>)],
    sources: &[Arc<Source>],
    unreadable: Vec<PathNote>,
) -> Holdings {
    let mut holdings = Holdings::new(sources, unreadable);
    for (agent, folder) in folders {
        let stores = agent.stores(&Site { folder, private_folders: &[] });
        holdings.survey(folder, sources, stores.to_read());
    }
    holdings
}

/// What the agent is doing, as far as it bears on these sessions.
pub(crate) fn busy(
    agent: &'static dyn History,
    folder: &Folder,
    sessions: &[&Source],
    may_lock: bool,
) -> Busy {
    let stores = agent.stores(&Site { folder, private_folders: &[] });
    let databases = stores.to_read().flat_map(|store| {
        let may_lock: &[bool] = match store.reading {
            Reading::Shared(Form::Database(_)) if may_lock => &[true],
            // In SQLite's older journal mode, an idle connection holds no lock.
            Reading::Shared(Form::Tables(it)) if may_lock && !it.is_untouched => &[false, true],
            Reading::Shared(Form::Database(_) | Form::Tables(_)) => &[false],
            _ => &[],
        };
        may_lock.iter().map(|may_lock| (store.path.as_path(), *may_lock))
    });
    let mut busy = Busy::new(folder, agent.running(folder), sessions);
    busy.check_databases(databases, agent.also_to_stop());
    busy
}

pub struct Forget<'a> {
    pub folders: Vec<(&'static dyn History, Arc<Folder>)>,
    pub live: &'a Live,
    pub choice: &'a Choice<'a>,
    pub job: &'a Job,
}

impl Forget<'_> {
    pub fn plan(&self) -> Result<ForgetPlan> {
        let mut plan = ForgetPlan::default();
        let (mut removed, mut edited) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for target in &self.targets(false, &mut plan.blocked, &mut plan.stays)? {
            let residue = Residue::of(target);
            let whole = [&residue.transcripts, &residue.side_files, &residue.project_folders];
            removed.extend(whole.into_iter().flatten().cloned());
            let edits = residue.edits.iter().filter(|edit| edit.is_needed());
            let edits = edits.map(|edit| (&edit.path, edit.what.as_str()));
            let rows = "its rows, and the freed pages that hold their text";
            let databases = databases_holding(target, &residue).into_iter();
            for (path, what) in edits.chain(databases.map(|one| (&one.path, rows))) {
                edited.entry(path.clone()).or_default().push(what.to_owned());
            }
            let asked = format!("its page on the web, which {} takes down", target.agent.title());
            plan.erases
                .extend(target.pages.iter().map(|page| PathNote::new(&page.address, &asked)));
            plan.stays.extend(residue.kept.into_iter().chain(residue.unknown_databases));
            plan.chats.extend(target.chats.iter().cloned());
            self.job.check()?;
        }
        // A chat can have a copy under another account.
        let mut ids = HashSet::new();
        plan.chats.retain(|chat| ids.insert(chat.id.clone()));
        // Each file is on one line only, so that the lines add up.
        let whole: HashSet<_> = removed.iter().map(|note| note.path.as_path()).collect();
        let mut seen = HashSet::new();
        for PathNote { path, reason, .. } in &removed {
            if !path.ancestors().skip(1).any(|up| whole.contains(up)) && seen.insert(path) {
                plan_to_remove(&mut plan, path, reason);
            }
        }
        edited.retain(|path, _| !path.ancestors().any(|up| whole.contains(up)));
        for (path, mut parts) in edited {
            parts.dedup();
            plan.files += 1;
            plan.erases.push(PathNote::new(&path, parts.join("; ")));
            plan.edits.push(path);
        }
        Ok(plan)
    }

    /// Hold [`ONE_AT_A_TIME`] from before this was made.
    pub fn run(&self) -> Result<Receipt> {
        let (mut receipt, mut blocked) = (Receipt::default(), Vec::new());
        let targets = self.targets(true, &mut blocked, &mut receipt.kept)?;
        if let Some(first) = blocked.first().filter(|_| targets.is_empty() && !self.choice.has_more)
        {
            return Err(Error::failed(format!("{} Nothing was erased.", first.reason)));
        }
        for blocked in &blocked {
            // Trying again would not help.
            let is_final = blocked.chat.read_only.is_some();
            if is_final { &mut receipt.kept } else { &mut receipt.failed }.push(blocked.note());
        }
        let mut rewritten = HashSet::new();
        let (mut done, mut targets_left) = (Vec::new(), targets.iter());
        for target in targets_left.by_ref() {
            self.job.begin(&format!("Finding {}'s files", target.agent.title()), 0);
            let residue = Residue::of(target);
            if self.job.is_stopped() {
                done.first().map_or_else(|| self.job.check(), |_| Ok(()))?;
                receipt.fail(&target.folder.path, STOPPED);
                break;
            }
            match self.finish(target, residue, &mut rewritten, &mut receipt) {
                Ok(()) => done.push(target),
                Err(note) => receipt.failed.push(note),
            }
        }
        targets_left.for_each(|target| receipt.fail(&target.folder.path, STOPPED));
        receipt.files += rewritten.len();
        for target in done {
            Needles::of(target).note_leftovers(&mut receipt, self.job);
            if self.job.is_stopped() {
                receipt.keep(&target.folder.path, "stopped before it was checked for leftovers");
            }
        }
        let (index, chats) = (self.live.rescanned(), targets.iter().flat_map(|one| &one.chats));
        let is_a_copy = |left: &Source| {
            let mut there = targets.iter().filter(|it| it.folder == left.folder);
            !there.any(|it| it.ids.contains(&left.summary.id))
        };
        let mut seen = HashSet::new();
        let ids = chats.map(|chat| &*chat.id).filter(|id| seen.insert(*id));
        let gone: Vec<_> = ids.filter(|id| index.chat(id).is_none_or(|it| is_a_copy(it))).collect();
        (receipt.chats, receipt.space) = (gone.len(), gone.join(" "));
        Ok(receipt)
    }

    /// Each agent's part of the chats that can go now.
    fn targets(
        &self,
        may_lock: bool,
        blocked: &mut Vec<Blocked>,
        stays: &mut Vec<PathNote>,
    ) -> Result<Vec<Target>> {
        self.job.begin("Reading the chats", 0);
        let index = self.live.index();
        let chats = self.choice.ids.iter().map(|id| index.require(id).cloned());
        let (mut chats, mut seen) = (chats.collect::<Result<Vec<_>>>()?, HashSet::new());
        chats.retain(|chat| seen.insert(chat.summary.id.clone()));
        let families: Vec<_> = chats.iter().map(|chat| index.family(chat)).collect();
        drop(index);
        let mut targets = Vec::new();
        for (agent, folder) in &self.folders {
            let here = self.choice.share_of(folder, &families, stays);
            for mut target in Target::find(self, (*agent, folder), here, may_lock, blocked) {
                if let Some(why) = &target.why_busy {
                    let reason = format!("any entries for the folder stay. {why}");
                    stays.push(PathNote::new(&target.folder.path, reason));
                    continue;
                }
                target.read();
                self.job.check()?;
                targets.push(target);
            }
        }
        Ok(targets)
    }

    /// Once begun it is not stopped, so that no chat is left half erased. It fails if it could
    /// not begin.
    fn finish(
        &self,
        target: &Target,
        residue: Residue,
        rewritten: &mut HashSet<PathBuf>,
        receipt: &mut Receipt,
    ) -> Result<(), PathNote> {
        let (marker, failures) = (marker_of(target), receipt.failed.len());
        // The agent's own delete may remove the rows by which they are known.
        let databases = databases_holding(target, &residue);
        if !target.chats.is_empty() {
            marker::change(&marker, |noted| noted.extend(target.noted.clone()))
                .map_err(|error| PathNote::new(&marker, format!("its chats stay: {error}")))?;
        }
        let unmark = |path: &Path| {
            marker::change(path, |noted| noted.retain(|id, _| !target.ids.contains(id)))
                .map_err(|error| PathNote::new(path, error))
        };
        if let Err(note) = self.take_down_pages(target, &residue, receipt) {
            return target
                .markers
                .first()
                .map_or_else(|| unmark(&marker), |_| Ok(()))
                .and(Err(note));
        }
        self.erase(target, &residue, &databases, rewritten, receipt);
        if receipt.failed.len() == failures && !target.chats.is_empty() {
            let mut markers = target.markers.clone();
            markers.insert(marker.into());
            receipt.failed.extend(markers.iter().filter_map(|path| unmark(path).err()));
        }
        // Trying again would not help with these, so they do not keep the chats listed.
        receipt.failed.extend(residue.unknown_databases);
        receipt.kept.extend(residue.kept);
        Ok(())
    }

    /// The key to a page is among its chat's rows, so the chat stays for as long as the page does.
    fn take_down_pages(
        &self,
        target: &Target,
        residue: &Residue,
        receipt: &mut Receipt,
    ) -> Result<(), PathNote> {
        let title = target.agent.title();
        for SharedPage { session, address, arguments } in &target.pages {
            self.job.begin("Taking down a shared page", 0);
            let outcome = match residue.understood {
                true => own_delete::run(target, arguments),
                false => Err(format!("{title}'s database is of an unknown version")),
            };
            let reason = match outcome {
                Ok(()) => format!(
                    "the chat was shared here, and {title} was asked to take the page down. Check that it has gone"
                ),
                Err(why) if self.choice.leave_shared => {
                    format!("the shared page is still up: {why}")
                }
                Err(why) => {
                    let reason = format!(
                        "the shared page is still up: {why}. The chat stays, since it has the \
                         page's key. Try again, or run `sennight forget {session} --leave-shared`"
                    );
                    return Err(PathNote::new(address, reason));
                }
            };
            receipt.keep(address, reason);
        }
        Ok(())
    }

    fn erase(
        &self,
        target: &Target,
        residue: &Residue,
        databases: &[&Database],
        rewritten: &mut HashSet<PathBuf>,
        receipt: &mut Receipt,
    ) {
        let Residue { side_files, edits, transcripts, project_folders, .. } = residue;
        let files = side_files.len() + edits.len() + databases.len() + transcripts.len();
        self.job.begin(&format!("Erasing {}'s chats", target.agent.title()), files);
        let remove = |notes: &[PathNote], receipt: &mut Receipt| {
            for note in notes {
                self.job.step();
                remove::tree(&note.path, receipt);
            }
        };
        let mut note = |path: &Path, changed: Result<bool>, receipt: &mut Receipt| {
            self.job.step();
            match changed {
                Ok(changed) => rewritten.extend(changed.then(|| path.to_owned())),
                Err(error) => receipt.fail(path, error),
            }
        };
        remove(side_files, receipt);
        // The agent logs what it has just deleted, perhaps in a new file.
        let fresh = (!target.pages.is_empty()).then(|| target.agent.stores(&target.site()));
        let again = fresh.map(|stores| Residue::in_stores(target, &stores).edits);
        for edit in edits.iter().chain(again.iter().flatten()) {
            note(&edit.path, edit.apply(), receipt);
        }
        for database in databases {
            note(&database.path, database.erase(&target.ids).map(|()| true), receipt);
        }
        remove(transcripts, receipt);
        remove(project_folders, receipt);
    }
}

/// Adds a file, or a folder with the number of its files.
pub fn plan_to_remove(plan: &mut ForgetPlan, path: &Path, what: &str) {
    let files = files_under(path).count();
    plan.files += files;
    plan.erases.push(match path.is_dir() && !path.is_symlink() {
        true => PathNote::new(path, format!("{what} ({})", counted(files, "file", "files"))),
        false => PathNote::new(path, what),
    });
}

const STOPPED: &str = "stopped before its chats were erased";

fn marker_of(target: &Target) -> PathBuf {
    target.folder.path.join(format!("{MARKER_PREFIX}chats.json"))
}

/// A database can hold a chat's text in freed pages, with none of its rows.
fn databases_holding<'a>(target: &Target, residue: &'a Residue) -> Vec<&'a Database> {
    let needles = std::cell::LazyCell::new(|| Needles::of(target));
    let holds = |database: &&Database| {
        !target.markers.is_empty()
            || database.holds(&target.ids)
            || needles.are_in_database(&database.path)
    };
    residue.databases.iter().filter(holds).collect()
}
