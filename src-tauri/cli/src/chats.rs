//! Commands on saved chats.

use std::io::IsTerminal;
use std::mem::replace;
use std::path::PathBuf;
use std::process::ExitCode;

use engine::socket::Connection;
use jiff::Timestamp;
use model::text::{counted, short_line};
use model::{
    Chat, ChatId, ChatView, Code, Error, Exported, FolderRule, Kind, Receipt, Request, Result,
    Role, Shown, TimeLeft,
};
use os::paths::Paths;

use super::ids::{self, Prefix};
use super::output::{Output, confirm, json, note, table, write};
use super::plain::plain;
use super::{connect, display};

pub async fn list(
    mut engine: Connection,
    all: bool,
    expiring: bool,
    out: Output,
) -> Result<ExitCode> {
    let chats: Vec<Chat> =
        engine.call(Request::ChatList { all: Some(all), expiring: Some(expiring) }).await?;
    out.result(&chats, || table(chats.iter().map(row)))
}

pub async fn change(
    mut engine: Connection,
    prefixes: &[Prefix],
    request: impl Fn(ChatId) -> Request,
    out: Output,
) -> Result<ExitCode> {
    let mut chats: Vec<Chat> = Vec::new();
    for id in ids::chats(&mut engine, prefixes).await? {
        chats.push(engine.call(request(id)).await?);
    }
    print(&chats, prefixes.len() == 1, out)
}

/// `is_one`: a single id was given, so the JSON is no list.
pub fn print(chats: &[Chat], is_one: bool, out: Output) -> Result<ExitCode> {
    let rows = || table(chats.iter().map(row));
    if is_one { out.result(&chats[0], rows) } else { out.result(&chats, rows) }
}

pub async fn open(
    paths: &Paths,
    mut id: Option<String>,
    dir: Option<PathBuf>,
    out: Output,
) -> Result<ExitCode> {
    let display = Some(display::own()?);
    let mut engine = connect::engine(paths).await?;
    if let Some(given) = id {
        id = Some(ids::saved_or_earlier(&mut engine, given).await?);
    }
    if let Some(dir) = dir.clone() {
        let rule: FolderRule = engine.call(Request::FolderRule { dir }).await.unwrap_or_default();
        rule.incognito.inspect(|why| note(&format!("· {why}")));
    }
    let chat: String = engine.call(Request::WindowOpen { id, dir, display }).await?;
    out.result(&serde_json::json!({"chat": chat}), String::new)
}

/// It prints each piece as it comes, so a chat of any size takes little memory.
pub async fn show(mut engine: Connection, id: String, out: Output) -> Result<ExitCode> {
    let id = ids::saved_or_earlier(&mut engine, id).await?;
    let (mut start, mut separator, mut notices) = (None, "", Vec::new());
    loop {
        let shown: Shown = engine.call(Request::ChatShow { id: id.clone(), start }).await?;
        let mut text = match start {
            None if out.json => {
                json(&shown.chat)?.trim_end_matches('}').to_owned() + r#","messages":["#
            }
            None => {
                let field = |name: &str| shown.chat.get(name).and_then(|value| value.as_str());
                let account = field("account").map(|name| format!("Account: {name}\n"));
                let model = shown.chat.get("local").and_then(|it| it["name"].as_str());
                let local = model.map(|name| format!("Local only: {name}\n"));
                let about: String = account.into_iter().chain(local).collect();
                format!("{}\n{about}", field("name").unwrap_or_default())
            }
            Some(_) => String::new(),
        };
        for message in &shown.messages {
            text += &match message.role {
                _ if out.json => format!("{}{}", replace(&mut separator, ","), json(message)?),
                Role::User => format!("\nYou: {}\n", message.text.trim_end()),
                Role::Agent => format!("\nAgent: {}\n", message.text.trim_end()),
                Role::Tool => format!("\nTool: {}\n", message.text.trim_end()),
            };
        }
        write(&plain(&text))?;
        notices.extend(shown.notices);
        start = shown.next;
        if start.is_none() {
            break;
        }
    }
    if out.json {
        write(&format!("],\"notices\":{}}}\n", json(&notices)?))?;
    } else {
        notices.iter().for_each(|notice| note(&format!("· {}", short_line(notice, 200))));
    }
    Ok(ExitCode::SUCCESS)
}

pub async fn export(mut engine: Connection, id: String, out: Output) -> Result<ExitCode> {
    let id = ids::saved_or_earlier(&mut engine, id).await?;
    let mut cursor = None;
    loop {
        let Exported { markdown, next } =
            engine.call(Request::ChatExport { id: id.clone(), cursor }).await?;
        if out.json {
            let quoted = json(&markdown)?;
            let opening = if cursor.is_none() { r#"{"markdown":""# } else { "" };
            let closing = if next.is_none() { "\"}\n" } else { "" };
            write(&[opening, &quoted[1..quoted.len() - 1], closing].concat())?;
        } else {
            write(&plain(&markdown))?;
        }
        cursor = next;
        if cursor.is_none() {
            return Ok(ExitCode::SUCCESS);
        }
    }
}

pub async fn delete(mut engine: Connection, prefixes: &[Prefix], out: Output) -> Result<ExitCode> {
    let deleted = delete_saved(&mut engine, prefixes).await;
    if deleted.as_ref().is_err_and(|error| error.code == Code::NotFound) {
        let saved = ids::saved(&mut engine).await?;
        for prefix in prefixes.iter().filter(|prefix| !prefix.starts_any(&saved)) {
            prefix.refuse_if_earlier(&mut engine).await?;
        }
    }
    out.receipt(&deleted?)
}

async fn delete_saved(engine: &mut Connection, prefixes: &[Prefix]) -> Result<Receipt> {
    let chats = ids::chats(engine, prefixes).await?;
    for &chat in chats.iter().filter(|_| std::io::stdin().is_terminal()) {
        if let Ok(view) = engine.call::<ChatView>(Request::ChatOpen { chat }).await
            && view.chat.has_files
        {
            let folder = view.chat.folder.display();
            if confirm(&format!("Delete the chat, and its files in {folder}?"), false) != Some(true)
            {
                return Err(Error::failed("Nothing was deleted."));
            }
        }
    }
    let mut all: Receipt = engine.call(Request::ChatDelete { chat: chats[0] }).await?;
    for &chat in &chats[1..] {
        match engine.call(Request::ChatDelete { chat }).await {
            Ok(receipt) => all.add(receipt),
            Err(error) => all.fail(chat.to_string(), error),
        }
    }
    Ok(all)
}

/// What has already gone is no failure, so a script can call it again.
pub async fn purge(paths: &Paths, prefix: &Prefix, out: Output) -> Result<ExitCode> {
    if !prefix.starts_any(&ids::spaces(paths)) {
        prefix.refuse_if_earlier(&mut connect::engine(paths).await?).await?;
    }
    let space = prefix.space(paths)?;
    let request = Request::WorkspacePurge { workspace_id: space.to_string() };
    out.receipt(&connect::owner(paths, Some(space)).await?.call(request).await?)
}

pub async fn remove_agent(mut engine: Connection, name: String, out: Output) -> Result<ExitCode> {
    let chats: usize = engine.call(Request::AgentChatCount { name: name.clone() }).await?;
    let tabs: Vec<Chat> = engine.call(Request::ChatList { all: None, expiring: None }).await?;
    let quick = tabs.iter().filter(|chat| chat.agent == name && chat.kind == Kind::Quick);
    let files = match quick.filter(|chat| chat.has_files).count() {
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

pub fn short_id(chat: &Chat) -> String {
    chat.id.to_string()[..8].to_owned()
}

fn folder(chat: &Chat) -> String {
    let home = std::env::home_dir().map(|home| os::files::resolved(&home));
    match home.and_then(|home| chat.folder.strip_prefix(home).ok()) {
        _ if chat.scratch => "scratch".to_owned(),
        Some(rest) => {
            PathBuf::from_iter(["~".as_ref()].into_iter().chain(rest)).display().to_string()
        }
        None => chat.folder.display().to_string(),
    }
}

fn row(chat: &Chat) -> [String; 5] {
    let state = match (chat.due(), chat.kind) {
        _ if chat.running => "running".to_owned(),
        _ if chat.terminal.is_some() => "in a terminal".to_owned(),
        _ if chat.archived => "archived".to_owned(),
        (Some(due), _) => {
            TimeLeft::new(due, Timestamp::now()).in_words().unwrap_or("overdue".into())
        }
        (None, Kind::Settings) => "settings".to_owned(),
        (None, Kind::Automation) => "automation".to_owned(),
        (None, _) => "kept".to_owned(),
    };
    let state = if chat.has_files { state + ", holds files" } else { state };
    let state = if chat.local.is_some() { state + ", local" } else { state };
    [short_id(chat), chat.agent.clone(), state, folder(chat), chat.name.clone()]
}
