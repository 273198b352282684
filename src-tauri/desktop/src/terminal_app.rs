//! Opens the user's own terminal program on a saved chat.

use std::ffi::OsString;
use std::process::{Command, Stdio};

use model::{ChatId, Context, Error, Result};
use os::processes::{self, Mark};

/// Each with the words that a command follows. The first two stand for the user's own choice.
const TERMINALS: [(&str, &[&str]); 13] = [
    ("xdg-terminal-exec", &[]),
    ("x-terminal-emulator", &["-e"]),
    ("ptyxis", &["--"]),
    ("kgx", &["--"]),
    ("gnome-terminal", &["--"]),
    ("konsole", &["-e"]),
    ("xfce4-terminal", &["-x"]),
    ("ghostty", &["-e"]),
    ("kitty", &[]),
    ("alacritty", &["-e"]),
    ("wezterm", &["start", "--"]),
    ("foot", &[]),
    ("xterm", &["-e"]),
];

/// False if no terminal program was found.
pub fn resume(chat: ChatId) -> Result<bool> {
    let chosen = std::env::var_os("TERMINAL").filter(|name| !name.is_empty());
    let names = chosen.into_iter().chain(TERMINALS.iter().map(|(name, _)| OsString::from(name)));
    let launcher = cli::launcher()?;
    for name in names.filter(|_| cfg!(target_os = "linux")) {
        let known =
            TERMINALS.iter().find(|(known, _)| std::path::Path::new(&name).ends_with(known));
        let mut command = Command::new(&name);
        command.args(known.map_or(&["-e"][..], |(_, words)| words));
        command.arg(&launcher).args(["resume", "--own-window", &chat.to_string()]);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        match processes::spawn(&mut command, Mark::OUTSIDE) {
            Ok(mut child) => {
                std::thread::spawn(move || child.wait());
                return Ok(true);
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => {
                return Err(Error::from(error))
                    .context(format!("Could not start {}", name.display()));
            }
        }
    }
    Ok(false)
}
