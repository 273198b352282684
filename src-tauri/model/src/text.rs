//! Finding text, and putting it into a line for people to read.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};

use crate::{Entry, Error, Result, ToolContent, limits};

/// Bytes of a snippet before and after the match.
const CONTEXT: (usize, usize) = (40, 100);

/// Literal text to find, in any letter case.
#[derive(Clone)]
pub struct Needle(Regex);

impl Needle {
    pub fn new(text: &str) -> Result<Self> {
        let limit = limits::SEARCH_CHARS;
        let too_long = || Error::invalid(format!("A search is limited to {limit} characters."));
        if text.chars().count() > limit {
            return Err(too_long());
        }
        let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        pattern.map(Self).map_err(|_| too_long())
    }

    /// The first match.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.0.find(text).map(|found| found.range())
    }
}

/// The text around `found`, as one line.
pub fn snippet(text: &str, found: Range<usize>) -> String {
    let start = text.ceil_char_boundary(found.start.saturating_sub(CONTEXT.0));
    let end = text.floor_char_boundary(found.end + CONTEXT.1);
    let more = |cut: bool| if cut { "…" } else { "" };
    format!("{}{}{}", more(start > 0), one_line(&text[start..end]), more(end < text.len()))
}

/// Every text that an entry shows.
pub fn texts_in(entry: &Entry) -> Vec<&String> {
    match entry {
        Entry::User { text, attachments } => [text].into_iter().chain(attachments).collect(),
        Entry::Agent { text }
        | Entry::Thought { text }
        | Entry::Notice { text }
        | Entry::Error { text } => vec![text],
        Entry::Plan { steps } => steps.iter().map(|step| &step.text).collect(),
        Entry::Tool(tool) => {
            let outputs = tool.content.iter().flat_map(|content| match content {
                ToolContent::Text { text } => vec![text],
                ToolContent::Diff { path, old_text, new_text, .. } => {
                    [path, new_text].into_iter().chain(old_text).collect()
                }
            });
            tool.input.iter().chain(outputs).chain([&tool.title]).collect()
        }
    }
}

/// A command's output as it reads, for a search that runs across a change of colour.
pub fn without_colours(text: &str) -> Cow<'_, str> {
    static CODE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*[mK]").ok());
    CODE.as_ref().map_or(text.into(), |code| code.replace_all(text, ""))
}

/// Without line breaks, or the control characters that a terminal would obey.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// The start of `text` as one line of at most `chars` characters and an ellipsis.
pub fn short_line(text: &str, chars: usize) -> String {
    // A prompt can be megabytes long.
    let text = text.trim_start();
    let line = one_line(&text[..text.floor_char_boundary(16 * chars)]);
    match line.char_indices().nth(chars) {
        Some((end, _)) => [line[..end].trim_end(), "…"].concat(),
        None => line,
    }
}

/// "1 chat", "2 chats".
pub fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::short_line;

    #[test]
    fn a_name_takes_one_short_line() {
        assert_eq!(short_line(" a\r\n\tb\0c ", 40), "a b c");
        assert_eq!(short_line(&"é".repeat(41), 40), "é".repeat(40) + "…");
    }
}
