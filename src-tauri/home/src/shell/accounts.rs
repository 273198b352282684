//! A second account, which an alias or direnv chooses by the agent's own variable.
//!
//! The private home holds one account's sign-in. So the variable is pointed back at it only from
//! that account's folder, and for any other the agent gets a `sennight run` of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use os::environment::Environment;

use super::{fish_quote, quote};
use crate::profile::{is_general, program_name};
use crate::recipe::{Builder, Recipe};

/// The account that a private home was furnished from.
pub struct HomeAccount {
    recipe: &'static Recipe,
    usual: String,
    private: String,
}

impl HomeAccount {
    pub fn all_in(builder: &Builder) -> Vec<Self> {
        let recipes = builder.plan.recipes.iter().filter(|recipe| !is_general(recipe.variable));
        let accounts = recipes.filter_map(|&recipe| {
            let private = builder.pinned.get(recipe.variable)?.to_string_lossy().into_owned();
            let usual = builder.user.folder(recipe.variable, recipe.default);
            let usual = PathBuf::from_iter(usual.components()).to_string_lossy().into_owned();
            Some(Self { recipe, usual, private })
        });
        accounts.collect()
    }

    pub fn variable(&self) -> &'static str {
        self.recipe.variable
    }

    pub fn is_for(&self, program: &str) -> bool {
        self.recipe.programs.contains(&program)
    }

    /// For the stand-in of `program`.
    pub fn check(&self, builder: &Builder, program: &str) -> String {
        let own = std::env::current_exe().map(|own| own.with_file_name("sennight"));
        let own = own.ok().filter(|own| own.is_file()).unwrap_or("sennight".into());
        let option = if builder.plan.layer.is_none() { " --no-layer" } else { "" };
        let (own, program) = (quote(&own.to_string_lossy()), quote(program));
        self.pin_or(&format!("exec {own} run{option} -- {program} \"$@\""))
    }

    /// For before each prompt.
    pub fn pin(&self) -> String {
        let (name, warning) = (self.variable(), quote(&self.warning()));
        let once = format!("_sennight_{name}=told; echo {warning} >/dev/tty");
        self.pin_or(&format!("case $-${{_sennight_{name}-}} in *told) ;; *i*) {once};; esac"))
    }

    pub fn pin_in_fish(&self) -> String {
        let (name, default) = (self.variable(), self.recipe.default);
        let (ours, private) = (self.folders(fish_quote).join(" "), fish_quote(&self.private));
        let warning = fish_quote(&self.warning());
        format!(
            "set -l folder \"${name}\"; test -n \"$folder\"; or set folder \"$HOME/{default}\"\n\
             if contains -- $folder {ours}; set -gx {name} {private}\n\
             else if status is-interactive; and not set -q _sennight_{name}\n\
             set -g _sennight_{name} told; echo {warning} >&2\nend"
        )
    }

    fn pin_or(&self, otherwise: &str) -> String {
        let (name, default) = (self.variable(), self.recipe.default);
        let (ours, private) = (self.folders(quote).join("|"), quote(&self.private));
        format!(
            "case ${{{name}:-$HOME/{default}}} in\n{ours}) export {name}={private};;\n*) {otherwise};;\nesac"
        )
    }

    fn folders(&self, quote: fn(&str) -> String) -> [String; 3] {
        [&self.private, &self.usual, &format!("{}/", self.usual)].map(|folder| quote(folder))
    }

    /// An agent that is started by its path passes no stand-in.
    fn warning(&self) -> String {
        let (name, agent) = (self.variable(), self.recipe.name);
        format!(
            "sennight: {name} names another account. Its chats are private if you start \"{agent}\" \
             by that name, and not by a path."
        )
    }
}

/// Takes the variables of a leading `env A=B` for the user's own, and returns the command after them.
pub fn fold_env<'a>(user: &mut Environment, command: &'a [OsString]) -> &'a [OsString] {
    let Some((_, mut rest)) = command.split_first().filter(|(first, _)| is_env(first)) else {
        return command;
    };
    let mut folded = user.clone();
    loop {
        let word = |index: usize| rest.get(index).and_then(|word| word.to_str());
        match (word(0), word(0).and_then(|word| word.split_once('=')), word(1)) {
            (Some("-u"), _, Some(name)) => {
                folded.remove(name);
                rest = &rest[2..];
            }
            (None, ..) => return command,
            (Some(option), ..) if option.starts_with(['-', '=']) => return command,
            (_, Some((name, value)), _) => {
                folded.set(name, value);
                rest = &rest[1..];
            }
            _ => break,
        }
    }
    *user = folded;
    fold_env(user, rest)
}

fn is_env(program: &OsString) -> bool {
    cfg!(unix) && program_name(Path::new(program)) == "env"
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_an_env_that_is_understood_and_starts_a_command_is_folded() {
        for (line, command, variables) in [
            ("env A=1 B=x=y tool C=3", "tool C=3", "A=1 B=x=y OLD=0"),
            ("/usr/bin/env -u OLD env A=1 tool", "tool", "A=1"),
            ("env A=1", "env A=1", "OLD=0"),
            ("env A=1 -i tool", "env A=1 -i tool", "OLD=0"),
            ("env --chdir=/ tool", "env --chdir=/ tool", "OLD=0"),
            ("make A=1 tool", "make A=1 tool", "OLD=0"),
        ] {
            let mut user = Environment::from_iter([("OLD", "0")]);
            let words: Vec<OsString> = line.split(' ').map(Into::into).collect();

            let rest = fold_env(&mut user, &words).join(" ".as_ref());

            let pairs = user.iter().map(|(k, v)| format!("{}={}", k.display(), v.display()));
            assert_eq!(rest, command, "{line}");
            assert_eq!(pairs.collect::<Vec<_>>().join(" "), variables, "{line}");
        }
    }
}
