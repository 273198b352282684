//! `ask`: one turn, streamed.

use std::io::IsTerminal;
use std::process::ExitCode;

use engine::socket::Connection;
use engine::space::{Enclosing, Space};
use model::{Error, Request, Result, *};
use os::paths::Paths;

use super::args::Ask;
use super::output::{self, Output, confirm, note};
use super::plain::Plain;
use super::{absolute, connect, ids, prompt, scratch};
use crate::process;

pub async fn ask(paths: &Paths, mut ask: Ask, out: Output) -> Result<ExitCode> {
    let text = prompt::read(&ask.prompt.join(" "))?;
    let named = ask.space.as_ref().map(|space| space.space(paths)).transpose()?;
    let inside = Enclosing::of_this_process(paths).space();
    let joined = inside.or(named).filter(|_| !ask.incognito);
    let mut engine = connect::owner(paths, joined).await?;
    follow_plan(&mut engine, &mut ask, named.or(joined)).await?;
    let own: Option<SpaceId> = if ask.incognito {
        engine.call(Request::SpaceOpen { local: ask.only.local.clone() }).await?
    } else {
        None
    };

    let outcome = turn(&mut engine, &ask, text, own.or(named).or(joined), out).await;
    let Some(space) = own else { return outcome };
    // `--allow` is how a script says that it wants no questions.
    let may_ask = !ask.allow && outcome.as_ref().is_ok_and(|code| *code == ExitCode::SUCCESS);
    let offered = scratch::offer_files(&Space::incognito(paths, space), may_ask).await;
    let receipt = engine.call(Request::WorkspacePurge { workspace_id: space.to_string() }).await;
    let purged = offered.and(receipt.map(|receipt| output::report(&[receipt])));
    outcome.and_then(|code| if code == ExitCode::SUCCESS { purged } else { Ok(code) })
}

/// Completes `ask` with what its folder asks for, and says what the user should know first.
async fn follow_plan(engine: &mut Connection, ask: &mut Ask, space: Option<SpaceId>) -> Result<()> {
    if let Some(id) = ask.from.take() {
        ask.from = Some(ids::saved_or_earlier(engine, id).await?);
    }
    let (agent, dir, from) = (ask.agent.clone(), absolute(ask.dir.clone())?, ask.from.clone());
    let near = here();
    let plan = match engine.call(Request::ChatPlan { agent, dir, space, from, near }).await {
        // Making the chat will name what is missing.
        Err(error) if error.code == Code::NotFound => ChatPlan::default(),
        plan => plan?,
    };
    if let Some(why) = plan.incognito.filter(|_| !ask.incognito) {
        let refuse =
            |option| Err(Error::invalid(format!("{why} Nothing was sent. Leave out {option}.")));
        if let Some(prefix) = &ask.chat {
            let is_saved = ids::saved(engine).await?.contains(&prefix.chat(engine).await?);
            return if is_saved { refuse("--chat") } else { Ok(()) };
        }
        if ask.latest || ask.kind.is_some() {
            return refuse(if ask.latest { "-c" } else { "--kind" });
        }
        note(&format!("· {why}"));
        ask.incognito = true;
    }
    if let Some(sends) = plan.sends.filter(|_| ask.only.local.is_none()) {
        warn(&sends)?;
    }
    ask.agent = ask.agent.take().or(plan.agent);
    Ok(())
}

/// What is piped in comes from here, even if the chat works in a scratch folder.
fn here() -> Option<std::path::PathBuf> {
    std::env::current_dir().ok().filter(|here| here.to_str().is_some())
}

/// Says what the user should know before a message goes. On a terminal it asks.
fn warn(warning: &str) -> Result<()> {
    note(&format!("· {warning}"));
    match confirm("Send it?", true) {
        Some(false) => Err(Error::failed("Nothing was sent.")),
        _ => Ok(()),
    }
}

async fn turn(
    engine: &mut Connection,
    ask: &Ask,
    text: String,
    space: Option<SpaceId>,
    out: Output,
) -> Result<ExitCode> {
    let mut interrupted = std::pin::pin!(process::termination()?);
    let mut late = std::pin::pin!(crate::timeout::after(ask.timeout));
    let chat = match &ask.chat {
        Some(prefix) => prefix.chat(engine).await?,
        None if ask.latest => ids::latest(engine).await?,
        None => create(engine, ask, space).await?,
    };
    let prepared = async {
        let Some(model) = ask.model.clone() else { return Ok(()) };
        tokio::select! {
            chosen = engine.call::<()>(Request::ChatSetModel { chat, model }) => chosen,
            () = &mut interrupted => Err(Error::failed("Nothing was sent.")),
            _ = &mut late => Err(Error::failed("Timed out, and nothing was sent.")),
        }
    };
    let sent = match prepared.await {
        Ok(()) => send(engine, ask, chat, text).await,
        Err(error) => Err(error),
    };
    if sent.is_err() && ask.chat.is_none() && !ask.latest {
        drop(engine.call::<Receipt>(Request::ChatDelete { chat }).await);
    }
    let turn = sent?;
    let mut reply = String::new();
    let followed = tokio::select! {
        followed = follow(engine, ask, chat, turn, &mut reply, out) => Some(followed),
        () = interrupted => None,
        error = late => {
            engine.call::<()>(Request::ChatStop { chat, turn: Some(turn) }).await?;
            Some(Err(error))
        }
    };
    if !out.json && !reply.is_empty() && !reply.ends_with('\n') {
        output::write("\n")?;
    }
    let stop_reason = match followed {
        Some(Err(error)) if space.is_none() && error.code != model::Code::NotFound => {
            return Err(Error::new(error.code, format!("{error}\nThe chat is {chat}.")));
        }
        Some(followed) => followed?,
        None => {
            engine.call::<()>(Request::ChatStop { chat, turn: Some(turn) }).await?;
            "cancelled".to_owned()
        }
    };
    out.result(
        &serde_json::json!({"chat": chat, "reply": reply, "stop_reason": stop_reason}),
        String::new,
    )?;
    Ok(output::exit_code(stop_reason != "cancelled"))
}

/// Returns the turn's number.
async fn send(engine: &mut Connection, ask: &Ask, chat: ChatId, text: String) -> Result<u64> {
    let keys = ask.mask.then_some(KeyChoice::Mask).or(ask.as_typed.then_some(KeyChoice::Typed));
    let send = || {
        let (text, near) = (text.clone(), here().filter(|_| ask.mask));
        Request::ChatSend { chat, text, attachments: None, keys, unmasked: None, near }
    };
    match engine.call(send()).await {
        Err(error) if error.message.contains(SECRETS_FORGOTTEN) => {
            warn(SECRETS_FORGOTTEN)?;
            engine.call(send()).await
        }
        turn => turn,
    }
}

async fn create(engine: &mut Connection, ask: &Ask, space: Option<SpaceId>) -> Result<ChatId> {
    let (agent, dir, kind) =
        (ask.agent.clone(), absolute(ask.dir.clone())?, ask.kind.map(Kind::from));
    let from = ask.from.clone();
    let local = ask.only.local.clone();
    let chat: Chat = engine
        .call(Request::ChatCreate { put_away: None, agent, dir, kind, space, local, from })
        .await?;
    let is_in_repository = || {
        let here = std::env::current_dir().unwrap_or_default();
        here.ancestors().any(|folder| folder.join(".git").exists())
    };
    if chat.scratch && std::io::stderr().is_terminal() && is_in_repository() {
        note("· Working in a scratch folder, not in this repository. Add `--dir .` to work here.");
    }
    if ask.mask && ask.from.is_some() && !chat.masked {
        note("· The copied history is not masked. Only this message and later ones are.");
    }
    Ok(chat.id)
}

/// Returns the stop reason.
async fn follow(
    engine: &mut Connection,
    ask: &Ask,
    chat: ChatId,
    turn: u64,
    reply: &mut String,
    out: Output,
) -> Result<String> {
    let (mut cursor, mut plain) = (None, Plain::default());
    loop {
        let progress: Progress = engine.call(Request::ChatProgress { chat, turn, cursor }).await?;
        cursor = Some(progress.cursor);
        progress.notes.iter().for_each(|line| note(&format!("· {line}")));
        let text = plain.strip(&progress.text);
        if !out.json {
            output::write(&text)?;
        }
        *reply += &text;
        for request in progress.requests {
            let (id, allow) = (request.id(), ask.allow);
            let answer = tokio::task::spawn_blocking(move || decide(request, allow)).await?;
            // A window may have answered first.
            drop(engine.call::<()>(Request::ChatAnswer { chat, request: id, answer }).await);
        }
        if let Some(reason) = progress.stop_reason {
            return Ok(reason);
        }
    }
}

fn decide(request: AgentRequest, allow: bool) -> Answer {
    let (tool, options) = match request {
        AgentRequest::Permission { tool, options, .. } => (tool, options),
        AgentRequest::Link { link, .. } => {
            note(&format!("· The agent asks you to open a page: {}\n  {}", link.message, link.url));
            let opens = confirm("Will you open it?", true) == Some(true);
            return if opens { Answer::Accept } else { Answer::Decline };
        }
        AgentRequest::Question { message, .. } => {
            note(&format!(
                "· The agent asked a question, which only a window can answer: {message}"
            ));
            return Answer::Decline;
        }
    };
    // Shown escaped rather than stripped, so that no part of a command can hide.
    let shown = |letter: char| match letter {
        '\n' | '\t' => letter.to_string(),
        _ if letter.is_control() => letter.escape_default().to_string(),
        _ => letter.to_string(),
    };
    let described =
        Entry::Tool(tool.clone()).message().map(|message| message.text).unwrap_or_default();
    let question =
        format!("\n{}\nAllow this once?", described.chars().map(shown).collect::<String>());
    let allowed = allow
        || confirm(&question, true).unwrap_or_else(|| {
            note(&format!(
                "· Rejected, with no terminal to ask on (--allow allows it): {}",
                tool.title
            ));
            false
        });
    let wanted = if allowed { PermissionKind::AllowOnce } else { PermissionKind::RejectOnce };
    Answer::of_kind(wanted, &options).unwrap_or(Answer::Decline)
}
