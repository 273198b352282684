//! Which layer a seat is in, and what the user is told where it can't be in one.

use std::ffi::OsString;
use std::sync::Arc;

use home::Layered;
use model::{Error, Result};
use os::environment::Environment;

use super::places::{self, Needs};
use super::{Occupant, Seat};
use crate::local::not_started;
use crate::space::layers::{Additions, Layers, OpenLayer};

#[derive(Default)]
pub struct Cover {
    pub layer: Option<Arc<OpenLayer>>,
    pub layered: Option<Layered>,
    pub notices: Vec<String>,
}

/// It blocks.
pub fn arrange(
    seat: &Seat,
    occupant: &Occupant,
    (user, additions): (&Environment, &Additions),
    layers: &Layers,
) -> Result<Cover> {
    let Some(model) = &seat.local else { return choose(seat, occupant, (user, additions), layers) };
    if matches!(occupant, Occupant::ShellWithoutLayer(_)) {
        return Err(not_started(Error::failed("a terminal with sudo would have the network")));
    }
    if layer::enclosing().is_some() {
        return Err(not_started(Error::failed("this is inside another incognito window or run")));
    }
    let cover = choose(seat, occupant, (user, additions), layers)?;
    // Whatever was chosen above, nothing local starts outside a layer that holds it in.
    match cover.layer.as_ref().and_then(|open| open.relay.as_ref()) {
        Some(relay) if relay.model == *model => Ok(cover),
        _ => Err(not_started(Error::failed("it would have the network here"))),
    }
}

fn choose(
    seat: &Seat,
    occupant: &Occupant,
    (user, additions): (&Environment, &Additions),
    layers: &Layers,
) -> Result<Cover> {
    let (command, has_recipe) = match *occupant {
        Occupant::Agent(profile)
            if profile.has_recipe() && !seat.space.incognito && seat.local.is_none() =>
        {
            return Ok(Cover::default());
        }
        // Only a built-in agent runs in a saved chat's terminal.
        Occupant::Command(..) if !seat.space.incognito => return Ok(Cover::default()),
        Occupant::ShellWithoutLayer(_) => return Ok(Cover::default()),
        Occupant::Agent(profile) => {
            (profile.command.iter().map(OsString::from).collect(), profile.has_recipe())
        }
        Occupant::Shell(_) => (Vec::new(), true),
        Occupant::Command(profiles, command) => {
            (command.to_vec(), home::is_covered(&agents::RECIPES, profiles, command))
        }
    };
    let (program, wishes) = (home::program_of(&command), layers.wishes(seat.space.id));
    let row = agents::TABLE.agent(&program);
    let is_shell = matches!(occupant, Occupant::Command(..)) && home::is_a_shell(&program, user);
    let is_unknown = !has_recipe && row.is_none() && !is_shell;
    let is_sealed = wishes.sealed || is_unknown;
    let is_wished = wishes.sealed || !wishes.private.is_empty();

    // A space that is opened inside another is in that one's layer, and can't be in any other.
    if let Some(inside) = layer::enclosing() {
        let why =
            "this is inside another incognito window or run, and can't be more private than that";
        if is_wished && !inside.is_sealed() {
            return Err(Error::failed(format!("Nothing was started: {why}.")));
        }
        let notice = (is_sealed && !inside.is_sealed()).then(|| unprotected(&program, why));
        let layered = Layered { is_sealed: inside.is_sealed(), inside, temp: None };
        return Ok(Cover { layer: None, layered: Some(layered), notices: Vec::from_iter(notice) });
    }
    let open = match layers.of(&seat.space, is_sealed, seat.local.as_ref(), user)? {
        Ok(open) => open,
        Err(why) if seat.local.is_some() => return Err(not_started(why)),
        Err(why) if is_wished => {
            return Err(
                why.while_trying("Nothing was started, since no folder can be made private here")
            );
        }
        Err(why) => {
            let own = additions.private.iter().map(|it| places::not_private(it, &why.message));
            let notices = without(seat, occupant, &why)?.into_iter().chain(own).collect();
            return Ok(Cover { notices, ..Cover::default() });
        }
    };
    let needs = Needs { seat, user, additions, row, has_recipe, is_sealed };
    let (layered, mut notices) = places::cover(&open, &needs)?;
    if is_sealed {
        let name = if let Occupant::Agent(profile) = occupant { &profile.name } else { &program };
        let cause = format!("Sennight doesn't know where {name} keeps its chats, so it is sealed");
        let but = match seat.folder.as_ref().filter(|folder| !open.layer.is_private(folder)) {
            Some(folder) => format!(", except in {}", folder.display()),
            None => String::new(),
        };
        notices.insert(0, format!(
            "{}: changes to your home folder and /tmp don't reach the disk{but}. At the end you \
             choose which to keep.",
            if wishes.sealed { "Sealed" } else { &cause }
        ));
    }
    Ok(Cover { layer: Some(open), layered: Some(layered), notices })
}

fn unprotected(program: &str, why: &str) -> String {
    format!("What {program} writes stays on disk: {why}.")
}

/// An incognito window says so by itself, for all its tabs.
fn without(seat: &Seat, occupant: &Occupant, why: &Error) -> Result<Option<String>> {
    Ok(match *occupant {
        Occupant::Agent(profile) if profile.has_recipe() => None,
        Occupant::Agent(profile) if seat.space.incognito => {
            return Err(home::no_recipe(&profile.name, why));
        }
        Occupant::Agent(profile) => Some(format!(
            "{}'s own records will outlive this chat, since no folder can be made private here: {why}.",
            profile.name
        )),
        Occupant::Command(profiles, command)
            if !home::is_covered(&agents::RECIPES, profiles, command) =>
        {
            Some(format!(
                "Less private: {why}. Only shells' histories and the built-in agents' own files are deleted; whatever else it writes stays."
            ))
        }
        _ => None,
    })
}
