//! Gives the agent a prompt, along with the history if its session lacks that.

use std::time::Duration;

use acp::Peer;
use model::{Entry, Result};
use tokio::time::timeout;

use super::turns::CANCELLED;
use super::{Conversation, Prompt, State, prompt};

/// An agent lists its commands just after it opens a session, if it has any.
const COMMANDS_PATIENCE: Duration = Duration::from_secs(5);

/// What the agent's session knows of the conversation so far.
#[derive(Clone, Copy, PartialEq)]
pub enum Knows {
    Everything,
    Nothing {
        lost: bool,
    },
    /// The history went with a prompt that got no whole reply, so it may have been dropped.
    Unsure,
}

impl Conversation {
    pub(super) async fn give_prompt(
        &self,
        agent: &Peer,
        prompt: &Prompt,
        knows: &mut Knows,
    ) -> Result<String> {
        let mut blocks = prompt.blocks(&self.home, agent.accepts_images())?;
        let is_command = self.is_command(agent, prompt, *knows).await;
        if prompt.command().is_some() && !is_command && agent.quirks().unlisted_commands.is_some() {
            blocks.insert(0, prompt::not_a_command());
        }
        if let Knows::Nothing { lost } = *knows {
            let state = &mut *self.state.lock();
            let before = (0..prompt.position.unwrap_or_default()).rev();
            let entries = before
                .filter_map(|at| self.read(state, at..at + 1).map(|mut one| one.pop()).transpose());
            match prompt::history(entries)? {
                None => *knows = self.keep_session(state, agent)?,
                // An agent sees a slash command only at the very start, so the history waits.
                Some(_) if is_command => {}
                Some(history) => {
                    if lost {
                        let text = "The agent could not load its own session, so it continues from this chat's history.";
                        self.push(state, Entry::Notice { text: text.to_owned() });
                    }
                    blocks.insert(0, history);
                    self.save(state, |record| record.details.session = None)?;
                    *knows = Knows::Unsure;
                }
            }
        }
        let reason = agent.prompt(blocks).await?;
        let state = &mut *self.state.lock();
        if let Some(said) = state.turn.as_mut().and_then(|turn| turn.failure.take()) {
            return Err(agent.reported(said.trim()));
        }
        let has_reply = state.turn.as_ref().is_some_and(|turn| state.has_reply(turn));
        if *knows == Knows::Unsure && reason != CANCELLED && has_reply {
            *knows = self.keep_session(state, agent)?;
        }
        Ok(reason)
    }

    /// Waits for the agent's list only where the answer changes what is sent.
    async fn is_command(&self, agent: &Peer, prompt: &Prompt, knows: Knows) -> bool {
        let Some(word) = prompt.command() else { return false };
        let unlisted = agent.quirks().unlisted_commands;
        if unlisted.is_some() || knows != Knows::Everything && prompt.position != Some(0) {
            let listed = self.wait_for(|state| state.session.commands.first().map(drop));
            drop(timeout(COMMANDS_PATIENCE, listed).await);
        }
        unlisted.is_some_and(|unlisted| unlisted.contains(&word))
            || self.state.lock().session.commands.iter().any(|command| command.name == word)
    }

    /// Notes that the agent's session holds the conversation, so that a restart loads it.
    fn keep_session(&self, state: &mut State, agent: &Peer) -> Result<Knows> {
        let now = self.context.clock.now();
        self.save(state, |record| {
            record.details.session = agent.session().map(str::to_owned);
            record.details.session_started = Some(now);
        })?;
        Ok(Knows::Everything)
    }
}
