//! Qwen Code's private home.

use std::path::{Path, PathBuf};

use home::Share::{Credentials, Instructions, Link};
use home::add_ons::remove_hooks;
use home::settings::{self, Dialect};
use home::{Builder, Keys, Local, Recipe, Share, Strays};
use model::{AddOnKind, Error, Result};
use os::environment::Environment;
use os::{System, files};
use serde_json::{Value, json};

use super::add_ons;
use crate::common;

/// Moves most of its records out of its own folder, and beats any setting that does.
pub const RUNTIME: &str = "QWEN_RUNTIME_DIR";
pub const SETTINGS: &str = "settings.json";
const TRUST: &str = "trustedFolders.json";
const SYSTEM_SETTINGS: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
const SYSTEM_DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
const MEMORY: &str = "QWEN_CODE_MEMORY_BASE_DIR";
const TELEMETRY: &str = "QWEN_TELEMETRY_OUTFILE";
/// Each would write to the project, in the background, what it has learnt from a chat.
const PROJECT_MEMORY: [&str; 2] = ["QWEN_CODE_MEMORY_LOCAL", "QWEN_CODE_MEMORY_TEAM"];
/// `/auth` saves the key and its provider in the settings, and then selects one of its models.
const SIGN_IN: [&str; 3] = ["/env", "/modelProviders", "/providerMetadata"];
const SELECTION: [&str; 3] = ["/security/auth", "/model/name", "/model/baseUrl"];

pub const RECIPE: Recipe = Recipe {
    name: "qwen",
    variable: "QWEN_HOME",
    default: ".qwen",
    name_in_home: "qwen",
    programs: &["qwen", "qwen-code"],
    shares: &[
        ("oauth_creds.json", Credentials),
        ("mcp-oauth-tokens.json", Credentials),
        ("mcp-oauth-tokens-v2.json", Credentials),
        ("extension-secrets-v1.json", Credentials),
        (".env", Link),
        ("*.md", Instructions),
        ("installation_id", Share::FILE),
        ("mcpApprovals.json", Share::FILE),
        (TRUST, Share::FILE),
        ("extensions/extension-enablement.json", Share::FILE),
        ("extension-store/state.json", Share::FILE),
        ("agents", Share::TREE),
        ("commands", Share::TREE),
        ("locales", Share::TREE),
        ("memories", Share::TREE),
        ("output-styles", Share::TREE),
        ("rules", Share::TREE),
        ("workflows", Share::TREE),
        ("skills", Share::Skills),
        ("bin", Link),
        // The version that it has updated itself to.
        ("updates", Link),
    ],
    escapes: &[RUNTIME, MEMORY, TELEMETRY],
    markers: &["QWEN_CODE", "QWEN_CODE_NO_RELAUNCH", "QWEN_CODE_SESSION_ID"],
    settings: Some(SETTINGS),
    hooks: &["hooks"],
    add_ons: add_ons::find,
    furnish,
    strays: Strays { trees: &["projects"], depth: 3, folder_prefixes: &[""], ..Strays::NONE },
    ..Recipe::BLANK
};

/// The name of a project's folder under `projects/`.
pub fn slug(project: &Path) -> String {
    slug_on(System::THIS, project)
}

fn slug_on(system: System, project: &Path) -> String {
    let slug = common::slug(project);
    if system == System::Windows { slug.to_lowercase() } else { slug }
}

fn furnish(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    refuse_if_moved_by_a_file(builder, real)?;
    // Even if they are unset, since a `.env` file or a setting could set them.
    [RUNTIME, MEMORY].iter().for_each(|name| builder.redirect(name, ours));
    PROJECT_MEMORY.iter().for_each(|name| builder.redirect(name, "0"));
    for folder in [real.join("extensions"), builder.user.home().join(".agents")] {
        builder.sources.tree(&folder, &[]);
    }
    // One at a time, since it writes beside them at each start.
    for name in files::names(&real.join("extensions")) {
        let extension = Path::new("extensions").join(name);
        let mut off = builder.plan.add_ons.off(RECIPE.name, AddOnKind::Plugin);
        if real.join(&extension).is_dir() && !off.any(|it| it.file == real.join(&extension)) {
            builder.link(&real.join(&extension), &ours.join(&extension))?;
        }
    }
    if let Some(scratch) = builder.scratch()
        && let Ok(mut folders) = settings::read_json(&real.join(TRUST), Dialect::WithComments)
    {
        folders[scratch] = json!("TRUST_FOLDER");
        builder.write_settings(&real.join(TRUST), &ours.join(TRUST), &folders, &[])?;
    }
    copy_memory(builder, real, ours)?;
    copy_settings(builder, real, ours)
}

/// `real` is then not its folder, and a space would go without the user's rules.
fn refuse_if_moved_by_a_file(builder: &Builder, real: &Path) -> Result<()> {
    let name = RECIPE.variable;
    if builder.user.get(name).is_some() {
        return Ok(());
    }
    let sets_it = |line: &str| {
        let key = line.split(['=', ':']).next().unwrap_or_default();
        key.split_whitespace().skip_while(|word| *word == "export").eq([name])
    };
    for file in [real.join(".env"), real.with_file_name(".env")] {
        if settings::read_text(&file).unwrap_or_default().lines().any(sets_it) {
            return Err(Error::invalid(format!(
                "{} sets {name}. Export it in your shell too, so that Sennight finds your settings.",
                file.display()
            )));
        }
    }
    Ok(())
}

fn copy_settings(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let file = real.join(SETTINGS);
    let mut own = settings::read_json(&file, Dialect::WithComments)?;
    if !builder.plan.add_ons.none {
        remove_hooks(own.get_mut("hooks"), builder.plan.add_ons.off(RECIPE.name, AddOnKind::Hook));
    }
    let system = overrule_settings(builder, ours)?;
    // Set for a user who has no such file, it would take the place of their collector.
    let has_file = |settings: &Value| {
        !(settings["telemetry"]["outfile"].is_null() && settings["env"][TELEMETRY].is_null())
    };
    let variables = settings::read_text(&real.join(".env")).unwrap_or_default();
    if has_file(&own) || has_file(&system) || variables.contains(TELEMETRY) {
        builder.redirect(TELEMETRY, ours.join("telemetry.log"));
    }
    // `/model` changes the selection too, and must not replace the user's own.
    let is_first = own.pointer("/security/auth/selectedType").is_none();
    let handed_back = [&SIGN_IN[..], if is_first { &SELECTION } else { &[] }].concat();
    let passing = [
        &SIGN_IN[..],
        &SELECTION,
        &["/$version", "/permissions/allow", "/ide", "/ui/feedbackLastShownTimestamp"],
        &["/ui/autoModeAcknowledged"],
    ]
    .concat();
    builder.notes.add_settings(&ours.join(SETTINGS), &file, &own, Keys::all_but(&passing));
    builder.write_settings(&file, &ours.join(SETTINGS), &own, &handed_back)
}

/// A project's memory is named after its working folder, or after the repository above that.
fn copy_memory(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    let moved = builder.user.get(MEMORY).or(builder.user.get(RUNTIME));
    let projects = moved.map_or(real.into(), |moved| builder.user.expand(moved)).join("projects");
    let work = files::real(builder.plan.work).unwrap_or_else(|_| builder.plan.work.into());
    for name in files::names(&projects) {
        if builder.any_project || work.ancestors().any(|folder| name == *slug(folder)) {
            let memory = Path::new(&name).join("memory");
            builder.copy(&projects.join(&memory), &ours.join("projects").join(&memory), 4)?;
        }
    }
    Ok(())
}

pub fn system_settings(user: &Environment) -> PathBuf {
    let usual = match std::env::consts::OS {
        "macos" => "/Library/Application Support/QwenCode/settings.json",
        "windows" => r"C:\ProgramData\qwen-code\settings.json",
        _ => "/etc/qwen-code/settings.json",
    };
    user.folder(SYSTEM_SETTINGS, usual)
}

/// Adds to a copy of the system's settings, which beat both the user's and the project's.
fn overrule_settings(builder: &mut Builder, ours: &Path) -> Result<Value> {
    let (file, private) = (system_settings(&builder.user), ours.join("system.json"));
    builder.sources.tree(files::parent(&file), &[]);
    let mut system = settings::read_json(&file, Dialect::WithComments)?;
    settings::set(&mut system, &["general", "enableAutoUpdate"], json!(false));
    settings::set(&mut system, &["model", "enableOpenAILogging"], json!(false));
    settings::set(&mut system, &["memory", "enableAutoSkill"], json!(false));
    settings::set(&mut system, &["plansDirectory"], json!(""));
    if builder.plan.incognito && system["privacy"]["usageStatisticsEnabled"] != true {
        builder.redirect("QWEN_USAGE_STATISTICS_ENABLED", "0");
    }
    // Its address and key are in the variables that every local home has.
    if let Some(Local { model, tokens, .. }) = builder.plan.local {
        settings::set(&mut system, &["security", "auth", "selectedType"], json!("openai"));
        settings::set(&mut system, &["model", "name"], json!(model.name));
        let context = ["model", "generationConfig", "contextWindowSize"];
        settings::set(&mut system, &context, json!(tokens));
        settings::set(&mut system, &["privacy", "usageStatisticsEnabled"], json!(false));
    }
    add_ons::switch_off(builder.plan.add_ons, &mut system);
    // They are looked for beside the system's settings.
    if builder.user.get(SYSTEM_DEFAULTS).is_none() {
        builder.redirect(SYSTEM_DEFAULTS, file.with_file_name("system-defaults.json"));
    }
    builder.redirect(SYSTEM_SETTINGS, &private);
    builder.write_settings(&file, &private, &system, &[]).map(|()| system)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_projects_folder_is_named_in_lower_case_on_windows_alone() {
        let project = files::plain(r"\\?\C:\Users\Me\app".into());
        assert_eq!(slug_on(System::Windows, &project), "c--users-me-app");
        assert_eq!(slug_on(System::MacOs, "/Users/Me/app".as_ref()), "-Users-Me-app");
    }
}
