//! Claude Code's reports to Anthropic. An organisation's own collector has another switch, and its
//! managed settings beat these variables.

use home::{Builder, settings};
use serde_json::Value;

const VARIABLES: [&str; 3] = [
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    // The first also stops it fetching feature flags. With this, it goes by those it last fetched.
    "CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF",
];

/// `value` is the private copy of the user's settings, whose `env` would beat ours.
pub fn switch_off(builder: &mut Builder, value: &mut Value) {
    if builder.plan.incognito {
        settings::remove(value, "/env", &VARIABLES);
        VARIABLES.iter().for_each(|name| builder.redirect(name, "1"));
    }
}
