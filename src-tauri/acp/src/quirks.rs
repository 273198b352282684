//! Where an agent departs from ACP.

use os::environment::Environment;

pub struct Quirks {
    /// It takes what follows `file://` as the path, without decoding it.
    pub raw_file_links: bool,
    /// It drops a prompt that starts with a slash, unless that is a command which it lists or one
    /// of these.
    pub unlisted_commands: Option<&'static [&'static str]>,
    /// It reports a change of mode as a chunk of its reply, which starts with this.
    pub mode_prefix: Option<&'static str>,
    /// It gives ACP's "sign in" code to other errors too. The true ones hold one of these.
    pub signed_out_words: Option<&'static [&'static str]>,
    /// It names a transcript after the minute that it began, and a load within that minute writes
    /// over it.
    pub overwrites_a_fresh_session: bool,
    /// It can lose the answer to a permission request, and then waits for ever.
    pub loses_answers: bool,
    /// The `_meta` to open each session with, as JSON.
    pub session_meta: Option<&'static str>,
    /// Whether this sign-in method can succeed here, and would leave every login in place.
    pub can_sign_in: fn(method: &str, user: &Environment) -> bool,
}

impl Quirks {
    pub const NONE: Self = Self {
        raw_file_links: false,
        unlisted_commands: None,
        mode_prefix: None,
        signed_out_words: None,
        overwrites_a_fresh_session: false,
        loses_answers: false,
        session_meta: None,
        can_sign_in: |_, _| true,
    };
}
