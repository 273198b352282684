//! Picks a model by its name, and tells which choices may carry over to a new chat.

use std::collections::BTreeMap;
use std::sync::Arc;

use model::{Choice, Error, Event, Phase, Result};

use super::{Conversation, restrictions};

/// Any other option might be an agent's way to approve tools unasked.
const HARMLESS: [&str; 2] = ["model", "thought_level"];

impl Conversation {
    pub async fn set_model(self: &Arc<Self>, wanted: &str) -> Result<()> {
        let id = self.id;
        let changes = self.context.bus.subscribe(move |_, event| {
            matches!(event, Event::Session { chat, .. } | Event::ChatDeleted { chat } if *chat == id)
        });
        self.wake()?;
        let options = loop {
            let session = self.open()?.session;
            match (session.phase, session.problem) {
                (Phase::Ready | Phase::Stopping, _) => break session.options,
                (Phase::Stopped, Some(problem)) => return Err(problem),
                _ => drop(changes.next().await),
            }
        };
        let models = options.into_iter().find(|it| it.category.as_deref() == Some("model"));
        let models = models.ok_or_else(|| Error::invalid("This agent has no choice of model."))?;
        let value = named(&models.choices, wanted)?.value.clone();
        self.set_option(models.id, value).await
    }

    /// `None` until the agent has said what its options are.
    pub fn lasting_choices(&self) -> Option<BTreeMap<String, String>> {
        let offered = self.state.lock().session.options.clone();
        let chosen = self.record().ok().filter(|_| !offered.is_empty())?.details.options;
        let harmless = offered.iter().filter(|option| {
            option.category.as_deref().is_some_and(|category| HARMLESS.contains(&category))
        });
        let harmless: Vec<_> = harmless
            .filter_map(|option| Some((option.id.clone(), chosen.get(&option.id)?.clone())))
            .collect();
        Some(restrictions(chosen).into_iter().chain(harmless).collect())
    }
}

/// By its id or name in any letter case, or by a part that only one has.
fn named<'a>(models: &'a [Choice], wanted: &str) -> Result<&'a Choice> {
    let lower = wanted.trim().to_lowercase();
    let matching = |fits: fn(&str, &str) -> bool| {
        let fits = |name: &String| fits(&name.to_lowercase(), &lower);
        models.iter().filter(|it| fits(&it.value) || fits(&it.name)).collect::<Vec<_>>()
    };
    match (&matching(|a, b| a == b)[..], &matching(|a, b| !b.is_empty() && a.contains(b))[..]) {
        ([model, ..], _) | ([], [model]) => Ok(model),
        _ => {
            let offered: Vec<_> = models.iter().map(|model| model.value.as_str()).collect();
            Err(Error::invalid(format!(
                "\"{wanted}\" does not name one model, so nothing was sent. The agent offers: {}.",
                offered.join(", ")
            )))
        }
    }
}
