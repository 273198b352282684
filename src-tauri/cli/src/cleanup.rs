//! What other programs' chats take, when their agents will delete them, and keeping one.

use std::process::ExitCode;

use engine::socket::Connection;
use jiff::Timestamp;
use model::text::counted;
use model::{Chat, ChatId, Code, EarlierChat, Request, Result, TimeLeft, ToolStorage};

use super::output::{Output, local_time, note, table};
use super::{chats, ids};

#[derive(PartialEq)]
enum Target {
    Saved(ChatId),
    Earlier(String),
}

/// Each is found before any is acted on, so that one mistake changes nothing.
pub async fn keep(
    mut engine: Connection,
    given: Vec<String>,
    undo: bool,
    out: Output,
) -> Result<ExitCode> {
    let (saved, is_one) = (ids::saved(&mut engine).await?, given.len() == 1);
    let mut targets = Vec::new();
    for id in given {
        let id = ids::saved_or_earlier(&mut engine, id).await?;
        let target = match id.parse().ok() {
            Some(chat) if saved.contains(&chat) => Target::Saved(chat),
            whole => match (ids::earlier(&mut engine, id).await, whole) {
                (Ok(_), _) if undo => {
                    let why = "That is another program's chat. Give the id of its kept copy.";
                    return Err(model::Error::invalid(why));
                }
                (Ok(id), _) => Target::Earlier(id),
                // It may be an incognito chat, of which the engine has more to say.
                (Err(error), Some(chat)) if is_one && error.code == Code::NotFound => {
                    Target::Saved(chat)
                }
                (Err(error), _) => return Err(error),
            },
        };
        if !targets.contains(&target) {
            targets.push(target);
        }
    }
    let mut kept: Vec<Chat> = Vec::new();
    for target in targets {
        let request = match target {
            Target::Saved(chat) => Request::ChatKeep { chat, keep: !undo },
            Target::Earlier(id) => Request::EarlierKeep { id },
        };
        kept.push(engine.call(request).await?);
    }
    chats::print(&kept, is_one, out)
}

/// For a list's column. Empty if its agent deletes nothing.
pub fn date(chat: &EarlierChat) -> String {
    match chat.cleanup_at {
        Some(time) if time <= Timestamp::now() => "overdue".to_owned(),
        Some(time) => local_time(time, "expires %F"),
        None => String::new(),
    }
}

/// On stderr, since the list itself is of Sennight's own chats.
pub async fn name_those_at_risk(engine: &mut Connection) -> Result<()> {
    let chats: Vec<EarlierChat> = engine.call(Request::EarlierAtRisk {}).await?;
    for EarlierChat { id, agent, title, cleanup_at, .. } in chats {
        let left = cleanup_at.map(|time| TimeLeft::new(time, Timestamp::now()));
        if let Some(left) = left.filter(|left| left.soon) {
            let left = left.in_words().unwrap_or("at its next start".into());
            note(&format!(
                "{agent} will delete \"{title}\" ({left}). To save it: sennight keep {id}"
            ));
        }
    }
    Ok(())
}

pub async fn storage(mut engine: Connection, out: Output) -> Result<ExitCode> {
    let tools: Vec<ToolStorage> = engine.call(Request::EarlierStorage {}).await?;
    let row = |tool: &ToolStorage| {
        let (chats, files) = (tool.chats, tool.files);
        let (chats, files) = (counted(chats, "chat", "chats"), counted(files, "file", "files"));
        [tool.agent.clone(), size(tool.bytes), chats, files]
    };
    if tools.is_empty() {
        note(
            "No other program's chats were found. `sennight secrets --where` says where it looked.",
        );
    }
    let advice = tools.iter().find(|tool| !tool.read_only).map(|ToolStorage { agent, .. }| {
        format!("\nTo make room: sennight forget --agent {agent} --older-than 30d\n")
    });
    out.result(&tools, || table(tools.iter().map(row)) + &advice.unwrap_or_default())
}

fn size(bytes: usize) -> String {
    match bytes as f64 / 1024.0 {
        kilobytes @ ..1024.0 => format!("{} KB", kilobytes.ceil()),
        kilobytes @ ..1_048_576.0 => format!("{:.1} MB", kilobytes / 1024.0),
        kilobytes => format!("{:.1} GB", kilobytes / 1_048_576.0),
    }
}
