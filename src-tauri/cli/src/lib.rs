//! The command line, and the process that hosts an engine. Results go to stdout, progress and
//! errors to stderr.
//!
//! **Invariant:** it links no window system, and only formats what the engine decides.

mod args;
mod ask;
mod chats;
mod cleanup;
mod connect;
mod display;
mod doctor;
mod earlier;
mod erasing;
mod forget;
mod held;
mod host;
mod ids;
mod launch;
mod local;
mod logging;
mod output;
mod outside;
mod plain;
mod privacy;
mod process;
mod programs;
mod prompt;
mod receipts;
mod run;
mod scratch;
mod secrets;
mod stores;
mod timeout;
pub mod tray_host;

use std::path::PathBuf;
use std::process::ExitCode;

use args::{AgentsCommand, Cli, Command, DesktopCli};
use clap::{CommandFactory, Parser};
use engine::socket::Connection;
use engine::space::guardian;
use host::Launch;
pub use launch::Desktop;
use model::{Receipt, Request, Result, SpaceId};
use os::paths::Paths;
use output::{Output, note};
pub use programs::launcher;

pub fn main() -> ExitCode {
    process::prepare();
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let cli = Cli::read(words).unwrap_or_else(|mistake| {
        if mistake.use_stderr() {
            let said = mistake.to_string();
            let cause = said.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            Output { json: wants_json }.failure(&model::Error::invalid(cause));
        }
        mistake.exit()
    });
    let out = Output { json: cli.json };
    exit(dispatch(cli, out).inspect_err(|error| out.failure(error)))
}

/// The main function of `sennight-desktop`.
pub fn desktop_main(desktop: &dyn Desktop) -> ExitCode {
    process::prepare();
    let run = |args: DesktopCli| match args.helper.as_deref() {
        Some(helper) => {
            if helper == layer::COMMAND {
                layer::keep()
            } else {
                guardian::serve()
            }
            Ok(())
        }
        None => launch::desktop(Paths::of_this_user()?, args, desktop),
    };
    exit(run(DesktopCli::parse()).map(|()| ExitCode::SUCCESS))
}

fn exit(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        note(&format!("sennight: {error}"));
        ExitCode::FAILURE
    })
}

fn dispatch(cli: Cli, out: Output) -> Result<ExitCode> {
    match cli.command {
        None if cli.launcher => launch::launcher(&Paths::of_this_user()?)?,
        None => launch::app(&Paths::of_this_user()?, cli.tray)?,
        Some(Command::Serve { background }) => {
            let launch = if background { Launch::Background } else { Launch::Serve };
            launch::headless(Paths::of_this_user()?, launch)?
        }
        Some(Command::Run { command, quick: true, .. }) => {
            return run::saved::quick(Paths::of_this_user()?, &command);
        }
        Some(Command::Resume { id, own_window, arguments }) => {
            let outcome = run::saved::resume(Paths::of_this_user()?, id, arguments);
            if !own_window || outcome == Ok(ExitCode::SUCCESS) {
                return outcome;
            }
            let code = exit(outcome);
            output::ask_for_line("Press Enter to close this window. ");
            return Ok(code);
        }
        Some(Command::Run { command, no_hooks, no_layer, sealed, private, only, .. }) => {
            let private =
                private.iter().map(std::path::absolute).collect::<std::io::Result<_>>()?;
            let wishes = engine::Wishes { no_hooks, no_layer, sealed, private, local: None };
            return run::run(
                host::setup(Paths::of_this_user()?)?,
                &command,
                wishes,
                only.local.as_deref(),
            );
        }
        Some(Command::Doctor { privacy: true }) => {
            return privacy::check(Paths::of_this_user()?, out);
        }
        Some(Command::Guardian) => guardian::serve(),
        Some(Command::Keeper) => layer::keep(),
        Some(Command::Man) => {
            clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?
        }
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "sennight", &mut script);
            output::write(&String::from_utf8_lossy(&script))?;
        }
        Some(command) => {
            let runtime = host::command_runtime()?;
            let outcome = runtime.block_on(request(&Paths::of_this_user()?, command, out));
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
        Command::Incognito { agent, dir, terminal, no_hooks, no_layer, sealed, only } => {
            let (no_layer, sealed) = (no_layer.then_some(true), sealed.then_some(true));
            let (dir, terminal, display) = (absolute(dir)?, Some(terminal), Some(display::own()?));
            let space: SpaceId = engine()
                .await?
                .call(Request::WindowIncognito {
                    agent,
                    dir,
                    from: None,
                    terminal,
                    no_hooks: no_hooks.then_some(true),
                    no_layer,
                    sealed,
                    local: only.local,
                    display,
                })
                .await?;
            out.result(&serde_json::json!({"space": space}), || format!("{space}\n"))
        }
        Command::Open { id, dir } => chats::open(paths, id, absolute(dir)?, out).await,
        Command::Ask(ask) => ask::ask(paths, ask, out).await,
        Command::Held { command } => held::held(engine().await?, command, out).await,
        Command::Outside { words } => match layer::enclosing() {
            Some(inside) => Ok(ExitCode::from(outside::start(paths, &inside, &words).await? as u8)),
            None => engine().await.map(|_| ExitCode::SUCCESS),
        },
        Command::List { all, expiring } => {
            let mut engine = engine().await?;
            if expiring {
                cleanup::name_those_at_risk(&mut engine).await?;
            }
            chats::list(engine, all, expiring, out).await
        }
        Command::Show { id } => chats::show(engine().await?, id, out).await,
        Command::Rename { id, name } => {
            let rename = |chat| Request::ChatRename { chat, name: name.clone() };
            chats::change(engine().await?, &[id], rename, out).await
        }
        Command::Keep { ids, undo } => cleanup::keep(engine().await?, ids, undo, out).await,
        Command::Archive { ids, undo } => {
            let archive = |chat| Request::ChatArchive { chat, archive: !undo };
            chats::change(engine().await?, &ids, archive, out).await
        }
        Command::Export { id } => chats::export(engine().await?, id, out).await,
        Command::Delete { ids } => chats::delete(engine().await?, &ids, out).await,
        Command::Purge { space } => chats::purge(paths, &space, out).await,
        Command::Receipts => receipts::list(paths, out).await,
        Command::Sweep => out.swept(&engine().await?.call(Request::Sweep {}).await?),
        Command::Earlier { storage: true, .. } => cleanup::storage(engine().await?, out).await,
        Command::Earlier { text, filter, .. } => {
            earlier::list(engine().await?, text, filter, out).await
        }
        Command::Forget(forget) => forget::forget(engine().await?, forget, out).await,
        Command::Secrets { places } => secrets::list(engine().await?, places, out).await,
        Command::Redact(redact) => secrets::redact(engine().await?, redact, out).await,
        Command::Agents { command: None } => doctor::agents(engine().await?, out).await,
        Command::Agents { command: Some(AgentsCommand::Remove { name }) } => {
            chats::remove_agent(engine().await?, name, out).await
        }
        Command::Local => local::list(engine().await?, out).await,
        Command::Doctor { .. } => doctor::doctor(paths, out).await,
        Command::Serve { .. }
        | Command::Run { .. }
        | Command::Resume { .. }
        | Command::Guardian
        | Command::Keeper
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
    let as_meant = |dir: PathBuf| match dir.to_str() {
        // cmd.exe leaves `~` as it is, and makes `C:\A"` of `"C:\A\"`.
        Some(typed) if cfg!(windows) => {
            os::environment::Environment::of_this_process().expand(typed.trim_end_matches('"'))
        }
        _ => dir,
    };
    Ok(dir.map(as_meant).map(std::path::absolute).transpose()?)
}
