//! The `[local]` table: the server and the model of a local chat that names none.

use serde::Deserialize;
use url::Url;

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LocalSettings {
    url: Option<Port>,
    pub model: Option<String>,
}

/// Of an address on this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
struct Port(u16);

impl LocalSettings {
    pub fn port(&self) -> Option<u16> {
        self.url.map(|Port(port)| port)
    }
}

impl TryFrom<String> for Port {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_here = |url: &Url| {
            url.scheme() == "http"
                && matches!(url.host_str(), Some("localhost" | "127.0.0.1"))
                && matches!(url.path().trim_end_matches('/'), "" | "/v1")
        };
        let port = Url::parse(&text).ok().filter(is_here).and_then(|it| it.port_or_known_default());
        port.map(Self).ok_or_else(|| {
            format!(
                "\"{text}\" is not a server on this machine, such as \"http://127.0.0.1:11434\""
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_address_on_this_machine_is_taken() {
        for (text, port) in [
            ("http://127.0.0.1:11434", Some(11434)),
            ("http://localhost:1234/v1/", Some(1234)),
            ("http://192.168.1.9:11434", None),
            ("http://localhost.example.com:11434", None),
            ("https://127.0.0.1:8080", None),
            ("11434", None),
        ] {
            assert_eq!(Port::try_from(text.to_owned()).ok(), port.map(Port), "{text}");
        }
    }
}
