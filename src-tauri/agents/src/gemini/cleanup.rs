//! At its start, it deletes that project's chats that are older than `general.sessionRetention`.

use history::{Cleanup, Source};
use home::settings::{self, Dialect};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::recipe::{RECIPE, SETTINGS, system_settings};

const RETENTION: &str = "sessionRetention";

pub fn rule(chat: &Source) -> Option<Cleanup> {
    let own = chat.folder.path.join(SETTINGS);
    let project = chat.summary.folder.as_ref().map(|it| it.join(RECIPE.inner).join(SETTINGS));
    // Each beats those after it.
    let files = [system_settings(&chat.folder.user)].into_iter().chain(project).chain([own]);
    let all: Vec<_> =
        files.filter_map(|file| settings::read_json(&file, Dialect::WithComments).ok()).collect();
    let setting = |name| all.iter().find_map(|file| file["general"][RETENTION].get(name));
    let period = |name, usual| period(setting(name).and_then(Value::as_str).unwrap_or(usual));
    let is_on = setting("enabled").and_then(Value::as_bool).unwrap_or(true);
    let least = period("minRetention", "1d").unwrap_or(SignedDuration::from_hours(24));
    // With a period that it rejects, it deletes nothing.
    period("maxAge", "30d").filter(|age| is_on && *age >= least).map(Cleanup::AfterLastMessage)
}

/// In a private home, where a kept chat must outlast any period.
pub fn switch_off(private_settings: &mut Value) {
    settings::set(private_settings, &["general", RETENTION, "enabled"], json!(false));
}

fn period(text: &str) -> Option<SignedDuration> {
    let units = [('h', 1), ('d', 24), ('w', 7 * 24), ('m', 30 * 24)];
    let hours = units.into_iter().find_map(|(unit, hours)| {
        Some(i64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * hours)
    });
    hours.filter(|hours| *hours > 0).map(SignedDuration::from_hours)
}
