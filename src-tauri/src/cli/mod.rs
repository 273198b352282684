//! The command line. Results go to stdout, progress and errors to stderr.

mod args;
mod ask;
mod chats;
mod connect;
mod doctor;
mod earlier;
mod output;
mod plain;
mod privacy;
mod prompt;
mod run;

use std::path::PathBuf;
use std::process::ExitCode;

use args::{AgentsCommand, Cli, Command};
use clap::{CommandFactory, Parser};
use engine::socket::Connection;
use engine::space::guardian;
use model::{Receipt, Request, Result, SpaceId};
use os::paths::Paths;
use output::{Output, note};

use crate::host::{
    Launch, {self},
};

pub fn main() -> ExitCode {
    dispatch(Cli::parse()).unwrap_or_else(|error| {
        note(&format!("sennight: {error}"));
        ExitCode::FAILURE
    })
}

fn dispatch(cli: Cli) -> Result<ExitCode> {
    let host = |launch| host::run(Paths::of_this_user()?, launch);
    match cli.command {
        None => host(Launch::App { tray: cli.tray })?,
        Some(Command::Serve { background }) => {
            host(if background { Launch::Background } else { Launch::Serve })?
        }
        Some(Command::Run { command }) => return run::run(Paths::of_this_user()?, &command),
        Some(Command::Doctor { privacy: true }) => {
            return privacy::check(Paths::of_this_user()?, Output { json: cli.json });
        }
        Some(Command::Guardian) => guardian::serve(),
        Some(Command::Man) => {
            clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sennight", &mut script);
            output::write(&String::from_utf8_lossy(&script))?;
        }
        Some(command) => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            let outcome = runtime.block_on(request(
                &Paths::of_this_user()?,
                command,
                Output { json: cli.json },
            ));
            // A question on the terminal may still be waiting for its line.
            runtime.shutdown_background();
            return outcome;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// The commands that an engine carries out.
async fn request(paths: &Paths, command: Command, out: Output) -> Result<ExitCode> {
    let engine = || connect::engine(paths);
    match command {
        Command::Quit => quit(paths, out).await,
        Command::Incognito { agent, dir, terminal } => {
            host::require_display()?;
            let (dir, terminal, display) = (absolute(dir)?, Some(terminal), Some(host::display()));
            let space: SpaceId = engine()
                .await?
                .call(Request::WindowIncognito { agent, dir, from: None, terminal, display })
                .await?;
            out.result(&serde_json::json!({"space": space}), || format!("{space}\n"))
        }
        Command::Ask(ask) => ask::ask(paths, ask, out).await,
        Command::List { all, expiring } => chats::list(engine().await?, all, expiring, out).await,
        Command::Show { id } => chats::show(engine().await?, id, out).await,
        Command::Rename { id, name } => {
            chats::change(engine().await?, Request::ChatRename { chat: id, name }, out).await
        }
        Command::Keep { id, undo } => {
            chats::change(engine().await?, Request::ChatKeep { chat: id, keep: !undo }, out).await
        }
        Command::Archive { id, undo } => {
            chats::change(engine().await?, Request::ChatArchive { chat: id, archive: !undo }, out)
                .await
        }
        Command::Export { id } => chats::export(engine().await?, id, out).await,
        Command::Delete { id } => chats::delete(engine().await?, id, out).await,
        Command::Purge { space } => {
            let request = Request::WorkspacePurge { workspace_id: space.to_string() };
            out.receipt(&connect::owner(paths, Some(space)).await?.call(request).await?)
        }
        Command::Sweep => out.swept(&engine().await?.call(Request::Sweep {}).await?),
        Command::Earlier { text } => earlier::list(engine().await?, text, out).await,
        Command::Forget { id } => earlier::forget(engine().await?, id, out).await,
        Command::Agents { command: None } => doctor::agents(engine().await?, out).await,
        Command::Agents { command: Some(AgentsCommand::Remove { name }) } => {
            chats::remove_agent(engine().await?, name, out).await
        }
        Command::Doctor { .. } => doctor::doctor(paths, out).await,
        Command::Serve { .. }
        | Command::Run { .. }
        | Command::Guardian
        | Command::Man
        | Command::Completions { .. } => {
            unreachable!("these need no engine")
        }
    }
}

async fn quit(paths: &Paths, out: Output) -> Result<ExitCode> {
    let mut receipts: Vec<Receipt> = Vec::new();
    let running = match Connection::open(&paths.socket()).await {
        Ok(engine) => Some(engine),
        // An engine's start purges what a crash left.
        Err(_) if !os::paths::spaces_in(&paths.spaces()).is_empty() => {
            Some(connect::engine(paths).await?)
        }
        Err(_) => None,
    };
    if let Some(mut engine) = running {
        receipts = engine.call(Request::Quit {}).await?;
        engine.closed().await;
    }
    out.result(&receipts, String::new)?;
    Ok(output::report(&receipts))
}

/// The engine has a working directory of its own.
fn absolute(dir: Option<PathBuf>) -> Result<Option<PathBuf>> {
    Ok(dir.map(std::path::absolute).transpose()?)
}
