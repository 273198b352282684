//! Terminal tabs in incognito windows, and the terminal that an agent's sign-in may need.

mod pty;
mod scrollback;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use model::{Error, Receipt, Result, SpaceId, Terminal, TerminalId, TerminalOutput};
use os::environment::Environment;
use os::processes::Grace;
use parking_lot::Mutex;
use portable_pty::PtySize;
use pty::Pty;
use tokio::task::spawn_blocking;

use crate::seat::{self, Seat, Seated};

#[derive(Default)]
pub struct Terminals(Mutex<Vec<Arc<OpenTerminal>>>);

pub struct OpenTerminal {
    id: TerminalId,
    /// The incognito space whose window shows it. `None` is the main window.
    pub viewer: Option<SpaceId>,
    pty: Pty,
    no_layer: bool,
    /// A sign-in has none: it uses the user's real home.
    shell: Mutex<Option<Seated>>,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { cols: cols.max(1), rows: rows.max(1), ..PtySize::default() }
}

impl Terminals {
    /// Starts the user's shell in its seat.
    pub fn open(&self, seated: Seated, cols: u16, rows: u16) -> Result<Terminal> {
        let Seated { seat, home, command, .. } = &seated;
        let (env, size) = (home.env.clone(), size(cols, rows));
        let pty = Pty::open(command, env, &seat.work(), Some(&seated), size)?;
        for notice in &home.notices {
            pty.output.write(
                format!("sennight: {}\r\n", notice.replace(char::is_control, " ")).as_bytes(),
            );
        }
        Ok(self.add(Some(seat.space.id), pty, Some(seated)))
    }

    pub fn open_for_sign_in(
        &self,
        viewer: Option<SpaceId>,
        command: &[OsString],
        user: Environment,
    ) -> Result<Terminal> {
        let folder = user.home();
        Ok(self.add(viewer, Pty::open(command, user, &folder, None, size(80, 24))?, None))
    }

    fn add(&self, viewer: Option<SpaceId>, pty: Pty, shell: Option<Seated>) -> Terminal {
        let id = TerminalId::new_v4();
        let no_layer = shell.as_ref().is_none_or(|seated| seated.layer.is_none());
        let shell = Mutex::new(shell);
        self.0.lock().push(Arc::new(OpenTerminal { id, viewer, pty, no_layer, shell }));
        Terminal { id, busy: false, no_layer }
    }

    /// The space's terminal tabs, oldest first.
    pub fn list(&self, space: SpaceId) -> Vec<Terminal> {
        let all = self.0.lock();
        let tabs =
            all.iter().filter(|open| open.viewer == Some(space) && open.shell.lock().is_some());
        tabs.map(|open| Terminal { id: open.id, busy: open.is_busy(), no_layer: open.no_layer })
            .collect()
    }

    pub fn get(
        &self,
        id: TerminalId,
        may_see: impl Fn(Option<SpaceId>) -> bool,
    ) -> Result<Arc<OpenTerminal>> {
        let found =
            self.0.lock().iter().find(|open| open.id == id && may_see(open.viewer)).cloned();
        found.ok_or_else(|| Error::not_found("That terminal is closed."))
    }

    /// Returns its seat, whose private home is yet to be purged, and what was ended.
    pub async fn close(&self, terminal: &OpenTerminal) -> Option<(Seat, Receipt)> {
        self.0.lock().retain(|open| open.id != terminal.id);
        // The hang-up ends the shell's jobs before the purge could see them.
        let tools = terminal.tools();
        terminal.pty.hang_up();
        let seated = terminal.shell.lock().take()?;
        let seat = seated.seat.clone();
        let mut receipt = spawn_blocking(|| seated.leave(Grace::Full)).await.ok()?;
        receipt.ended.extend(tools);
        Some((seat, receipt))
    }

    /// Ends every terminal that one window shows.
    pub async fn close_all(
        &self,
        viewer: Option<SpaceId>,
    ) -> impl Iterator<Item = Receipt> + use<> {
        let closing: Vec<_> = self.0.lock().extract_if(.., |open| open.viewer == viewer).collect();
        let ended = futures::future::join_all(closing.iter().map(|open| self.close(open))).await;
        ended.into_iter().flatten().map(|(_, receipt)| receipt)
    }
}

impl OpenTerminal {
    pub fn is_busy(&self) -> bool {
        self.pty.is_busy()
    }

    /// The programs that would end with its shell.
    pub fn tools(&self) -> BTreeSet<String> {
        let mark = self.shell.lock().as_ref().map(|seated| seated.mark);
        seat::tools(mark)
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
}
