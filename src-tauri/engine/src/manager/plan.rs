//! Whom a new chat goes to, and whether it may be saved. Every way of making one asks here.

use std::path::Path;

use home::Profile;
use model::{ChatPlan, Context, EarlierChat, Error, FolderRule, Kind, Result};

use super::{NewChat, Source, SpaceManager};
use crate::chat::HISTORY_BYTES;

/// The profile in whose folder an Earlier chat is, or else a name that is no profile's.
fn account_of(chat: &EarlierChat) -> &str {
    chat.account.as_deref().unwrap_or(&chat.agent)
}

impl SpaceManager {
    pub fn folder_rule(&self, dir: &Path) -> FolderRule {
        self.context.config.load().config.folders.rule(dir, self.roster.locator.user.inherited())
    }

    /// Refuses to save anything of a chat that works in `dir`, if that is always incognito.
    pub fn check_saveable(&self, dir: &Path) -> Result<()> {
        let attempt = format!("Could not tell whether {} is always incognito", dir.display());
        let config = self.context.config.load_if_known().context(attempt)?;
        let rule = config.folders.rule(dir, self.roster.locator.user.inherited());
        rule.incognito.map_or(Ok(()), |why| Err(Error::invalid(why)))
    }

    /// The agent that `new` gets in `dir`, unless that is the last or the default one.
    pub(super) fn agent_for(&self, new: &NewChat, dir: Option<&Path>) -> Result<Option<String>> {
        let of_folder = dir.and_then(|dir| self.folder_rule(dir).agent);
        Ok(match &new.from {
            _ if new.agent.is_some() => new.agent.clone(),
            None => of_folder,
            Some(Source::Chat(chat)) => Some(chat.record()?.agent),
            Some(Source::Earlier(_, chat)) => {
                let profile = |name: &str| self.context.config.profile(name).ok();
                let own = profile(account_of(chat)).filter(|own| !own.is_built_in());
                let usual = profile(&chat.agent).map(|usual| usual.name);
                // A folder chooses among one agent's accounts, but never moves a chat to another agent.
                let fits = |name: &String| {
                    usual.is_none() || profile(name).is_none_or(|it| it.agent == usual.as_deref())
                };
                // Keep asks no question, and so moves nothing that it need not.
                let of_folder =
                    of_folder.filter(|it| fits(it) && (new.kind != Kind::Kept || usual.is_none()));
                own.map(|own| own.name).or(of_folder).or(usual)
            }
        })
    }

    /// `near` is where the command that asks was run, which stands in for a folder.
    pub async fn plan(&self, new: &NewChat, near: Option<&Path>) -> Result<ChatPlan> {
        let source = new.from.as_ref().map(Source::folder).transpose()?.flatten();
        let of_window =
            new.space.and_then(|space| self.incognito(space).ok()?.opening.folder.clone());
        let around = of_window.as_deref().or(near).filter(|_| new.from.is_none());
        let dir = new.dir.as_deref().or(source.as_deref()).or(around);
        let is_private = new.space.is_some()
            || matches!(&new.from, Some(Source::Chat(chat)) if chat.space.incognito);
        let mut folders = dir.into_iter().chain(source.as_deref()).filter(|_| !is_private);
        let incognito = folders.find_map(|dir| self.folder_rule(dir).incognito);
        let agent = self.agent_for(new, dir)?;
        let Some(from) = &new.from else { return Ok(ChatPlan { agent, incognito, sends: None }) };
        let agent = match agent {
            Some(agent) => agent,
            None => self.roster.default_agent(new.caller.clone()).await,
        };
        let sends = self.sends(from, &self.context.config.profile(&agent)?)?;
        // A local chat has no provider, and one that can't be local is not made.
        let sends = sends.filter(|_| self.local_for(new).is_ok_and(|local| local.is_none()));
        Ok(ChatPlan { agent: Some(agent), incognito, sends })
    }

    /// Whether this profile can load the chat's transcript. Another agent can't, and another
    /// account can't read what is encrypted in it.
    pub(super) fn can_load(&self, name: &str, chat: &EarlierChat) -> bool {
        let drives_it = |profile: Profile| profile.agent == Some(&chat.agent);
        account_of(chat) == name && self.context.config.profile(name).is_ok_and(drives_it)
    }

    pub(super) fn sends(&self, from: &Source, to: &Profile) -> Result<Option<String>> {
        let (before, has_files) = match from {
            Source::Chat(chat) => (chat.record()?.agent, chat.has_files()),
            Source::Earlier(_, chat) => (account_of(chat).to_owned(), false),
        };
        if before == to.name {
            return Ok(None);
        }
        let profile = self.context.config.profile(&before);
        let tools = self.context.config.load().config.histories();
        let tool = tools.iter().find(|tool| tool.name() == before).map(|tool| tool.title());
        let before = profile.as_ref().ok().map(agents::title).or(tool).unwrap_or(&before);
        let files = if has_files { " It can read the scratch folder's files too." } else { "" };
        Ok(Some(format!(
            "This chat was with {before}. {} and its model provider will be sent your messages, \
             the replies and the tools' output, up to the last {} KB.{files}",
            agents::title(to),
            HISTORY_BYTES / 1000
        )))
    }
}
