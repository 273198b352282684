use super::Other;

pub const PI: Other = Other {
    name: "pi",
    folders: &[".pi"],
    yours: &[
        ".pi/agent/AGENTS.md",
        ".pi/agent/AGENTS.override.md",
        ".pi/agent/APPEND_SYSTEM.md",
        ".pi/agent/SYSTEM.md",
        ".pi/agent/auth.json",
        ".pi/agent/extensions",
        ".pi/agent/git",
        ".pi/agent/keybindings.json",
        ".pi/agent/mcp-auth.json",
        ".pi/agent/mcp.json",
        ".pi/agent/models.json",
        ".pi/agent/npm",
        ".pi/agent/prompts",
        ".pi/agent/settings.json",
        ".pi/agent/skills",
        ".pi/agent/themes",
    ],
    ..Other::NOTHING
};
