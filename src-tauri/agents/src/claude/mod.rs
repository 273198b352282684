//! Claude Code.

mod add_ons;
mod cleanup;
mod local;
mod open_calls;
mod project_rules;
mod recipe;
mod residue;
mod slug;
mod state;
mod systems;
mod telemetry;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;
use serde_json::json;

use crate::agent::{Accounts, Adapter, Agent, Launch, Rehearsal};
use crate::resuming::Resuming;

const TITLE: &str = "Claude Code";

pub struct Claude;

impl Agent for Claude {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: TITLE,
            command: &["claude-agent-acp"],
            package: "@agentclientprotocol/claude-agent-acp@0.117.1",
            adapter: Some(Adapter { variable: "CLAUDE_CODE_EXECUTABLE", oldest: [2, 1, 328] }),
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
            // Or the path of each chat's memory would keep the system prompt out of the provider's cache.
            session_meta: Some(r#"{"systemPrompt": {"excludeDynamicSections": true}}"#),
            // Anthropic's terms keep the subscription's sign-in for its own program.
            can_sign_in: |method, _| method == "console-login",
            ..Quirks::NONE
        };
        Some(("@agentclientprotocol/claude-agent-acp", &QUIRKS))
    }

    fn sign_in_advice(&self) -> Option<&'static str> {
        Some("With a Claude subscription, run “claude” in a terminal and sign in there.")
    }

    fn resuming(&self) -> Option<&'static Resuming> {
        Some(&Resuming {
            by_id: &["--resume", "-r"],
            latest: &["--continue", "-c"],
            default_value: None,
        })
    }

    fn accounts(&self) -> Option<&'static Accounts> {
        Some(&Accounts {
            signs: &[".credentials.json", recipe::STATE],
            overriding: &[
                "ANTHROPIC_API_KEY",
                "ANTHROPIC_AUTH_TOKEN",
                "ANTHROPIC_BASE_URL",
                "CLAUDE_CODE_OAUTH_TOKEN",
                "CLAUDE_CODE_USE_BEDROCK",
                "CLAUDE_CODE_USE_FOUNDRY",
                "CLAUDE_CODE_USE_VERTEX",
                recipe::STORAGE,
            ],
        })
    }

    fn rehearsal(&self) -> Option<&'static Rehearsal> {
        const REHEARSAL: Rehearsal = Rehearsal {
            settings_file: ".claude/settings.json",
            settings: |_| json!({"permissions": {"allow": ["Bash(seq *)"]}}).to_string(),
            variables: |url| {
                vec![("ANTHROPIC_AUTH_TOKEN", Rehearsal::KEY), ("ANTHROPIC_BASE_URL", url)]
            },
            shell_tool: "Bash",
            ..Rehearsal::USUAL
        };
        Some(&REHEARSAL)
    }
}
