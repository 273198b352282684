//! What a name or a phrase says of the value after it.

use crate::found::Kind;

/// What the text before a value says of it.
#[derive(Clone, Copy)]
pub struct Claim {
    pub kind: Kind,
    /// A person may have chosen it. Anything else must look random.
    pub is_password: bool,
    /// Nothing but a secret is announced so.
    pub is_firm: bool,
    /// It can't be code, even without quotation marks.
    pub is_literal: bool,
    /// It is in a sentence, so it may be the sentence's next word.
    pub is_prose: bool,
    /// It is given to its name, and does not merely follow it as in "password to …".
    pub is_asserted: bool,
    /// It is in an environment, a command or an address, and not in a program.
    pub is_setting: bool,
    /// Its name is the first thing on the line, or is in a sentence.
    pub follows_no_code: bool,
    /// What ends it, beside a space or a quotation mark.
    pub stops: &'static [u8],
}

impl Claim {
    pub const fn token(kind: Kind) -> Self {
        Self {
            kind,
            is_password: false,
            is_firm: true,
            is_literal: true,
            is_prose: false,
            is_asserted: true,
            is_setting: true,
            follows_no_code: false,
            stops: b"",
        }
    }

    pub const fn password(kind: Kind) -> Self {
        Self { is_password: true, ..Self::token(kind) }
    }
}
