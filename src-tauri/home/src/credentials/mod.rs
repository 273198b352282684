//! Keeps the user signed in, wherever an agent stores its sign-in: in a file of its own, among its
//! settings, or in the keyring.

mod in_settings;
mod keyring;
mod linked;
mod renewal;

use changes::tokens::is_later;
use sha2::{Digest, Sha256};

pub use self::in_settings::SignInSettings;
pub use self::keyring::{Keyring, KeyringTwins, Twins};
pub use self::linked::{Credential, QUIET};
pub use self::renewal::{Renewal, Renewed};

fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:x}", Sha256::digest(bytes))
}
