use super::Other;

pub const KIMI: Other = Other {
    name: "kimi",
    folders: &[".kimi-code"],
    yours: &[
        ".kimi-code/AGENTS.md",
        ".kimi-code/SYSTEM.md",
        ".kimi-code/agents",
        ".kimi-code/config.toml",
        ".kimi-code/credentials",
        ".kimi-code/mcp.json",
        ".kimi-code/plugins",
        ".kimi-code/region",
        ".kimi-code/skills",
        ".kimi-code/themes",
        ".kimi-code/tui.toml",
    ],
    ..Other::NOTHING
};
