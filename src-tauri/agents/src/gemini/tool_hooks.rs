//! Over ACP, Gemini CLI calls its tools without the user's hooks, so one that blocks a command in
//! their terminal would let it through in a chat. A module that Node loads first puts them back.

use std::path::Path;

use home::Builder;
use model::Result;
use os::files;

use super::recipe::{RECIPE, SETTINGS, system_settings};

const NODE_OPTIONS: &str = "NODE_OPTIONS";

pub fn restore(builder: &mut Builder, real: &Path, ours: &Path) -> Result<()> {
    if !may_have_any(builder, real) {
        return Ok(());
    }
    let module = ours.join("tool-hooks.mjs");
    builder.home.write(&module, include_str!("tool_hooks.mjs"))?;
    let Ok(url) = url::Url::from_file_path(&module) else { return Ok(()) };
    let own = builder.user.get(NODE_OPTIONS).unwrap_or_default().to_string_lossy();
    builder.env.redirect(NODE_OPTIONS, format!("{own} --import={url}").trim_start());
    Ok(())
}

fn may_have_any(builder: &Builder, real: &Path) -> bool {
    let system = system_settings(&builder.user);
    let settings = [real, &builder.plan.work.join(RECIPE.inner)].map(|at| at.join(SETTINGS));
    let extensions = real.join("extensions");
    let of_extensions = files::names(&extensions)
        .into_iter()
        .map(|name| extensions.join(name).join("hooks/hooks.json"));
    settings.into_iter().chain([system]).chain(of_extensions).any(|file| {
        let text = std::fs::read_to_string(file).unwrap_or_default();
        text.contains("BeforeTool") || text.contains("AfterTool")
    })
}
