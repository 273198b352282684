use super::Other;
use crate::offer::Offer;

pub const OFFER: Offer = Offer {
    title: "Copilot CLI",
    command: &["copilot", "--acp"],
    package: "@github/copilot@1.0.102",
    pinning: ("COPILOT_AUTO_UPDATE", "false"),
};

pub const COPILOT: Other = Other {
    name: "copilot",
    folders: &[".copilot"],
    yours: &[
        ".copilot/agents",
        ".copilot/config.json",
        ".copilot/copilot-instructions.md",
        ".copilot/extensions",
        ".copilot/hooks",
        ".copilot/installed-plugins",
        ".copilot/instructions",
        ".copilot/lsp-config.json",
        ".copilot/mcp-config.json",
        ".copilot/mcp-oauth-config",
        ".copilot/permissions-config.json",
        ".copilot/settings.json",
        ".copilot/skills",
    ],
    ..Other::NOTHING
};
