//! The two global shortcuts, kept in step with the settings.

use model::{Error, Result, Settings};
use tauri::async_runtime::JoinHandle;
use tauri_plugin_global_shortcut::{Modifiers, Shortcut};

use super::platform;
use super::protocol::WindowCommand;
use super::shell::{Action, Bound, Shell};

const INSTEAD: &str = "In your desktop's keyboard settings you can bind `sennight` for the \
                       quick-chat window, and `sennight incognito` for an incognito one.";

const ACTIONS: [Action; 2] = [Action::Summon, Action::NewIncognito];

#[derive(Default)]
pub struct Shortcuts {
    applied: [String; 2],
    /// A portal's shortcuts last as long as this does.
    task: Option<JoinHandle<()>>,
}

impl Shortcuts {
    pub fn apply(&mut self, shell: &Shell, settings: &Settings) {
        let wanted = [settings.quick_shortcut.clone(), settings.incognito_shortcut.clone()];
        if wanted == self.applied {
            return;
        }
        self.applied = wanted.clone();
        self.task.take().inspect(JoinHandle::abort);
        let shell = shell.clone();
        self.task = Some(tauri::async_runtime::spawn(async move {
            if let Err(error) = bind(&shell, wanted).await {
                announce(&shell, None, &[error.message]);
            }
        }));
    }
}

async fn bind(shell: &Shell, wanted: [String; 2]) -> Result<()> {
    #[cfg(target_os = "linux")]
    if !shell.on_main(|_| Ok(platform::is_on_x11())).await? {
        return ask_portal(shell, wanted).await;
    }
    let grab = move |shell: &Shell| {
        platform::reset_shortcuts(shell)?;
        let ([quick, _], problems) =
            for_each(&wanted, |shortcut, action| platform::bind_shortcut(shell, shortcut, action));
        announce(shell, quick.map(|()| wanted[0].trim().to_owned()), &problems);
        Ok(())
    };
    shell.on_main(grab).await
}

#[cfg(target_os = "linux")]
async fn ask_portal(shell: &Shell, wanted: [String; 2]) -> Result<()> {
    use model::Context;

    use crate::{app_windows, portal};

    let spell = move |_: &Shell| Ok(for_each(&wanted, |keys, _| platform::portal_trigger(keys)));
    let (triggers, problems) = shell.on_main(spell).await?;
    announce(shell, None, &problems);
    let names = [("quick", "Sennight: quick chat"), ("incognito", "Sennight: incognito window")];
    let wanted: Vec<_> = (triggers.into_iter().zip(names))
        .filter_map(|(trigger, (name, description))| {
            // A desktop remembers the keys of an id, and would ignore a change in our settings.
            trigger.map(|trigger| portal::Wanted {
                id: format!("{name} {trigger}"),
                description,
                trigger,
            })
        })
        .collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let is_quick = |id: &str| id.starts_with("quick ");
    let bound = |keys: std::collections::HashMap<String, String>| {
        let quick = wanted.iter().find(|it| is_quick(&it.id)).and_then(|it| keys.get(&it.id));
        announce(shell, quick.cloned(), &problems);
    };
    let pressed = |id: &str, token| {
        let owned = shell.clone();
        match is_quick(id) {
            true => shell.spawn(async move { app_windows::summon(&owned, token).await }),
            false => shell.perform(Action::NewIncognito),
        }
    };
    let served = portal::serve(&wanted, bound, pressed).await;
    served.context("This desktop's portal did not set the global shortcuts").map_err(|mut error| {
        error.message.push('.');
        error
    })
}

fn announce(shell: &Shell, quick: Option<String>, problems: &[String]) {
    let problem = (!problems.is_empty()).then(|| format!("{} {INSTEAD}", problems.join(" ")));
    if let Some(problem) = &problem {
        tracing::info!("{problem}");
    }
    shell.shortcuts.send_replace(Bound { quick, problem });
    shell.pages.tell_all(&WindowCommand::InfoChanged);
}

/// Also returns what went wrong. A shortcut that fails does not stop the other.
fn for_each<T>(
    wanted: &[String; 2],
    take: impl Fn(Shortcut, Action) -> Result<T>,
) -> ([Option<T>; 2], Vec<String>) {
    let (mut seen, mut problems) = (None, Vec::new());
    let taken = [0, 1].map(|index| {
        let text = Some(wanted[index].trim()).filter(|text| !text.is_empty())?;
        let taken = parse(text).and_then(|shortcut| match seen.replace(shortcut) {
            Some(other) if other == shortcut => Err(Error::invalid("both shortcuts are set to it")),
            _ => take(shortcut, ACTIONS[index].clone()),
        });
        taken
            .map_err(|why| problems.push(format!("The shortcut {text} does not work: {why}.")))
            .ok()
    });
    (taken, problems)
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
