//! What `ask` sends: its argument, and then whatever is piped in.

use std::io::{IsTerminal, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use model::{Context, Error, Result, limits};

use super::output::note;

/// After this long, someone may be wondering why nothing happens.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn read(argument: &str) -> Result<String> {
    let text = match argument {
        "-" => stdin()?,
        _ if std::io::stdin().is_terminal() => argument.to_owned(),
        _ => match stdin_with_a_word()? {
            input if input.trim().is_empty() => argument.to_owned(),
            input => format!("{argument}\n\n{input}"),
        },
    };
    limits::check_prompt(&text)?;
    if text.trim().is_empty() { Err(Error::invalid("The prompt is empty.")) } else { Ok(text) }
}

fn stdin_with_a_word() -> Result<String> {
    let (reading, done) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        if done.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            note("· Waiting for the input on stdin to end. To send none, add </dev/null.");
        }
    });
    let input = stdin();
    drop(reading);
    input
}

fn stdin() -> Result<String> {
    let mut bytes = Vec::new();
    let mut input = std::io::stdin().take(limits::PROMPT_BYTES as u64 + 1);
    input.read_to_end(&mut bytes).context("Could not read stdin")?;
    limits::check_prompt_size(bytes.len())?;
    let text = String::from_utf8(bytes).map_err(|error| {
        Error::invalid(format!("The input on stdin is not UTF-8 text: {error}"))
    })?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}
