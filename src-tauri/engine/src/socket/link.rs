//! The desktop's one way to the engine: lines of JSON on a private pair of pipes.
//!
//! The pipes are in memory when the two share a process, and the desktop's stdio when they don't.
//! Whoever holds them may call in any scope, so nothing on the socket leads here.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures::future::join_all;
use model::{Error, Request, Result, SpaceId};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt, Lines};
use tokio::runtime::Handle;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

use crate::api::{Client, Engine, Scope, Window, WindowRequest};

/// A desktop that has stopped reading is not waited for.
const LAST_REPLIES_PATIENCE: Duration = Duration::from_secs(1);

type Outcome = Result<Box<RawValue>>;
type Calls = HashMap<u64, oneshot::Sender<Outcome>>;

#[derive(Serialize, Deserialize)]
enum ToEngine {
    Call { id: u64, caller: u64, scope: Scope, request: Request },
    Leave { caller: u64 },
    Shown { id: u64, outcome: Result<()> },
}

#[derive(Serialize, Deserialize)]
enum ToDesktop {
    Reply { id: u64, outcome: Outcome },
    Show(Wanted),
}

/// A window that the engine asks for. Answer with [`Link::shown`].
#[derive(Serialize, Deserialize)]
pub struct Wanted {
    id: u64,
    pub window: Window,
    /// The launcher's permission to take the focus.
    pub token: Option<String>,
}

/// The engine's end. It serves one desktop until either of them ends.
pub async fn serve(
    engine: &Engine,
    (input, output): (impl AsyncBufRead + Unpin, impl AsyncWrite + Unpin + Send + 'static),
    first: WindowRequest,
    requests: &mut UnboundedReceiver<WindowRequest>,
) {
    let (outbox, messages) = unbounded_channel();
    let writing = AbortOnDropHandle::new(tokio::spawn(write_each(messages, output)));
    let (callers, asked, spaces) = Default::default();
    let mut desktop = Served { engine, outbox, callers, asked, last_asked: 0, spaces };
    desktop.ask(first);
    let mut lines = input.lines();
    let mut stopped = std::pin::pin!(engine.stopped());
    loop {
        tokio::select! {
            message = next(&mut lines) => match message {
                Some(message) => desktop.handle(message),
                None => return desktop.clear_up().await,
            },
            Some(request) = requests.recv() => desktop.ask(request),
            () = &mut stopped => break,
        }
    }
    drop(desktop);
    drop(tokio::time::timeout(LAST_REPLIES_PATIENCE, writing).await);
}

/// What the engine holds for a desktop.
struct Served<'a> {
    engine: &'a Engine,
    outbox: UnboundedSender<ToDesktop>,
    callers: HashMap<u64, Arc<Client>>,
    asked: HashMap<u64, oneshot::Sender<Result<()>>>,
    last_asked: u64,
    /// The open spaces that it was asked to show.
    spaces: Vec<SpaceId>,
}

impl Served<'_> {
    fn ask(&mut self, WindowRequest { window, display, done }: WindowRequest) {
        if let Window::Incognito { space, .. } = window {
            self.spaces.retain(|space| self.engine.space_is_open(*space));
            self.spaces.push(space);
        }
        let token = ["XDG_ACTIVATION_TOKEN", "DESKTOP_STARTUP_ID"]
            .iter()
            .find_map(|name| display.get(*name).cloned());
        self.last_asked += 1;
        self.asked.insert(self.last_asked, done);
        drop(self.outbox.send(ToDesktop::Show(Wanted { id: self.last_asked, window, token })));
    }

    fn handle(&mut self, message: ToEngine) {
        match message {
            ToEngine::Call { id, caller, scope, request } => {
                let new = || Arc::new(self.engine.client(scope));
                let client = self.callers.entry(caller).or_insert_with(new).clone();
                let outbox = self.outbox.clone();
                self.engine.replies.spawn(async move {
                    let outcome = async { Ok(to_raw_value(&client.call(request).await?)?) }.await;
                    drop(outbox.send(ToDesktop::Reply { id, outcome }));
                });
            }
            ToEngine::Leave { caller } => {
                self.callers.remove(&caller).inspect(|client| client.stop_waiting());
            }
            ToEngine::Shown { id, outcome } => {
                // Nobody waits for the window that a launch opens.
                if let Some(Err(Err(error))) = self.asked.remove(&id).map(|done| done.send(outcome))
                {
                    tracing::warn!("{error}");
                }
            }
        }
    }

    /// The desktop has died, and its incognito windows with it.
    async fn clear_up(self) {
        self.callers.values().for_each(|client| client.stop_waiting());
        self.engine.retention.lose_desktop();
        for done in self.asked.into_values() {
            drop(done.send(Err(Error::failed("The desktop ended before the window opened."))));
        }
        let shell = self.engine.client(Scope::Shell);
        let open = self.spaces.iter().filter(|space| self.engine.space_is_open(**space));
        let purge = |id: &SpaceId| Request::WorkspacePurge { workspace_id: id.to_string() };
        // A purge that fails is listed and retried, like any other.
        join_all(open.map(|space| shell.call(purge(space)))).await;
    }
}

/// The desktop's end.
#[derive(Clone)]
pub struct Link {
    outbox: UnboundedSender<ToEngine>,
    /// The calls that await an answer. `None` once the engine has gone.
    waiting: Arc<Mutex<Option<Calls>>>,
    ids: Arc<AtomicU64>,
}

impl Link {
    /// Also gives the windows that the engine asks for, which end when the engine does.
    pub fn open(
        runtime: &Handle,
        input: impl AsyncBufRead + Unpin + Send + 'static,
        output: impl AsyncWrite + Unpin + Send + 'static,
    ) -> (Self, UnboundedReceiver<Wanted>) {
        let (outbox, messages) = unbounded_channel();
        let (show, wanted) = unbounded_channel();
        let waiting = Arc::new(Mutex::new(Some(HashMap::new())));
        let link = Self { outbox, waiting: waiting.clone(), ids: Arc::default() };
        runtime.spawn(write_each(messages, output));
        runtime.spawn(async move {
            let mut lines = input.lines();
            while let Some(message) = next(&mut lines).await {
                match message {
                    ToDesktop::Show(window) => drop(show.send(window)),
                    ToDesktop::Reply { id, outcome } => {
                        let call = waiting.lock().as_mut().and_then(|calls| calls.remove(&id));
                        drop(call.map(|call| call.send(outcome)));
                    }
                }
            }
            waiting.lock().take();
        });
        (link, wanted)
    }

    pub fn caller(&self, scope: Scope) -> Caller {
        Caller { link: self.clone(), id: self.new_id(), scope }
    }

    pub fn shown(&self, wanted: &Wanted, outcome: Result<()>) {
        drop(self.outbox.send(ToEngine::Shown { id: wanted.id, outcome }));
    }

    fn new_id(&self) -> u64 {
        self.ids.fetch_add(1, Ordering::Relaxed)
    }
}

/// The shell or one page. Its scope is fixed, and its subscription ends when it is dropped.
pub struct Caller {
    link: Link,
    id: u64,
    scope: Scope,
}

impl Caller {
    pub async fn call<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        Ok(serde_json::from_str(self.call_for_json(request).await?.get())?)
    }

    pub async fn call_for_json(&self, request: Request) -> Result<Box<RawValue>> {
        let gone = || Error::not_found("Sennight has quit.");
        let (id, (answer, outcome)) = (self.link.new_id(), oneshot::channel());
        self.link.waiting.lock().as_mut().ok_or_else(gone)?.insert(id, answer);
        let call = ToEngine::Call { id, caller: self.id, scope: self.scope, request };
        self.link.outbox.send(call).map_err(|_| gone())?;
        outcome.await.map_err(|_| gone())?
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        drop(self.link.outbox.send(ToEngine::Leave { caller: self.id }));
    }
}

/// `None` once the other end has gone, or says something that we can't follow.
async fn next<T: DeserializeOwned>(lines: &mut Lines<impl AsyncBufRead + Unpin>) -> Option<T> {
    let line = lines.next_line().await.ok()??;
    // The parser's own error may quote a chat.
    let unreadable = |_: &_| tracing::warn!("the desktop and the engine misunderstood each other");
    serde_json::from_str(&line).inspect_err(unreadable).ok()
}

async fn write_each(
    mut messages: UnboundedReceiver<impl Serialize>,
    mut output: impl AsyncWrite + Unpin,
) -> Result<()> {
    while let Some(message) = messages.recv().await {
        output.write_all((serde_json::to_string(&message)? + "\n").as_bytes()).await?;
        output.flush().await?;
    }
    Ok(())
}
