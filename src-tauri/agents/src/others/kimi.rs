use super::Other;
use crate::offer::Offer;

pub const OFFER: Offer = Offer {
    title: "Kimi Code",
    command: &["kimi", "acp"],
    package: "@moonshot-ai/kimi-code@2.1.0",
    pinning: ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
};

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
