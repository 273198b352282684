//! Gemini CLI.

mod add_ons;
mod cleanup;
mod login_methods;
mod recipe;
mod residue;
mod tool_hooks;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::json;

use crate::agent::{Agent, Launch, Rehearsal};
use crate::resuming::Resuming;

const TITLE: &str = "Gemini CLI";

pub struct Gemini;

impl Agent for Gemini {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: TITLE,
            command: &["gemini", "--acp"],
            package: "@google/gemini-cli",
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
        const QUIRKS: Quirks = Quirks {
            raw_file_links: true,
            mode_prefix: Some("[MODE_UPDATE] "),
            signed_out_words: Some(&[
                "Authentication required",
                "Authentication timed out",
                "API key is missing",
                "Manual authorization is required",
                "invalid_grant",
            ]),
            overwrites_a_fresh_session: true,
            can_sign_in: login_methods::is_safe,
            ..Quirks::NONE
        };
        Some(("gemini-cli", &QUIRKS))
    }

    fn keeps_approvals_private(&self) -> bool {
        true
    }

    fn resuming(&self) -> Option<&'static Resuming> {
        Some(&Resuming { by_id: &["--resume", "-r"], latest: &[], default_value: Some("latest") })
    }

    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        const REHEARSAL: Rehearsal = Rehearsal {
            print: &["--yolo", "-p"],
            settings_file: ".gemini/settings.json",
            settings: |_| {
                let settings = json!({
                    "security": {"auth": {"selectedType": "gemini-api-key"}},
                    "model": {"name": "gemini-2.5-pro"},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                settings.to_string()
            },
            variables: |url| {
                vec![
                    ("GEMINI_API_KEY", Rehearsal::KEY),
                    ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
                    ("GOOGLE_GEMINI_BASE_URL", url),
                ]
            },
            shell_tool: "run_shell_command",
            ..Rehearsal::USUAL
        };
        Some(&REHEARSAL)
    }
}
