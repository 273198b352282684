//! Codex.

mod add_ons;
mod config;
mod recipe;
mod remnants;
mod residue;
mod safety;
mod streamed;
mod transcripts;
mod wrappers;

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::json;

use crate::agent::{Accounts, Adapter, Agent, Launch, Rehearsal};

const TITLE: &str = "Codex";

pub struct Codex;

impl Agent for Codex {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: TITLE,
            command: &["codex-acp"],
            package: "@agentclientprotocol/codex-acp@2.14.1",
            adapter: Some(Adapter { variable: "CODEX_PATH", oldest: [0, 177, 3] }),
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &recipe::RECIPE
    }

    fn history(&self) -> Option<&'static dyn History> {
        Some(&Self)
    }

    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        const QUIRKS: Quirks = Quirks { raw_file_links: true, ..Quirks::NONE };
        Some(("@agentclientprotocol/codex-acp", &QUIRKS))
    }

    fn keeps_approvals_private(&self) -> bool {
        true
    }

    fn accounts(&self) -> Option<&'static Accounts> {
        Some(&Accounts {
            signs: &["auth.json", "installation_id", "sessions"],
            overriding: &[
                "CODEX_ACCESS_TOKEN",
                "CODEX_API_KEY",
                "OPENAI_API_KEY",
                "OPENAI_BASE_URL",
            ],
        })
    }

    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        const REHEARSAL: Rehearsal = Rehearsal {
            print: &["exec", "--skip-git-repo-check"],
            settings_file: ".codex/config.toml",
            settings: |url| {
                format!(
                    "model = 'check'\nmodel_provider = 'check'\n[model_providers.check]\n\
                     name = 'check'\nbase_url = '{url}/v1'\nwire_api = 'responses'\n"
                )
            },
            shell_tool: "exec_command",
            shell_input: |command| json!({"cmd": command}),
            ..Rehearsal::USUAL
        };
        Some(&REHEARSAL)
    }
}
