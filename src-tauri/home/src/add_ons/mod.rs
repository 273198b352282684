//! The hooks, plugins and MCP servers in the agents' settings, and which of them to switch off.
//!
//! No overlay stops one that writes to the project or to a daemon. Each recipe finds its agent's
//! own, and leaves out of the private settings those that are chosen here.

mod found;
mod verdict;

use std::collections::BTreeSet;

use changes::Table;
use model::AddOnKind;

pub use self::found::{Found, Switch, remove_hooks};
use self::verdict::{Verdict, is_of, judge};

#[derive(Default)]
pub struct AddOns {
    /// The user asked to start without any.
    pub none: bool,
    /// The rows of the recorders that are in use.
    pub recorders: BTreeSet<String>,
    all: Vec<Judged>,
}

struct Judged {
    agent: &'static str,
    found: Found,
    verdict: Verdict,
}

impl AddOns {
    /// Each comes with its agent's name.
    pub fn new(found: Vec<(&'static str, Found)>, table: &Table, none: bool) -> Self {
        let mut add_ons = Self { none, ..Self::default() };
        for (agent, found) in found {
            let command = found.command();
            let (names, rows): (Vec<_>, Vec<_>) =
                table.0.iter().filter(|(_, row)| is_of(&found, &command, row)).unzip();
            let verdict = judge(&found, &rows, none);
            add_ons.recorders.extend(names.into_iter().filter(|_| !none || !verdict.off).cloned());
            add_ons.all.push(Judged { agent, found, verdict });
        }
        add_ons
    }

    /// Those of this kind that the agent is to start without.
    pub fn off(&self, agent: &str, kind: AddOnKind) -> impl Iterator<Item = &Found> {
        let off = self.all.iter().filter(move |it| it.agent == agent && it.verdict.off);
        off.map(|it| &it.found).filter(move |found| found.kind == kind)
    }

    /// What the user is told of these agents'. Commands are as the settings have them.
    pub fn report(&self, agents: &[&str]) -> model::AddOns {
        let mut report = model::AddOns { no_hooks: self.none, ..Default::default() };
        for Judged { agent, found, verdict } in &self.all {
            if agents.contains(agent) {
                let add_on = model::AddOn {
                    agent: (*agent).to_owned(),
                    kind: found.kind,
                    name: found.name.clone(),
                    command: found.command(),
                    file: found.file.clone(),
                    off: verdict.off,
                };
                report.add([add_on], verdict.notice.clone());
            }
        }
        report
    }
}
