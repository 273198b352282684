//! The secrets to overwrite, and what a text looks like without them.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::Path;

use detector::{SHORTEST, Secret, Trace, Traces};
use model::{Error, Result};

use super::structure;
use crate::holdings::{Form, Piece};
use crate::secrets::{self, Saved, SavedChat};

/// Twice the largest private key in use.
const LONGEST_TEXT: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Pass {
    /// What a search for secrets would not find again: cut-off copies, and bare passwords.
    Unrecognised,
    All,
}

pub struct Redaction {
    traces: Traces,
    values: HashSet<String>,
}

impl Redaction {
    pub fn of(secrets: &[Secret]) -> Self {
        let values = secrets.iter().map(|secret| secret.value.clone()).collect();
        Self { traces: Traces::of(secrets), values }
    }

    /// Of any text, as it was typed or saved in a file.
    pub fn of_text(text: &str) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}').trim();
        if !(SHORTEST..=LONGEST_TEXT).contains(&text.len()) {
            return Err(Error::invalid(format!(
                "The text to redact must have at least {SHORTEST} bytes, since a shorter one would \
                 match by chance, and at most {} KB.",
                LONGEST_TEXT >> 10
            )));
        }
        let whole = detector::find(text.as_bytes()).find(|found| found.span.len() == text.len());
        Ok(match whole {
            Some(found) => Self::of(&[found.secret(text.as_bytes())]),
            None => Self::of(&[Secret::told(text), Secret::told(&text.replace("\r\n", "\n"))]),
        })
    }

    pub(super) fn traces(&self, text: &[u8]) -> Vec<Trace> {
        self.traces.find(text)
    }

    pub(super) fn read(
        &self,
        path: &Path,
        form: Form,
        visit: impl FnMut(&Piece) -> ControlFlow<()>,
    ) -> Result<()> {
        let goes_on = |text: &[u8]| detector::ends_inside_key(text) || self.traces.may_go_on(text);
        secrets::read(path, form, &mut Vec::new(), goes_on, visit)
    }

    pub(super) fn is_in(&self, path: &Path, form: Form) -> Result<bool> {
        let mut found = false;
        self.read(path, form, |piece| {
            found |= !self.traces(piece.bytes).is_empty();
            if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found)
    }

    /// If the rows can't be read, rewriting them will say so.
    pub(super) fn is_in_rows(&self, saved: &Saved, chat: &SavedChat) -> bool {
        let mut found = false;
        let read = saved.rows.read(chat.id(), &mut |row| found |= !self.traces(row).is_empty());
        found || read.is_err()
    }

    /// `text` with placeholders, unless nothing in it changes.
    pub(super) fn blot(&self, text: &[u8], is_json: bool, pass: Pass) -> Option<Vec<u8>> {
        let mut traces = self.traces(text);
        if traces.is_empty() {
            return None;
        }
        let is_ours = |found: &detector::Found| self.values.contains(&found.secret(text).value);
        let recognised: Vec<_> = detector::find(text).filter(is_ours).collect();
        if is_json {
            structure::spare(text, &mut traces);
        }
        let mut spans: Vec<_> = traces.into_iter().map(|trace| trace.span).collect();
        match pass {
            Pass::Unrecognised => spans.retain(|span| {
                let next = recognised.partition_point(|found| found.span.end <= span.start);
                recognised.get(next).is_none_or(|found| found.span.start >= span.end)
            }),
            // A private key's first and last lines can be too common to look for alone.
            Pass::All => {
                let keys = recognised.into_iter().filter(|found| found.parts.len() > 1);
                spans.extend(keys.flat_map(|found| found.parts));
            }
        }
        let mut new = text.to_vec();
        spans.into_iter().for_each(|span| detector::placeholder(&mut new[span]));
        (new != text).then_some(new)
    }
}
