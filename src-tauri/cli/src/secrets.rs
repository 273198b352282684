//! Commands that find the secrets in chats, and overwrite them.

use std::io::{IsTerminal, Read};
use std::process::ExitCode;

use engine::socket::Connection;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use model::text::counted;
use model::{Error, Receipt, Request, Result, Secret, SecretList};

use super::output::{Output, confirm, exit_code, note, table};

const ROTATE: &str = "What was in a chat has reached the model's provider, so rotate it first.";
/// The engine refuses far less, and says so.
const MOST_READ: u64 = 1 << 20;

pub async fn list(mut engine: Connection, out: Output) -> Result<ExitCode> {
    let secrets = find(&mut engine).await?;
    out.result(&secrets, || match secrets.is_empty() {
        true => "No secret was found in any chat.\n".to_owned(),
        false => format!(
            "{ROTATE}\n\n{}\n`sennight redact ID` overwrites one, and keeps its chats.\n",
            rows(&secrets)
        ),
    })
}

pub async fn redact(
    mut engine: Connection,
    mut ids: Vec<String>,
    all: bool,
    yes: bool,
    out: Output,
) -> Result<ExitCode> {
    let mut text = None;
    if ids.iter().any(|id| id == "-") {
        ids.retain(|id| id != "-");
        text = Some(read_text()?);
    }
    let asks = !yes && (text.is_some() || std::io::stdin().is_terminal());
    if all && !yes && !asks {
        return Err(Error::invalid("With no terminal to ask on, `redact --all` needs `--yes`."));
    }
    let mut subject = "that text".to_owned();
    if all || asks && text.is_none() {
        let mut secrets = find(&mut engine).await?;
        if all {
            ids = secrets.iter().map(|secret| secret.id.clone()).collect();
        }
        secrets.retain(|secret| ids.iter().any(|id| secret.id.starts_with(id)));
        subject = counted(secrets.len(), "secret", "secrets");
        rows(&secrets).lines().filter(|_| asks && !secrets.is_empty()).for_each(note);
    }
    let is_any = text.is_some() || !ids.is_empty();
    let question = format!("Overwrite {subject} in every chat, with no backup?");
    if is_any && asks && confirm(&question, text.is_some()) == Some(false) {
        return Err(Error::failed("Nothing was erased."));
    }
    let receipt: Receipt = match is_any {
        true => engine.call(Request::Redact { ids, text }).await?,
        false => Receipt::default(),
    };
    out.result(&receipt, || summary(&receipt))?;
    for failed in &receipt.failed {
        note(&format!("Could not redact {}: {}", failed.path.display(), failed.reason));
    }
    Ok(exit_code(receipt.failed.is_empty()))
}

async fn find(engine: &mut Connection) -> Result<Vec<Secret>> {
    let found: SecretList = engine.call(Request::SecretList {}).await?;
    for file in &found.unreadable {
        note(&format!("Could not read {}: {}", file.path.display(), file.reason));
    }
    Ok(found.secrets)
}

fn read_text() -> Result<String> {
    if std::io::stdin().is_terminal() {
        note("Paste the text, then press Enter and Ctrl+D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MOST_READ).read_to_end(&mut bytes)?;
    String::from_utf8(bytes).map_err(|_| Error::invalid("The text to redact is not UTF-8."))
}

fn rows(secrets: &[Secret]) -> String {
    let zone = TimeZone::system();
    let day = |time: Timestamp| time.to_zoned_datetime(zone.clone()).strftime("%F").to_string();
    let row = |secret: &Secret| {
        let label = secret.label.as_ref().map(|label| format!(" ({label})")).unwrap_or_default();
        [
            secret.id.clone(),
            format!("{}{label}", secret.kind),
            secret.masked.clone(),
            secret.chats.len().to_string(),
            day(secret.first_seen),
            day(secret.last_seen),
            secret.revoke.clone().unwrap_or_default(),
        ]
    };
    let heading = ["ID", "KIND", "VALUE", "CHATS", "FIRST", "LAST", "REVOKE AT"].map(str::to_owned);
    table(&[heading].into_iter().chain(secrets.iter().map(row)).collect::<Vec<_>>())
}

fn summary(receipt: &Receipt) -> String {
    let done = match receipt.files {
        0 => "Nothing was overwritten.\n".to_owned(),
        files => format!(
            "Redacted {} and {}. {ROTATE}\n",
            counted(receipt.chats, "chat", "chats"),
            counted(files, "file", "files")
        ),
    };
    let kept =
        receipt.kept.iter().map(|kept| format!("Left {}: {}\n", kept.path.display(), kept.reason));
    done + &kept.collect::<String>()
}
