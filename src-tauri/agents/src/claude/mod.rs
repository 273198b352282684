//! Claude Code.

mod residue;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;

use crate::{Adapter, Agent, Launch};

pub struct Claude;

impl Agent for Claude {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: "Claude Code",
            command: &["claude-agent-acp"],
            package: "@agentclientprotocol/claude-agent-acp@0.117.1",
            adapter: Some(Adapter { variable: "CLAUDE_CODE_EXECUTABLE", oldest: [2, 1, 328] }),
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &home::recipes::claude::RECIPE
    }

    fn history(&self) -> Option<&'static dyn History> {
        Some(&Self)
    }

    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        const QUIRKS: Quirks = Quirks { raw_file_links: true, ..Quirks::NONE };
        Some(("@agentclientprotocol/claude-agent-acp", &QUIRKS))
    }
}
