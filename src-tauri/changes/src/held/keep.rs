//! Makes the real thing equal to what the space saw, all of it or none, and overwrites nothing newer.

use std::collections::HashSet;
use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use model::{Receipt, Result};
use os::change::{OnReceipt, Put, UsersFile, UsersTree};
use os::files::{self, Stamp};
use os::processes;

use super::{About, Action, Entry, Held, Step};
use crate::edits::{self, KeyEdit};
use crate::git;
use crate::rules::database_of;
use crate::stored::{Stored, shown};

const MOST_LISTED: usize = 20;

impl Held {
    /// It can be repeated.
    pub(super) fn keep(&self, entry: &Entry, receipt: &mut Receipt) -> Result<()> {
        let About { tops, collection, words, edits, .. } = entry.about()?;
        let kept = match edits.is_empty() {
            true => keep_steps(
                entry,
                &Vec::from_iter(collection.into_iter().chain(tops.clone())),
                receipt,
            ),
            false => keep_edits(&tops[0], &edits, receipt),
        };
        match kept {
            Ok(Kept::InPlace) => {
                // A worktree from `TMPDIR` has another path now.
                if tops[0].join(".git").is_file() {
                    git::lines(&tops[0], &["worktree", "repair"]);
                }
                let reasons = [words.as_str()].into_iter().chain(["a part of that"; MOST_LISTED]);
                for (top, reason) in tops.iter().zip(reasons) {
                    let note =
                        if Stamp::at(top).is_some() { Receipt::saved } else { Receipt::removed };
                    note(receipt, shown(top), reason);
                }
            }
            Ok(Kept::Beside { newer, copies }) => {
                receipt.keep(
                    shown(&newer),
                    "it has changed meanwhile, so nothing was overwritten or deleted",
                );
                for copy in copies {
                    receipt.saved(shown(&copy), "what was changed in private, for you to compare");
                }
            }
            Err(error) => {
                receipt.fail(shown(&tops[0]), format!("it is still waiting: {error}"));
                return Ok(());
            }
        }
        self.discard(&entry.id, receipt);
        Ok(())
    }
}

enum Kept {
    InPlace,
    Beside { newer: PathBuf, copies: Vec<PathBuf> },
}

fn keep_steps(entry: &Entry, tops: &[Stored], receipt: &mut Receipt) -> io::Result<Kept> {
    let steps = entry.steps()?;
    let databases: HashSet<_> = steps
        .iter()
        .map(|it| &*it.path)
        .filter(|it| database_of(it) != *it)
        .map(database_of)
        .collect();
    if let Some(id) = processes::writer_of(databases.iter().map(PathBuf::as_path)) {
        return Err(io::Error::other(format!(
            "process {id} has its database open; end that first"
        )));
    }
    let known: HashSet<&Path> = steps.iter().map(|step| &*step.path).collect();
    let (mut due, mut remade) = (Vec::new(), HashSet::new());
    for step in &steps {
        // What is below a folder that is yet to be made has nothing to do with a link in its place.
        let now = if remade.contains(files::parent(&step.path)) {
            None
        } else {
            files::look(&step.path)?
        };
        if matches!(step.action, Action::Folder(_)) && !now.as_ref().is_some_and(Metadata::is_dir) {
            remade.insert(&*step.path);
        }
        if is_done(entry, step, now.as_ref())? {
            continue;
        }
        if is_newer(step, now.as_ref(), &known)? {
            let copies = keep_beside(entry, &steps, tops, receipt)?;
            return Ok(Kept::Beside { newer: step.path.to_path_buf(), copies });
        }
        due.push((step, now));
    }
    let mut tree = UsersTree::default();
    for (step, now) in due {
        stage(&mut tree, entry, step, &step.path, now)?;
    }
    tree.commit(receipt).map(|()| Kept::InPlace)
}

fn is_done(entry: &Entry, step: &Step, now: Option<&Metadata>) -> io::Result<bool> {
    Ok(match (&step.action, now) {
        (Action::Leave, now) => !step.is_behind && now.map(Stamp::of) == step.seen,
        (Action::Delete, now) => now.is_none(),
        // One that has been made meanwhile keeps its own access.
        (Action::Folder(mode), Some(now)) => {
            now.is_dir() && (step.seen.is_none() || files::mode(now) == *mode)
        }
        (Action::Link(target), Some(now)) => now.is_symlink() && step.path.read_link()? == **target,
        (Action::File(at, length, mode, _), Some(now)) => {
            (now.is_file() && (now.len(), files::mode(now)) == (*length, *mode))
                && files::have_same_bytes(
                    entry.content(*at, *length)?,
                    fs_err::File::open(&*step.path)?,
                )?
        }
        (_, None) => false,
    })
}

/// Whether the step would destroy or undo something that the space never saw.
fn is_newer(step: &Step, now: Option<&Metadata>, known: &HashSet<&Path>) -> io::Result<bool> {
    Ok(match (&step.action, now) {
        (Action::Leave, _) => true,
        (Action::Folder(_), Some(now)) if now.is_dir() => false,
        (_, Some(now)) if now.is_dir() => {
            let entries = fs_err::read_dir(&*step.path)?.collect::<io::Result<Vec<_>>>()?;
            step.seen.is_none() || entries.iter().any(|entry| !known.contains(&*entry.path()))
        }
        (_, now) => step.is_behind || now.map(Stamp::of) != step.seen,
    })
}

/// Returns the copies of the tops that it made.
fn keep_beside(
    entry: &Entry,
    steps: &[Step],
    tops: &[Stored],
    receipt: &mut Receipt,
) -> io::Result<Vec<PathBuf>> {
    let (mut tree, mut copies) = (UsersTree::default(), Vec::new());
    for step in steps.iter().filter(|it| matches!(it.action, Action::File(..) | Action::Link(_))) {
        let top = tops
            .iter()
            .map(|top| &**top)
            .find(|top| step.path.starts_with(top))
            .unwrap_or(&step.path);
        let copy = free_name_beside(top);
        stage(&mut tree, entry, step, &beside(top, &step.path), None)?;
        copies.extend((copies.last() != Some(&copy)).then_some(copy));
    }
    // The rest of a repository comes along, so that its commits can be fetched from the copy.
    let known: HashSet<&Path> = steps.iter().map(|step| &*step.path).collect();
    for top in tops.iter().filter(|top| {
        top.join(".git").is_dir() && known.iter().any(|it| it.starts_with(top.join(".git")))
    }) {
        for real in walkdir::WalkDir::new(top.join(".git")) {
            let (found, real) = real.and_then(|it| Ok((it.metadata()?, it.into_path())))?;
            if found.is_file() && !known.contains(&*real) {
                let (content, mode, modified) =
                    (&mut fs_err::File::open(&real)?, files::mode(&found), found.modified()?);
                let put = Put::File { content, mode, modified, is_only_copy: false };
                tree.stage(&beside(top, &real), None, put)?;
            }
        }
    }
    tree.commit(receipt).map(|()| copies)
}

fn stage(
    tree: &mut UsersTree,
    entry: &Entry,
    step: &Step,
    path: &Path,
    now: Option<Metadata>,
) -> io::Result<()> {
    let put = match &step.action {
        Action::File(at, length, mode, modified) => Put::File {
            content: &mut entry.content(*at, *length)?,
            mode: *mode,
            modified: *modified,
            is_only_copy: entry.is_moved_part,
        },
        Action::Link(target) => Put::Link(target),
        Action::Folder(mode) => Put::Folder { mode: *mode },
        Action::Delete | Action::Leave => Put::Nothing,
    };
    tree.stage(path, now, put)
}

fn keep_edits(path: &Path, edits: &[KeyEdit], receipt: &mut Receipt) -> io::Result<Kept> {
    let real = UsersFile::read(path)?;
    let (text, overrules) = edits::apply(path, real.bytes(), edits)
        .ok_or_else(|| io::Error::other("the real file can't be edited; mend it first"))?;
    if !overrules {
        return real.replace(text.as_bytes(), OnReceipt::Counted(receipt)).map(|()| Kept::InPlace);
    }
    let copy = free_name_beside(path);
    UsersFile::read(&copy)?.replace(text.as_bytes(), OnReceipt::Counted(receipt))?;
    Ok(Kept::Beside { newer: path.to_owned(), copies: vec![copy] })
}

fn beside(top: &Path, path: &Path) -> PathBuf {
    free_name_beside(top).iter().chain(path.iter().skip(top.iter().count())).collect()
}

fn free_name_beside(path: &Path) -> PathBuf {
    let endings =
        (1..).map(|n| if n == 1 { "sennight".to_owned() } else { format!("sennight-{n}") });
    let mut names = endings.map(|ending| path.with_added_extension(ending));
    names.find(|name| Stamp::at(name).is_none()).unwrap_or_default()
}
