//! Takes a change out of a space that is about to go.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use model::Receipt;
use os::change::{OwnFolder, allow_reading, remove};
use os::files::{self, Stamp};
use sha2::{Digest, Sha256};

use super::{ABOUT, About, Action, CONTENT, Held, MOVED, STEPS, Step, entries_in};
use crate::edits::{self, KeyEdit};
use crate::questions::Question;
use crate::renames::Renames;
use crate::rules::{DATABASE_ENDINGS, database_of};
use crate::scan::Change;
use crate::stored::Stored;

/// A larger file is data, and names no folder of the space.
const MAX_RENAMED_BYTES: u64 = 1 << 20;

/// Where one space's changes are put.
pub struct Shelf {
    pub held: Held,
    /// The space's folder, whose name is its id.
    pub space: PathBuf,
    pub is_on_disk: bool,
}

impl Shelf {
    /// It can be repeated.
    pub(crate) fn hold(&self, question: &Question, renames: &Renames) -> io::Result<()> {
        let (tops, changes) = (&question.tops, &question.changes);
        let name = self.name(&(question.started, &changes[0].real, &tops[0]));
        let about = |tops: Vec<Stored>, words| About {
            may_always_discard: question.may_always_discard(),
            is_sign_in: question.is_sign_in,
            edits: Vec::new(),
            collection: question.collection.as_deref().map(Stored::from),
            tops,
            words,
        };
        let whole = about(tops.iter().map(|top| top.as_path().into()).collect(), question.words());
        let moved: Vec<_> = changes.iter().filter(|change| change.is_older).collect();
        let part = format!("{name}.{MOVED}");
        if changes.iter().all(|change| change.is_older || change.is_folder()) && !moved.is_empty() {
            return self.add(&self.held.disk, &part, &whole, &Vec::from_iter(changes), renames);
        }
        if !moved.is_empty() {
            let words = "What was moved here, which may be the only copy".to_owned();
            self.add(&self.held.disk, &part, &about(whole.tops.clone(), words), &moved, renames)?;
        }
        let bytes = changes.iter().filter_map(Change::file).map(Metadata::len).sum();
        self.add(&self.folder_for(bytes)?, &name, &whole, &Vec::from_iter(changes), renames)
    }

    pub(crate) fn hold_edits(
        &self,
        real: &Path,
        started: SystemTime,
        mut edits: Vec<KeyEdit>,
        renames: &Renames,
    ) -> io::Result<()> {
        // The copy held values of our own too. Only one that has changed outside is a conflict.
        let is_as_it_was = real.metadata().is_ok_and(|found| files::changed(&found) <= started);
        if let Some(own) =
            is_as_it_was.then(|| edits::parse(real, &std::fs::read(real).ok()?)).flatten()
        {
            for edit in edits.iter_mut().filter(|edit| !edit.new.is_array()) {
                edit.old = edit.keys.iter().fold(&own, |value, key| &value[key]).clone();
            }
        }
        let mut keys: Vec<_> = edits.iter().filter_map(|edit| edit.keys.first().cloned()).collect();
        keys.dedup();
        let about = About {
            tops: vec![real.into()],
            collection: None,
            words: format!("Changed settings: {}", keys.join(", ")),
            is_sign_in: false,
            may_always_discard: false,
            edits: serde_json::from_str(&renames.text(serde_json::to_string(&edits)?))?,
        };
        self.add(&self.folder_for(0)?, &self.name(&(started, real)), &about, &[], renames)
    }

    /// For a saved chat that is deleted: what waited on disk with it goes on waiting, in RAM.
    pub fn take_off_the_disk(&self) -> io::Result<()> {
        let own = entries_in(&self.held.disk).filter(|it| self.space.ends_with(&it.space));
        for entry in own.filter(|entry| !entry.is_moved_part) {
            let bytes = entry.folder.join(CONTENT).metadata()?.len();
            let name = format!("{}.{}", entry.space, entry.id);
            self.put(&self.folder_for(bytes)?, &name, |draft| draft.copy_tree(&entry.folder))?;
            let mut removed = Receipt::default();
            remove::tree(&entry.folder, &mut removed);
            if !removed.failed.is_empty() {
                return Err(io::ErrorKind::DirectoryNotEmpty.into());
            }
        }
        Ok(())
    }

    fn name(&self, identity: &impl std::fmt::Debug) -> String {
        let space = self.space.file_name().unwrap_or_default().display();
        format!("{space}.{:.16x}", Sha256::digest(format!("{space}{identity:?}")))
    }

    fn folder_for(&self, bytes: u64) -> io::Result<PathBuf> {
        let Held { ram, spare_ram, disk } = &self.held;
        if self.is_on_disk {
            return Ok(disk.clone());
        }
        // The desktop's other programs need the runtime folder too, and at logout it goes.
        let has_room = os::change::create_folder(ram).is_ok()
            && files::room(ram).is_none_or(|(free, size)| free >= bytes + size / 2);
        Ok(if !has_room && os::paths::claim_spare_ram() { spare_ram } else { ram }.clone())
    }

    fn add(
        &self,
        under: &Path,
        name: &str,
        about: &About,
        changes: &[&Change],
        renames: &Renames,
    ) -> io::Result<()> {
        self.put(under, name, |draft| {
            let mut content =
                ContentFile { file: BufWriter::new(draft.emptied(CONTENT)?), length: 0 };
            let steps = steps(changes, &mut content, renames)?;
            content.file.into_inner()?.sync_all()?;
            for (name, json) in
                [(STEPS, serde_json::to_vec(&steps)?), (ABOUT, serde_json::to_vec(about)?)]
            {
                let mut file = draft.emptied(name)?;
                file.write_all(&json).and_then(|()| file.sync_all())?;
            }
            Ok(())
        })
    }

    fn put(
        &self,
        under: &Path,
        name: &str,
        fill: impl FnOnce(&OwnFolder) -> io::Result<()>,
    ) -> io::Result<()> {
        let (folder, whole) = (OwnFolder::make(under)?, under.join(name));
        if !whole.exists() {
            let draft = whole.with_added_extension("draft");
            let clear = || remove::tree(&draft, &mut Receipt::default());
            clear();
            let filled = OwnFolder::make(&draft).and_then(|draft| fill(&draft));
            filled.and_then(|()| folder.rename(&draft, &whole)).inspect_err(|_| clear())?;
        }
        if under != self.held.disk
            && let Some((_, id)) = name.split_once('.')
        {
            // Without it, only the count of what a logout takes is wrong.
            let place = serde_json::to_vec(&Stored(whole))?;
            drop(
                OwnFolder::make(&self.held.disk)
                    .and_then(|it| it.write(self.held.marker(id), place)),
            );
        }
        self.held.announce();
        Ok(())
    }
}

struct ContentFile {
    file: BufWriter<File>,
    length: u64,
}

impl ContentFile {
    fn add(&mut self, private: &Path, found: &Metadata, renames: &Renames) -> io::Result<Action> {
        allow_reading(private, found)?;
        let (mut file, at) = (fs_err::File::open(private)?.into_file(), self.length);
        if found.len() <= MAX_RENAMED_BYTES {
            let mut bytes = vec![0; found.len() as usize];
            file.read_exact(&mut bytes)?;
            let renamed = String::from_utf8(bytes).map(|text| renames.text(text).into_bytes());
            let bytes = renamed.unwrap_or_else(|binary| binary.into_bytes());
            self.file.write_all(&bytes)?;
            self.length += bytes.len() as u64;
        } else {
            self.length += io::copy(&mut file, &mut self.file)?;
        }
        Ok(Action::File(at, self.length - at, files::mode(found), found.modified()?))
    }
}

fn steps(
    changes: &[&Change],
    content: &mut ContentFile,
    renames: &Renames,
) -> io::Result<Vec<Step>> {
    let (mut steps, mut databases) = (Vec::with_capacity(changes.len()), BTreeMap::new());
    let step = |path: &Path, action, seen: Option<&Metadata>, since| Step {
        path: path.into(),
        action,
        seen: seen.map(Stamp::of),
        is_behind: seen.is_some_and(|it| !it.is_dir() && files::changed(it) > since),
    };
    for Change { private, real, now, replaced, doomed, since, .. } in changes {
        let action = match now {
            None => Action::Delete,
            Some(now) if now.is_dir() => Action::Folder(files::mode(now)),
            Some(now) if now.is_symlink() => {
                Action::Link(Stored(renames.path(private.read_link()?)))
            }
            Some(now) => content.add(private, now, renames)?,
        };
        steps.push(step(real, action, replaced.as_ref(), *since));
        steps.extend(doomed.iter().map(|(path, it)| step(path, Action::Delete, Some(it), *since)));
        let database = database_of(real);
        if (replaced.is_some() || database != *real) && is_database(&database) {
            databases.insert(database, *since);
        }
    }
    for (database, since) in databases {
        for ending in DATABASE_ENDINGS {
            let mut path = database.clone().into_os_string();
            path.push(ending);
            steps.push(step(
                path.as_ref(),
                Action::Leave,
                files::look(path.as_ref())?.as_ref(),
                since,
            ));
        }
    }
    // Parents first. Of two steps for one path, the first stays.
    steps.sort_by_cached_key(|step| step.path.as_os_str().as_encoded_bytes().to_vec());
    steps.dedup_by(|a, b| a.path.as_os_str() == b.path.as_os_str());
    Ok(steps)
}

fn is_database(path: &Path) -> bool {
    let mut start = [0; 16];
    let is_file = path.symlink_metadata().is_ok_and(|found| found.is_file());
    is_file
        && File::open(path).and_then(|mut it| it.read_exact(&mut start)).is_ok()
        && start == *b"SQLite format 3\0"
}
