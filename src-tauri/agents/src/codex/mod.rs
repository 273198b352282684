//! Codex.

mod residue;
mod streamed;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;

use crate::{Adapter, Agent, Launch};

pub struct Codex;

impl Agent for Codex {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: "Codex",
            command: &["codex-acp"],
            package: "@agentclientprotocol/codex-acp@2.14.1",
            adapter: Some(Adapter { variable: "CODEX_PATH", oldest: [0, 177, 3] }),
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &home::recipes::codex::RECIPE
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
}
