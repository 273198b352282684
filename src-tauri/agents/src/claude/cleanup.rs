//! At its start, it deletes the transcripts that were last written over `cleanupPeriodDays` ago.

use std::path::Path;

use history::Cleanup;
use home::settings::{self, Dialect};
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::recipe::{MANAGED, SETTINGS};

const PERIOD: &str = "cleanupPeriodDays";
const USUAL_DAYS: u32 = 30;

pub fn rule(folder: &Path) -> Option<Cleanup> {
    let files = [Path::new(MANAGED).join("managed-settings.json"), folder.join(SETTINGS)];
    let days = |file| settings::read_json(file, Dialect::Json).ok()?[PERIOD].as_u64();
    let days = files.iter().find_map(|file| days(file)).unwrap_or(USUAL_DAYS.into());
    // It rejects a period of zero, and then deletes nothing.
    let days = u32::try_from(days).ok().filter(|days| *days > 0)?;
    Some(Cleanup::AfterLastWrite(SignedDuration::from_hours(24 * i64::from(days))))
}

/// In a private home, where a kept chat must outlast any period. The cleanup has no switch.
pub fn put_off(private_settings: &mut Value) {
    settings::set(private_settings, &[PERIOD], json!(36_500));
}
