//! Gemini CLI.

mod residue;
mod sign_in;
mod transcripts;

use acp::Quirks;
use history::History;
use home::Recipe;

use crate::{Agent, Launch};

pub struct Gemini;

impl Agent for Gemini {
    fn launch(&self) -> &'static Launch {
        &Launch {
            title: "Gemini CLI",
            command: &["gemini", "--acp"],
            package: "@google/gemini-cli",
            adapter: None,
        }
    }

    fn recipe(&self) -> &'static Recipe {
        &home::recipes::gemini::RECIPE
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
            can_sign_in: sign_in::is_safe,
            ..Quirks::NONE
        };
        Some(("gemini-cli", &QUIRKS))
    }

    fn keeps_approvals_private(&self) -> bool {
        true
    }
}
