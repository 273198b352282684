//! `local`, and the `--local` of other commands.

use std::process::ExitCode;

use engine::socket::Connection;
use model::{LocalServer, Request, Result};

use super::output::{Output, table};

#[derive(clap::Args)]
pub struct LocalOnly {
    /// Reach one model on this machine, and nothing else (Linux). By default, the one in Settings
    #[arg(long, value_name = "MODEL", num_args = 0..=1, require_equals = true, default_missing_value = "")]
    pub local: Option<String>,
}

pub async fn list(mut engine: Connection, out: Output) -> Result<ExitCode> {
    let servers: Vec<LocalServer> = engine.call(Request::LocalServers {}).await?;
    out.result(&servers, || {
        let mut rows = Vec::new();
        for LocalServer { title, port, models, .. } in &servers {
            let row =
                |name: &str, note: String| [name.to_owned(), format!("{title}, port {port}{note}")];
            rows.extend(models.is_empty().then(|| row("(no model)", String::new())));
            rows.extend(models.iter().map(|model| {
                let refusal = model.refusal.as_ref().map(|why| format!(". Not local: {why}"));
                row(&model.name, refusal.unwrap_or_default())
            }));
        }
        if rows.is_empty() {
            "No Ollama, llama.cpp or LM Studio was found on this machine.\n".to_owned()
        } else {
            table(rows)
        }
    })
}
