//! OpenCode.

mod add_ons;
mod console;
mod local;
mod recipe;
mod residue;
mod storage;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::json;

use crate::agent::{Agent, Launch, Rehearsal};
use crate::resuming::Resuming;

const TITLE: &str = "OpenCode";

pub struct OpenCode;

impl Agent for OpenCode {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: TITLE,
            command: &["opencode", "acp"],
            package: "opencode-ai",
            adapter: None,
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &recipe::RECIPE
    }

    fn history(&self) -> Option<&'static dyn History> {
        Some(&Self)
    }

    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        const QUIRKS: Quirks =
            Quirks { unlisted_commands: Some(&["compact"]), loses_answers: true, ..Quirks::NONE };
        Some(("OpenCode", &QUIRKS))
    }

    fn keeps_approvals_private(&self) -> bool {
        true
    }

    fn resuming(&self) -> Option<&'static Resuming> {
        Some(&Resuming {
            by_id: &["--session", "-s"],
            latest: &["--continue", "-c"],
            default_value: None,
        })
    }

    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        const REHEARSAL: Rehearsal = Rehearsal {
            print: &["run"],
            settings_file: ".config/opencode/opencode.json",
            settings: |url| {
                let settings = json!({
                    "model": "check/check",
                    "enabled_providers": ["check"],
                    "provider": {"check": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": format!("{url}/v1"), "apiKey": Rehearsal::KEY},
                        "models": {"check": {}},
                    }},
                });
                settings.to_string()
            },
            variables: |_| vec![("OPENCODE_DISABLE_MODELS_FETCH", "1")],
            session_id: "(ses_[0-9A-Za-z]{26})",
            ..Rehearsal::USUAL
        };
        Some(&REHEARSAL)
    }
}
