//! JSON-RPC over an agent's stdio.
//!
//! Each message is handled before the next is read, so an agent that floods waits on its pipe
//! instead of filling a queue. The protocol's own SDK queues without bound.

use std::collections::{HashMap, VecDeque};
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{sleep, timeout};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};
use tokio_util::task::AbortOnDropHandle;

use crate::limits::{MB, MESSAGE_BYTES, shorten};
use crate::{Code, Error, Result};

const AUTH_REQUIRED: i64 = -32000;
const METHOD_NOT_FOUND: i64 = -32601;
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
    outgoing: mpsc::Sender<Value>,
}

impl Reply {
    pub fn send(self, result: Value) {
        send(&self.outgoing, json!({"id": self.id, "result": result}));
    }

    pub fn refuse(self) {
        let error = json!({"code": METHOD_NOT_FOUND, "message": "Method not found"});
        send(&self.outgoing, json!({"id": self.id, "error": error}));
    }
}

pub struct Wire {
    shared: Arc<Shared>,
    _tasks: [AbortOnDropHandle<()>; 3],
}

struct Shared {
    name: String,
    outgoing: mpsc::Sender<Value>,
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

impl Wire {
    /// Takes over a child whose three streams are piped.
    pub fn new(
        name: &str,
        mut child: Child,
        handle: impl Fn(Incoming) + Send + Sync + 'static,
    ) -> Result<Self> {
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(Error::failed("The agent's streams are not piped."));
        };
        let (exited, exit) = oneshot::channel();
        std::thread::spawn(move || exited.send(child.wait()));
        let (outgoing, to_write) = mpsc::channel(256);
        let shared = Arc::new(Shared {
            name: name.to_owned(),
            outgoing,
            calls: Mutex::default(),
            stderr: Mutex::default(),
            heard: watch::Sender::default(),
        });
        let stdout = ChildStdout::from_std(stdout)?;
        let stderr = ChildStderr::from_std(stderr)?;
        let (drained, stderr_drained) = oneshot::channel();
        let tasks = [
            tokio::spawn(write(ChildStdin::from_std(stdin)?, to_write)),
            tokio::spawn(shared.clone().keep_stderr(stderr, drained)),
            tokio::spawn(shared.clone().listen(stdout, exit, stderr_drained, handle)),
        ];
        Ok(Self { shared, _tasks: tasks.map(AbortOnDropHandle::new) })
    }

    pub fn notify(&self, method: &str, params: Value) {
        send(&self.shared.outgoing, json!({"method": method, "params": params}));
    }

    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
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
        send(&self.shared.outgoing, request);
        tokio::select! {
            biased;
            Ok(message) = answer => match message.error {
                None => Ok(message.result),
                Some(error) => Err(self.refusal(&error)),
            },
            error = self.ended() => Err(error),
            error = only_noise => Err(error),
        }
    }

    pub async fn call_within(&self, limit: Duration, method: &str, params: Value) -> Result<Value> {
        timeout(limit, self.call(method, params)).await.unwrap_or_else(|_| {
            let seconds = limit.as_secs();
            Err(self
                .explain(&format!("did not answer {method} within {seconds} seconds (timed out)")))
        })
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

    fn refusal(&self, error: &Value) -> Error {
        let mut said = error["message"].as_str().unwrap_or("an error with no message").to_owned();
        let data = &error["data"];
        let detail = [data, &data["message"], &data["details"]].into_iter().find_map(Value::as_str);
        if let Some(detail) = detail.filter(|detail| !said.contains(detail)) {
            said = format!("{said}: {detail}");
        }
        let (name, said) = (&self.shared.name, shorten(&said, 2000));
        if error["code"] == AUTH_REQUIRED {
            return Error::new(
                Code::NeedsSignIn,
                format!("{name} needs you to sign in. It said: {said}"),
            );
        }
        Error::failed(format!("{name} reported an error: {said}"))
    }
}

impl Shared {
    async fn listen(
        self: Arc<Self>,
        stdout: ChildStdout,
        mut exit: oneshot::Receiver<std::io::Result<std::process::ExitStatus>>,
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
    async fn read(&self, stdout: ChildStdout, handle: impl Fn(Incoming)) -> Option<String> {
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
            match serde_json::from_slice::<Message>(&line) {
                Ok(message) if message.id.is_some() || message.method.is_some() => {
                    self.heard.send_modify(|heard| heard.messages += 1);
                    self.dispatch(message, &handle);
                }
                _ if line.trim_ascii().is_empty() => {}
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

    fn dispatch(&self, mut message: Message, handle: &impl Fn(Incoming)) {
        match (message.method.take(), message.id.take()) {
            (Some(method), None) => {
                handle(Incoming::Notification { method, params: message.params })
            }
            (Some(method), Some(id)) => {
                let reply = Reply { id, outgoing: self.outgoing.clone() };
                handle(Incoming::Request { method, params: message.params, reply });
            }
            (None, id) => {
                let caller = id.and_then(|id| self.calls.lock().1.remove(&id.as_u64()?));
                if let Some(caller) = caller {
                    drop(caller.send(message));
                }
            }
        }
    }

    async fn keep_stderr(self: Arc<Self>, mut stderr: ChildStderr, _drained: oneshot::Sender<()>) {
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

/// A full queue means that the agent has stopped reading, which its callers find out by waiting.
fn send(outgoing: &mpsc::Sender<Value>, mut message: Value) {
    message["jsonrpc"] = "2.0".into();
    drop(outgoing.try_send(message));
}

async fn write(mut stdin: ChildStdin, mut messages: mpsc::Receiver<Value>) {
    while let Some(message) = messages.recv().await {
        if stdin.write_all(format!("{message}\n").as_bytes()).await.is_err() {
            return;
        }
    }
}
