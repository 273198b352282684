//! Searches again after a redaction, and lists what still holds a secret. It only reports.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use model::{PathNote, Receipt};
use rayon::prelude::*;
use walkdir::WalkDir;

use super::blot::Redaction;
use super::write;
use crate::holdings::Form;
use crate::secrets::{Place, Saved};

const SNAPSHOT: &str = "a snapshot of a project's files holds it, and changing that would break \
                        the agent's undo. Forget the project's chats to remove it";
const FRAME: &str = "it is still there as a name, an id or a number that the chat needs to load";
const NO_CHATS: &str = "it is also here, outside any chat, as in a sign-in or a setting";
const LINKED: &str = "it is a link to a file outside the agent's folder, which holds it";

pub struct Leftovers<'a> {
    pub redaction: &'a Redaction,
    pub receipt: &'a mut Receipt,
}

impl Leftovers<'_> {
    pub fn unread(&mut self, notes: &[PathNote]) {
        for note in notes {
            self.note(&note.path, &unchecked(&note.reason));
        }
    }

    pub fn behind_links(&mut self, places: &[Place]) {
        self.check(places, |_| LINKED);
    }

    pub fn in_rows(&mut self, saved: &Saved) {
        if saved.chats.iter().any(|chat| self.redaction.is_in_rows(saved, chat)) {
            self.note(&saved.database, FRAME);
        }
    }

    /// Looks in `places`, and then at the bytes of all else in `folders`.
    pub fn anywhere(&mut self, places: Vec<Place>, folders: impl Iterator<Item = PathBuf>) {
        self.check(&places, |form| if write::is_possible(form) { FRAME } else { SNAPSHOT });
        let (whole, partly): (Vec<_>, Vec<_>) =
            places.into_iter().partition(|place| matches!(place.form, Form::Plain));
        let whole: HashSet<_> = whole.into_iter().map(|place| place.path).collect();
        let files =
            folders.flat_map(WalkDir::new).flatten().filter(|one| one.file_type().is_file());
        let paths =
            files.map(|file| file.into_path().into()).chain(partly.into_iter().map(|p| p.path));
        let paths: HashSet<_> = paths.filter(|path| !whole.contains(path)).collect();
        let place = |path| Place { path, form: Form::Plain, agent: None };
        self.check(&paths.into_iter().map(place).collect::<Vec<_>>(), |_| NO_CHATS);
        self.receipt.kept.sort_by(|a, b| a.path.cmp(&b.path));
    }

    fn check(&mut self, places: &[Place], why: fn(Form) -> &'static str) {
        let leftover = |place: &Place| match self.redaction.is_in(&place.path, place.form) {
            Ok(found) => found.then(|| PathNote::new(&*place.path, why(place.form))),
            Err(error) => Some(PathNote::new(&*place.path, unchecked(&error.message))),
        };
        let notes: Vec<_> = places.par_iter().filter_map(leftover).collect();
        notes.iter().for_each(|note| self.note(&note.path, &note.reason));
    }

    fn note(&mut self, path: &Path, reason: &str) {
        if self.receipt.kept.iter().chain(&self.receipt.failed).all(|note| note.path != path) {
            self.receipt.keep(path, reason);
        }
    }
}

fn unchecked(why: &str) -> String {
    format!("it could not be checked: {why}")
}
