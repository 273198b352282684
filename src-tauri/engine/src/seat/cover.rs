//! Whether a seat is in a layer, and what the user is told where it can't be.

use std::sync::Arc;

use home::Layered;
use model::{Context, Error, Result};
use os::environment::Environment;

use super::{Occupant, Seat};
use crate::space::layers::{Layers, OpenLayer};

#[derive(Default)]
pub struct Cover {
    pub layer: Option<Arc<OpenLayer>>,
    pub layered: Option<Layered>,
    pub notice: Option<String>,
}

/// It blocks.
pub fn arrange(
    seat: &Seat,
    occupant: &Occupant,
    user: &Environment,
    layers: &Layers,
) -> Result<Cover> {
    match occupant {
        Occupant::Agent(profile) if profile.has_recipe() && !seat.space.incognito => {
            return Ok(Cover::default());
        }
        Occupant::ShellWithoutLayer(_) => return Ok(Cover::default()),
        _ => {}
    }
    // A space that is opened inside another is in that one's layer, and can't be in any other.
    if let Some(inside) = layer::enclosing() {
        let layered = Some(Layered { inside, temp: None, plan: None });
        return Ok(Cover { layered, ..Cover::default() });
    }
    match layers.of(&seat.space, user)? {
        Ok(open) => join(seat, open, user),
        Err(why) => Ok(Cover { notice: without(seat, occupant, &why)?, ..Cover::default() }),
    }
}

fn join(seat: &Seat, open: Arc<OpenLayer>, user: &Environment) -> Result<Cover> {
    let layer = &open.layer;
    layer.check_room()?;
    // The project may be a folder that another tab has just made.
    open.write_through();
    for folder in seat.folder.iter().flat_map(|folder| home::project_folders(folder)) {
        layer.make_real(&folder).context("Could not bring the project into this space's layer")?;
    }
    let temp = home::seats_temp(&seat.home);
    os::change::create_folder(&layer.view(&temp))?;
    let exposed = agents::folders(user).into_iter().find(|it| it.is_dir() && !layer.is_private(it));
    let notice = exposed.map(|folder| {
        format!(
            "{} is part of the project, so what a hook or an agent without a recipe writes there stays on disk.",
            folder.display()
        )
    });
    let layered =
        Some(Layered { inside: layer.inside(), temp: Some(temp), plan: Some(layer.plan()) });
    Ok(Cover { layer: Some(open), layered, notice })
}

/// An incognito window says so by itself, for all its tabs.
fn without(seat: &Seat, occupant: &Occupant, why: &Error) -> Result<Option<String>> {
    Ok(match *occupant {
        Occupant::Agent(profile) if profile.has_recipe() => None,
        Occupant::Agent(profile) if seat.space.incognito => {
            return Err(home::no_recipe(&profile.name, why));
        }
        Occupant::Agent(profile) => Some(format!(
            "{} has no recipe, and there is no layer here ({why}). Its own records will outlive this chat.",
            profile.name
        )),
        Occupant::Command(profiles, command)
            if !home::is_covered(&agents::RECIPES, profiles, command) =>
        {
            Some(format!(
                "This space has no layer ({why}). Only shells' histories and agents with a recipe are private."
            ))
        }
        _ => None,
    })
}
