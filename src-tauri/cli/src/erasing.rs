//! What `forget` and `redact` share: progress, Ctrl-C, and a preview from which to leave things out.

use std::io::{IsTerminal, Write};
use std::pin::Pin;
use std::time::Duration;

use engine::socket::Connection;
use model::text::counted;
use model::{Blocked, EarlierChat, Error, PathNote, Request, Result, Work};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, interval_at};

use super::output::{answer, is_yes, local_time, note, table};
use super::process::termination;

const QUIET: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(250);

/// An engine whose work is shown on the terminal, and stopped by Ctrl-C. A second Ctrl-C ends
/// the wait for its receipt.
pub struct Watched {
    engine: Connection,
    interrupt: Pin<Box<dyn Future<Output = ()>>>,
    is_interrupted: bool,
}

pub enum Answer {
    Yes,
    /// Positions in the list, from 0.
    LeaveOut(Vec<usize>),
}

impl Watched {
    pub fn new(engine: Connection) -> Result<Self> {
        Ok(Self { engine, interrupt: Box::pin(termination()?), is_interrupted: false })
    }

    pub async fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        if self.is_interrupted {
            return Err(nothing_erased());
        }
        let sent = self.engine.send(request).await?;
        let mut ticks = interval_at(Instant::now() + QUIET, TICK);
        let (is_seen, mut is_shown) = (std::io::stderr().is_terminal(), false);
        let outcome = loop {
            let request = tokio::select! {
                biased;
                () = &mut self.interrupt => {
                    if std::mem::replace(&mut self.is_interrupted, true) {
                        break Err(Error::failed("The engine will stop after the step that it is on."));
                    }
                    self.interrupt = Box::pin(termination()?);
                    ticks.reset();
                    Request::WorkStop {}
                }
                received = self.engine.receive() => match received {
                    Ok((Some(id), answer)) if id != sent => {
                        let work = answer.ok().and_then(|it| serde_json::from_value(it).ok());
                        is_shown |= work.inspect(show).is_some();
                        continue;
                    }
                    received => break received.and_then(|(_, answer)| answer),
                },
                // The first request to stop can overtake the work that it is for.
                _ = ticks.tick(), if is_seen || self.is_interrupted => match self.is_interrupted {
                    true => Request::WorkStop {},
                    false => Request::WorkProgress {},
                },
            };
            self.engine.send(request).await?;
        };
        if is_shown {
            drop(write!(std::io::stderr(), "\r\x1b[K"));
        }
        Ok(serde_json::from_value(outcome?)?)
    }

    /// Asks about a list of `count` things. Anything but yes, or some of their numbers, is an error.
    pub async fn ask(
        &mut self,
        question: &str,
        count: usize,
        stdin_is_spent: bool,
    ) -> Result<Answer> {
        if count > 1 {
            note("To leave some out, type their numbers, such as 1 4-6.");
        }
        let line = self.line(question, stdin_is_spent).await?;
        match numbers(&line, count) {
            _ if is_yes(&line) => Ok(Answer::Yes),
            Some(positions) if !positions.is_empty() => Ok(Answer::LeaveOut(positions)),
            _ => Err(nothing_erased()),
        }
    }

    pub async fn confirm(&mut self, question: &str) -> Result<bool> {
        Ok(is_yes(&self.line(question, false).await?))
    }

    async fn line(&mut self, question: &str, stdin_is_spent: bool) -> Result<String> {
        if self.is_interrupted {
            return Err(nothing_erased());
        }
        let question = question.to_owned();
        tokio::select! {
            line = tokio::task::spawn_blocking(move || answer(&question, stdin_is_spent)) => {
                Ok(line?.unwrap_or_default())
            }
            () = &mut self.interrupt => {
                note("");
                Err(nothing_erased())
            }
        }
    }
}

fn nothing_erased() -> Error {
    Error::failed("Nothing was erased.")
}

fn show(Work { doing, done, files }: &Work) {
    let doing = if doing.is_empty() { "Listing the chats" } else { doing };
    let count = if *files > 0 { format!(": {} of {files}", done.min(files)) } else { "…".into() };
    drop(write!(std::io::stderr(), "\r\x1b[K{doing}{count}"));
}

/// `None` unless each word is a number in the list, or a range of them.
fn numbers(line: &str, count: usize) -> Option<Vec<usize>> {
    let number = |word: &str| word.parse().ok().filter(|number| (1..=count).contains(number));
    let range = |word: &str| {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        Some(number(first)? - 1..number(last)?).filter(|range| !range.is_empty())
    };
    let ranges = line.split([' ', ',']).filter(|word| !word.is_empty()).map(range);
    Some(ranges.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Takes out of `names` what `--except` names. A slip of the pen must not have it erased.
pub fn except(names: &mut Vec<String>, left_out: &[String]) -> Result<()> {
    let fits = |name: &String, start: &String| !start.is_empty() && name.starts_with(start);
    if let Some(unknown) = left_out.iter().find(|start| !names.iter().any(|it| fits(it, start))) {
        return Err(Error::invalid(format!(
            "--except {unknown} names none of those that would change. Nothing was erased."
        )));
    }
    names.retain(|name| !left_out.iter().any(|start| fits(name, start)));
    Ok(())
}

pub fn row(chat: &EarlierChat) -> [String; 4] {
    let when = local_time(chat.last_activity, "%F %R");
    let marks = [
        (chat.saved, "saved"),
        (chat.kept, "kept"),
        (chat.has_files, "holds files"),
        (chat.read_only.is_some(), "read-only"),
    ];
    let marks: Vec<_> = marks.into_iter().filter(|mark| mark.0).map(|mark| mark.1).collect();
    let marks = if marks.is_empty() { String::new() } else { format!("({}) ", marks.join(", ")) };
    let account = chat.account.as_ref().map(|account| format!(" ({account})")).unwrap_or_default();
    [chat.id.clone(), chat.agent.clone() + &account, when, marks + &chat.title]
}

/// Each with its match under it.
pub fn numbered(chats: &[EarlierChat]) -> String {
    let rows = table(chats.iter().map(row));
    let item = |(at, (row, chat)): (usize, (&str, &EarlierChat))| {
        let place = chat.found_in.as_ref().map(|place| format!("In {place}: "));
        let places = chat.places.map(|places| counted(places, "place", "places") + ": ");
        let lead = place.or(places).unwrap_or_default();
        item(at, row, chat.snippet.as_ref().map(|snippet| lead + snippet))
    };
    rows.lines().zip(chats).enumerate().map(item).collect()
}

pub fn item(at: usize, heading: &str, detail: Option<String>) -> String {
    let detail = detail.map(|detail| format!("       {detail}\n")).unwrap_or_default();
    format!("{:>3}  {heading}\n{detail}", at + 1)
}

/// What a preview says will stay.
pub fn staying(blocked: &[Blocked], stays: &[PathNote]) -> String {
    let chat = |Blocked { chat, reason, .. }: &Blocked| {
        format!("Not now: {} \"{}\". {reason}\n", chat.id, chat.title)
    };
    let file = |note: &PathNote| format!("Keep {}: {}\n", note.path.display(), note.reason);
    stays.iter().map(file).chain(blocked.iter().map(chat)).collect()
}

#[cfg(test)]
mod tests {
    use super::numbers;

    #[test]
    fn only_numbers_in_the_list_leave_something_out() {
        assert_eq!(numbers("1, 4-6", 6), Some(vec![0, 3, 4, 5]));
        for line in ["0", "7", "3-2", "1 y", "-1"] {
            assert_eq!(numbers(line, 6), None, "{line}");
        }
    }
}
