//! Points Codex at a local model.

use home::Local;
use toml_edit::{DocumentMut, Value};

use super::config::set;

const PROVIDER: &str = "sennight-local";

/// `copy` is the private copy of the user's settings.
pub fn point(Local { model, tokens, .. }: &Local, copy: &mut DocumentMut) {
    let provider = ["model_providers", PROVIDER];
    let settings: [(&[&str], &str, Value); 11] = [
        (&[], "model", model.name.as_str().into()),
        (&[], "model_provider", PROVIDER.into()),
        (&[], "model_context_window", i64::try_from(*tokens).unwrap_or(i64::MAX).into()),
        // Ollama refuses any effort for a model that doesn't think.
        (&[], "model_reasoning_effort", "none".into()),
        (&provider, "name", "Local".into()),
        (&provider, "base_url", (model.url() + "/v1").into()),
        (&provider, "wire_api", "responses".into()),
        // It would wait for each of these in vain.
        (&[], "web_search", "disabled".into()),
        (&["analytics"], "enabled", false.into()),
        (&["features"], "plugins", false.into()),
        (&["features"], "apps", false.into()),
    ];
    for (table, key, value) in settings {
        set(copy.as_table_mut(), table, key, value);
    }
}
