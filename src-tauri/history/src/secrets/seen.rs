//! Tells a new secret from one that was met before, and keeps neither.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use detector::Secret;
use model::Entry;
use model::text::texts_in;

/// Each value leaves 32 bits of a hash whose key is random, and is in this memory alone. So no
/// guess at a weak password can be checked against anything that is stored, logged or sent.
#[derive(Default)]
pub struct Seen {
    key: RandomState,
    marks: HashSet<u32>,
}

impl Seen {
    /// The kind of each of `found` that is new. `before` gives the secrets in the rest of the same
    /// chat, which an agent repeats when it compacts. It is called only if one may be new.
    pub fn news(
        &mut self,
        mut found: Vec<Secret>,
        before: impl FnOnce() -> Vec<Secret>,
    ) -> Vec<&'static str> {
        // The longest first: a title can hold a key that is cut short.
        found.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
        let is_first = |secret: &Secret| self.marks.insert(self.key.hash_one(&secret.value) as u32);
        let firsts: Vec<_> = found.iter().map(is_first).collect();
        if !firsts.contains(&true) {
            return Vec::new();
        }
        let before = before();
        let is_new = |(at, secret): &(usize, &Secret)| {
            let repeats = |other: &Secret| other.value == secret.value || secret.is_start_of(other);
            firsts[*at] && !before.iter().chain(&found[..*at]).any(repeats)
        };
        found.iter().enumerate().filter(is_new).map(|(_, secret)| secret.kind.name).collect()
    }
}

/// The sure ones. If the entry `is_growing`, one that ends a text may be only a key's start.
pub fn secrets_in(entry: &Entry, is_growing: bool) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for text in texts_in(entry).into_iter().map(String::as_bytes) {
        let whole = detector::find(text).filter(|it| !is_growing || it.span.end < text.len());
        secrets.extend(whole.map(|found| found.secret(text)));
    }
    secrets
}
