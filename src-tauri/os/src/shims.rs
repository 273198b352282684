//! On Windows npm installs a command as a batch file. The system finds only `.exe` files by name,
//! a batch file can't be given an argument with a line break, and it looks for `node` in the
//! working folder first, which may be a stranger's repository. So we start what it would.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::environment::Environment;
use crate::files;

/// For a program that we have found, to run with `env` and no other variable.
pub fn command(program: &Path, env: &Environment) -> Command {
    let words = words(&[program.into()], env, &env.home());
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).env_clear().envs(env.iter());
    if is_batch_file(words[0].as_ref()) {
        command.env("NoDefaultCurrentDirectoryInExePath", "1");
    }
    command
}

/// What to run in place of `command`, if that was typed in `folder`.
pub fn words(command: &[OsString], env: &Environment, folder: &Path) -> Vec<OsString> {
    if cfg!(windows) {
        resolve(command, |name| which::which_in(name, env.get("PATH"), folder).ok())
    } else {
        command.to_vec()
    }
}

pub fn is_batch_file(program: &Path) -> bool {
    let ending = program.extension().unwrap_or_default();
    ["cmd", "bat"].iter().any(|batch| ending.eq_ignore_ascii_case(batch))
}

/// `find` looks a program up as a shell would.
fn resolve(command: &[OsString], find: impl Fn(&Path) -> Option<PathBuf>) -> Vec<OsString> {
    let Some(program) = command.first().and_then(|name| find(name.as_ref())) else {
        return command.to_vec();
    };
    let start = behind(&program, find).unwrap_or_else(|| vec![program]);
    start.into_iter().map(Into::into).chain(command[1..].iter().cloned()).collect()
}

/// `None` for any batch file but npm's usual ones, since another may do more than start a program.
fn behind(shim: &Path, find: impl Fn(&Path) -> Option<PathBuf>) -> Option<Vec<PathBuf>> {
    shim.extension().filter(|ending| ending.eq_ignore_ascii_case("cmd"))?;
    let text = std::fs::read_to_string(shim).ok()?;
    let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let (last, before) = lines.strip_prefix(PREAMBLE.as_slice())?.split_last()?;
    let (start, target) = last.strip_suffix("%*")?.rsplit_once(r#""%dp0%\"#)?;
    let folder = files::parent(shim);
    let target = folder.join(PathBuf::from_iter(target.trim_end().strip_suffix('"')?.split('\\')));
    if before.is_empty() && start.is_empty() {
        return Some(vec![target]);
    }
    let sets_more = before.iter().any(|line| line.starts_with("@SET"));
    let is_node = before.contains(&r#"SET "_prog=node""#);
    if sets_more || !is_node || !start.trim_end().ends_with(r#""%_prog%""#) {
        return None;
    }
    Some(vec![find(&folder.join("node.exe")).or_else(|| find("node".as_ref()))?, target])
}

const PREAMBLE: [&str; 8] = [
    "@ECHO off",
    "GOTO start",
    ":find_dp0",
    "SET dp0=%~dp0",
    "EXIT /b",
    ":start",
    "SETLOCAL",
    "CALL :find_dp0",
];

#[cfg(test)]
#[expect(clippy::disallowed_methods, reason = "the test makes its own files")]
mod tests {
    use super::*;

    const SCRIPT: &str = r#"
IF EXIST "%dp0%\node.exe" (
  SET "_prog=%dp0%\node.exe"
) ELSE (
  SET "_prog=node"
  SET PATHEXT=%PATHEXT:;.JS;=;%
)

endLocal & goto #_undefined_# 2>NUL || title %COMSPEC% & "%_prog%"  "%dp0%\my lib\cli.js" %*
"#;

    /// What `tool PROMPT` becomes when `tool.CMD` ends in `body` and `others` are beside it.
    fn started(body: &str, others: &[&str]) -> Vec<String> {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let text = format!("{}\n{body}", PREAMBLE.join("\n")).replace('\n', "\r\n");
        std::fs::write(folder.join("tool.CMD"), text).unwrap();
        others.iter().for_each(|name| std::fs::write(folder.join(name), "").unwrap());
        let find = |name: &Path| match name.to_str()? {
            "node" => Some("/system/node".into()),
            "tool" => Some(folder.join("tool.CMD")),
            _ => name.is_file().then(|| name.to_owned()),
        };
        let mut words = resolve(&["tool".into(), "two\nlines & %PATH%".into()], find);
        assert_eq!(words.pop().unwrap(), "two\nlines & %PATH%");
        let short = |word: &Path| word.strip_prefix(folder).unwrap_or(word).display().to_string();
        words.iter().map(|word| short(word.as_ref()).replace('\\', "/")).collect()
    }

    #[test]
    fn npms_shim_gives_way_to_the_program_that_it_starts() {
        assert_eq!(started(SCRIPT, &[]), ["/system/node", "my lib/cli.js"]);
        assert_eq!(started(SCRIPT, &["node.exe"]), ["node.exe", "my lib/cli.js"]);
        assert_eq!(started(r#""%dp0%\lib\tool.exe"   %*"#, &[]), ["lib/tool.exe"]);
    }

    #[test]
    fn a_batch_file_that_does_more_is_run_by_its_full_path() {
        let with_option = SCRIPT.replace(r#"%"  ""#, r#"%" --no-warnings ""#);
        let with_variable = format!("@SET MODE=1\n{SCRIPT}");
        for body in [&with_option, &with_variable, &SCRIPT.replace("node", "sh"), "echo %*", ""] {
            assert_eq!(started(body, &[]), ["tool.CMD"], "{body}");
        }
    }

    #[test]
    fn a_missing_program_is_left_for_the_system_to_report() {
        assert_eq!(resolve(&["missing".into()], |_| None), ["missing"]);
        assert!(resolve(&[], |_| None).is_empty());
    }
}
