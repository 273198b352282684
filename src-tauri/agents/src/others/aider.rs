use super::Other;

pub const AIDER: Other = Other {
    name: "aider",
    folders: &[".aider"],
    yours: &[".aider/oauth-keys.env"],
    moved: &["AIDER_CHAT_HISTORY_FILE", "AIDER_INPUT_HISTORY_FILE"],
    histories: &[
        ".aider.chat.history.md",
        ".aider.input.history",
        ".aider.llm.history",
        ".aider.tags.cache.v3",
        ".aider.tags.cache.v4",
    ],
    ..Other::NOTHING
};
