//! Tells what the user typed from what Codex and its editors put in a user's message.

use history::item::{notice, starts_with_any, texts, user};
use history::json::Json;
use model::Entry;

const INJECTED: &[&str] = &[
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<subagent_notification>",
    "<recommended_plugins>",
    "<codex_internal_context",
    "<goal_context>",
    "<hook_prompt",
    "<user_action>",
    "<in-app-browser-context",
    "<skill>",
    "<image>",
    "<image name=",
    "</image>",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
];

/// `kinds` says, in later versions, where each block of `content` came from.
pub fn prompt(content: Json, kinds: Json) -> Option<Entry> {
    let (blocks, kinds) = (content.items(), kinds.items());
    let is_typed = |n: usize| {
        let kind = kinds.get(n).filter(|_| kinds.len() == blocks.len()).map(|kind| kind.text());
        kind.is_none_or(|kind| kind.starts_with("user.") || !kind.contains('.'))
    };
    let all = if blocks.is_empty() { &[content][..] } else { &blocks };
    let mut said = Vec::new();
    for (n, text) in all.iter().enumerate().flat_map(|(n, block)| Some(n).zip(texts(*block).pop()))
    {
        if let Some(shell) = text.strip_prefix("<user_shell_command>") {
            let part =
                |tag| within(shell, &format!("<{tag}>"), &format!("</{tag}>")).unwrap_or_default();
            return notice(format!("!{}\n{}", part("command"), part("result")));
        }
        let goal = text.strip_prefix("<codex_internal_context source=\"user_goal\">");
        if let Some(goal) = goal.and_then(|goal| within(goal, "goal:", "</codex_internal_context>"))
        {
            let goal = Json::parse(goal).and_then(Json::non_empty).unwrap_or_else(|| goal.into());
            said.push(format!("/goal {goal}"));
        } else if is_typed(n) {
            let text = request(&text);
            said.extend((!starts_with_any(text, INJECTED)).then(|| text.to_owned()));
        }
    }
    let images = blocks.iter().filter(|block| block.object().text("type") == "input_image");
    user(said, images.map(|_| "image".to_owned()).collect())
}

/// An editor lists the open and the mentioned files before the request.
pub fn request(text: &str) -> &str {
    let has_preamble = starts_with_any(text, &["# ", "<in-app-browser-context"]);
    let headings = ["## My request for Codex:", "## My request:"].into_iter();
    let after = headings.filter(|_| has_preamble).find_map(|heading| text.split_once(heading));
    after.map_or(text, |(_, request)| request.trim())
}

fn within<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.rsplit_once(end)?.0.trim())
}
