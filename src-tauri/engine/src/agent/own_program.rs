//! An adapter comes with a copy of its agent. A chat runs the user's own instead, as their shell
//! would, if that is new enough for the adapter.

use home::Profile;
use os::environment::Environment;

use super::locate::find;
use crate::hub::Hub;

pub async fn prefer(hub: &Hub, profile: &Profile, user: &mut Environment) {
    let Some(agent) = agents::of(profile) else { return };
    let Some(agents::Adapter { variable, oldest: least }) = agent.launch().adapter else { return };
    let program = find(agent.name().as_ref(), &user.search_path(), &user.home());
    // An adapter can't start a batch file.
    let Some(program) = program.filter(|path| path.extension().is_none_or(|end| end != "cmd"))
    else {
        return;
    };
    if user.get(variable).is_some() || profile.env.contains_key(variable) {
        return;
    }
    // An agent may write to its home even to give its version, unless that folder is missing.
    let mut homeless = user.clone();
    homeless.set(agent.recipe().variable, hub.paths.runtime.join("none"));
    if hub.nodes.version(&program, &homeless, least).await.is_some_and(|found| found >= least) {
        user.set(variable, program);
    }
}
