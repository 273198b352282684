use home::Checkpoints;

use super::Other;
use crate::offer::Offer;

pub const OFFER: Offer = Offer {
    title: "Cline",
    command: &["cline", "--acp"],
    package: "cline@3.0.76",
    pinning: ("CLINE_NO_AUTO_UPDATE", "1"),
};

pub const CLINE: Other = Other {
    name: "cline",
    // Any other run leaves a daemon on a loopback port, which would take the chat and save it.
    variables: &[("CLINE_SESSION_BACKEND_MODE", "local")],
    folders: &[".cline"],
    yours: &[
        ".cline/agents",
        ".cline/cron",
        ".cline/data/connectors/settings.json",
        ".cline/data/globalState.json",
        ".cline/data/secrets.json",
        ".cline/data/settings/cline_mcp_settings.json",
        ".cline/data/settings/global-settings.json",
        ".cline/data/settings/providers.json",
        ".cline/data/settings/remote-environments.json",
        ".cline/data/workspaces/chat",
        ".cline/hooks",
        ".cline/plugins",
        ".cline/rules",
        ".cline/schedules",
        ".cline/skills",
        ".cline/tasks",
        ".cline/workflows",
        ".cline/worktrees",
    ],
    // Made at each turn, if there are uncommitted changes. No setting turns them off.
    checkpoints: Some(Checkpoints {
        sessions: ".cline/data/sessions",
        key: "cwd",
        refs: "refs/cline/checkpoints",
    }),
    ..Other::NOTHING
};
