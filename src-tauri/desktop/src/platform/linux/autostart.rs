//! Starting at login. Tauri's plugin ignores XDG_CONFIG_HOME, and breaks on a path with a space.

use std::path::PathBuf;

use gtk::glib::{self, KeyFile, KeyFileFlags};
use model::Result;
use os::change::{OnReceipt, UsersFile};
use tauri::AppHandle;

const GROUP: &str = "Desktop Entry";

/// A desktop's own settings turn an entry off by marking it.
pub fn autostarts(_: &AppHandle) -> bool {
    let entry = KeyFile::new();
    entry.load_from_file(file(), KeyFileFlags::NONE).is_ok()
        && !entry.boolean(GROUP, "Hidden").unwrap_or(false)
        && entry.boolean(GROUP, "X-GNOME-Autostart-enabled").unwrap_or(true)
}

pub fn set_autostart(_: &AppHandle, enabled: bool) -> Result<()> {
    let file = UsersFile::read(&file())?;
    if !enabled {
        if file.exists() {
            file.remove(false, OnReceipt::NotNeeded)?;
        }
        return Ok(());
    }
    let program = cli::launcher()?;
    let entry = KeyFile::new();
    entry.set_string(GROUP, "Type", "Application");
    entry.set_string(GROUP, "Name", "Sennight");
    entry.set_string(GROUP, "Icon", "sennight");
    entry.set_string(GROUP, "Exec", &format!("{} --tray", quoted(&program.to_string_lossy())));
    Ok(file.replace(entry.to_data().as_bytes(), OnReceipt::NotNeeded)?)
}

fn file() -> PathBuf {
    glib::user_config_dir().join("autostart/sennight.desktop")
}

/// One argument of an `Exec` line, by the Desktop Entry Specification.
fn quoted(argument: &str) -> String {
    let escaped = ['\\', '"', '`', '$']
        .iter()
        .fold(argument.replace('%', "%%"), |text, c| text.replace(*c, &format!("\\{c}")));
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    #[test]
    fn sennight_starts_at_login_from_a_folder_with_any_name() {
        let program = r#"/opt/my "apps"/$HOME`x`\sennight"#;
        let parsed = gtk::glib::shell_parse_argv(super::quoted(program)).unwrap();
        assert_eq!(parsed, [program]);
    }
}
