use super::data;

data! {
    #[derive(Copy, Eq)]
    #[serde(rename_all = "snake_case")]
    pub enum ServerKind {
        Ollama,
        LlamaCpp,
        LmStudio,
    }

    /// All that a local chat, window or run can reach.
    #[derive(Eq)]
    pub struct LocalModel {
        /// Its server's, on 127.0.0.1.
        pub port: u16,
        pub name: String,
    }

    /// A model server on this machine.
    pub struct LocalServer {
        pub kind: ServerKind,
        pub title: String,
        pub port: u16,
        pub models: Vec<ServedModel>,
    }

    pub struct ServedModel {
        pub name: String,
        /// Why a local chat can't use it.
        pub refusal: Option<String>,
    }
}

impl LocalModel {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}
