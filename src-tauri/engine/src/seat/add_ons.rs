//! What each incognito space was asked about hooks, plugins and MCP servers, and which it has met.

use std::collections::HashMap;
use std::sync::Arc;

use home::add_ons::AddOns;
use model::{Event, SpaceId};
use os::environment::Environment;
use parking_lot::Mutex;

use super::{Occupant, Seat};
use crate::bus::Topic;
use crate::context::Context;
use crate::locate;

pub struct SpacesAddOns {
    context: Arc<Context>,
    open: Mutex<HashMap<SpaceId, model::AddOns>>,
}

impl SpacesAddOns {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, open: Mutex::default() }
    }

    pub fn open(&self, space: SpaceId, no_hooks: bool) {
        self.open.lock().insert(space, model::AddOns { no_hooks, ..Default::default() });
    }

    pub fn close(&self, space: SpaceId) {
        self.open.lock().remove(&space);
    }

    pub fn of(&self, space: SpaceId) -> Option<model::AddOns> {
        self.open.lock().get(&space).cloned()
    }

    /// Decides for a new seat, and returns what its user is to be told. A saved chat keeps all.
    pub(super) fn choose(
        &self,
        seat: &Seat,
        occupant: &Occupant,
        user: &Environment,
    ) -> (AddOns, Vec<String>) {
        let id = seat.space.id;
        let Some(none) = self.open.lock().get(&id).map(|it| it.no_hooks) else {
            return Default::default();
        };
        let chat = if let Occupant::Agent(profile) = occupant { Some(*profile) } else { None };
        let found = home::find_add_ons(&agents::RECIPES, user, chat, &seat.work());
        let mut found = AddOns::new(found, &agents::TABLE, none);
        let agents = agents_of(occupant);
        let mut report = found.report(&agents);
        // A shell can start one by itself, and so can an agent whose settings we don't read.
        let (search_path, home) = (user.search_path(), user.home());
        let is_installed = |it: &String| locate::find(it.as_ref(), &search_path, &home).is_some();
        for (name, row) in agents::TABLE.0.iter().filter(|_| agents.len() != 1) {
            if row.signs.iter().any(is_installed) {
                found.recorders.insert(name.clone());
                report.add([], row.caveat.clone().filter(|_| chat.is_none()));
            }
        }
        if let Some(profile) = chat.filter(|profile| none && profile.agent.is_none()) {
            let title = agents::title(profile);
            report.notices.push(format!("Sennight can't switch off the hooks of {title}."));
        }
        report.all.iter_mut().for_each(|it| it.command = detector::mask(&it.command).into_owned());
        if let Some(known) = self.open.lock().get_mut(&id) {
            known.add(report.all, report.notices.clone());
        }
        self.context.bus.publish(Topic::Incognito(id), Event::StatusChanged);
        (found, report.notices)
    }
}

/// A shell or a script may start any.
fn agents_of(occupant: &Occupant) -> Vec<&'static str> {
    let all = agents::RECIPES.iter();
    let is_started = |recipe: &&&home::Recipe| match occupant {
        Occupant::Command(_, command) => home::is_covered(&[recipe], &[], command),
        _ => false,
    };
    match (occupant, all.clone().find(is_started)) {
        (Occupant::Agent(profile), _) => Vec::from_iter(profile.agent),
        (_, Some(started)) => vec![started.name],
        _ => all.map(|recipe| recipe.name).collect(),
    }
}
