//! The words by which an agent's own command goes back to a session.

use std::ffi::OsString;

use history::disk::is_uuid;

pub struct Resuming {
    /// The options, or the subcommands, that a session's id follows. The first is the usual one.
    pub by_id: &'static [&'static str],
    /// The options that mean the folder's latest session.
    pub latest: &'static [&'static str],
    /// The value that means the latest, where giving none means that too.
    pub default_value: Option<&'static str>,
}

#[derive(Debug, PartialEq)]
pub enum Meant {
    Latest,
    /// The user is to choose.
    Any,
    /// A session's id, or a part of its name.
    Named(String),
}

/// A command that goes back to a session.
pub struct Resume {
    pub meant: Meant,
    before: Vec<OsString>,
    after: Vec<OsString>,
}

impl Resuming {
    /// `None` if these arguments start a new session.
    pub fn read(&self, arguments: &[OsString]) -> Option<Resume> {
        let mut words: Vec<_> = arguments.iter().flat_map(|word| self.unbundled(word)).collect();
        let find = |words: &[OsString], names: &[&str]| {
            let mut options = words.iter().take_while(|word| *word != "--");
            options.position(|word| {
                let word = word.to_string_lossy();
                let name = word.split_once('=').filter(|_| word.starts_with("--"));
                names.contains(&name.map_or(&*word, |(name, _)| name))
            })
        };
        let latest = find(&words, self.latest).inspect(|at| drop(words.remove(*at)));
        let Some(at) = find(&words, self.by_id) else {
            let after = words.split_off(latest?);
            words.push(self.by_id[0].into());
            return Some(Resume { meant: Meant::Latest, before: words, after });
        };
        let mut after = words.split_off(at + 1);
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        let value = if let Some((name, value)) = text(&words[at]).split_once('=') {
            words[at] = name.into();
            Some(value.to_owned())
        } else {
            // A subcommand's options may come between it and the id.
            let is_subcommand = !text(&words[at]).starts_with('-');
            let id = after.iter().position(|word| is_subcommand && is_uuid(&text(word)));
            let next = after.first().filter(|word| !text(word).starts_with('-')).map(|_| 0);
            id.or(next).filter(|_| latest.is_none()).map(|at| text(&after.remove(at)))
        };
        let meant = match value.filter(|value| Some(value.as_str()) != self.default_value) {
            Some(value) => Meant::Named(value),
            None if latest.is_some() || self.default_value.is_some() => Meant::Latest,
            None => Meant::Any,
        };
        Some(Resume { meant, before: words, after })
    }

    /// `-cp` is `-c -p`.
    fn unbundled(&self, word: &OsString) -> Vec<OsString> {
        let [b'-', a @ b'a'..=b'z', b @ b'a'..=b'z'] = *word.as_encoded_bytes() else {
            return vec![word.clone()];
        };
        let apart = [a, b].map(|letter| format!("-{}", char::from(letter)));
        let goes_back = apart.iter().any(|option| self.latest.contains(&option.as_str()));
        if goes_back { apart.map(OsString::from).into() } else { vec![word.clone()] }
    }

    /// These arguments, for going back to a session.
    pub fn with(&self, arguments: &[OsString]) -> Resume {
        self.read(arguments).unwrap_or_else(|| Resume {
            meant: Meant::Any,
            before: vec![self.by_id[0].into()],
            after: arguments.to_vec(),
        })
    }
}

impl Resume {
    /// The arguments, naming the session by its id. An agent's own "latest" may pass over one that
    /// was begun over ACP.
    pub fn of(&self, session: &str) -> Vec<OsString> {
        [&self.before[..], &[session.into()], &self.after].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_going_back_ends_up_naming_the_session() {
        const ID: &str = "7c9e6679-7425-40de-944b-e07fc1f90ae7";
        let named = |name: &str| Meant::Named(name.to_owned());
        for (agent, line, expected) in [
            ("claude", "-p hello", None),
            ("claude", "-- --continue", None),
            ("claude", "-p -c hello", Some((Meant::Latest, "-p --resume S hello"))),
            ("claude", "-cp hello", Some((Meant::Latest, "--resume S -p hello"))),
            ("claude", "-r --verbose", Some((Meant::Any, "-r S --verbose"))),
            ("claude", "--resume=tax hi", Some((named("tax"), "--resume S hi"))),
            ("codex", "-c a=b", None),
            ("codex", "exec resume --last hi", Some((Meant::Latest, "exec resume S hi"))),
            ("codex", &format!("resume --all {ID}"), Some((named(ID), "resume S --all"))),
            ("gemini", "-p latest", None),
            ("gemini", "--resume", Some((Meant::Latest, "--resume S"))),
            ("gemini", "-r latest -y", Some((Meant::Latest, "-r S -y"))),
            ("opencode", "run -c hi", Some((Meant::Latest, "run --session S hi"))),
        ] {
            let agent = crate::ALL.iter().find(|it| it.name() == agent).unwrap();
            let words = |line: &str| Vec::from_iter(line.split(' ').map(OsString::from));
            let read = agent.resuming().unwrap().read(&words(line));
            let read = read.map(|resume| (resume.of("S"), resume.meant));
            assert_eq!(read, expected.map(|(meant, line)| (words(line), meant)), "{line}");
        }
    }
}
