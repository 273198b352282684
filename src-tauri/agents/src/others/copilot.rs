use super::Other;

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
