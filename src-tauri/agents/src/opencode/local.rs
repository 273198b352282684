//! Points OpenCode at a local model.

use home::{Builder, Local};
use model::Result;
use serde_json::json;

use super::add_ons::{CONTENT, content};

const PROVIDER: &str = "sennight-local";

/// Call it last, since it adds to the settings in that variable.
pub fn point(builder: &mut Builder) -> Result<()> {
    let Some(Local { model, tokens, .. }) = builder.plan.local else { return Ok(()) };
    let (mut value, name) = (content(&builder.env)?, format!("{PROVIDER}/{}", model.name));
    value["provider"] = json!({PROVIDER: {
        "npm": "@ai-sdk/openai-compatible",
        "name": "Local",
        "options": {"baseURL": model.url() + "/v1", "apiKey": Local::KEY},
        "models": {&model.name: {"limit": {"context": tokens, "output": tokens / 4}}},
    }});
    value["enabled_providers"] = json!([PROVIDER]);
    value["model"] = json!(name);
    value["small_model"] = json!(name);
    value["share"] = json!("disabled");
    builder.redirect(CONTENT, value.to_string());
    builder.redirect("OPENCODE_DISABLE_MODELS_FETCH", "1");
    Ok(())
}
