//! A conversation as Markdown.

use model::{Entry, Role};

pub fn markdown(name: &str, agent: &str, entries: &[Entry]) -> String {
    let mut out = format!("# {}\n", model::text::one_line(name));
    let mut speaker = None;
    for entry in entries {
        if let Some(notice) = entry.notice() {
            out += &format!("\n> {}\n", notice.trim().replace('\n', "\n> "));
        }
        let Some(message) = entry.message() else { continue };
        let now = if message.role == Role::User { "You" } else { agent };
        if speaker.replace(now) != Some(now) {
            out += &format!("\n## {now}\n");
        }
        let text = message.text.trim_end();
        if message.role == Role::Tool {
            let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            out += &format!("\n{fence}\n{text}\n{fence}\n");
        } else {
            out += &format!("\n{text}\n");
        }
        if let Entry::User { attachments, .. } = entry
            && !attachments.is_empty()
        {
            out += &format!("\nAttached: {}\n", attachments.join(", "));
        }
    }
    out
}
