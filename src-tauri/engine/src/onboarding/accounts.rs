//! More accounts of a built-in agent. Each is a profile with a folder of its own, beside the first's.

use std::path::{Path, PathBuf};

use agents::{Accounts, Agent};
use home::Profile;
use model::{AccountOffer, Context, Error, FoundAccount, Result};
use os::environment::Environment;
use os::files;

use crate::manager::SpaceManager;

const LONGEST_NAME: usize = 32;

/// One agent's accounts, as they are now.
struct Known {
    agent: &'static dyn Agent,
    accounts: &'static Accounts,
    /// The built-in one is the first.
    profiles: Vec<Profile>,
    user: Environment,
}

impl Known {
    async fn all(spaces: &SpaceManager) -> Vec<Self> {
        let user = spaces.roster.locator.user.of(None).await;
        let profiles = spaces.context.config.load().config.profiles();
        let of = |&agent: &&'static dyn Agent| {
            let own = profiles.iter().filter(|profile| profile.agent == Some(agent.name()));
            let (accounts, profiles) = (agent.accounts()?, own.cloned().collect());
            Some(Self { agent, accounts, profiles, user: user.clone() })
        };
        agents::ALL.iter().filter_map(of).collect()
    }

    fn is_a_home(&self, folder: &Path) -> bool {
        self.accounts.signs.iter().any(|name| folder.join(name).exists())
    }

    /// The profile whose sign-in a sign-in in `folder` would replace, through a link too.
    fn owner(&self, folder: &Path) -> Option<&Profile> {
        let recipe = self.agent.recipe();
        let file = recipe.renewed.map_or("", |renewed| renewed.file);
        let is_it = |other: PathBuf| {
            files::resolved(&other.join(file)) == files::resolved(&folder.join(file))
        };
        let named = self.profiles.iter().find(|profile| {
            let mut user = self.user.clone();
            profile.set_variables(&mut user);
            is_it(recipe.real_folder(&user))
        });
        named.or(self.profiles.first().filter(|_| is_it(self.user.home().join(recipe.default))))
    }

    fn found(&self) -> Vec<FoundAccount> {
        let home = self.user.home();
        let sibling = |entry: std::ffi::OsString| {
            let rest = entry.to_str()?.strip_prefix(self.agent.recipe().default)?;
            let name = checked_name(rest.trim_start_matches(['-', '_', '.'])).ok()?;
            let folder = home.join(&entry);
            let is_free = self.is_a_home(&folder) && self.owner(&folder).is_none();
            is_free.then_some(FoundAccount { name, folder })
        };
        let mut found: Vec<_> = files::names(&home).into_iter().filter_map(sibling).collect();
        found.sort_by(|a, b| (&a.name, &a.folder).cmp(&(&b.name, &b.folder)));
        found.dedup_by(|a, b| a.name == b.name);
        found
    }

    fn folder_for(&self, name: &str) -> Result<PathBuf> {
        if let Some(found) = self.found().into_iter().find(|found| found.name == name) {
            return Ok(found.folder);
        }
        let folder = self.user.home().join(format!("{}-{name}", self.agent.recipe().default));
        let why = if let Some(owner) = self.owner(&folder) {
            format!("holds the sign-in of {}", agents::title(owner))
        } else if files::look(&folder)?.is_some()
            && !(folder.is_dir() && files::names(&folder).is_empty())
        {
            format!("exists, and is not a folder of {}", self.agent.launch().title)
        } else {
            return Ok(folder);
        };
        let shown = self.user.shorten(&folder);
        Err(Error::invalid(format!("{} {why}. Choose another name.", shown.display())))
    }
}

/// In lower case, since some file systems can't tell `Work` from `work`.
fn checked_name(name: &str) -> Result<String> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let why = match name.trim() {
        "" => "An account needs a name, such as \"work\".".to_owned(),
        name if !name.chars().all(is_plain) => {
            "An account's name can hold only the letters a to z, digits, \"-\" and \"_\"."
                .to_owned()
        }
        name if name.len() > LONGEST_NAME => {
            format!("An account's name can have {LONGEST_NAME} characters at most.")
        }
        name => return Ok(name.to_ascii_lowercase()),
    };
    Err(Error::invalid(why))
}

pub async fn account_offers(spaces: &SpaceManager) -> Vec<AccountOffer> {
    let offer = |known: &Known| AccountOffer {
        agent: known.agent.name().to_owned(),
        title: known.agent.launch().title.to_owned(),
        found: known.found(),
    };
    Known::all(spaces).await.iter().map(offer).collect()
}

/// Returns the new profile's name. Nothing is copied from another account.
pub async fn add_account(spaces: &SpaceManager, agent: &str, name: &str) -> Result<String> {
    let (all, config) = (Known::all(spaces).await, &spaces.context.config);
    let Some(known) = all.iter().find(|known| known.agent.name() == agent) else {
        let names: Vec<_> = all.iter().map(|known| known.agent.name()).collect();
        let names = names.join(" and ");
        return Err(Error::invalid(format!("Only {names} take more accounts, not \"{agent}\".")));
    };
    config.load().problem.map_or(Ok(()), |problem| Err(Error::invalid(problem)))?;
    let name = checked_name(name)?;
    let profile = format!("{agent}-{name}");
    config.check_unused(&profile)?;
    let (folder, variable) = (known.folder_for(&name)?, known.agent.recipe().variable);
    os::change::create_folder(&folder).context("Could not make the account's folder")?;
    config.add_agent(&Profile {
        name: profile.clone(),
        command: known.profiles[0].command.clone(),
        env: [(variable.to_owned(), folder.to_string_lossy().into_owned())].into(),
        home_env: Some(variable.to_owned()),
        ..Profile::default()
    })?;
    Ok(profile)
}
