//! The secrets to overwrite, and what a text looks like without them.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

use detector::{SHORTEST, Secret, Trace, Traces};
use model::{Error, Result};

use crate::holdings::{Holding, Piece};
use crate::json::decode;
use crate::said::Part;
use crate::secrets;

/// Twice the largest private key in use.
const LONGEST_TEXT: usize = 16 << 10;
const MASK: &str = "••••";

/// Some bytes to overwrite.
pub struct Hit {
    pub span: Range<usize>,
    /// Which secret a search would find here, if any. A cut-off copy or a bare password is found
    /// only by way of such a place.
    pub shows: Option<usize>,
}

pub struct Redaction {
    pub(super) secrets: Vec<Secret>,
    traces: Traces,
    /// The place of each value in `secrets`.
    values: HashMap<String, usize>,
    /// Those that could be words, wherever they stand. Such a place is only reported.
    words: Option<Traces>,
    /// The user has the text, and can give it again.
    pub(super) is_told: bool,
}

impl Redaction {
    pub fn of(secrets: &[Secret]) -> Self {
        let values = secrets.iter().map(|secret| secret.value.clone()).zip(0..).collect();
        let words = secrets.iter().filter(|secret| secret.could_be_word);
        let words: Vec<_> = words.map(|word| Secret::told(&word.value)).collect();
        let words = (!words.is_empty()).then(|| Traces::of(&words));
        Self {
            secrets: secrets.to_vec(),
            traces: Traces::of(secrets),
            values,
            words,
            is_told: false,
        }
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
        let secret = match whole {
            Some(found) => found.secret(text.as_bytes()),
            None => Secret::told(text),
        };
        Ok(Self { is_told: true, ..Self::of(&[secret]) })
    }

    pub(super) fn read(
        &self,
        holding: &Holding,
        visit: impl FnMut(&Piece) -> ControlFlow<()>,
    ) -> Result<()> {
        let goes_on = |text: &[u8]| detector::ends_inside_key(text) || self.traces.may_go_on(text);
        secrets::read(holding, &mut Vec::new(), goes_on, visit)
    }

    /// Every copy, whether or not it may be overwritten.
    pub(super) fn copies<'a>(
        &self,
        piece: &Piece<'a>,
    ) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let mut reader = piece.reader();
        let spans = self.traces.find(piece.bytes).into_iter().map(|trace| trace.span);
        spans.filter(move |span| reader.part_at(span) != Part::Chance)
    }

    pub(super) fn is_in(&self, holding: &Holding) -> Result<bool> {
        let mut found = false;
        self.read(holding, |piece| {
            found |= self.copies(piece).next().is_some();
            if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(found)
    }

    /// A database can hold a secret in a freed page or its log, and in no row.
    pub(super) fn is_in_pages(&self, database: &Holding) -> bool {
        let files = Holding::raw_database(&database.path);
        files.iter().any(|file| self.is_in(file).unwrap_or(false))
    }

    /// The copies that may be overwritten, in order, and whether there are others.
    pub(super) fn hits(&self, piece: &Piece) -> (Vec<Hit>, bool) {
        let (text, mut reader) = (piece.bytes, piece.reader());
        let traces = self.traces.find(text);
        if traces.is_empty() {
            return (Vec::new(), false);
        }
        let ours = |found: detector::Found| {
            let secret = *self.values.get(&found.secret(text).value)?;
            // `--all` would pass over a secret of which only doubtful places were left.
            let shows = !found.is_doubtful || self.secrets[secret].is_doubtful;
            Some((found, shows.then_some(secret)))
        };
        let recognised: Vec<_> = detector::find_all(text).filter_map(ours).collect();
        let (mut hits, mut has_others) = (Vec::new(), false);
        let mut last_key = None;
        for trace in traces {
            let span = trace.span;
            let next = recognised.partition_point(|(found, _)| found.span.end <= span.start);
            let here = recognised.get(next).filter(|(found, _)| found.span.start < span.end);
            let part = reader.part_at(&span);
            let may_go = match part {
                Part::Said => true,
                Part::Value => trace.is_shaped || here.is_some(),
                Part::Frame => trace.is_shaped,
                Part::Chance | Part::Encoded => false,
            };
            match here {
                _ if !may_go => has_others |= part != Part::Chance,
                // A private key's first and last lines can be too common to look for alone.
                Some((key, shows)) if key.parts.len() > 1 => {
                    if last_key.replace(next) != Some(next) {
                        let lines = key.parts.iter().cloned();
                        hits.extend(lines.map(|span| Hit { span, shows: *shows }));
                    }
                }
                _ => hits.push(Hit { span, shows: here.and_then(|(_, shows)| *shows) }),
            }
        }
        (hits, has_others)
    }

    /// Whether a secret that could be a word was said anywhere but at `hits`.
    pub(super) fn has_word(&self, piece: &Piece, hits: &[Hit]) -> bool {
        let mut reader = piece.reader();
        self.words.iter().flat_map(|words| words.find(piece.bytes)).any(|Trace { span, .. }| {
            let next = hits.partition_point(|hit| hit.span.end <= span.start);
            hits.get(next).is_none_or(|hit| hit.span.start >= span.end)
                && reader.part_at(&span) == Part::Said
        })
    }

    /// For a title or a preview.
    pub(super) fn hidden(&self, text: &[u8]) -> String {
        let (mut shown, mut done) = (String::new(), 0);
        let mut traces: Vec<_> =
            self.words.iter().chain([&self.traces]).flat_map(|it| it.find(text)).collect();
        traces.sort_by_key(|trace| trace.span.start);
        for Trace { span, .. } in traces {
            if let Some(between) = text.get(done..span.start) {
                shown += &(decode(between) + MASK);
            }
            done = done.max(span.end);
        }
        shown + &decode(&text[done..])
    }

    pub(super) fn line_of(&self, piece: &Piece, span: &Range<usize>) -> String {
        let string = piece.reader().string_at(span.start);
        secrets::line_around(piece.bytes, span, string, MASK, |side| self.hidden(side))
    }
}

/// `text` with placeholders, unless nothing in it changes.
pub fn redacted(text: &[u8], hits: impl Iterator<Item = Hit>) -> Option<Vec<u8>> {
    let mut new = None;
    for hit in hits {
        detector::placeholder(&mut new.get_or_insert_with(|| text.to_vec())[hit.span]);
    }
    new.filter(|new| new != text)
}
