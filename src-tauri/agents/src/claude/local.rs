//! Points Claude Code at a local model.

use home::{Builder, Local, settings};
use serde_json::Value;

const MODELS: [&str; 6] = [
    "ANTHROPIC_MODEL",
    "ANTHROPIC_DEFAULT_OPUS_MODEL",
    "ANTHROPIC_DEFAULT_SONNET_MODEL",
    "ANTHROPIC_DEFAULT_HAIKU_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
];
/// Each leads to a provider, or to the user's account there.
const EMPTIED: [&str; 9] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "ALL_PROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
];

/// `value` is the private copy of the user's settings, whose `env` would beat ours.
pub fn point(builder: &mut Builder, value: &mut Value) {
    let Some(Local { model, tokens, .. }) = builder.plan.local else { return };
    let own = [
        ("ANTHROPIC_BASE_URL", model.url()),
        ("ANTHROPIC_AUTH_TOKEN", Local::KEY.to_owned()),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".to_owned()),
        ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", tokens.to_string()),
    ];
    let models = MODELS.map(|name| (name, model.name.clone()));
    for (name, to) in own.into_iter().chain(models).chain(EMPTIED.map(|it| (it, String::new()))) {
        settings::remove(value, "/env", &[name]);
        builder.redirect(name, to);
    }
    settings::remove(value, "", &["apiKeyHelper", "availableModels", "model", "modelOverrides"]);
}
