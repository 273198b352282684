//! A chat's placeholders. Its entries hold what the model saw, so a fork or a lost session sends
//! no more than was sent. The values are put back only on the way to the user.

use std::borrow::Cow;
use std::path::Path;

use detector::{Class, Detail, Masks, Placeholder};
use model::{Context, Entry, Error, Event, Result, SECRETS_FORGOTTEN};

use super::{Conversation, State, shown};
use crate::store::Masking;

const FILE: &str = "masks.json";
const NOTE: &str = "<note>The user has replaced private values with placeholders in angle \
    brackets. The same placeholder is always the same value. Write each exactly as it is, and the \
    user will see its value. Tools get only the placeholder. Don't try to find the values.</note>";

/// The end of a reply so far, which may be the start of a placeholder.
pub struct Begun {
    text: String,
    thought: bool,
    message: Option<String>,
}

impl Conversation {
    pub(super) fn mask(&self, texts: &[&str], found: &[Vec<Detail>]) -> Result<Vec<String>> {
        if found.iter().all(Vec::is_empty) {
            return Ok(texts.iter().map(|text| (*text).to_owned()).collect());
        }
        let state = &mut *self.state.lock();
        texts.iter().for_each(|text| state.masks.reserve(text));
        let new = texts.iter().zip(found).map(|(text, found)| state.masks.mask(text, found));
        let new = new.collect();
        self.store_masks(state).context("Could not save the placeholders, so nothing was sent")?;
        Ok(new)
    }

    /// From here on, every message is masked.
    pub(super) fn note_masking(&self, near: Option<&Path>) -> Result<()> {
        let old = self.record()?.details.masking;
        let mut new = old.clone().unwrap_or_default();
        new.has_secrets |= self.state.lock().masks.has_secrets();
        let near = near.map(Path::to_owned).filter(|near| !new.near.contains(near));
        new.near.extend(near);
        if old.as_ref() == Some(&new) { Ok(()) } else { self.set_masking(Some(new)) }
    }

    /// Fails once after a restart. Even a hash of a secret would give a weak password away, so
    /// nothing is stored by which to know one again.
    pub(super) fn check_secrets_known(&self) -> Result<()> {
        match self.record()?.details.masking {
            Some(old) if old.has_secrets && !self.state.lock().masks.has_secrets() => {
                self.set_masking(Some(Masking { has_secrets: false, ..old }))?;
                Err(Error::failed(format!("Not sent. {SECRETS_FORGOTTEN} Send again to go on.")))
            }
            _ => Ok(()),
        }
    }

    fn set_masking(&self, masking: Option<Masking>) -> Result<()> {
        self.update(|record| record.details.masking.clone_from(&masking)).map(drop)
    }

    /// For a copy of `parent`, or a chat that replaces it.
    pub fn take_masks(&self, parent: &Self) -> Result<()> {
        let masks = parent.state.lock().masks.clone();
        self.set_masks(masks, parent.record()?.details.masking)
    }

    pub(super) fn set_masks(&self, masks: Masks, masking: Option<Masking>) -> Result<()> {
        if masking.is_some() {
            self.set_masking(masking)?;
        }
        let state = &mut *self.state.lock();
        state.masks = masks;
        self.store_masks(state)
    }

    fn store_masks(&self, state: &State) -> Result<()> {
        if self.space.incognito || state.masks.is_empty() {
            return Ok(());
        }
        self.write_shown(state, FILE, &serde_json::to_vec(&state.masks.storable())?)
    }

    pub(super) fn load_masks(&self, state: &mut State) {
        if let Some(stored) = stored(&self.home) {
            state.masks.load(stored);
        }
    }

    /// For text that may be written to a file, so a secret stays a placeholder.
    pub fn restore_details(&self, entries: &mut [Entry]) {
        let masks = &self.state.lock().masks;
        entries.iter_mut().for_each(|entry| restore(masks, entry, |class| !class.is_secret()));
    }

    /// No placeholder is split between two pieces of a reply, so each is restored by itself.
    pub(super) fn add_whole_text(
        &self,
        state: &mut State,
        mut text: String,
        thought: bool,
        message: Option<String>,
    ) {
        let goes_on =
            |it: &mut Begun| it.thought == thought && (message.is_none() || it.message == message);
        match state.begun.take_if(goes_on) {
            Some(begun) => text.insert_str(0, &begun.text),
            None => self.add_begun_text(state),
        }
        if state.turn.is_some() && !state.masks.is_empty() {
            let rest = text.split_off(Placeholder::begun_in(&text));
            state.begun =
                (!rest.is_empty()).then(|| Begun { text: rest, thought, message: message.clone() });
        }
        if !text.is_empty() || state.begun.is_none() {
            self.add_text(state, text, thought, message);
        }
    }

    pub(super) fn add_begun_text(&self, state: &mut State) {
        if let Some(Begun { text, thought, message }) = state.begun.take() {
            self.add_text(state, text, thought, message);
        }
    }
}

fn stored(home: &Path) -> Option<Vec<(String, Option<String>)>> {
    serde_json::from_slice(&shown::read(home, FILE)?).ok()
}

/// What the saved chat with this home keeps of the values that it has masked.
pub fn masked_values(home: &Path) -> impl Iterator<Item = String> + use<> {
    stored(home).into_iter().flatten().filter_map(|(_, value)| value)
}

impl State {
    pub(super) fn restored(&self, mut entries: Vec<Entry>) -> Vec<Entry> {
        entries.iter_mut().for_each(|entry| restore(&self.masks, entry, |_| true));
        entries
    }

    pub(super) fn restore_event(&self, event: &mut Event) {
        match event {
            Event::Entry { entry, .. } => restore(&self.masks, entry, |_| true),
            Event::Text { text, .. } => restore_text(&self.masks, text, |_| true),
            _ => {}
        }
    }
}

/// A tool's row shows what the tool got.
fn restore(masks: &Masks, entry: &mut Entry, wanted: fn(Class) -> bool) {
    match entry {
        _ if masks.is_empty() => {}
        Entry::User { text, attachments } => {
            attachments.iter_mut().chain([text]).for_each(|it| restore_text(masks, it, wanted));
        }
        Entry::Agent { text } | Entry::Thought { text } => {
            restore_text(masks, text, wanted);
        }
        Entry::Plan { steps } => {
            steps.iter_mut().for_each(|step| restore_text(masks, &mut step.text, wanted));
        }
        Entry::Tool(_) | Entry::Notice { .. } | Entry::Error { .. } => {}
    }
}

fn restore_text(masks: &Masks, text: &mut String, wanted: fn(Class) -> bool) {
    if let Cow::Owned(restored) = masks.restore(text, wanted) {
        *text = restored;
    }
}

/// What the model needs to know, if `text` holds a placeholder.
pub fn note_for(text: &str) -> Option<&'static str> {
    Placeholder::all_in(text).next().map(|_| NOTE)
}
