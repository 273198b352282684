//! Whether one hook, plugin or MCP server is switched off, and what the user is told.

use changes::Row;
use model::AddOnKind;

use super::{Found, Switch};

#[derive(Debug, Default, PartialEq)]
pub struct Verdict {
    pub off: bool,
    pub notice: Option<String>,
}

/// Whether it is that row's recorder, or a part of it.
pub fn is_of(found: &Found, command: &str, row: &Row) -> bool {
    let is_shown = |sign: &String| command.contains(sign) || found.name.contains(sign);
    is_listed(found, command, row) || row.signs.iter().any(is_shown)
}

fn is_listed(found: &Found, command: &str, row: &Row) -> bool {
    let holds = |texts: &[String]| texts.iter().any(|text| command.contains(text));
    match found.kind {
        AddOnKind::Hook => holds(&row.hooks),
        AddOnKind::Plugin => row.plugins.contains(&found.name),
        AddOnKind::Server => holds(&row.servers),
    }
}

/// `none`: the user asked to start without any. Otherwise only what its `rows` list goes.
pub fn judge(found: &Found, rows: &[&Row], none: bool) -> Verdict {
    let command = found.command();
    let file = found.file.display();
    let stays = |notice| Verdict { off: false, notice: Some(notice) };
    if none {
        return match found.switch {
            Switch::None => stays(format!("What {file} sets up can't be switched off.")),
            _ => Verdict { off: true, notice: None },
        };
    }
    let Some(Row { title, hooks, caveat, .. }) =
        rows.iter().find(|row| is_listed(found, &command, row))
    else {
        return Verdict { off: false, notice: rows.iter().find_map(|row| row.caveat.clone()) };
    };
    let on = format!("{title} is on, and may keep this chat");
    if found.switch != Switch::Own {
        stays(format!("{on}: it can't be switched off alone in {file}. --no-hooks may stop it."))
    } else if found.kind == AddOnKind::Hook && !does_nothing_else(&command, hooks) {
        stays(format!("{on}: its hook in {file} also runs something that may be a guard."))
    } else {
        let off = || format!("{title} is switched off here, since it would keep this chat.");
        Verdict { off: true, notice: Some(caveat.clone().unwrap_or_else(off)) }
    }
}

/// Whether each command in a hook's line is the recorder, or only checks that it is installed.
fn does_nothing_else(line: &str, recorder: &[String]) -> bool {
    const SYNTAX: [&str; 10] = ["sh", "bash", "-c", "if", "!", "then", "else", "fi", "exec", ""];
    let is_harmless = |command: &str| {
        let words = command.split_whitespace().map(|word| word.trim_matches(['\'', '"']));
        match words.skip_while(|word| SYNTAX.contains(word)).collect::<Vec<_>>()[..] {
            [] | ["true"] | ["exit", "0"] | ["command", "-v", ..] => true,
            _ => recorder.iter().any(|text| command.contains(text)),
        }
    };
    !line.contains("$(")
        && !line.contains('`')
        && line.replace(">&", ">").split([';', '&', '|', '\n']).all(is_harmless)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(command: &str, switch: Switch, none: bool) -> (bool, bool) {
        let row = toml_edit::de::from_str("hooks = ['rec hooks ']").unwrap();
        let entry = json!({"command": command});
        let hook = Found::new(AddOnKind::Hook, "PreToolUse", "/s".as_ref(), switch, &entry);
        let Verdict { off, notice } = judge(&hook, &[&row], none);
        (off, notice.is_some())
    }

    #[test]
    fn a_hook_that_may_guard_something_is_never_switched_off_unasked() {
        let wrapped =
            "sh -c 'if ! command -v rec >/dev/null 2>&1; then exit 0; fi; exec rec hooks a'";
        for (command, off, told) in [
            ("rec hooks stop", true, true),
            ("/opt/rec hooks stop 2>&1 || true", true, true),
            (wrapped, true, true),
            ("guard.sh", false, false),
            ("guard.sh && rec hooks stop", false, true),
            ("rec hooks stop; exit 2", false, true),
            ("rec hooks stop\nguard.sh", false, true),
            ("tee >(guard.sh) | rec hooks stop", false, true),
            ("rec hooks $(guard.sh)", false, true),
            ("rec hooks `guard.sh`", false, true),
        ] {
            assert_eq!(verdict(command, Switch::Own, false), (off, told), "{command}");
            assert_eq!(verdict(command, Switch::Own, true), (true, false), "{command}");
        }
    }

    #[test]
    fn what_cannot_be_switched_off_is_never_said_to_be() {
        assert_eq!(verdict("rec hooks stop", Switch::Shared, false), (false, true));
        assert_eq!(verdict("rec hooks stop", Switch::Shared, true), (true, false));
        assert_eq!(verdict("guard.sh", Switch::None, true), (false, true));
    }
}
