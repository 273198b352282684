//! OpenCode.

mod residue;
mod storage;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;

use crate::{Agent, Launch};

pub struct OpenCode;

impl Agent for OpenCode {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: "OpenCode",
            command: &["opencode", "acp"],
            package: "opencode-ai",
            adapter: None,
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &home::recipes::opencode::RECIPE
    }

    fn history(&self) -> Option<&'static dyn History> {
        Some(&Self)
    }

    fn quirks(&self) -> Option<(&'static str, &'static Quirks)> {
        const QUIRKS: Quirks = Quirks { unlisted_commands: Some(&["compact"]), ..Quirks::NONE };
        Some(("OpenCode", &QUIRKS))
    }

    fn keeps_approvals_private(&self) -> bool {
        true
    }
}
