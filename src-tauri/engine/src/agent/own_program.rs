//! An adapter comes with a copy of its agent. A chat runs the user's own instead, as their shell
//! would, if that is new enough for the adapter.

use super::locate::{Version, find};
use crate::config::Profile;
use crate::environment::Environment;
use crate::home;
use crate::hub::Hub;

/// Each agent's command, the adapter's variable for it, and the oldest release that it can drive.
const ADAPTED: [(&str, &str, Version); 2] =
    [("claude", "CLAUDE_CODE_EXECUTABLE", [2, 1, 328]), ("codex", "CODEX_PATH", [0, 177, 3])];

pub async fn prefer(hub: &Hub, profile: &Profile, user: &mut Environment) {
    let agent = home::built_in_name(profile);
    let Some((name, variable, least)) = ADAPTED.into_iter().find(|(name, ..)| Some(*name) == agent)
    else {
        return;
    };
    let program = find(name.as_ref(), &user.search_path(), &user.home());
    // An adapter can't start a batch file.
    let Some(program) = program.filter(|path| path.extension().is_none_or(|end| end != "cmd"))
    else {
        return;
    };
    if user.get(variable).is_some() || profile.env.contains_key(variable) {
        return;
    }
    // Codex writes to its home even to give its version, unless that folder is missing.
    let mut homeless = user.clone();
    homeless.set("CODEX_HOME", hub.paths.runtime.join("none"));
    if hub.nodes.version(&program, &homeless, least).await.is_some_and(|found| found >= least) {
        user.set(variable, program);
    }
}
