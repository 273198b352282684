//! Signs in through an agent's own ACP method.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use acp::{Ask, Listener, Responder, Update};
use home::Profile;
use model::{Answer, Error, Link, Result, SpaceId, Terminal};
use os::processes;
use tokio::sync::watch;

use super::check;
use crate::locate::Located;
use crate::manager::SpaceManager;
use crate::roster::Roster;
use crate::running;

/// Runs with the user's real home, so that the login outlives every space, and outside them all,
/// since the browser that it may open is not ours to end. `viewer` is the incognito space, if
/// any, whose window will show the terminal.
pub async fn sign_in(
    spaces: &Arc<SpaceManager>,
    name: &str,
    method: &str,
    viewer: Option<SpaceId>,
) -> Result<Option<Terminal>> {
    let profile = spaces.context.config.profile(name)?;
    let Located { program, mut user } = spaces.roster.locate_outside(&profile).await?;
    let (asked, mut links) = watch::channel(None);
    // It exits when dropped, as its input closes.
    let agent = running::spawn(
        &profile,
        running::command(&profile, &program, &user, &user.home()),
        processes::Mark::OUTSIDE,
        Arc::new(Links(asked)),
    )?;
    agent.initialize().await?;
    let found = agent.sign_in_methods(&user).into_iter().find(|one| one.choice.value == method);
    let found = found.ok_or_else(|| {
        Error::invalid(format!(
            "Sennight can't sign in to {} with \"{method}\". Use the agent's own command.",
            agents::title(&profile)
        ))
    })?;
    let Some(terminal) = found.terminal else {
        let mut shown = ShownLink { roster: &spaces.roster, profile: &profile, link: None };
        let show_links = async {
            while links.changed().await.is_ok() {
                shown.replace(links.borrow_and_update().clone());
            }
            std::future::pending().await
        };
        tokio::select! {
            signed_in = agent.sign_in(method) => signed_in?,
            () = show_links => {}
        }
        drop((agent, shown));
        return check(spaces, name, None).await.map(|_| None);
    };
    terminal.variables.iter().for_each(|(name, value)| user.set(name, value));
    let mut command = vec![OsString::from(&program)];
    match terminal.program {
        None => command.extend(profile.command[1..].iter().map(Into::into)),
        // The agent's own program need not be on the PATH.
        Some(named) if Path::new(&named).file_name() == program.file_stem() => {}
        Some(named) => command = vec![named.into()],
    }
    command.extend(terminal.arguments.into_iter().map(Into::into));
    let command = os::shims::words(&command, &user, &user.home());
    spaces.terminals.open_for_sign_in(viewer, &command, user).map(Some)
}

struct Links(watch::Sender<Option<Link>>);

impl Listener for Links {
    fn update(self: &Arc<Self>, _: Update) {}

    /// The user chose this sign-in, and its page opens only if they press the link.
    fn ask(self: &Arc<Self>, ask: Ask, responder: Responder) {
        if let Ask::Link(link) = ask {
            self.0.send_replace(Some(link));
            responder.answer(Answer::Accept);
        }
    }
}

/// A link that windows show beside the agent, until this is dropped.
struct ShownLink<'a> {
    roster: &'a Roster,
    profile: &'a Profile,
    link: Option<Link>,
}

impl ShownLink<'_> {
    fn replace(&mut self, new: Option<Link>) {
        let old = std::mem::replace(&mut self.link, new.clone());
        self.roster.replace_link(self.profile, old, new);
    }
}

impl Drop for ShownLink<'_> {
    fn drop(&mut self) {
        self.replace(None);
    }
}
