//! Takes a change out of a space that is about to go.

use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use layer::Change;
use model::Receipt;
use os::change::{self, OwnFolder, remove};
use os::files::{self, Stamp};
use sha2::{Digest, Sha256};

use super::{ABOUT, About, Content, DRAFT, FOLDER, Held, Step};
use crate::edits::Edit;

/// A larger file is data, and names no folder of the space.
const MAX_RENAMED_BYTES: u64 = 1 << 20;

/// Private folders, each with the real one that it stood for. An installer writes their paths down.
pub type Renames = [(PathBuf, PathBuf)];

pub struct Origin<'a> {
    pub space: &'a str,
    /// Also tells apart two homes of one space.
    pub started: SystemTime,
    pub renames: &'a Renames,
}

impl Origin<'_> {
    pub fn renamed(&self, text: &str) -> String {
        self.renames.iter().fold(text.to_owned(), |text, (private, real)| {
            text.replace(&*private.to_string_lossy(), &real.to_string_lossy())
        })
    }
}

impl Held {
    /// `changes` come parents first. It can be repeated.
    pub(crate) fn hold(
        &self,
        origin: &Origin,
        (path, reason, is_secret): (&Path, &str, bool),
        changes: &[Change],
    ) -> io::Result<()> {
        let bytes = changes.iter().filter_map(Change::metadata).map(|found| found.len()).sum();
        self.add(origin, path, bytes, |folder, draft| {
            let mut steps = Vec::new();
            let mut step = |real: &Path, found: Option<std::fs::Metadata>| {
                let is_newer = |it: &std::fs::Metadata| files::changed(it) > origin.started;
                let is_behind = found.as_ref().is_some_and(|it| !it.is_dir() && is_newer(it));
                steps.push(Step {
                    real: real.into(),
                    seen: found.as_ref().map(Stamp::of),
                    is_behind,
                });
                draft.join((steps.len() - 1).to_string())
            };
            for change in changes {
                let mut replaced = change.replaced();
                let is_folder = replaced.as_ref().is_some_and(|real| real.is_dir());
                if change.metadata().is_none() || is_folder && !change.is_folder() {
                    change.doomed().into_iter().for_each(|(real, it)| drop(step(&real, Some(it))));
                    replaced = None;
                }
                if let Some(found) = change.metadata() {
                    copy(origin, change, found, folder, &step(&change.real, replaced))?;
                }
            }
            Ok((reason, is_secret, Content::Steps(steps)))
        })
    }

    pub(crate) fn hold_edits(
        &self,
        origin: &Origin,
        path: &Path,
        edits: &[Edit],
    ) -> io::Result<()> {
        let mut keys: Vec<_> = edits.iter().filter_map(|edit| edit.keys.first().cloned()).collect();
        keys.dedup();
        let reason = format!("settings were changed: {}", keys.join(", "));
        let edits = serde_json::from_str(&origin.renamed(&serde_json::to_string(edits)?))?;
        self.add(origin, path, 0, |_, _| Ok((&reason, false, Content::Edits(edits))))
    }

    fn add<'a>(
        &self,
        origin: &Origin,
        path: &Path,
        bytes: u64,
        fill: impl FnOnce(&OwnFolder, &Path) -> io::Result<(&'a str, bool, Content)>,
    ) -> io::Result<()> {
        let id = format!("{:?}", (origin.space, origin.started, path));
        let id = format!("{:.16x}", Sha256::digest(id));
        let own = OwnFolder::make(&self.folder)?;
        if self.open(&id).is_ok() {
            return Ok(());
        }
        // The desktop's other programs need the runtime folder too.
        let is_large = files::room(own.path()).is_some_and(|(free, size)| free < bytes + size / 2);
        let spare = is_large.then(os::paths::spare_ram).and_then(Result::ok);
        let folder = OwnFolder::make(&spare.map_or(self.folder.clone(), |ram| ram.join(FOLDER)))?;
        let (draft, whole) = (folder.join(&id).with_extension(DRAFT), folder.join(&id));
        let clear = |path: &PathBuf| remove::tree(path, &mut Receipt::default());
        [&draft, &whole].into_iter().for_each(clear);
        let filled = folder.create_folder(&draft).and_then(|()| {
            let (reason, is_secret, content) = fill(&folder, &draft)?;
            let (reason, space) = (reason.to_owned(), origin.space.to_owned());
            let about = About { path: path.into(), reason, space, is_secret, content };
            folder.write(draft.join(ABOUT), serde_json::to_vec(&about)?)?;
            folder.rename(&draft, &whole)
        });
        filled.inspect_err(|_| clear(&draft))?;
        if folder.path() != own.path() {
            own.unlink(&id)?;
            change::create_link(&whole, &own.join(&id))?;
        }
        Ok(())
    }
}

fn copy(
    origin: &Origin,
    change: &Change,
    found: &std::fs::Metadata,
    folder: &OwnFolder,
    copy: &Path,
) -> io::Result<()> {
    if found.is_symlink() {
        let target = change.private.read_link()?;
        return folder
            .link(&target.to_str().map_or(target.clone(), |to| origin.renamed(to).into()), copy);
    }
    let is_small = found.is_file() && found.len() <= MAX_RENAMED_BYTES;
    let text = is_small.then(|| std::fs::read_to_string(&change.private).ok()).flatten();
    match text.and_then(|text| Some(origin.renamed(&text)).filter(|renamed| *renamed != text)) {
        Some(renamed) => folder.write(copy, renamed)?,
        None if found.is_dir() => folder.create_folder(copy)?,
        None => return folder.copy(std::fs::File::open(&change.private)?, copy),
    }
    folder.set_permissions(copy, found.permissions())
}
