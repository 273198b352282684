//! Qwen Code.

mod add_ons;
mod recipe;
mod residue;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::json;

use crate::agent::{Agent, Launch, Rehearsal};
use crate::resuming::Resuming;

const TITLE: &str = "Qwen Code";

pub struct Qwen;

impl Agent for Qwen {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: TITLE,
            command: &["qwen", "--acp"],
            package: "@qwen-code/qwen-code",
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
            // Its one method takes no key. It deletes the Qwen login, and changes the provider.
            can_sign_in: |_, _| false,
            ..Quirks::NONE
        };
        Some(("qwen-code", &QUIRKS))
    }

    fn resuming(&self) -> Option<&'static Resuming> {
        Some(&Resuming {
            by_id: &["--resume", "-r"],
            latest: &["--continue", "-c"],
            default_value: None,
        })
    }

    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        const REHEARSAL: Rehearsal = Rehearsal {
            settings_file: ".qwen/settings.json",
            settings: |_| {
                let settings = json!({
                    "security": {"auth": {"selectedType": "openai"}},
                    // Its usual mode would first ask the model about the command.
                    "tools": {"approvalMode": "yolo"},
                    "privacy": {"usageStatisticsEnabled": false},
                });
                settings.to_string()
            },
            variables: |url| {
                vec![
                    ("OPENAI_API_KEY", Rehearsal::KEY),
                    ("OPENAI_BASE_URL", url),
                    ("OPENAI_MODEL", "check"),
                ]
            },
            shell_tool: "run_shell_command",
            ..Rehearsal::USUAL
        };
        Some(&REHEARSAL)
    }
}
