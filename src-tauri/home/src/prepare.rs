//! The three kinds of home: an agent's, a command's and a terminal's.

use std::ffi::OsString;
use std::path::Path;
use std::time::SystemTime;

use model::{Context, Error, Receipt, Result};
use os::environment::Environment;

use crate::add_ons::Found;
use crate::credentials::Renewal;
use crate::hand_back::hand_back;
use crate::local::Local;
use crate::profile::{Profile, program_name, program_of};
use crate::recipe::{Builder, Plan, Recipe};
use crate::shell::{self, in_layer, stand_ins};
use crate::sources::Sources;
use crate::watcher::Watcher;

/// What agents look for in every folder above their own, which for a scratch folder means HOME.
const READ_FROM_ABOVE: [&str; 3] = ["*.md", ".env*", ".mcp.json*"];
/// None can be reached, and a program that obeyed one would not find the model either.
const PROXIES: [&str; 6] =
    ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "all_proxy", "http_proxy", "https_proxy"];
const PREPARING: &str = "Could not prepare the private home";

/// Keep it for as long as the child runs: it hands refreshed credentials back.
pub struct PrivateHome {
    /// The child's whole environment.
    pub env: Environment,
    /// Set for an agent's own home, where we know how it renews its sign-in.
    pub renewal: Option<Renewal>,
    /// What the user should know about how the agent was started.
    pub notices: Vec<String>,
    sources: Sources,
    started: SystemTime,
    _watcher: Watcher,
}

impl PrivateHome {
    /// Whether the user's settings are still those that it was furnished from.
    pub fn is_current(&self) -> bool {
        !self.sources.changed_since(self.started)
    }
}

pub fn for_agent(plan: &Plan, profile: &Profile) -> Result<PrivateHome> {
    let prepare = || {
        let mut builder = start(plan, Some(profile))?;
        let own = plan.recipe_of(profile);
        let is_private = profile.has_recipe() || plan.layer.is_some();
        // One agent often runs another, as a tool or an MCP server.
        for recipe in plan.recipes {
            let is_own = own.is_some_and(|own| own.name == recipe.name);
            if is_own || (is_private && recipe.real_folder(&builder.user).is_dir()) {
                builder.apply(recipe)?;
            }
        }
        let home = builder.user.home();
        READ_FROM_ABOVE.iter().for_each(|pattern| builder.note_matches(&home, pattern));
        builder.apply_profile(profile)?;
        for name in own.iter().map(|recipe| recipe.name).chain([profile.program().as_str()]) {
            stand_ins::enter(&mut builder, name)?;
        }
        // With no network, there is none to wait for.
        let renewal = own.filter(|_| plan.local.is_none()).and_then(|it| builder.renewal(it));
        Result::<_>::Ok(PrivateHome { renewal, ..finish(builder)? })
    };
    prepare().context(PREPARING)
}

/// Prepares for any command, and returns the arguments to run in its place.
pub fn for_command(
    plan: &Plan,
    profiles: &[Profile],
    command: &[OsString],
) -> Result<(PrivateHome, Vec<OsString>)> {
    let prepare = || {
        let any_project =
            shell::starts_a_known_shell(command) || !is_covered(plan.recipes, profiles, command);
        let mut builder = with_every_recipe(plan, profiles, command, any_project)?;
        let command = stand_ins::enter_command(&mut builder, command)?;
        let command = shell::prepare(&mut builder, &command)?;
        Result::<_>::Ok((finish(builder)?, command))
    };
    prepare().context(PREPARING)
}

/// Prepares for a terminal tab, and returns the arguments that start the user's shell.
pub fn for_shell(plan: &Plan, profiles: &[Profile]) -> Result<(PrivateHome, Vec<OsString>)> {
    let prepare = || {
        let mut builder = with_every_recipe(plan, profiles, &[], true)?;
        let command = shell::users_shell(&builder.user);
        let command = shell::prepare(&mut builder, &command)?;
        shell::stand_in_for_shell(&mut builder);
        Result::<_>::Ok((finish(builder)?, command))
    };
    prepare().context(PREPARING)
}

fn with_every_recipe<'a>(
    plan: &'a Plan,
    profiles: &[Profile],
    command: &[OsString],
    any_project: bool,
) -> Result<Builder<'a>> {
    let mut builder = start(plan, None)?;
    builder.any_project = any_project;
    plan.recipes.iter().try_for_each(|recipe| builder.apply(recipe))?;
    for profile in profiles.iter().filter(|profile| applies_to(profile, command)) {
        builder.apply_profile(profile)?;
    }
    Ok(builder)
}

fn start<'a>(plan: &'a Plan, chat: Option<&'a Profile>) -> Result<Builder<'a>> {
    // An earlier agent in this home may have died with a fresh token.
    let mut receipt = Receipt::default();
    hand_back(plan.recipes, plan.home, &mut receipt);
    if let Some(failure) = receipt.failed.first() {
        return Err(Error::failed(format!("{}: {}", failure.path.display(), failure.reason)));
    }
    let mut user = plan.user.clone();
    shell::leave_outer_space(&mut user);
    let mut builder = Builder::new(plan, chat, user)?;
    if plan.incognito || plan.layer.is_some() {
        builder.apply_table();
        shell::enclose_multiplexer(&mut builder);
    }
    point_at_local_model(&mut builder);
    Ok(builder)
}

/// Sets what many programs go by. Each recipe sees to its own agent.
fn point_at_local_model(builder: &mut Builder) {
    let Some(Local { model, .. }) = builder.plan.local else { return };
    for name in PROXIES {
        if builder.user.get(name).is_some() {
            builder.redirect(name, "");
        }
    }
    builder.redirect("OPENAI_BASE_URL", model.url() + "/v1");
    builder.redirect("OPENAI_API_KEY", Local::KEY);
    builder.redirect("OPENAI_MODEL", &model.name);
}

fn finish(mut builder: Builder) -> Result<PrivateHome> {
    in_layer::keep_package_stores(&mut builder);
    for (name, folder) in shell::version_managers(&builder.user) {
        builder.env.redirect(name, folder);
    }
    let shared = in_layer::shared_project(&builder);
    stand_ins::write(&mut builder)?;
    builder.finish()?;
    let Builder { plan, env, notice, manifest, sources, notes, .. } = builder;
    let watcher =
        Watcher::start(plan.recipes, plan.home, manifest).context("Could not watch the sign-in")?;
    let (notices, started) = (notice.into_iter().chain(shared).collect(), notes.started);
    Ok(PrivateHome { env, renewal: None, notices, sources, started, _watcher: watcher })
}

/// The hooks, plugins and MCP servers that each agent would load in `work`.
pub fn find_add_ons(
    recipes: &[&Recipe],
    user: &Environment,
    chat: Option<&Profile>,
    work: &Path,
) -> Vec<(&'static str, Found)> {
    let mut user = user.clone();
    shell::leave_outer_space(&mut user);
    chat.iter().for_each(|chat| chat.set_variables(&mut user));
    let of = |recipe: &&Recipe| {
        let (agent, found) =
            (recipe.name, (recipe.add_ons)(&user, &recipe.real_folder(&user), work));
        found.into_iter().map(move |found| (agent, found))
    };
    recipes.iter().flat_map(of).collect()
}

/// Whether a recipe covers the program that `command` starts.
pub fn is_covered(recipes: &[&Recipe], profiles: &[Profile], command: &[OsString]) -> bool {
    let name = program_of(command);
    recipes.iter().any(|recipe| recipe.programs.contains(&name.as_str()))
        || profiles
            .iter()
            .any(|it| it.has_recipe() && (it.program() == name || it.is_started_by(command)))
}

/// What a profile adds to a built-in recipe is for its own command alone.
fn applies_to(profile: &Profile, command: &[OsString]) -> bool {
    profile.agent.is_none() || command.first().map(program_name) == Some(profile.program())
}

/// The refusal of an incognito chat. `why` there is no layer.
pub fn no_recipe(name: &str, why: &Error) -> Error {
    Error::invalid(format!(
        "No folder can be made private here ({why}), so the records of \"{name}\" would \
         outlive an incognito chat. Say in config.toml how to move them:\n\n\
         [agents.{name}]\n\
         home_env = \"MY_AGENT_HOME\"         # the variable that moves the agent's folder\n\
         share = [\"~/.my-agent/auth.json\"]  # what to link into the private one"
    ))
}
