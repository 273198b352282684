//! Stable placeholders, such as `<EMAIL_1>`, and the way back to the values that they stand for.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::mask::splice;
use crate::personal::{self, Class, Detail};
use crate::slots::COOKIE;
use crate::{scan, words};

/// `<COOKIE_`, nine digits and `>`.
const LONGEST: usize = 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Placeholder {
    pub class: Class,
    number: u32,
}

impl fmt::Display for Placeholder {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "<{}_{}>", self.class.tag(), self.number)
    }
}

impl Placeholder {
    /// All that has a placeholder's form, in order.
    pub fn all_in(text: &str) -> impl Iterator<Item = (Self, Range<usize>)> {
        text.match_indices('<').filter_map(|(at, _)| {
            let close = text.as_bytes()[at..].iter().take(LONGEST).position(|it| *it == b'>')?;
            let (tag, digits) = text[at + 1..at + close].split_once('_')?;
            let class = Class::ALL.into_iter().find(|class| class.tag() == tag)?;
            let number = digits.parse().ok().filter(|_| !digits.starts_with(['0', '+']))?;
            Some((Self { class, number }, at..at + close + 1))
        })
    }

    /// Where `text` ends in what more text could make one, or else its length.
    pub fn begun_in(text: &str) -> usize {
        let could_be = |at: &usize| match text[at + 1..].split_once('_') {
            _ if text.len() - at >= LONGEST => false,
            Some((tag, digits)) => {
                Class::ALL.iter().any(|class| class.tag() == tag)
                    && digits.bytes().all(|byte| byte.is_ascii_digit())
            }
            None => Class::ALL.iter().any(|class| class.tag().starts_with(&text[at + 1..])),
        };
        text.rfind('<').filter(could_be).unwrap_or(text.len())
    }
}

/// One chat's placeholders. It has no `Debug`, so that it can't reach a log.
#[derive(Clone, Default)]
pub struct Masks {
    /// One with no value is never given out again.
    values: HashMap<Placeholder, Option<Arc<str>>>,
    names: HashMap<Arc<str>, Placeholder>,
    last: [u32; Class::ALL.len()],
}

impl Masks {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn knows(&self, value: &str) -> bool {
        self.names.contains_key(value)
    }

    pub fn has_secrets(&self) -> bool {
        self.names.values().any(|name| name.class.is_secret())
    }

    /// What may be written to a disk: every placeholder, and the values that are no secrets.
    pub fn storable(&self) -> Vec<(String, Option<&str>)> {
        let all = self.values.iter();
        all.map(|(name, value)| {
            (name.to_string(), value.as_deref().filter(|_| !name.class.is_secret()))
        })
        .collect()
    }

    /// Takes in what `storable` gave, in place of all but the secrets.
    pub fn load(&mut self, stored: Vec<(String, Option<String>)>) {
        self.names.retain(|_, name| name.class.is_secret());
        for (written, value) in stored {
            let Some((name, _)) = Placeholder::all_in(&written).next() else { continue };
            match value {
                Some(value) => self.add(name, &value),
                None => drop(self.values.entry(name).or_default()),
            }
        }
    }

    /// For each text, where it holds a value that has been masked before.
    pub fn find_known(&self, texts: &[&str]) -> Vec<Vec<Detail>> {
        let known = self.names.iter().map(|(value, name)| (&**value, name.class));
        complete(texts, vec![Vec::new(); texts.len()], known)
    }

    /// Those, and every secret, personal detail and term.
    pub fn find_all(&self, texts: &[&str], terms: &[String]) -> Vec<Vec<Detail>> {
        let terms: Vec<_> = terms.iter().flat_map(|term| words::spellings(term)).collect();
        // A password is known by its place, and may be repeated where nothing says what it is.
        let mut passwords = BTreeSet::new();
        let found = texts.iter().map(|text| {
            let mut found = personal::find(text);
            for secret in scan::find_all(text.as_bytes()) {
                let class = if secret.kind == COOKIE.kind { Class::Cookie } else { Class::Secret };
                if !secret.is_doubtful && secret.prefix == 0 {
                    passwords.insert((&text[secret.span.clone()], class));
                }
                found.push(Detail { class, span: secret.span });
            }
            let own = words::find_terms(text, &terms).into_iter();
            found.extend(own.map(|span| Detail { class: Class::Term, span }));
            found
        });
        let found = found.collect();
        let known = self.names.iter().map(|(value, name)| (&**value, name.class));
        complete(texts, found, known.chain(passwords))
    }

    /// Keeps the placeholders that `text` holds already from being given to a value.
    pub fn reserve(&mut self, text: &str) {
        for (name, _) in Placeholder::all_in(text) {
            self.values.entry(name).or_default();
        }
    }

    pub fn name(&mut self, class: Class, value: &str) -> Placeholder {
        if let Some(known) = self.names.get(value) {
            return *known;
        }
        loop {
            self.last[class as usize] += 1;
            let name = Placeholder { class, number: self.last[class as usize] };
            if !self.values.contains_key(&name) {
                self.add(name, value);
                return name;
            }
        }
    }

    fn add(&mut self, name: Placeholder, value: &str) {
        let value: Arc<str> = value.into();
        self.values.insert(name, Some(value.clone()));
        self.names.insert(value, name);
    }

    /// `found` is what was found in `text`. Reserve every text of a message first.
    pub fn mask(&mut self, text: &str, found: &[Detail]) -> String {
        self.names.reserve(found.len());
        self.values.reserve(found.len());
        let names =
            found.iter().map(|it| (self.name(it.class, &text[it.span.clone()]), it.span.clone()));
        splice(text, names).into_owned()
    }

    /// Puts back the values whose class is `wanted`.
    pub fn restore<'a>(&self, text: &'a str, wanted: impl Fn(Class) -> bool) -> Cow<'a, str> {
        let names = Placeholder::all_in(text).filter(|(name, _)| wanted(name.class));
        splice(
            text,
            names.filter_map(|(name, span)| Some((self.values.get(&name)?.as_ref()?, span))),
        )
    }

    /// Those of this chat that `text` holds.
    pub fn used_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Placeholder> {
        Placeholder::all_in(text)
            .map(|(name, _)| name)
            .filter(|name| self.values.contains_key(name))
    }
}

/// Adds the places of `known` values, and leaves each text's findings in order and apart.
fn complete<'a>(
    texts: &[&str],
    mut found: Vec<Vec<Detail>>,
    known: impl Iterator<Item = (&'a str, Class)>,
) -> Vec<Vec<Detail>> {
    let (values, classes): (Vec<_>, Vec<_>) = known.unzip();
    for (text, found) in texts.iter().zip(&mut found) {
        let again = words::find(text, &values, false).into_iter();
        found.extend(again.map(|(index, span)| Detail { class: classes[index], span }));
        let names: Vec<_> = Placeholder::all_in(text).map(|(_, span)| span).collect();
        found.retain(|Detail { span, .. }| {
            let around = names.get(names.partition_point(|name| name.end < span.end));
            around.is_none_or(|name| name.start > span.start)
        });
        found.sort_by_key(|detail| detail.span.start);
        found.dedup_by(|next, kept| {
            let overlaps = next.span.start < kept.span.end;
            if overlaps {
                kept.class = kept.class.min(next.class);
                kept.span.end = kept.span.end.max(next.span.end);
            }
            overlaps
        });
    }
    found
}
