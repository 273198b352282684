//! What an agent's records become, and the pieces that its reader builds them from.

use model::text::short_line;
use model::{Entry, Status, Tool, ToolContent};

use super::json::{Json, Object};

const TITLE_CHARS: usize = 100;

/// What a record adds to a conversation.
pub enum Item {
    /// A later item with the same key takes this one's place.
    Entry { key: Option<String>, entry: Entry },
    /// A message that may also be recorded as an `Entry`, just before or after.
    Echo(Entry),
    /// The end of the tool call whose key is `call`.
    Outcome { call: String, failed: bool, text: String },
}

impl From<Entry> for Item {
    fn from(entry: Entry) -> Self {
        let key = match &entry {
            Entry::Tool(tool) if !tool.id.is_empty() => Some(tool.id.clone()),
            _ => None,
        };
        Self::Entry { key, entry }
    }
}

impl Item {
    /// An outcome becomes a tool call of its own.
    pub fn into_entry(self) -> Entry {
        match self {
            Self::Entry { entry, .. } | Self::Echo(entry) => entry,
            Self::Outcome { call, failed, text } => {
                let title = "Tool result".to_owned();
                let mut tool = Tool { id: call, title, kind: "other".into(), ..Tool::default() };
                finish(&mut tool, failed, text);
                Entry::Tool(tool)
            }
        }
    }
}

/// `text` as one short line, without secrets or the control characters that a terminal would obey.
pub fn title(text: &str) -> Option<String> {
    let text = text.trim_start();
    // A prompt can be megabytes long.
    let start = &text[..text.floor_char_boundary(16 * TITLE_CHARS)];
    Some(short_line(&detector::mask(start), TITLE_CHARS)).filter(|line| !line.is_empty())
}

pub fn finish(tool: &mut Tool, failed: bool, text: String) {
    tool.status = if failed { Status::Failed } else { Status::Completed };
    if !text.is_empty() {
        tool.content.push(ToolContent::Text { text });
    }
}

/// The texts in a string, a block or a list of blocks.
pub fn texts(content: Json) -> Vec<String> {
    let blocks = Some(content.items()).filter(|items| !items.is_empty());
    let text = |block: Json| {
        if block.is_object() { block.object().get("text") } else { block }.non_empty()
    };
    blocks.unwrap_or_else(|| vec![content]).into_iter().filter_map(text).collect()
}

pub fn joined(content: Json) -> String {
    texts(content).join("\n")
}

pub fn user(texts: Vec<String>, attachments: Vec<String>) -> Option<Entry> {
    let empty = texts.is_empty() && attachments.is_empty();
    (!empty).then(|| Entry::User { text: texts.join("\n"), attachments })
}

pub fn agent(text: String) -> Option<Entry> {
    (!text.is_empty()).then_some(Entry::Agent { text })
}

pub fn thought(text: String) -> Option<Entry> {
    (!text.is_empty()).then_some(Entry::Thought { text })
}

pub fn notice(text: impl Into<String>) -> Option<Entry> {
    Some(text.into()).filter(|text| !text.is_empty()).map(|text| Entry::Notice { text })
}

pub fn error(text: String) -> Option<Entry> {
    (!text.is_empty()).then_some(Entry::Error { text })
}

pub fn starts_with_any(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}

/// `arguments` is an object, a string that holds one, or free-form text.
pub fn tool_call(id: &str, name: &str, arguments: Json) -> Tool {
    let quoted = arguments.non_empty();
    let whole = quoted.as_deref().unwrap_or(arguments.raw());
    let fields = Object::parse(whole).unwrap_or_default();
    let command = fields.any(&["command", "cmd"]).strings().join(" ");
    let path = fields.any(&["file_path", "filePath", "absolute_path", "path"]).non_empty();
    let subject = Some(command.as_str()).filter(|command| !command.is_empty());
    // A call's title is part of the chat, which shows secrets as they are.
    let title = |text: &str| Some(short_line(text, TITLE_CHARS)).filter(|line| !line.is_empty());
    let title = match (subject, &path) {
        (Some(command), _) => title(command),
        (None, Some(path)) => title(&format!("{name} {path}")),
        (None, None) => title(name),
    };
    Tool {
        id: id.to_owned(),
        title: title.unwrap_or_else(|| "Tool".to_owned()),
        kind: if subject.is_some() { "execute" } else { tool_kind(name) }.to_owned(),
        input: subject.or((!arguments.is_null()).then_some(whole)).map(str::to_owned),
        paths: path.into_iter().collect(),
        ..Tool::default()
    }
}

fn tool_kind(name: &str) -> &'static str {
    match name.to_ascii_lowercase().as_str() {
        "read" | "read_file" | "read_many_files" | "view_image" => "read",
        "write" | "write_file" | "edit" | "multiedit" | "replace" | "apply_patch" => "edit",
        "grep" | "glob" | "grep_search" | "search_file_content" | "list_directory" => "search",
        "webfetch" | "web_fetch" | "websearch" | "web_search" | "google_web_search" => "fetch",
        "exec" | "bash" | "shell" => "execute",
        _ => "other",
    }
}
