//! The command line's grammar and help.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{
    ArgMatches, Args, CommandFactory, FromArgMatches, Id, Parser, Subcommand, ValueEnum, ValueHint,
};
use engine::space::guardian;
use model::Kind;

use crate::ids::Prefix;
use crate::local::LocalOnly;

/// Chats with coding agents that you don't want to keep.
///
/// A quick chat is deleted after seven idle days. An incognito window is deleted when it closes.
/// The agents' own records go too. With no command, this shows the quick-chat window.
/// With a folder, it starts a chat there. The start of an id will do for the whole.
#[derive(Parser)]
#[command(
    name = "sennight",
    bin_name = "sennight",
    version,
    override_usage = "sennight [OPTIONS] [COMMAND | DIR]",
    after_help = "Examples:
  sennight .                                  Start a chat in this folder
  sennight incognito                          Open a window that leaves nothing behind
  sennight ask \"What does EPIPE mean?\"        Ask in a new quick chat
  git diff | sennight ask --incognito Review  Ask, then delete it all
  sennight run -- claude                      Use an agent privately in this terminal
  sennight list --expiring                    See what is about to be deleted"
)]
pub struct Cli {
    /// Start in the tray, with no window
    #[arg(long)]
    pub tray: bool,
    /// Show or hide the launcher, as the global shortcut does
    #[arg(long, conflicts_with = "tray")]
    pub launcher: bool,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    /// A folder in a command's place stands for `open --dir`. A mistyped command still gets its tip.
    pub fn read(mut words: Vec<OsString>) -> Result<Self, clap::Error> {
        let error = match Self::command().try_get_matches_from(&words) {
            Ok(matches) if splits_the_prompt(&matches) => {
                let why = "an option stands among or after the prompt's words. Put it first, or quote the \
                           prompt if it is a part of it";
                return Err(Self::command().error(ErrorKind::ArgumentConflict, why));
            }
            Err(error) if error.kind() == ErrorKind::InvalidSubcommand => error,
            parsed => return Self::from_arg_matches(&parsed?),
        };
        let first =
            words.iter().skip(1).position(|word| !word.as_encoded_bytes().starts_with(b"-"));
        let is_command = |word: &OsString| Self::command().find_subcommand(word).is_some();
        let is_folder = |word: &OsString| Path::new(word).is_dir() && !is_command(word);
        let at = first.map(|at| at + 1).filter(|at| is_folder(&words[*at])).ok_or(error)?;
        words.splice(at..at, ["open".into(), "--dir".into()]);
        Self::try_parse_from(words)
    }
}

/// `ask what does --allow do` must not allow anything, nor `ask explain wc -c` continue a chat.
fn splits_the_prompt(matches: &ArgMatches) -> bool {
    let Some(ask) = matches.subcommand_matches("ask") else { return false };
    let places = |id: &str| ask.indices_of(id).into_iter().flatten();
    let [first, .., last] = places("prompt").collect::<Vec<_>>()[..] else { return false };
    let is_typed = |id: &&str| ask.value_source(id) == Some(ValueSource::CommandLine);
    let mut options = ask.ids().map(Id::as_str).filter(|id| *id != "prompt").filter(is_typed);
    // At the end, `--json` changes nothing that is sent.
    let splits = |id, place| place > first && (id != "json" || place < last);
    options.any(|id| places(id).any(|place| splits(id, place)))
}

/// Sennight's windows and tray. `sennight` starts this when it is needed.
#[derive(Parser)]
#[command(name = "sennight-desktop", version)]
pub struct DesktopCli {
    /// Start in the tray, with no window
    #[arg(long)]
    pub tray: bool,
    /// The version of the `sennight` that is starting it
    #[arg(long, hide = true)]
    pub for_version: Option<String>,
    /// The engine is the parent process, at the other end of stdin and stdout
    #[arg(long, hide = true)]
    pub attached: bool,
    #[arg(hide = true, value_parser = [guardian::COMMAND, layer::COMMAND])]
    pub helper: Option<String>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the engine in the foreground, with no display
    Serve {
        #[arg(long, hide = true)]
        background: bool,
    },
    /// Quit, once every incognito window is deleted
    Quit,
    /// Open a new incognito window
    Incognito {
        /// The agent to chat with
        #[arg(long, value_name = "A")]
        agent: Option<String>,
        /// Work in this folder, which is never deleted
        #[arg(long, value_name = "D", value_hint = ValueHint::DirPath)]
        dir: Option<PathBuf>,
        /// Start with a terminal instead of a chat
        #[arg(long)]
        terminal: bool,
        /// Start the agents without their hooks, plugins and MCP servers, guards included
        #[arg(long)]
        no_hooks: bool,
        /// With sudo and snaps (Linux; less private): only the built-in agents' chats are deleted
        #[arg(long)]
        no_layer: bool,
        /// Keep all changes outside the project off the disk, and ask about them at the end (Linux)
        #[arg(long, conflicts_with = "no_layer")]
        sealed: bool,
        #[command(flatten)]
        only: LocalOnly,
    },
    /// Show a saved chat, or an Earlier one, in the window
    Open {
        #[arg(required_unless_present = "dir")]
        id: Option<String>,
        /// Start a chat in this folder instead, as `sennight DIR` does
        #[arg(long, value_name = "D", value_hint = ValueHint::DirPath, conflicts_with = "id")]
        dir: Option<PathBuf>,
    },
    /// Ask an agent something, and stream the reply
    Ask(Ask),
    /// Run a command privately: its chats go when it ends, and your work stays
    #[command(after_help = "Examples:
  sennight run -- claude
  sennight run --quick -- claude
  sennight run -- codex exec \"Explain this repository\"")]
    Run {
        /// Save a built-in agent's chat as a quick chat, which is deleted after seven idle days
        #[arg(long, conflicts_with_all = ["no_hooks", "no_layer", "sealed", "private", "local"])]
        quick: bool,
        /// Start the agents without their hooks, plugins and MCP servers, guards included
        #[arg(long)]
        no_hooks: bool,
        /// With sudo and snaps (Linux; less private): only the built-in agents' chats are deleted
        #[arg(long)]
        no_layer: bool,
        /// Keep all changes outside the project off the disk, and ask about them at the end (Linux)
        #[arg(long, conflicts_with = "no_layer")]
        sealed: bool,
        /// Make this folder private too, and discard what is written to it (Linux)
        #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with = "no_layer")]
        private: Vec<PathBuf>,
        #[command(flatten)]
        only: LocalOnly,
        #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Open a saved chat in its agent's own terminal interface
    Resume {
        /// By default, the latest chat
        id: Option<Prefix>,
        /// The terminal closes with this command, so wait after a failure
        #[arg(long, hide = true)]
        own_window: bool,
        /// More arguments for the agent
        #[arg(last = true, value_name = "ARGS")]
        arguments: Vec<OsString>,
    },
    /// List the changes from private chats that are waiting for you to keep or discard them
    Held {
        #[command(subcommand)]
        command: Option<HeldCommand>,
    },
    /// List the quick and kept chats, most recently active first
    List {
        /// Every saved chat: archived, settings and automation ones too
        #[arg(long)]
        all: bool,
        /// Only those with under 48 hours left, soonest first
        #[arg(long)]
        expiring: bool,
    },
    /// Print a saved chat, or an Earlier one
    Show { id: String },
    /// Rename a chat
    Rename { id: Prefix, name: String },
    /// Keep chats, so that they never expire. An Earlier chat is copied into a kept one
    Keep {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Make them quick chats again, with a new week
        #[arg(long)]
        undo: bool,
    },
    /// Take chats out of the tabs. They never expire
    Archive {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<Prefix>,
        /// Bring them back
        #[arg(long)]
        undo: bool,
    },
    /// Print a saved chat, or an Earlier one, as Markdown
    Export { id: String },
    /// Delete chats at once, with the agents' records and their scratch folders
    Delete {
        #[arg(required = true, value_name = "ID")]
        ids: Vec<Prefix>,
    },
    /// Delete an incognito window, a private run or a saved chat, without asking
    Purge {
        #[arg(value_name = "ID")]
        space: Prefix,
    },
    /// Show what was removed, what was saved and what is still on disk, since Sennight started
    Receipts,
    /// Delete every quick chat that has been idle for over seven days, at once
    Sweep,
    /// List other programs' agent chats on this device, or search them and the saved ones
    Earlier {
        text: Option<String>,
        #[command(flatten)]
        filter: crate::earlier::Filter,
        /// Instead, show how much of the disk each program's chats take
        #[arg(long, conflicts_with_all = ["text", "older_than", "agent", "dir"])]
        storage: bool,
    },
    /// Erase Earlier chats from their agents' own files, and any saved chats that are chosen
    Forget(crate::forget::Forget),
    /// List the keys, tokens and passwords in every chat on this device, masked
    Secrets {
        /// Instead, list where it looks, and what it sees and can't read
        #[arg(long = "where")]
        places: bool,
    },
    /// Overwrite secrets in every chat that holds them, and keep the chats
    #[command(after_help = "Examples:
  sennight redact 3fa9c1                      One that `sennight secrets` listed
  sennight redact --all --yes                 All that it lists, but for the doubtful
  sennight redact --all --dry-run             See what that would change
  sennight redact - < password.txt            Any text")]
    Redact(crate::secrets::Redact),
    /// List the models of Ollama, llama.cpp and LM Studio on this machine, for --local
    Local,
    /// List the agents
    Agents {
        #[command(subcommand)]
        command: Option<AgentsCommand>,
    },
    /// Check the agents, their sign-in, the tray and the folder for incognito
    Doctor {
        /// Instead, take each installed agent through a test chat and list any file that escapes.
        /// It uses a throwaway home, a built-in model and no account
        #[arg(long)]
        privacy: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(hide = true)]
    Man,
    #[command(name = guardian::COMMAND, hide = true)]
    Guardian,
    #[command(name = layer::COMMAND, hide = true)]
    Keeper,
    /// Start a program outside this window or run. With none, start the engine
    #[command(hide = true)]
    Outside { words: Vec<OsString> },
}

#[derive(Subcommand)]
pub enum HeldCommand {
    /// Show what keeping these, or all, would change
    Diff { paths: Vec<PathBuf> },
    /// Write these to their real places. A newer file is never overwritten
    Keep {
        #[arg(required = true)]
        paths: Vec<PathBuf>,
    },
    /// Drop these, or all
    Discard {
        paths: Vec<PathBuf>,
        /// Don't ask about changes there again
        #[arg(long, requires = "paths")]
        always: bool,
    },
}

#[derive(Subcommand)]
pub enum AgentsCommand {
    /// Remove a profile from config.toml, and delete its quick chats
    Remove { name: String },
}

#[derive(Args)]
#[command(after_help = "Examples:
  sennight ask --agent codex \"Write a regex for ISO dates\"
  sennight ask --dir . --allow \"Run the tests and explain the first failure\"
  sennight ask --incognito - < secrets.env
  sennight ask -c and in Python")]
pub struct Ask {
    /// The message. Piped input is sent after it, or alone with -
    #[arg(required = true)]
    pub prompt: Vec<String>,
    /// The agent to ask
    #[arg(long, value_name = "A")]
    pub agent: Option<String>,
    /// Work in this folder, which is never deleted
    #[arg(long, value_name = "D", value_hint = ValueHint::DirPath)]
    pub dir: Option<PathBuf>,
    /// The model, by its id or a part of its name
    #[arg(long, value_name = "M")]
    pub model: Option<String>,
    /// Continue the latest chat
    #[arg(short = 'c', long = "continue", conflicts_with_all = ["local", "chat", "agent", "dir", "kind", "space", "incognito", "from"])]
    pub latest: bool,
    /// The kind of saved chat. Only a quick one expires
    #[arg(long, value_name = "K", conflicts_with_all = ["space", "incognito"])]
    pub kind: Option<KindName>,
    /// Continue this chat
    #[arg(long, value_name = "ID", conflicts_with_all = ["local", "agent", "dir", "kind", "space", "incognito", "from"])]
    pub chat: Option<Prefix>,
    /// Start a new chat in this incognito window
    #[arg(long, value_name = "ID", conflicts_with = "incognito")]
    pub space: Option<Prefix>,
    /// Keep nothing: delete the chat before returning
    #[arg(long)]
    pub incognito: bool,
    /// Start from a copy of a saved, Earlier or incognito chat, with that chat's agent
    #[arg(long, value_name = "ID")]
    pub from: Option<String>,
    /// Send placeholders for secrets and personal details, and show their values in the reply
    #[arg(long)]
    pub mask: bool,
    /// Send this message unchanged, even in a masked chat. Otherwise a secret is passed as a file
    #[arg(long, conflicts_with = "mask")]
    pub as_typed: bool,
    /// Stop the turn, and fail, if it has not ended after this long, such as 90, 90s or 5m
    #[arg(long, value_name = "TIME", value_parser = crate::timeout::parse)]
    pub timeout: Option<std::time::Duration>,
    /// Allow each tool request once, without asking
    #[arg(long)]
    pub allow: bool,
    #[command(flatten)]
    pub only: LocalOnly,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum KindName {
    Quick,
    Kept,
    Settings,
    Automation,
}

impl From<KindName> for Kind {
    fn from(name: KindName) -> Self {
        match name {
            KindName::Quick => Self::Quick,
            KindName::Kept => Self::Kept,
            KindName::Settings => Self::Settings,
            KindName::Automation => Self::Automation,
        }
    }
}
