//! `run --quick` and `resume`: a saved chat in its agent's own terminal interface.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;
use std::time::Duration;

use agents::Meant;
use engine::api::Setup;
use engine::socket::Connection;
use engine::space::Enclosing;
use engine::{AgentCommand, BorrowedChat, Held, ToRun, Wishes};
use model::{Chat, ChatId, EngineStatus, Error, Holder, Lent, Request, Result};
use os::paths::Paths;
use tokio::runtime::Runtime;

use super::relay::Relay;
use crate::chats::short_id;
use crate::ids::{self, Prefix};
use crate::output::{ask_for_line, local_time, note, report, table};
use crate::{connect, host};

/// How long to wait in silence for a chat.
const QUIET: Duration = Duration::from_secs(3);
/// For the engine to take it back.
const PATIENCE: Duration = Duration::from_secs(20);
const MOST_OFFERED: usize = 20;

pub fn quick(paths: Paths, words: &[OsString]) -> Result<ExitCode> {
    // The guide's alias is in force in an incognito terminal too, where nothing may be saved.
    let mut setup = host::setup(paths)?;
    if Enclosing::of_this_process(&setup.paths) != Enclosing::None {
        return super::run(setup, words, Wishes::default(), None);
    }
    let command = AgentCommand::read(words, &mut setup.user)?;
    let dir = std::env::current_dir()?;
    let (profile, incognito) = command.place(&setup, &dir)?;
    if !profile.is_built_in() {
        profile.set_variables(&mut setup.user);
    }
    if let Some(why) = incognito {
        note(&format!("sennight: {why}"));
        return super::run(setup, words, Wishes::default(), None);
    }
    let (runtime, agent, meant) = (host::runtime()?, profile.name, command.meant());
    let mut engine = runtime.block_on(connect::engine(&setup.paths))?;
    let variables = setup.user.iter().map(|(name, value)| (name.clone(), value.clone())).collect();
    runtime.block_on(engine.call::<()>(Request::Introduce { variables }))?;
    let mut chat = None;
    if let Some(meant) = meant {
        let named = if let Meant::Named(name) = &meant { Some(name.clone()) } else { None };
        let request = Request::ChatResumable { agent: agent.clone(), dir: dir.clone(), named };
        chat = choose(&runtime.block_on(engine.call::<Vec<Chat>>(request))?, &meant)?;
        if chat.is_none() {
            note(&format!(
                "sennight: This folder has no such quick chat. For a chat that was made without \
                 Sennight, use `command {}`.",
                command.agent.name()
            ));
        }
    }
    let lend = Request::ChatLend { chat, agent: Some(agent), dir: Some(dir), holder: holder() };
    borrow(runtime, setup, engine, lend, ToRun::Command(command))
}

pub fn resume(paths: Paths, id: Option<Prefix>, arguments: Vec<OsString>) -> Result<ExitCode> {
    let (runtime, setup) = (host::runtime()?, host::setup(paths)?);
    let mut engine = runtime.block_on(connect::engine(&setup.paths))?;
    let chat = match id {
        Some(prefix) => runtime.block_on(prefix.chat(&mut engine))?,
        None => runtime.block_on(ids::latest(&mut engine))?,
    };
    let lend = Request::ChatLend { chat: Some(chat), agent: None, dir: None, holder: holder() };
    borrow(runtime, setup, engine, lend, ToRun::Resume(arguments))
}

/// Each chat has a home of its own, so the agent's own list would have only one of them.
fn choose(chats: &[Chat], meant: &Meant) -> Result<Option<ChatId>> {
    if chats.len() < 2 || *meant == Meant::Latest {
        return Ok(chats.first().map(|chat| chat.id));
    }
    let offered = &chats[..chats.len().min(MOST_OFFERED)];
    let row = |(at, chat): (usize, &Chat)| {
        let time = local_time(chat.last_activity, "%F %R");
        [(at + 1).to_string(), short_id(chat), time, chat.name.clone()]
    };
    note(table(offered.iter().enumerate().map(row)).trim_end());
    if chats.len() > offered.len() {
        note(&format!("and {} more, in `sennight list`", chats.len() - offered.len()));
    }
    if !std::io::stdin().is_terminal() {
        return Err(Error::invalid("Several chats fit. Name one with `sennight resume ID`."));
    }
    loop {
        let line = ask_for_line("Resume which chat? [1] ");
        let number = match line.trim() {
            _ if line.is_empty() => return Err(Error::failed("No chat was chosen.")),
            "" => Some(1),
            number => number.parse::<usize>().ok(),
        };
        if let Some(chat) = number.and_then(|number| offered.get(number.checked_sub(1)?)) {
            return Ok(Some(chat.id));
        }
    }
}

fn holder() -> Holder {
    let tty = std::fs::read_link("/proc/self/fd/0").ok().filter(|_| std::io::stdin().is_terminal());
    let tty = tty.and_then(|path| Some(path.strip_prefix("/dev").ok()?.to_str()?.to_owned()));
    Holder { process: std::process::id(), tty }
}

fn borrow(
    runtime: Runtime,
    setup: Setup,
    mut engine: Connection,
    lend: Request,
    to_run: ToRun,
) -> Result<ExitCode> {
    let (paths, is_watched) = (setup.paths.clone(), std::io::stderr().is_terminal());
    let (lent, lock) = runtime.block_on(async {
        let lent: Lent = tokio::select! {
            lent = engine.call(lend) => lent?,
            never = say_why_we_wait(is_watched) => match never {},
        };
        let lock = BorrowedChat::lock(&setup, &lent)?;
        // Had the engine been replaced before we held the lock, the next would own the chat too.
        engine.call::<EngineStatus>(Request::Status {}).await?;
        drop(engine);
        Result::<_>::Ok((lent, lock))
    })?;
    let mut relay = runtime.block_on(async { Relay::new() })?;
    let opened = runtime.block_on(async { BorrowedChat::open(setup, &lent, lock, to_run) });
    let chat = opened.inspect_err(|_| drop(runtime.block_on(give_back(&paths, &lent))))?;
    if lent.chat.masked {
        note("sennight: This chat is masked, but what you type in this terminal is not masked.");
    }
    chat.notices().iter().for_each(|notice| note(&format!("sennight: {notice}")));
    let (program, ended) = (chat.program().clone(), chat.spawn().map(|child| relay.wait(child)));
    let (mut receipt, lock) = chat.leave();
    // Until there is a question, one Ctrl-C too many for the agent doesn't end us.
    if !receipt.held.is_empty() && relay.let_go() {
        crate::held::review(&Held::new(&paths), &paths.config_file(), &mut receipt);
    }
    drop(lock);
    let saved = runtime.block_on(give_back(&paths, &lent));
    runtime.shutdown_background();
    let receipts = [receipt];
    let cleaned = report(&receipts);
    if !receipts[0].what_stayed().is_empty() {
        crate::receipts::hand_in(&paths.socket(), &receipts);
    }
    if let Some(chat) = saved.filter(|_| is_watched) {
        let fate = match chat.expires_at {
            Some(_) => "This quick chat is deleted after seven idle days.",
            None => "This chat is saved.",
        };
        note(&format!("sennight: {fate} To go on: sennight resume {}", short_id(&chat)));
    }
    super::exit_as(ended, &program, cleaned)
}

async fn say_why_we_wait(is_watched: bool) -> std::convert::Infallible {
    tokio::time::sleep(QUIET).await;
    if is_watched {
        note("sennight: Getting the chat ready for its agent…");
    }
    std::future::pending().await
}

/// The chat, unless it went because nothing was said. If the user has quit, no engine is started:
/// the next one takes the chat back.
async fn give_back(paths: &Paths, lent: &Lent) -> Option<Chat> {
    let ask = async {
        let mut engine = Connection::open_if_serving(&paths.socket()).await?;
        engine.call(Request::ChatReturned { chat: lent.chat.id }).await.ok()
    };
    let answer = tokio::time::timeout(PATIENCE, ask).await.ok().flatten();
    answer.unwrap_or_else(|| Some(lent.chat.clone()))
}
