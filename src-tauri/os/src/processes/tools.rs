//! Tells what an agent or a shell has left running for the user from what it runs for itself.
//!
//! An agent talks to its helpers and MCP servers through their input, and keeps them in its own
//! session. It gives a tool no input, or a terminal, and usually a session of its own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::unix::{Seen, members};
use super::{Mark, system};

/// Beside the command that it runs, a shell's name says nothing.
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "fish"];

/// A hook, or the sandbox of a command that has just ended, is gone by this age.
const PASSING: Duration = Duration::from_millis(500);

/// The names of the programs that run with the mark, besides its agents and shells themselves.
pub fn tools(mark: Mark) -> BTreeSet<String> {
    let scan = system::scan();
    among(&members(&scan, mark, &HashSet::new()))
}

/// If all are new, it waits a moment to see whether they stay.
pub(super) fn among(members: &[&Seen]) -> BTreeSet<String> {
    // One that is exiting has lost its input. It would look like a tool, or like a terminal's shell.
    let is_exiting =
        |id| members.iter().any(|it| it.process.id == id && !system::lives(it.process));
    let mut tools = pick(members, std::process::id(), |id| system::is_fed(id) || is_exiting(id));
    let processes: Vec<_> = tools.iter().map(|seen| seen.process).collect();
    let oldest = processes.iter().copied().map(system::age).max();
    if let Some(left) = oldest.and_then(|age| PASSING.checked_sub(age)) {
        system::wait_for_all(&processes, left);
    }
    tools.retain(|seen| system::lives(seen.process));
    names(&tools)
}

fn pick<'a>(members: &[&'a Seen], owner: u32, is_fed: impl Fn(u32) -> bool) -> Vec<&'a Seen> {
    let parents: HashMap<_, _> =
        members.iter().map(|seen| (seen.process.id, seen.parent)).collect();
    let is_seated = |id| parents.get(&id) == Some(&owner);
    let is_helper = |seen: &Seen| {
        let left_the_session = parents.contains_key(&seen.session) && !is_seated(seen.session);
        // The end of a pipeline is fed too, but not by the shell that started it.
        let is_a_job =
            seen.parent == seen.session && is_seated(seen.parent) && !is_fed(seen.parent);
        !left_the_session && !is_a_job && is_fed(seen.process.id)
    };
    members.iter().copied().filter(|seen| !is_seated(seen.process.id) && !is_helper(seen)).collect()
}

fn names(tools: &[&Seen]) -> BTreeSet<String> {
    let busy: HashSet<_> = tools.iter().map(|seen| seen.parent).collect();
    let named = tools
        .iter()
        .filter(|seen| !(SHELLS.contains(&seen.name.as_str()) && busy.contains(&seen.process.id)));
    // Some programs, such as npm, put their arguments into their name.
    named.map(|seen| seen.name.split_whitespace().next().unwrap_or("?").to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::super::Grace;
    use super::super::unix::{Process, Scan};
    use super::*;

    const OWNER: u32 = 2;

    #[test]
    fn a_helper_is_no_tool_when_the_agent_exits_while_it_is_looked_at() {
        let mark = Mark::of_space(format!("/test-{}", std::process::id()).as_ref());
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "/bin/sleep 60 & /bin/cat; :"]).stdin(Stdio::piped());
        let mut agent = system::spawn(&mut command, mark).unwrap();
        let _input = agent.stdin.take();
        let has_both = |scan: &Scan| {
            let found = members(scan, mark, &HashSet::new());
            ["sleep", "cat"].iter().all(|name| found.iter().any(|seen| seen.name == *name))
        };
        let scan = std::iter::repeat_with(system::scan).take(20_000).find(has_both).unwrap();

        agent.kill().unwrap();
        agent.wait().unwrap();
        let tools = among(&members(&scan, mark, &HashSet::new()));

        system::end(mark, Grace::Full);
        assert_eq!(Vec::from_iter(tools), ["sleep"]);
    }

    #[test]
    fn every_tool_is_named_without_its_arguments_and_no_helper_is() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let seen = |id, parent, session, name| Seen {
                process: Process { id, started: 0 },
                parent,
                session,
                name,
                mark: None,
            };
            let mut all = vec![seen(10, OWNER, 10, "agent".to_owned())];
            let (mut own, mut fed) = (vec![10], HashSet::from([10]));
            let mut expected = BTreeSet::new();
            for id in 11..random.u32(11..30) {
                let parent = own[random.usize(..own.len())];
                if random.bool() {
                    all.push(seen(id, parent, 10, "helper".to_owned()));
                    own.push(id);
                    fed.insert(id);
                    continue;
                }
                let session = if random.bool() { id } else { 10 };
                if session == id && random.bool() {
                    fed.insert(id);
                }
                let parent = if random.bool() { parent } else { 1 };
                all.push(seen(id, parent, session, format!("tool{id} secret")));
                expected.insert(format!("tool{id}"));
            }
            let members: Vec<_> = all.iter().collect();
            assert_eq!(
                names(&pick(&members, OWNER, |id| fed.contains(&id))),
                expected,
                "seed {seed}"
            );
        }
    }
}
