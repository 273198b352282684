//! The agent, model and mode that were last used in the main window, for its next chat.
//!
//! They outlive the chat, so they say nothing of it: no folder, name or time.

use std::collections::BTreeMap;

use model::Result;
use os::change::OwnFolder;
use serde::{Deserialize, Serialize};

use crate::context::Context;

type Options = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Choices {
    pub agent: Option<String>,
    /// What `default_agent` was then. Setting another is the later choice.
    over_default: Option<String>,
    /// By agent.
    pub options: BTreeMap<String, Options>,
}

impl Choices {
    pub fn load(context: &Context) -> Self {
        let saved = std::fs::read(context.paths.last_choices()).unwrap_or_default();
        let mut choices: Self = serde_json::from_slice(&saved).unwrap_or_default();
        let stands = choices.over_default == context.config.load().config.default_agent;
        choices.agent.take_if(|agent| !stands || context.config.profile(agent).is_err());
        choices
    }

    /// `options` is `None` while they are unknown. Returns whether the agent is another.
    pub fn note(context: &Context, agent: String, options: Option<Options>) -> Result<bool> {
        let old = Self::load(context);
        let mut new = old.clone();
        new.options.extend(options.map(|options| (agent.clone(), options)));
        new.agent = Some(agent);
        new.over_default = context.config.load().config.default_agent;
        if new != old {
            let paths = &context.paths;
            OwnFolder::make(&paths.data)?.write(paths.last_choices(), serde_json::to_vec(&new)?)?;
        }
        Ok(new.agent != old.agent)
    }
}
