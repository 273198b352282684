//! Stand-ins at the front of every space's PATH. An agent's checks its account and moves a common
//! folder for that agent alone, and an opener's takes a browser or an editor out of the space.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use model::Result;
use os::change::OwnFolder;
use os::environment::SPACE_VAR;
use os::processes::Mark;

use super::accounts::HomeAccount;
use super::{find, in_layer, is_identifier, quote};
use crate::profile::{RUNNERS, program_name};
use crate::recipe::{Builder, Program};

pub const FOLDER: &str = "sennight-programs";
const FOLDER_VAR: &str = "SENNIGHT_PROGRAMS";
const PREAMBLE: &str = include_str!("stand_in.sh");
const OPENERS: [&str; 9] = [
    "exo-open",
    "gio",
    "gnome-open",
    "kde-open",
    "kde-open5",
    "open",
    "sensible-browser",
    "x-www-browser",
    "xdg-open",
];

/// Does for the space's first process what the program's stand-in would.
pub fn enter(builder: &mut Builder, name: &str) -> Result<()> {
    let program = builder.programs.get(name).cloned().unwrap_or_default();
    if let Some((why, only_in)) = program.refusal {
        let is_here = |folder| same_file::is_same_file(folder, builder.plan.work).unwrap_or(false);
        if only_in.is_none_or(is_here) {
            return Err(why);
        }
    }
    for (name, value) in program.variables {
        let own = builder.user.get(&name).unwrap_or_default().to_owned();
        builder.env.redirect(&format!("SENNIGHT_TOOLS_{name}"), own);
        builder.env.redirect(&name, value);
    }
    Ok(())
}

/// The names that may be the program that `command` starts.
fn programs_in(command: &[OsString]) -> impl Iterator<Item = String> {
    let is_runner =
        command.first().is_some_and(|word| RUNNERS.contains(&program_name(word).as_str()));
    command.iter().take(if is_runner { usize::MAX } else { 1 }).map(program_name)
}

/// Enters the program that `command` starts, however it is spelled. Returns what to run.
pub fn enter_command(builder: &mut Builder, command: &[OsString]) -> Result<Vec<OsString>> {
    let mut command = command.to_vec();
    let name = programs_in(&command).find(|name| builder.programs.contains_key(name));
    if let Some(name) = name {
        enter(builder, &name)?;
        // Past the stand-in, which would take this for a wrapper's call.
        if Path::new(&command[0]).components().count() == 1
            && let Some(program) = find(&builder.user, &command[0])
        {
            command[0] = program.into();
        }
    }
    Ok(command)
}

/// Call it last: an opener undoes every redirect that has been made.
pub fn write(builder: &mut Builder) -> Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    let place = place_for_programs(builder)?;
    let folder = place.join(FOLDER);
    builder.env.redirect(FOLDER_VAR, &folder);
    for (variable, script) in std::mem::take(&mut builder.scripts) {
        let program = place.join(variable.to_lowercase());
        place.write_program(&program, &script)?;
        builder.redirect(variable, program);
    }
    let browsers = stand_in_for_browsers(builder, &place);
    let write =
        |path: &Path, body: String| place.write_program(path, &(PREAMBLE.to_owned() + &body));

    for (name, program) in builder.programs.iter().filter(|(name, _)| needs_stand_in(builder, name))
    {
        write(&folder.join(name), agent(builder, name, program))?;
    }
    for (name, script) in in_layer::explanations(builder) {
        write(&folder.join(name), script)?;
    }
    let leave = leave(builder);
    for name in OPENERS.iter().filter(|name| find(&builder.user, name.as_ref()).is_some()) {
        let only_opening =
            if *name == "gio" { "[ \"$1\" = open ] || start gio \"$@\"\n" } else { "" };
        write(&folder.join(name), format!("{only_opening}{leave} {name} \"$@\"\n"))?;
    }
    for (stand_in, program) in browsers {
        write(&stand_in, format!("{leave} {} \"$@\"\n", quote(&program.to_string_lossy())))?;
    }
    // With no PATH, programs go by a default that this would replace.
    if let Some(own) = builder.env.get("PATH") {
        let mut path = folder.into_os_string();
        path.extend([":".as_ref(), own]);
        builder.env.set("PATH", path);
    }
    Ok(())
}

/// The home, unless its file system forbids programs. Stand-ins hold nothing of a chat.
fn place_for_programs(builder: &mut Builder) -> Result<OwnFolder> {
    let probe = builder.home.join(FOLDER).join(".probe");
    builder.home.write_program(&probe, "")?;
    // An agent's sandbox has a /dev of its own, where a script that it needs would be missing.
    let is_hidden = !builder.scripts.is_empty() && probe.starts_with("/dev");
    if which::which(&probe).is_ok() && !is_hidden {
        return Ok(OwnFolder::open(builder.plan.home)?);
    }
    let temp = builder.user.get("TMPDIR").map_or("/tmp".into(), PathBuf::from);
    let folder = os::change::temp_folder(&temp, "sennight-")?.keep();
    builder.manifest.programs = Some(folder.clone());
    let place = OwnFolder::open(&folder)?;
    place.create_folder(FOLDER)?;
    Ok(place)
}

/// One for a program that the user lacks would make it look installed. A shell's start-up files
/// may yet put it on PATH, though.
fn needs_stand_in(builder: &Builder, name: &str) -> bool {
    let is_used = builder.plan.recipes.iter().any(|recipe| {
        recipe.name == name && builder.any_project && recipe.real_folder(&builder.user).is_dir()
    });
    !builder.programs[name].is_interpreter
        && (is_used || find(&builder.user, name.as_ref()).is_some())
}

fn agent(builder: &Builder, name: &str, program: &Program) -> String {
    let start = format!("start {} \"$@\"", quote(name));
    // A Sennight that was started in a space has left it.
    let mut lines =
        vec![format!("[ -n \"${FOLDER_VAR}\" ] || {{ PATH=$sennight_path; {start}; }}")];
    let accounts = HomeAccount::all_in(builder).into_iter().filter(|account| account.is_for(name));
    lines.extend(accounts.map(|account| account.check(builder, name)));
    if let Some((why, only_in)) = &program.refusal {
        let test = only_in
            .as_ref()
            .map(|folder| format!("[ . -ef {} ]", quote(&folder.to_string_lossy())));
        let message = quote(&format!("sennight: {why}"));
        let test = test.unwrap_or("true".into());
        lines.push(format!("if {test}; then printf '%s\\n' {message} >&2; exit 1; fi"));
    }
    let variables = program.variables.iter().filter(|(name, _)| is_identifier(name));
    lines.extend(
        variables.map(|(name, to)| format!("move {name} {}", quote(&to.to_string_lossy()))),
    );
    // `move` tells a wrapper's call by a variable that has been set already.
    let marker = || format!("move SENNIGHT_AGENT {}", quote(name));
    lines.extend(program.variables.is_empty().then(marker));
    lines.join("\n") + "\n" + &start + "\n"
}

/// Gives a program the user's own environment, and starts it outside. Its name and arguments follow.
fn leave(builder: &Builder) -> String {
    let mut own = builder.env.outer_values();
    own.insert(SPACE_VAR.to_owned(), None);
    for name in builder.programs.values().flat_map(|program| program.variables.keys()) {
        own.insert(name.clone(), builder.user.get(name).map(|own| own.to_string_lossy().into()));
        own.insert(format!("SENNIGHT_TOOLS_{name}"), None);
    }
    let lines = own.iter().filter(|(name, _)| is_identifier(name)).map(|(name, own)| match own {
        Some(own) => format!("export {name}={}\n", quote(own)),
        None => format!("unset {name}\n"),
    });
    let start = match builder.plan.layer {
        Some(layer) => format!("outside {}", quote(&layer.inside.program().to_string_lossy())),
        None => format!("leave {}\nstart", Mark::OUTSIDE.value()),
    };
    lines.chain([start]).collect()
}

/// Points each command in `$BROWSER` at a stand-in, and returns those with their programs.
/// They stay off PATH: a browser that a test starts by name is part of the space.
fn stand_in_for_browsers(builder: &mut Builder, place: &OwnFolder) -> Vec<(PathBuf, PathBuf)> {
    let Some(list) = builder.user.get("BROWSER").and_then(|list| list.to_str()) else {
        return Vec::new();
    };
    let mut stand_ins = Vec::new();
    let commands = list.split(':').enumerate().map(|(index, command)| {
        let words = [command, command.split(' ').next().unwrap_or_default()];
        let found = words.iter().find_map(|word| Some((word, find(&builder.user, word.as_ref())?)));
        let Some((word, program)) = found else { return command.to_owned() };
        let stand_in = place.join(format!("browser-{index}")).join(program_name(word));
        let command = format!("{}{}", stand_in.display(), &command[word.len()..]);
        stand_ins.push((stand_in, program));
        command
    });
    let list = commands.collect::<Vec<_>>().join(":");
    builder.env.redirect("BROWSER", list);
    stand_ins
}
