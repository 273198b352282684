//! A secret, and where it lies in a text.

use std::ops::Range;

use crate::judge;
use crate::text::unescaped;

/// With less than this after its provider's prefix, the end of a value would give too much away.
const SHOWS_ITS_END: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Kind {
    /// Such as "GitHub token".
    pub name: &'static str,
    /// The page on which its owner can revoke it.
    pub revoke: Option<&'static str>,
}

impl Kind {
    pub(crate) const fn plain(name: &'static str) -> Self {
        Self { name, revoke: None }
    }

    pub(crate) const fn at(name: &'static str, revoke: &'static str) -> Self {
        Self { name, revoke: Some(revoke) }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    pub kind: Kind,
    /// All that stands for it in the text: a private key's first and last lines too.
    pub span: Range<usize>,
    /// The value. Only a private key has several, one for each line.
    pub parts: Vec<Range<usize>>,
    /// The variable or the host that it is for.
    pub label: Option<Range<usize>>,
    /// It may be no credential. Show it with its line, and overwrite it only if it is picked.
    pub is_doubtful: bool,
    pub(crate) prefix: usize,
}

impl Found {
    pub(crate) fn new(kind: Kind, span: Range<usize>) -> Self {
        Self { kind, parts: vec![span.clone()], span, label: None, is_doubtful: false, prefix: 0 }
    }

    pub(crate) fn labelled(self, label: Option<Range<usize>>) -> Self {
        // A key that names its provider needs no more.
        Self { label: label.filter(|_| self.prefix == 0), ..self }
    }

    /// `text` is the one that it was found in.
    pub fn secret(&self, text: &[u8]) -> Secret {
        let lines: Vec<_> = self.parts.iter().map(|part| &text[part.clone()]).collect();
        let value = unescaped(&lines.join(&b'\n'));
        let is_shaped = self.prefix > 0 || self.kind == Secret::PRIVATE_KEY;
        let could_be_word = !is_shaped && judge::could_be_word(value.as_bytes());
        let Self { kind, is_doubtful, prefix, .. } = *self;
        Secret { kind, value, is_doubtful, could_be_word, prefix }
    }
}

/// It has no `Debug`, so that it can't reach a log.
#[derive(Clone, PartialEq)]
pub struct Secret {
    pub kind: Kind,
    /// The same however it was escaped. A private key's lines are joined by newlines.
    pub value: String,
    /// It may be no credential, by the place where it was found.
    pub is_doubtful: bool,
    /// The same letters could mean something else in another place, so `Traces` finds it only
    /// where it is recognised as a secret.
    pub could_be_word: bool,
    /// How many bytes at its start are the same in every key of its kind.
    pub(crate) prefix: usize,
}

impl Secret {
    pub(crate) const PRIVATE_KEY: Kind = Kind::plain("Private key");
    pub(crate) const TEXT: Kind = Kind::plain("Text");

    /// Text that the user says is secret.
    pub fn told(text: &str) -> Self {
        let (kind, value) = (Self::TEXT, text.to_owned());
        Self { kind, value, is_doubtful: false, could_be_word: false, prefix: 0 }
    }

    /// Enough to pick it from a provider's list of keys.
    pub fn masked(&self) -> String {
        let (prefix, rest) = self.value.split_at(self.prefix);
        let shows_end = rest.len() >= SHOWS_ITS_END && !judge::is_wordy(rest.as_bytes());
        let rest = rest.trim_end_matches(['=', '\n']);
        let end = if shows_end {
            rest.ceil_char_boundary(rest.len().saturating_sub(4))
        } else {
            rest.len()
        };
        format!("{prefix}••••{}", rest[end..].replace('\n', ""))
    }

    /// Whether it is `whole`, cut short. Two passwords that begin alike are not.
    pub fn is_start_of(&self, whole: &Self) -> bool {
        whole.value.starts_with(&self.value) && !judge::is_wordy(self.value.as_bytes())
    }

    /// Whether its own form shows it to be a key, wherever it stands.
    pub(crate) fn is_shaped(&self) -> bool {
        self.prefix > 0 || self.kind == Self::PRIVATE_KEY
    }
}
