//! An ACP agent that Add agent finds or installs in one click.

use home::Profile;

pub struct Offer {
    pub title: &'static str,
    /// Starts it as an ACP agent.
    pub command: &'static [&'static str],
    /// Its npm package, at the version that the tests pin.
    pub package: &'static str,
    /// Keeps the copy that Sennight installed from updating itself.
    pub pinning: (&'static str, &'static str),
}

impl Offer {
    /// The name of its profile and of its own command.
    pub fn name(&self) -> &'static str {
        self.command[0]
    }

    pub fn profile(&self) -> Profile {
        let command = self.command.iter().map(ToString::to_string).collect();
        Profile { name: self.name().to_owned(), command, ..Profile::default() }
    }

    pub(crate) fn made(&self, profile: &Profile) -> bool {
        profile.name == self.name() && profile.command.first() == Some(&profile.name)
    }
}

pub const OFFERS: &[Offer] = &[
    Offer {
        title: "Copilot CLI",
        command: &["copilot", "--acp"],
        package: "@github/copilot@1.0.102",
        pinning: ("COPILOT_AUTO_UPDATE", "false"),
    },
    Offer {
        title: "Kimi Code",
        command: &["kimi", "acp"],
        package: "@moonshot-ai/kimi-code@2.1.0",
        pinning: ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
    },
    Offer {
        title: "Cline",
        command: &["cline", "--acp"],
        package: "cline@3.0.76",
        pinning: ("CLINE_NO_AUTO_UPDATE", "1"),
    },
];
