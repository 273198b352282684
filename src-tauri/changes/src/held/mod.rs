//! Changes that wait for the user to keep or discard them.
//!
//! Each is a folder, `SPACE.ID`, with `about.json`, `steps.json` and the files' bytes in `content`.
//! An incognito space's is in RAM, and a saved chat's on disk. Files that may have been moved in
//! are on disk in any case, in `SPACE.ID.moved`, which stands for the whole once the RAM has gone.

mod diff;
mod hold;
mod keep;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::{Error, HeldChange, PathNote, PathOutcome, Receipt, Result};
use os::change::{OwnFolder, remove};
use os::files::{self, Stamp};
use os::paths::Paths;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::hold::Shelf;
use crate::edits::KeyEdit;
use crate::stored::{Stored, shown};

const FOLDER: &str = "held";
const ABOUT: &str = "about.json";
const STEPS: &str = "steps.json";
const CONTENT: &str = "content";
const MOVED: &str = "moved";
/// Ends the name of a file on disk that says only where in RAM a change waits.
const MARKER: &str = "ram";

#[derive(Clone)]
pub struct Held {
    ram: PathBuf,
    /// For a change that would crowd the desktop's small runtime folder.
    spare_ram: PathBuf,
    disk: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct About {
    /// Every step is at or below one of these.
    tops: Vec<Stored>,
    /// Such as `skills`. A copy for comparing goes beside this, or its agent would load both.
    collection: Option<Stored>,
    words: String,
    is_sign_in: bool,
    may_always_discard: bool,
    /// For a settings file, which has no steps.
    edits: Vec<KeyEdit>,
}

/// What one real path is to become.
#[derive(Serialize, Deserialize)]
struct Step {
    path: Stored,
    action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seen: Option<Stamp>,
    /// The real one had changed behind the space's back.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_behind: bool,
}

#[derive(Serialize, Deserialize)]
enum Action {
    /// Where it is in `content`, its length, its mode and its time.
    File(u64, u64, u32, SystemTime),
    Link(Stored),
    Folder(u32),
    Delete,
    /// Another file of a database that is changed. It has to be as it was.
    Leave,
}

/// One such folder.
struct Entry {
    folder: PathBuf,
    space: String,
    id: String,
    is_moved_part: bool,
}

impl Held {
    pub fn new(paths: &Paths) -> Self {
        let ram = paths.ram().join(FOLDER);
        let own = format!("{FOLDER}-{:.8x}", Sha256::digest(ram.as_os_str().as_encoded_bytes()));
        Self {
            ram,
            spare_ram: os::paths::shared_runtime().join(own),
            disk: paths.data.join(FOLDER),
        }
    }

    /// Calls `changed` whenever the list may have, until the result is dropped.
    pub fn watch(&self, changed: impl Fn() + Send + 'static) -> Result<notify::RecommendedWatcher> {
        let mut watcher =
            notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
                if !event.is_ok_and(|event| event.kind.is_access()) {
                    changed();
                }
            })?;
        // Whoever changes one of the others touches this one.
        os::change::create_folder(&self.ram)?;
        notify::Watcher::watch(&mut watcher, &self.ram, notify::RecursiveMode::NonRecursive)?;
        Ok(watcher)
    }

    /// Oldest first.
    pub fn list(&self) -> Vec<HeldChange> {
        let mut entries = self.entries();
        entries.dedup_by(|moved, whole| moved.id == whole.id);
        let describe = |entry: Entry| {
            let About { tops, words, may_always_discard, .. } = entry.about().ok()?;
            let since = files::modified(&entry.folder.join(ABOUT));
            let on_disk =
                entry.folder.starts_with(&self.disk) || !os::paths::is_in_ram(&entry.folder);
            let (Entry { id, space, .. }, path) = (entry, shown(tops.first()?));
            let also = tops[1..].iter().map(|top| shown(top)).collect();
            Some((
                since,
                HeldChange { id, path, also, reason: words, space, on_disk, may_always_discard },
            ))
        };
        let mut all: Vec<_> = entries.into_iter().filter_map(describe).collect();
        all.sort_by(|a, b| (a.0, &a.1.path).cmp(&(b.0, &b.1.path)));
        all.into_iter().map(|(_, change)| change).collect()
    }

    /// Puts those of its space on the receipt.
    pub fn list_on(&self, receipt: &mut Receipt) {
        let own = self.list().into_iter().filter(|change| change.space == receipt.space);
        receipt.held = own.map(|change| PathNote::new(change.path, change.reason)).collect();
    }

    /// The files with the text of the changes that wait with this saved chat.
    pub fn files_on_disk(paths: &Paths, space: &str) -> Vec<PathBuf> {
        let disk = paths.data.join(FOLDER);
        let own = entries_in(&disk).filter(|it| it.space == space && !it.is_moved_part);
        own.flat_map(|it| [ABOUT, CONTENT].map(|name| it.folder.join(name))).collect()
    }

    /// What fails stays held.
    pub fn keep_all(&self, ids: &[String]) -> Result<Receipt> {
        self.settle(ids, |entry, receipt| self.keep(entry, receipt))
    }

    pub fn discard_all(&self, ids: &[String]) -> Result<Receipt> {
        self.settle(ids, |entry, receipt| {
            let About { tops, words, .. } = entry.about()?;
            if self.discard(&entry.id, receipt) {
                receipt.files += 1;
                receipt
                    .kept
                    .push(PathNote::new(shown(&tops[0]), words).with(PathOutcome::Discarded));
            }
            Ok(())
        })
    }

    /// The paths for "Always discard here".
    pub fn tops_of(&self, id: &str) -> Result<Vec<PathBuf>> {
        let About { tops, may_always_discard, .. } = self.find(id)?.about()?;
        if !may_always_discard {
            return Err(Error::invalid(format!(
                "{} can't always be discarded: it holds your own files, settings or a sign-in.",
                tops[0].display()
            )));
        }
        Ok(tops.iter().map(|top| shown(top)).collect())
    }

    /// How many went with the RAM, at a logout or a restart. Each is counted once.
    pub fn take_lost(&self) -> usize {
        let Ok(disk) = OwnFolder::open(&self.disk) else { return 0 };
        let markers = files::names(&self.disk).into_iter().map(PathBuf::from);
        let lost = markers.filter(|name| {
            let place = (name.extension() == Some(MARKER.as_ref())).then(|| disk.read(name).ok());
            let place = place.flatten().and_then(|it| serde_json::from_slice::<Stored>(&it).ok());
            place.is_some_and(|place| !place.exists()) && disk.unlink(name).is_ok()
        });
        lost.count()
    }

    fn settle(
        &self,
        ids: &[String],
        act: impl Fn(&Entry, &mut Receipt) -> Result<()>,
    ) -> Result<Receipt> {
        os::change::create_folder(&self.ram)?;
        let _turn = os::turn::take(&self.ram);
        let entries: Vec<_> = ids.iter().map(|id| self.find(id)).collect::<Result<_>>()?;
        let mut receipt = Receipt::default();
        entries.iter().try_for_each(|entry| act(entry, &mut receipt))?;
        Ok(receipt)
    }

    fn discard(&self, id: &str, receipt: &mut Receipt) -> bool {
        let mut removed = Receipt::default();
        remove::file(&self.marker(id), &mut removed);
        for entry in self.entries().iter().rev().filter(|entry| entry.id == id) {
            remove::tree(&entry.folder, &mut removed);
        }
        self.announce();
        let is_gone = removed.failed.is_empty();
        receipt.failed.extend(removed.failed);
        is_gone
    }

    fn announce(&self) {
        drop(OwnFolder::open(&self.ram).and_then(|ram| ram.set_modified(SystemTime::now())));
    }

    fn marker(&self, id: &str) -> PathBuf {
        self.disk.join(id).with_added_extension(MARKER)
    }

    /// By id, and each whole before its moved part.
    fn entries(&self) -> Vec<Entry> {
        let mut all: Vec<_> = [&self.ram, &self.spare_ram, &self.disk]
            .into_iter()
            .flat_map(|it| entries_in(it))
            .collect();
        all.sort_by(|a, b| (&a.id, a.is_moved_part).cmp(&(&b.id, b.is_moved_part)));
        all
    }

    fn find(&self, id: &str) -> Result<Entry> {
        let found = self.entries().into_iter().find(|entry| entry.id == id);
        found.ok_or_else(|| Error::not_found("That change is no longer waiting."))
    }
}

fn entries_in(folder: &Path) -> impl Iterator<Item = Entry> {
    // Anyone could have made a folder under /dev/shm first.
    let names =
        if files::is_own(files::parent(folder)) { files::names(folder) } else { Vec::new() };
    names.into_iter().filter_map(|name| {
        let parts: Vec<_> = name.to_str()?.split('.').collect();
        let ([space, id] | [space, id, MOVED]) = parts[..] else { return None };
        let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (folder, is_moved_part) = (folder.join(&name), parts.len() == 3);
        is_id.then(|| Entry { folder, space: space.into(), id: id.into(), is_moved_part })
    })
}

impl Entry {
    fn about(&self) -> io::Result<About> {
        Ok(serde_json::from_slice(&fs_err::read(self.folder.join(ABOUT))?)?)
    }

    /// Parents first.
    fn steps(&self) -> io::Result<Vec<Step>> {
        Ok(serde_json::from_slice(&fs_err::read(self.folder.join(STEPS))?)?)
    }

    fn content(&self, at: u64, length: u64) -> io::Result<io::Take<File>> {
        let mut content = fs_err::File::open(self.folder.join(CONTENT))?.into_file();
        content.seek(SeekFrom::Start(at))?;
        Ok(content.take(length))
    }
}
