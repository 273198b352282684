//! JSON-RPC over an agent's stdio.
//!
//! Each message is handled before the next is read, so an agent that floods waits on its pipe
//! instead of filling a queue. The protocol's own SDK queues without bound.
//! Nothing that we send is dropped: an agent that keeps asking and never reads is given up on.

use std::collections::{HashMap, VecDeque};
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use model::limits::{MB, MESSAGE_BYTES, shorten};
use model::{Error, Result};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use crate::line;

const AUTH_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;
const INVALID_PARAMS: i64 = -32602;
/// The memory that a reply takes, beside its id, until the agent has read it.
const REPLY_BYTES: usize = 1024;
const STDERR_BYTES: usize = 4096;
const STDERR_LINES: usize = 12;
/// A wrapper script may print a banner first, so other text alone is not yet a failure.
const NOISE_PATIENCE: Duration = Duration::from_secs(12);
/// For the last output of a process that has exited, while a descendant holds its pipes.
const DRAIN: Duration = Duration::from_millis(300);

pub enum Incoming {
    Notification {
        method: String,
        params: Value,
    },
    Request {
        method: String,
        params: Value,
        reply: Reply,
    },
    /// The first line that was not JSON-RPC, described.
    Noise(String),
}

/// The way back for one of the agent's requests.
pub struct Reply {
    pub id: Value,
    outgoing: Outgoing,
    room: OwnedSemaphorePermit,
}

impl Reply {
    pub fn send(self, result: Value) {
        send(&self.outgoing, json!({"id": self.id, "result": result}), Some(self.room));
    }

    pub fn refuse(self, method_is_known: bool) {
        let error = if method_is_known {
            json!({"code": INVALID_PARAMS, "message": "Invalid params"})
        } else {
            json!({"code": METHOD_NOT_FOUND, "message": "Method not found"})
        };
        send(&self.outgoing, json!({"id": self.id, "error": error}), Some(self.room));
    }
}

/// The error with which the agent answered a call.
pub struct Refusal {
    pub said: String,
    pub wants_sign_in: bool,
}

/// A line, with the room that it takes if it is a reply.
type Unwritten = (String, Option<OwnedSemaphorePermit>);
type Outgoing = mpsc::UnboundedSender<Unwritten>;

pub struct Wire {
    shared: Arc<Shared>,
    _tasks: [AbortOnDropHandle<()>; 3],
}

struct Shared {
    name: String,
    outgoing: Outgoing,
    /// The bytes left for replies that the agent has not read.
    room: Arc<Semaphore>,
    calls: Mutex<(u64, HashMap<u64, oneshot::Sender<Message>>)>,
    stderr: Mutex<VecDeque<u8>>,
    heard: watch::Sender<Heard>,
}

#[derive(Default)]
struct Heard {
    messages: u64,
    noises: u64,
    last_noise: String,
    /// Why nothing more will come.
    ended: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<Value>,
    method: Option<String>,
    #[serde(default)]
    params: Value,
    #[serde(default)]
    result: Value,
    error: Option<Value>,
}

/// What an agent is reached through.
pub struct Streams {
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: Reader,
    /// Its last lines go into errors.
    pub errors: Reader,
    /// Tells how its process ended.
    pub exit: Exit,
}

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Exit = oneshot::Receiver<std::io::Result<std::process::ExitStatus>>;

impl Streams {
    /// Takes over a child whose three streams are piped.
    pub fn of(mut child: Child) -> Result<Self> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::failed("The agent's streams are not piped."));
        };
        let (exited, exit) = oneshot::channel();
        std::thread::spawn(move || exited.send(child.wait()));
        Ok(Self {
            input: Box::new(ChildStdin::from_std(stdin)?),
            output: Box::new(ChildStdout::from_std(stdout)?),
            errors: Box::new(ChildStderr::from_std(stderr)?),
            exit,
        })
    }
}

impl Wire {
    pub fn new(
        name: &str,
        Streams { input, output, errors, exit }: Streams,
        handle: impl Fn(Incoming) + Send + Sync + 'static,
    ) -> Self {
        let (outgoing, to_write) = mpsc::unbounded_channel();
        let shared = Arc::new(Shared {
            name: name.to_owned(),
            outgoing,
            room: Arc::new(Semaphore::new(MESSAGE_BYTES)),
            calls: Mutex::default(),
            stderr: Mutex::default(),
            heard: watch::Sender::default(),
        });
        let (drained, stderr_drained) = oneshot::channel();
        let tasks = [
            tokio::spawn(write(input, to_write)),
            tokio::spawn(shared.clone().keep_stderr(errors, drained)),
            tokio::spawn(shared.clone().listen(output, exit, stderr_drained, handle)),
        ];
        Self { shared, _tasks: tasks.map(AbortOnDropHandle::new) }
    }

    pub fn notify(&self, method: &str, params: Value) {
        send(&self.shared.outgoing, json!({"method": method, "params": params}), None);
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Result<Value, Refusal>> {
        let (answered, answer) = oneshot::channel();
        let id = {
            let (last, pending) = &mut *self.shared.calls.lock();
            *last += 1;
            pending.insert(*last, answered);
            *last
        };
        let only_noise = self.only_noise();
        let mut request = json!({"id": id, "method": method});
        request["params"] = params;
        send(&self.shared.outgoing, request, None);
        tokio::select! {
            biased;
            Ok(message) = answer => Ok(message.error.map_or(Ok(message.result), refusal)),
            error = self.ended() => Err(error),
            error = only_noise => Err(error),
        }
    }

    /// Resolves when the agent has exited or its output can no longer be read.
    pub async fn ended(&self) -> Error {
        let mut heard = self.shared.heard.subscribe();
        let cause = heard.wait_for(|heard| heard.ended.is_some()).await.ok();
        let cause = cause.and_then(|heard| heard.ended.clone());
        self.explain(&cause.unwrap_or_default())
    }

    pub fn has_ended(&self) -> bool {
        self.shared.heard.borrow().ended.is_some()
    }

    /// Resolves once nothing has arrived for `pause`.
    pub async fn quiet_for(&self, pause: Duration) {
        let mut heard = self.shared.heard.subscribe();
        while timeout(pause, heard.changed()).await.is_ok() {}
    }

    /// Resolves if, from now, the agent prints other text and no JSON.
    fn only_noise(&self) -> impl Future<Output = Error> {
        let mut heard = self.shared.heard.subscribe();
        let (messages, noises) = {
            let now = heard.borrow();
            (now.messages, if now.messages == 0 { 0 } else { now.noises })
        };
        async move {
            drop(heard.wait_for(|now| now.noises > noises).await);
            sleep(NOISE_PATIENCE).await;
            if heard.borrow().messages > messages {
                std::future::pending::<()>().await;
            }
            // It is given up on, so that the next message goes to a new process.
            let cause = "does not answer in ACP";
            self.shared.heard.send_modify(|heard| heard.ended = Some(cause.to_owned()));
            self.explain(cause)
        }
    }

    /// The cause, with whatever else the agent has said that may tell why.
    pub fn explain(&self, cause: &str) -> Error {
        self.shared.explain(cause)
    }
}

fn refusal(error: Value) -> Result<Value, Refusal> {
    let mut said = error["message"].as_str().unwrap_or("an error with no message").to_owned();
    let data = &error["data"];
    let detail = [data, &data["message"], &data["details"]].into_iter().find_map(Value::as_str);
    if let Some(detail) = detail.filter(|detail| !said.contains(detail)) {
        said = format!("{said}: {detail}");
    }
    Err(Refusal { said: shorten(&said, 2000), wants_sign_in: error["code"] == AUTH_REQUIRED })
}

impl Shared {
    async fn listen(
        self: Arc<Self>,
        stdout: Reader,
        mut exit: Exit,
        stderr_drained: oneshot::Receiver<()>,
        handle: impl Fn(Incoming),
    ) {
        let reading = self.read(stdout, handle);
        tokio::pin!(reading);
        let (fault, status) = tokio::select! {
            fault = &mut reading => (fault, timeout(DRAIN * 3, &mut exit).await.ok()),
            status = &mut exit => (timeout(DRAIN, reading).await.ok().flatten(), Some(status)),
        };
        drop(timeout(DRAIN, stderr_drained).await);
        let cause = fault.unwrap_or_else(|| match status {
            Some(Ok(Ok(status))) => format!("exited ({status})"),
            _ => "closed its output".to_owned(),
        });
        self.heard.send_modify(|heard| heard.ended = Some(cause));
    }

    /// Returns at the end of the output, with the fault that ended it if there was one.
    async fn read(&self, stdout: Reader, handle: impl Fn(Incoming)) -> Option<String> {
        let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MESSAGE_BYTES);
        let mut lines = FramedRead::new(stdout, codec);
        loop {
            let line = match lines.next().await? {
                Ok(line) => line,
                Err(AnyDelimiterCodecError::Io(error)) => {
                    return Some(format!("could not be read: {error}"));
                }
                Err(_) => {
                    return Some(format!(
                        "sent a message past the limit of {} MB",
                        MESSAGE_BYTES / MB
                    ));
                }
            };
            let mut mended = None;
            let message = serde_json::from_slice::<Message>(&line)
                .or_else(|_| serde_json::from_str(mended.insert(line::mend(&line))));
            match message {
                Ok(message) if message.id.is_some() || message.method.is_some() => {
                    self.heard.send_modify(|heard| heard.messages += 1);
                    if self.dispatch(message, &handle).is_none() {
                        return Some("keeps asking, and does not read the answers".to_owned());
                    }
                }
                _ if mended.is_some_and(|text| text.trim().is_empty()) => {}
                _ => {
                    self.heard.send_modify(|heard| {
                        heard.noises += 1;
                        heard.last_noise = shorten(String::from_utf8_lossy(&line).trim(), 300);
                    });
                    if self.heard.borrow().noises == 1 {
                        handle(Incoming::Noise(self.explain("broke the protocol").message));
                    }
                }
            }
        }
    }

    /// `None` if there is no room for another reply.
    fn dispatch(&self, mut message: Message, handle: &impl Fn(Incoming)) -> Option<()> {
        match (message.method.take(), message.id.take()) {
            (Some(method), None) => {
                handle(Incoming::Notification { method, params: message.params })
            }
            (Some(method), Some(id)) => {
                let bytes = (id.to_string().len() + REPLY_BYTES).try_into().ok()?;
                let room = self.room.clone().try_acquire_many_owned(bytes).ok()?;
                let reply = Reply { id, outgoing: self.outgoing.clone(), room };
                handle(Incoming::Request { method, params: message.params, reply });
            }
            (None, id) => {
                let caller = id.and_then(|id| self.calls.lock().1.remove(&id.as_u64()?));
                if let Some(caller) = caller {
                    drop(caller.send(message));
                }
            }
        }
        Some(())
    }

    async fn keep_stderr(self: Arc<Self>, mut stderr: Reader, _drained: oneshot::Sender<()>) {
        let mut block = vec![0; STDERR_BYTES];
        while let Ok(read @ 1..) = stderr.read(&mut block).await {
            let mut tail = self.stderr.lock();
            tail.extend(&block[..read]);
            let excess = tail.len().saturating_sub(STDERR_BYTES);
            tail.drain(..excess);
        }
    }

    fn explain(&self, cause: &str) -> Error {
        let mut message = format!("{} {cause}.", self.name);
        let noise = self.heard.borrow().last_noise.clone();
        if !noise.is_empty() {
            message += &format!("\nIt printed something other than JSON-RPC: {noise}");
        }
        let stderr = String::from_utf8_lossy(self.stderr.lock().make_contiguous()).into_owned();
        let lines: Vec<_> = stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        if !lines.is_empty() {
            let last = &lines[lines.len().saturating_sub(STDERR_LINES)..];
            message += &format!("\nIts last error output:\n{}", last.join("\n"));
        }
        Error::failed(message)
    }
}

/// It fails only once the agent's input has closed, which its callers find out by waiting.
fn send(outgoing: &Outgoing, mut message: Value, room: Option<OwnedSemaphorePermit>) {
    message["jsonrpc"] = "2.0".into();
    drop(outgoing.send((format!("{message}\n"), room)));
}

async fn write(mut stdin: impl AsyncWrite + Unpin, mut lines: mpsc::UnboundedReceiver<Unwritten>) {
    while let Some((line, _room)) = lines.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}
