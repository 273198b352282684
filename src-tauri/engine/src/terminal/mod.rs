//! Terminal tabs in incognito windows, and the terminal that an agent's sign-in may need.

mod pty;
mod scrollback;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use home::{
    PrivateHome, {self},
};
use model::{Error, Receipt, Result, SpaceId, Terminal, TerminalId, TerminalOutput};
use os::environment::Environment;
use os::processes::{
    Mark, {self},
};
use parking_lot::Mutex;
use portable_pty::PtySize;
use pty::Pty;
use tokio::task::spawn_blocking;

use crate::agent::Seat;
use crate::hub::Hub;
use crate::purge;

#[derive(Default)]
pub struct Terminals(Mutex<Vec<Arc<Open>>>);

pub struct Open {
    id: TerminalId,
    /// The incognito space whose window shows it. `None` is the main window.
    viewer: Option<SpaceId>,
    pty: Pty,
    /// A sign-in has none: it uses the user's real home.
    shell: Mutex<Option<(Seat, Mark, PrivateHome)>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols: cols.max(1), rows: rows.max(1), ..PtySize::default() }
}

/// Starts the user's shell in an incognito space.
pub async fn open(hub: &Arc<Hub>, space: SpaceId, cols: u16, rows: u16) -> Result<Terminal> {
    let user = hub.user.of(hub.incognito(space)?.caller.clone()).await;
    let (incognito, held) = hub.hold_incognito(space).await?;
    let hub = hub.clone();
    let task = spawn_blocking(move || {
        let (_held, space) = (held, incognito.space.clone());
        let seat = Seat { home: space.new_home(), folder: incognito.folder.clone(), space };
        let profiles = hub.config.load().config.profiles();
        let (home, command) = seat.furnish(&user, |plan| home::for_shell(plan, &profiles))?;
        let mark = seat.space.new_mark();
        let pty = Pty::open(&command, home.env.clone(), &seat.work(), mark, size(cols, rows))?;
        Ok(hub.terminals.add(Some(seat.space.id), pty, Some((seat, mark, home))))
    });
    task.await?
}

/// Closes one tab, and purges what its shell left.
pub async fn close(hub: &Hub, terminal: &Open) -> Result<Receipt> {
    let _held = match terminal.viewer {
        Some(space) => Some(hub.purges.hold(space).await),
        None => None,
    };
    hub.terminals.0.lock().retain(|open| open.id != terminal.id);
    match terminal.end().await {
        Some((seat, receipt)) => purge::home(hub, seat.home, receipt).await,
        None => Ok(Receipt::default()),
    }
}

impl Terminals {
    pub fn open_for_sign_in(
        &self,
        viewer: Option<SpaceId>,
        command: &[OsString],
        user: Environment,
    ) -> Result<Terminal> {
        let folder = user.home();
        Ok(self.add(viewer, Pty::open(command, user, &folder, Mark::OUTSIDE, size(80, 24))?, None))
    }

    fn add(
        &self,
        viewer: Option<SpaceId>,
        pty: Pty,
        shell: Option<(Seat, Mark, PrivateHome)>,
    ) -> Terminal {
        let id = TerminalId::new_v4();
        self.0.lock().push(Arc::new(Open { id, viewer, pty, shell: Mutex::new(shell) }));
        Terminal { id, busy: false }
    }

    /// The space's terminal tabs, oldest first.
    pub fn list(&self, space: SpaceId) -> Vec<Terminal> {
        let all = self.0.lock();
        let tabs =
            all.iter().filter(|open| open.viewer == Some(space) && open.shell.lock().is_some());
        tabs.map(|open| Terminal { id: open.id, busy: open.is_busy() }).collect()
    }

    pub fn get(
        &self,
        id: TerminalId,
        may_see: impl Fn(Option<SpaceId>) -> bool,
    ) -> Result<Arc<Open>> {
        let found =
            self.0.lock().iter().find(|open| open.id == id && may_see(open.viewer)).cloned();
        found.ok_or_else(|| Error::not_found("That terminal is closed."))
    }

    /// Ends the viewer's terminals, and returns the number of processes that it ended.
    pub async fn close_all(&self, viewer: Option<SpaceId>) -> usize {
        let closing: Vec<_> = self.0.lock().extract_if(.., |open| open.viewer == viewer).collect();
        let ended = futures::future::join_all(closing.iter().map(|open| open.end())).await;
        ended.into_iter().flatten().map(|(_, receipt)| receipt.processes).sum()
    }
}

impl Open {
    pub fn is_busy(&self) -> bool {
        self.pty.is_busy()
    }

    /// The programs that would end with its shell.
    pub fn tools(&self) -> BTreeSet<String> {
        let mark = self.shell.lock().as_ref().map(|(_, mark, _)| *mark);
        mark.map(processes::tools).unwrap_or_default()
    }

    pub async fn read(&self, offset: u64) -> TerminalOutput {
        let (bytes, offset, exited) = self.pty.output.read(offset).await;
        TerminalOutput { data: BASE64_STANDARD.encode(bytes), offset, exited }
    }

    pub async fn write(self: Arc<Self>, text: String) -> Result<()> {
        spawn_blocking(move || self.pty.write(&text)).await?
    }

    pub fn resize(&self, cols: u16, rows: u16) -> Result<()> {
        self.pty.resize(size(cols, rows))
    }

    async fn end(&self) -> Option<(Seat, Receipt)> {
        // The hang-up ends the shell's jobs before the purge could see them.
        let ended = self.tools();
        self.pty.hang_up();
        let (seat, mark, home) = self.shell.lock().take()?;
        let task = spawn_blocking(move || {
            let mut receipt = Receipt { ended, ..Receipt::new(seat.space.id) };
            purge::end_processes(&seat.space, mark, &mut receipt);
            drop(home);
            (seat, receipt)
        });
        task.await.ok()
    }
}
