//! What several agents write in the same form.

use std::path::Path;

use history::disk::text_of;
use history::json::{Json, Object};

/// The name of a project's folder under `projects/`. It counts in UTF-16, as JavaScript does.
pub fn slug(project: &Path) -> String {
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric);
    project.to_string_lossy().encode_utf16().map(|u| plain(u).unwrap_or(b'-') as char).collect()
}

/// The session that the record of a process or of a job names.
pub fn session_named_in(file: &Path) -> Option<String> {
    Object::parse(&text_of(file))?.get("sessionId").non_empty()
}

/// The media type of each file among a message's parts, in Google's protocol.
pub fn inline_attachments(parts: Json) -> Vec<String> {
    let attached = |part: Json| part.object().object("inlineData").get("mimeType").non_empty();
    parts.items().into_iter().filter_map(attached).collect()
}
