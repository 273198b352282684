//! Commands on saved chats.

use std::io::IsTerminal;
use std::process::ExitCode;

use engine::socket::Connection;
use jiff::Timestamp;
use model::text::{counted, short_line};
use model::{Chat, ChatId, ChatView, Error, Kind, Request, Result, Role, Shown};

use super::output::{Output, confirm, note, table};

pub async fn list(
    mut engine: Connection,
    all: bool,
    expiring: bool,
    out: Output,
) -> Result<ExitCode> {
    let chats: Vec<Chat> =
        engine.call(Request::ChatList { all: Some(all), expiring: Some(expiring) }).await?;
    out.result(&chats, || table(&chats.iter().map(row).collect::<Vec<_>>()))
}

pub async fn change(mut engine: Connection, request: Request, out: Output) -> Result<ExitCode> {
    let chat: Chat = engine.call(request).await?;
    out.result(&chat, || table(&[row(&chat)]))
}

pub async fn show(mut engine: Connection, id: String, out: Output) -> Result<ExitCode> {
    let shown: Shown = engine.call(Request::ChatShow { id }).await?;
    out.result(&shown, || {
        shown.notices.iter().for_each(|notice| note(&format!("· {}", short_line(notice, 200))));
        let messages = shown.messages.iter().map(|message| {
            let speaker = match message.role {
                Role::User => "You",
                Role::Agent => "Agent",
                Role::Tool => "Tool",
            };
            format!("\n{speaker}: {}\n", message.text.trim_end())
        });
        format!(
            "{}\n{}",
            shown.chat["name"].as_str().unwrap_or_default(),
            messages.collect::<String>()
        )
    })
}

pub async fn delete(mut engine: Connection, chat: ChatId, out: Output) -> Result<ExitCode> {
    if std::io::stdin().is_terminal()
        && let Ok(view) = engine.call::<ChatView>(Request::ChatOpen { chat }).await
        && view.has_files
    {
        let question = format!("Delete the chat, and its files in {}?", view.chat.folder.display());
        if confirm(&question, false) != Some(true) {
            return Err(Error::failed("Nothing was deleted."));
        }
    }
    out.receipt(&engine.call(Request::ChatDelete { chat }).await?)
}

pub async fn remove_agent(mut engine: Connection, name: String, out: Output) -> Result<ExitCode> {
    let chats: usize = engine.call(Request::AgentChatCount { name: name.clone() }).await?;
    let tabs: Vec<Chat> = engine.call(Request::ChatList { all: None, expiring: None }).await?;
    let files = match tabs.iter().filter(|chat| chat.agent == name && chat.has_files).count() {
        0 => String::new(),
        holding => format!(" ({} files)", counted(holding, "holds", "hold")),
    };
    let chats = counted(chats, "quick chat", "quick chats");
    let question = format!("Remove {name}, and delete its {chats}{files}?");
    if confirm(&question, false) == Some(false) {
        return Err(Error::failed("Nothing was removed."));
    }
    out.swept(&engine.call(Request::AgentRemove { name }).await?)
}

fn row(chat: &Chat) -> [String; 4] {
    let state = match (chat.expires_at, chat.kind) {
        _ if chat.running => "running".to_owned(),
        _ if chat.archived => "archived".to_owned(),
        (Some(expires), _) => time_left(chat.deletes_at.unwrap_or(expires)),
        (None, Kind::Settings) => "settings".to_owned(),
        (None, Kind::Automation) => "automation".to_owned(),
        (None, _) => "kept".to_owned(),
    };
    let state = if chat.has_files { state + ", holds files" } else { state };
    [chat.id.to_string(), chat.agent.clone(), state, chat.name.clone()]
}

fn time_left(until: Timestamp) -> String {
    let left = match until.duration_since(Timestamp::now()).as_mins() {
        ..=0 => return "due".to_owned(),
        minutes @ ..60 => counted(minutes as usize, "minute", "minutes"),
        minutes @ ..2880 => counted(minutes as usize / 60, "hour", "hours"),
        minutes => counted((minutes as usize + 720) / 1440, "day", "days"),
    };
    format!("{left} left")
}
