//! Shells in a space: the user's own prompt, no saved history, and redirects that hold.
//!
//! Each shell reads the user's start-up files and then has the redirects set again, as it does
//! before each prompt. Stand-ins on PATH do the same for a nested shell and for an agent.

mod accounts;
mod histories;
pub mod in_layer;
mod managers;
pub mod stand_ins;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use model::Result;
use os::environment::Environment;

use self::accounts::HomeAccount;
pub use self::accounts::fold_env;
pub use self::managers::version_managers;
use crate::profile::program_name;
use crate::recipe::Builder;

const SHELLS: [&str; 3] = ["bash", "zsh", "fish"];
const LAUNCHERS: &str = "sennight-bin";
const SCRIPTS: [(&str, &str); 7] = [
    ("launch.sh", include_str!("launch.sh")),
    ("path.sh", include_str!("path.sh")),
    ("bashrc", include_str!("bashrc")),
    ("bash_env", include_str!("bash_env")),
    ("bash_guard", include_str!("bash_guard")),
    ("zsh_guard", include_str!("zsh_guard")),
    ("config.fish", include_str!("config.fish")),
];

/// The command that a terminal emulator on this system would start.
pub fn users_shell(user: &Environment) -> Vec<OsString> {
    if cfg!(windows) {
        let found = find(user, "pwsh".as_ref());
        return vec![found.map_or("powershell.exe".into(), Into::into)];
    }
    let mut names = user.get("SHELL").into_iter().chain(["bash".as_ref()]);
    let shell = names.find_map(|name| find(user, name));
    let login = cfg!(target_os = "macos").then(|| "-l".into());
    [shell.map_or("/bin/sh".into(), Into::into)].into_iter().chain(login).collect()
}

/// Call it last: it fixes the redirects. Returns what to run in place of `command`.
pub fn prepare(builder: &mut Builder, command: &[OsString]) -> Result<Vec<OsString>> {
    let folder = builder.plan.home.join("shell");
    builder.home.create_folder(&folder)?;
    histories::apply(builder, &folder)?;
    builder.redirect("HISTFILE", folder.join("history"));
    builder.redirect("fish_private_mode", "1");
    builder.redirect("fish_history", "");
    // Terminal.app's own record of each session.
    builder.redirect("SHELL_SESSIONS_DISABLE", "1");

    let program = command.first().map(Path::new).and_then(Path::file_stem).unwrap_or_default();
    if cfg!(windows) {
        let command = powershell(builder, program, command);
        return Ok(os::shims::words(&command, &builder.user, builder.plan.work));
    }
    write_scripts(builder, &folder)?;
    write_launchers(builder, &folder)?;
    let launcher =
        starts_a_known_shell(command).then(|| ["/bin/sh".into(), folder.join("launch.sh").into()]);
    Ok(launcher.into_iter().flatten().chain(command.iter().cloned()).collect())
}

/// One whose start-up we can steer.
pub fn starts_a_known_shell(command: &[OsString]) -> bool {
    command.first().is_some_and(|program| SHELLS.contains(&program_name(program).as_str()))
}

/// Gives the space a tmux server of its own. The user's would take the commands outside.
pub fn enclose_multiplexer(builder: &mut Builder) {
    for name in ["TMUX", "TMUX_PANE", "STY"] {
        builder.env.remove(name);
    }
    builder.redirect("TMUX_TMPDIR", builder.temp_folder());
}

/// Points `$SHELL` at its stand-in, for the programs that start the user's shell by that name.
pub fn stand_in_for_shell(builder: &mut Builder) {
    let name = builder.user.get("SHELL").map(Path::new).and_then(Path::file_name);
    let stand_in = name.map(|name| builder.plan.home.join("shell").join(LAUNCHERS).join(name));
    // The RAM folder may forbid programs.
    if let Some(stand_in) = stand_in.and_then(|path| which::which(path).ok()) {
        builder.env.redirect("SHELL", stand_in);
    }
}

/// Takes an outer space's stand-ins off PATH.
pub fn leave_outer_space(env: &mut Environment) {
    let folders = env.search_path();
    let is_ours =
        |folder: &PathBuf| folder.ends_with(LAUNCHERS) || folder.ends_with(stand_ins::FOLDER);
    if folders.iter().any(is_ours)
        && let Ok(path) = std::env::join_paths(folders.iter().filter(|folder| !is_ours(folder)))
    {
        env.set("PATH", path);
    }
}

fn write_scripts(builder: &mut Builder, folder: &Path) -> Result<()> {
    for (name, text) in SCRIPTS {
        builder.home.write(folder.join(name), text)?;
    }
    for name in [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"] {
        builder.home.write(folder.join(name), include_str!("zsh_file").replace("@FILE@", name))?;
    }
    builder.chain("BASH_ENV", folder.join("bash_env"));
    builder.chain("ZDOTDIR", folder.to_owned());
    builder.env.redirect("SENNIGHT_SHELL", folder);

    let pins: Vec<_> = builder.pinned.iter().filter(|(name, _)| is_identifier(name)).collect();
    let (mut posix, mut fish) = (String::new(), String::new());
    let accounts = HomeAccount::all_in(builder);
    for (name, value) in &pins {
        let value = value.to_string_lossy();
        if let Some(account) = accounts.iter().find(|account| account.variable() == *name) {
            posix += &(account.pin() + "\n");
            fish += &(account.pin_in_fish() + "\n");
        } else {
            posix += &format!("export {name}={}\n", quote(&value));
            fish += &format!("set -gx {name} {}\n", fish_quote(&value));
        }
    }
    builder.home.write(folder.join("pins.sh"), posix)?;
    builder.home.write(folder.join("pins.fish"), fish)?;
    let names: Vec<_> = pins.iter().map(|(name, _)| name.as_str()).collect();
    builder.env.redirect("SENNIGHT_PINNED", names.join(" "));
    Ok(())
}

fn write_launchers(builder: &mut Builder, folder: &Path) -> Result<()> {
    let bin = folder.join(LAUNCHERS);
    let user = &builder.user;
    let launcher = quote(&folder.join("launch.sh").to_string_lossy());
    let own_shell = user.get("SHELL").map(Path::new);
    for name in SHELLS.into_iter().chain(builder.plan.recipes.iter().map(|recipe| recipe.name)) {
        let program = match own_shell {
            Some(shell) if shell.ends_with(name) => shell.to_string_lossy(),
            _ if find(user, name.as_ref()).is_some() => name.into(),
            _ => continue,
        };
        let script = format!("#!/bin/sh\nexec /bin/sh {launcher} {} \"$@\"\n", quote(&program));
        builder.home.write_program(&bin.join(name), &script)?;
    }
    Ok(())
}

fn powershell(builder: &Builder, program: &OsStr, command: &[OsString]) -> Vec<OsString> {
    let mut command = command.to_vec();
    let is_powershell =
        ["pwsh", "powershell"].iter().any(|name| program.eq_ignore_ascii_case(name));
    if is_powershell && command.len() == 1 {
        // This runs after the user's profile.
        let mut script = String::from("Set-PSReadLineOption -HistorySaveStyle SaveNothing");
        for (name, value) in builder.pinned.iter().filter(|(name, _)| is_identifier(name)) {
            script += &format!("; $env:{name} = '{}'", value.to_string_lossy().replace('\'', "''"));
        }
        command.extend(["-NoLogo", "-NoExit", "-Command", &script].map(Into::into));
    }
    command
}

fn find(user: &Environment, program: &OsStr) -> Option<PathBuf> {
    which::which_in(program, user.get("PATH"), user.home()).ok()
}

fn is_identifier(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit())
}

pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn fish_quote(text: &str) -> String {
    format!("'{}'", text.replace('\\', r"\\").replace('\'', r"\'"))
}
