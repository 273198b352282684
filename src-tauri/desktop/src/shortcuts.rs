//! The two global shortcuts, kept in step with the settings.

use model::{Error, Result, Settings};
use tauri_plugin_global_shortcut::{Modifiers, Shortcut};

use super::platform;
use super::protocol::WindowCommand;
use super::shell::{Action, Shell};

const INSTEAD: &str = "In your desktop's keyboard settings you can bind `sennight` for the \
                       quick-chat window, and `sennight incognito` for an incognito one.";

#[derive(Default)]
pub struct Shortcuts {
    applied: [String; 2],
}

impl Shortcuts {
    pub async fn apply(&mut self, shell: &Shell, settings: &Settings) {
        let wanted = [settings.quick_shortcut.clone(), settings.incognito_shortcut.clone()];
        if wanted == self.applied {
            return;
        }
        self.applied = wanted.clone();
        let problems = shell.on_main(move |shell| bind_all(shell, &wanted)).await;
        let problems = problems.unwrap_or_else(|error| vec![error.message]);
        let problem = (!problems.is_empty()).then(|| format!("{} {INSTEAD}", problems.join(" ")));
        if let Some(problem) = &problem {
            tracing::info!("{problem}");
        }
        shell.shortcut_problem.send_replace(problem);
        shell.pages.tell_all(&WindowCommand::InfoChanged);
    }
}

/// Returns what went wrong with each shortcut. One that fails does not stop the other.
fn bind_all(shell: &Shell, wanted: &[String; 2]) -> Result<Vec<String>> {
    platform::reset_shortcuts(shell)?;
    let mut bound = Vec::new();
    let mut bind = |text: &str, action| {
        let shortcut = parse(text)?;
        if bound.contains(&shortcut) {
            return Err(Error::invalid("both shortcuts are set to it"));
        }
        bound.push(shortcut);
        platform::bind_shortcut(shell, shortcut, action)
    };
    let problems = wanted
        .iter()
        .zip([Action::Open, Action::NewIncognito])
        .filter(|(text, _)| !text.trim().is_empty())
        .filter_map(|(text, action)| {
            let error = bind(text, action).err()?;
            Some(format!("The shortcut {text} does not work: {error}."))
        });
    Ok(problems.collect())
}

fn parse(text: &str) -> Result<Shortcut> {
    let shortcut: Shortcut = text
        .trim()
        .parse()
        .map_err(|_| Error::invalid("write it as modifiers and one key, like Ctrl+Alt+Space"))?;
    let is_function_key = shortcut.key.to_string().trim_start_matches('F').parse::<u8>().is_ok();
    // A global "A" or "Shift+A" would take that letter from every other program.
    if (shortcut.mods - Modifiers::SHIFT).is_empty() && !is_function_key {
        return Err(Error::invalid("it needs Ctrl, Alt or Super"));
    }
    Ok(shortcut)
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn a_shortcut_is_read_as_people_write_it_and_never_takes_a_typing_key() {
        assert_eq!(parse(" ctrl + alt + SPACE ").unwrap(), parse("Alt+Control+Space").unwrap());
        assert!(parse("F9").is_ok());
        for bad in ["F", "Shift+A", "Space", "Ctrl+", "Ctrl+Nonsense"] {
            assert!(parse(bad).is_err(), "{bad}");
        }
    }
}
