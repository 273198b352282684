//! Finds every folder of chats: each agent's, under each account, and those inside projects.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use os::environment::Environment;
use os::files::resolved;

use crate::contract::Folder;
use crate::disk::{children, name_of};
use crate::forget::History;

/// Whose chats to look for.
#[derive(Clone, Default)]
pub struct Sought {
    pub agents: Vec<&'static dyn History>,
    /// Each profile's name, with the variables that it sets.
    pub profiles: Vec<(String, Environment)>,
}

impl Sought {
    /// A folder that is reached in several ways is listed once, by the first.
    pub(crate) fn folders(
        &self,
        user: &Environment,
        projects: &BTreeSet<&Path>,
    ) -> Vec<Arc<Folder>> {
        let (user, at_home) = (Arc::new(user.clone()), children(&user.home()));
        let mut all = Vec::new();
        for agent in self.agents.iter().copied() {
            let unmoved = Arc::new(user.without(agent.variables()));
            let usual = Folder::all(agent, &unmoved);
            let beside =
                at_home.iter().filter(|path| usual.iter().any(|it| is_beside(path, &it.path)));
            let beside = beside.filter_map(|path| moved_to(agent, path, &unmoved));
            let in_projects = projects.iter().flat_map(|project| agent.places_in(project));
            let in_projects = in_projects.map(|places| Folder::at(agent, places, &user));
            let unnamed = beside.chain(in_projects).filter(Folder::has_chats).collect();

            let mut seen = HashSet::new();
            for mut folder in
                [Folder::all(agent, &user), self.accounts(agent, &user), usual, unnamed].concat()
            {
                if seen.insert((true, resolved(&folder.path))) {
                    // Accounts often share their transcripts through a link.
                    folder.trees.retain(|tree| seen.insert((false, resolved(tree))));
                    all.push(Arc::new(folder));
                }
            }
        }
        all
    }

    /// The folders to which the profiles move this agent's.
    fn accounts(&self, agent: &'static dyn History, user: &Environment) -> Vec<Folder> {
        let mut all = Vec::new();
        for (name, set) in &self.profiles {
            let mut moving = agent.variables().iter().chain(&["HOME", "USERPROFILE"]);
            if moving.any(|variable| set.get(variable).is_some()) {
                let account = Some(name).filter(|name| *name != agent.name());
                let folders =
                    Folder::all(agent, &Arc::new(user.iter().chain(set.iter()).collect()));
                all.extend(
                    folders.into_iter().map(|it| Folder { account: account.cloned(), ..it }),
                );
            }
        }
        all
    }

    pub(crate) fn agent_of(&self, folder: &Folder) -> Option<&'static dyn History> {
        self.agents.iter().copied().find(|agent| agent.name() == folder.agent.name())
    }
}

/// As `.tool-work` or `.tool2` is beside `.tool`.
fn is_beside(path: &Path, usual: &Path) -> bool {
    let rest = name_of(path).strip_prefix(name_of(usual));
    path.parent() == usual.parent()
        && rest.is_some_and(|rest| rest.starts_with(|next: char| !next.is_alphabetic()))
}

/// The agent's folder, if one of its variables can put that at `path`.
fn moved_to(agent: &'static dyn History, path: &Path, user: &Environment) -> Option<Folder> {
    agent.variables().iter().find_map(|variable| {
        let mut user = user.clone();
        user.set(variable, path);
        let folder = Folder::all(agent, &Arc::new(user)).into_iter().find(|it| it.path == path)?;
        Some(Folder { account: Some(name_of(path).to_owned()), is_unnamed: true, ..folder })
    })
}
