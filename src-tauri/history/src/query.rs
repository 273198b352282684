//! Text to find, both as it was said and as JSON can spell it.

use std::collections::BTreeSet;

use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use model::text::Needle;
use model::{Entry, Error, Result, ToolContent};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::json::Json;

/// One search. Each thread takes a clone.
#[derive(Clone)]
pub struct Query {
    pub(super) in_json: RegexMatcher,
    in_text: Needle,
}

impl Query {
    pub(super) fn new(text: &str) -> Result<Self> {
        let in_text = Needle::new(text)?;
        let in_json = RegexMatcherBuilder::new()
            .case_insensitive(true)
            .line_terminator(Some(b'\n'))
            .build(&text.chars().map(spellings).collect::<String>());
        let in_json = in_json.map_err(|_| Error::invalid("This search is too long."))?;
        Ok(Self { in_json, in_text })
    }

    pub(super) fn snippet(&self, text: &str) -> Option<String> {
        self.in_text.snippet(text)
    }

    pub(super) fn snippet_in(&self, entry: &Entry) -> Option<String> {
        match entry {
            Entry::User { text, .. }
            | Entry::Agent { text }
            | Entry::Thought { text }
            | Entry::Notice { text }
            | Entry::Error { text } => self.snippet(text),
            Entry::Tool(tool) => {
                let input = tool.input.as_deref().unwrap_or_default();
                let arguments = Json::parse(input).filter(|json| json.is_object());
                let values = arguments.map_or_else(|| vec![input.into()], Json::strings);
                let outputs = tool.content.iter().filter_map(|content| match content {
                    ToolContent::Text { text } => Some(text.as_str()),
                    ToolContent::Diff { .. } => None,
                });
                let mut texts = values.iter().map(AsRef::as_ref).chain(outputs);
                texts.find_map(|text| self.snippet(text))
            }
            Entry::Plan { .. } => None,
        }
    }

    /// Reads no message past the first that matches.
    pub fn snippet_in_any(
        &self,
        messages: impl Iterator<Item = Result<Vec<Entry>>>,
    ) -> Result<Option<String>> {
        let first = |entries: Vec<Entry>| entries.iter().find_map(|entry| self.snippet_in(entry));
        messages.map(|message| message.map(first)).find_map(Result::transpose).transpose()
    }

    /// Whether `json` has a match outside its keys. A word like "type" is a key on every line,
    /// and this costs far less than parsing them all.
    pub fn may_be_in(&self, json: &[u8]) -> bool {
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut outside = false;
        let searched = self.in_json.find_iter(json, |found| {
            let rest = &json[found.start()..];
            let word = rest.iter().take_while(|byte| in_word(byte)).count();
            outside = word < found.len() || !rest[word..].starts_with(b"\":");
            !outside
        });
        outside || searched.is_err()
    }
}

/// A pattern for the ways that JSON can spell `letter`.
fn spellings(letter: char) -> String {
    // No writer escapes these, and leaving them literal keeps the search on its fastest path.
    if letter.is_ascii_alphanumeric() || " -_.,:".contains(letter) {
        return regex::escape(&letter.to_string());
    }
    let escaped = |text: &str| {
        let quoted = serde_json::json!(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let mut forms = vec![escaped(&letter.to_string())];
    forms.extend((letter == '/').then(|| r"\/".to_owned()));
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
    cases.case_fold_simple();
    for case in cases.iter().flat_map(|range| range.start()..=range.end()) {
        let mut units = [0; 2];
        forms.push(case.encode_utf16(&mut units).iter().map(|u| format!(r"\u{u:04x}")).collect());
    }
    // A tool call's arguments can be JSON inside a JSON string, and so escaped twice.
    let both = forms.iter().flat_map(|form| [form.clone(), escaped(form)]);
    let patterns: BTreeSet<_> = both.map(|form| regex::escape(&form)).collect();
    format!("(?:{})", Vec::from_iter(patterns).join("|"))
}
