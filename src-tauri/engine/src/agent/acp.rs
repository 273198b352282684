//! The calls that we make to an agent, in protocol version 1.

use std::path::Path;
use std::process::Child;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::updates::{self, Ask, MODE_OPTION, MODEL_OPTION, Update, items, string};
use super::wire::{Incoming, Reply, Wire};
use crate::model::{Answer, Choice, SessionOption};
use crate::{Error, Result};

const RENEWAL: Duration = Duration::from_secs(10);
const HANDSHAKE: Duration = Duration::from_secs(45);
/// Opening a session also starts the user's MCP servers.
const SESSION: Duration = Duration::from_secs(90);
const SIGN_IN: Duration = Duration::from_secs(600);
const CLOSE: Duration = Duration::from_millis(500);

/// Both are called on the task that reads the agent, in order, and must not wait.
pub trait Listener: Send + Sync + 'static {
    fn update(&self, update: Update);
    fn ask(&self, ask: Ask, responder: Responder);
}

/// Answers one of the agent's requests. Dropped unused, it answers "cancelled".
pub struct Responder {
    reply: Option<Reply>,
    permission: bool,
}

impl Responder {
    pub fn answers(&self, request: &Value) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply.id == *request)
    }

    pub fn answer(mut self, answer: Answer) {
        let result = match answer {
            Answer::Option { option } => {
                json!({"outcome": {"outcome": "selected", "optionId": option}})
            }
            Answer::Form { values } => json!({"action": "accept", "content": values}),
            Answer::Decline if self.permission => return,
            Answer::Decline => json!({"action": "decline"}),
        };
        if let Some(reply) = self.reply.take() {
            reply.send(result);
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        match self.reply.take() {
            Some(reply) if self.permission => {
                reply.send(json!({"outcome": {"outcome": "cancelled"}}))
            }
            Some(reply) => reply.send(json!({"action": "cancel"})),
            None => {}
        }
    }
}

/// A part of a prompt.
pub enum Block {
    Text(String),
    Image { mime: String, base64: String },
    File { name: String, uri: String },
}

pub struct SignInMethod {
    pub choice: Choice,
    pub terminal: Option<TerminalSignIn>,
}

/// The further arguments and variables with which the agent signs in on a terminal.
pub struct TerminalSignIn {
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
}

pub struct Agent {
    wire: Wire,
    greeting: OnceLock<Value>,
    session: OnceLock<String>,
    /// When it was started or given a prompt, unless it has finished a turn since.
    called_on: Mutex<Option<Instant>>,
}

impl Agent {
    pub(super) fn new(title: &str, child: Child, listener: impl Listener) -> Result<Self> {
        let wire = Wire::new(title, child, move |incoming| match incoming {
            Incoming::Notification { method, params } if method == "session/update" => {
                updates::update(params).into_iter().for_each(|update| listener.update(update));
            }
            Incoming::Notification { method, mut params } if method == "$/cancel_request" => {
                let id = params.get_mut("requestId").map(Value::take);
                listener.update(Update::Withdrawn(id.unwrap_or_default()));
            }
            Incoming::Notification { .. } => {}
            Incoming::Noise(text) => listener.update(Update::Notice(text)),
            Incoming::Request { method, params, reply } => match updates::ask(&method, params) {
                Some(ask) => {
                    let permission = matches!(ask, Ask::Permission { .. });
                    listener.ask(ask, Responder { reply: Some(reply), permission });
                }
                None => reply.refuse(),
            },
        })?;
        let called_on = Mutex::new(Some(Instant::now()));
        Ok(Self { wire, greeting: OnceLock::new(), session: OnceLock::new(), called_on })
    }

    /// We offer no file or terminal service: the agent does that itself, inside the space.
    pub async fn initialize(&self) -> Result<()> {
        let params = json!({
            "protocolVersion": 1,
            "clientInfo": {"name": "sennight", "title": "Sennight", "version": env!("CARGO_PKG_VERSION")},
            "clientCapabilities": {"auth": {"terminal": true}, "elicitation": {"form": {}}},
        });
        let greeting = self.wire.call_within(HANDSHAKE, "initialize", params).await?;
        let version = &greeting["protocolVersion"];
        if version != 1 {
            return Err(self.explain(&format!("speaks version {version} of ACP, and we speak 1")));
        }
        self.greeting.get_or_init(|| greeting);
        Ok(())
    }

    fn can(&self, capability: &str) -> bool {
        let path = format!("/agentCapabilities/{capability}");
        let found = self.greeting.get().and_then(|greeting| greeting.pointer(&path));
        found.is_some_and(|value| value.is_object() || value == true)
    }

    pub fn accepts_images(&self) -> bool {
        self.can("promptCapabilities/image")
    }

    pub fn sign_in_methods(&self) -> Vec<SignInMethod> {
        let methods = self.greeting.get().into_iter().flat_map(|all| items(&all["authMethods"]));
        let read = |method: &Value| {
            let terminal = (method["type"] == "terminal").then(|| {
                let env = method["env"].as_object().into_iter().flatten();
                let env = env.filter_map(|(name, value)| Some((name.clone(), string(value)?)));
                TerminalSignIn {
                    arguments: items(&method["args"]).filter_map(string).collect(),
                    variables: env.collect(),
                }
            });
            Some(SignInMethod { choice: updates::choice(method, "id", "name")?, terminal })
        };
        methods.filter_map(read).collect()
    }

    /// Claude Code opens a session whether or not anyone is signed in, but says so if asked.
    pub async fn is_signed_out(&self) -> bool {
        self.can("auth/status")
            && self
                .wire
                .call_within(HANDSHAKE, "auth/status", json!({}))
                .await
                .is_ok_and(|status| status["state"] == "unauthenticated")
    }

    pub async fn sign_in(&self, method: &str) -> Result<()> {
        self.wire.call_within(SIGN_IN, "authenticate", json!({"methodId": method})).await.map(drop)
    }

    pub fn session(&self) -> Option<&str> {
        self.session.get().map(String::as_str)
    }

    pub async fn new_session(&self, folder: &Path) -> Result<Vec<SessionOption>> {
        let params = json!({"cwd": folder.to_string_lossy(), "mcpServers": []});
        let answer = self.wire.call_within(SESSION, "session/new", params).await?;
        let id = string(&answer["sessionId"]).ok_or_else(|| self.explain("gave no session id"))?;
        self.session.get_or_init(|| id);
        Ok(updates::options(&answer))
    }

    /// A load replays the conversation to the listener, which should ignore it.
    pub async fn reopen_session(&self, id: &str, folder: &Path) -> Result<Vec<SessionOption>> {
        let params = json!({"sessionId": id, "cwd": folder.to_string_lossy(), "mcpServers": []});
        let answer = if self.can("sessionCapabilities/resume") {
            self.wire.call_within(SESSION, "session/resume", params).await?
        } else if self.can("loadSession") {
            let answer = self.wire.call_within(SESSION, "session/load", params).await?;
            // Gemini CLI answers before its replay is over.
            let replayed = self.wire.quiet_for(Duration::from_millis(300));
            drop(tokio::time::timeout(HANDSHAKE, replayed).await);
            answer
        } else {
            return Err(Error::failed("The agent can't load sessions."));
        };
        self.session.get_or_init(|| id.to_owned());
        Ok(updates::options(&answer))
    }

    /// Returns the stop reason.
    pub async fn prompt(&self, blocks: Vec<Block>) -> Result<String> {
        let block = |block| match block {
            Block::Text(text) => json!({"type": "text", "text": text}),
            Block::Image { mime, base64 } => {
                json!({"type": "image", "mimeType": mime, "data": base64})
            }
            Block::File { name, uri } => json!({"type": "resource_link", "name": name, "uri": uri}),
        };
        let mut params = json!({"sessionId": self.session()});
        params["prompt"] = blocks.into_iter().map(block).collect();
        *self.called_on.lock() = Some(Instant::now());
        let answer = self.wire.call("session/prompt", params).await?;
        let reason = string(&answer["stopReason"]).unwrap_or_else(|| "end_turn".to_owned());
        self.called_on.lock().take_if(|_| reason != "cancelled");
        Ok(reason)
    }

    /// An agent renews an expired sign-in as it starts, or as it takes a prompt.
    pub fn may_be_renewing(&self) -> bool {
        !self.has_ended() && self.called_on.lock().is_some_and(|time| time.elapsed() < RENEWAL)
    }

    pub fn cancel(&self) {
        self.wire.notify("session/cancel", json!({"sessionId": self.session()}));
    }

    /// Returns the options as they now are, where the agent says.
    pub async fn set_option(&self, option: &str, value: &str) -> Result<Vec<SessionOption>> {
        let (method, mut params) = match option {
            MODE_OPTION => ("session/set_mode", json!({"modeId": value})),
            MODEL_OPTION => ("session/set_model", json!({"modelId": value})),
            _ => ("session/set_config_option", json!({"configId": option, "value": value})),
        };
        params["sessionId"] = self.session().into();
        Ok(updates::options(&self.wire.call_within(HANDSHAKE, method, params).await?))
    }

    /// Gives the agent a moment to put its session away. It is ended whatever it answers.
    pub async fn close_session(&self) {
        if let Some(id) = self.session().filter(|_| self.can("sessionCapabilities/close")) {
            drop(self.wire.call_within(CLOSE, "session/close", json!({"sessionId": id})).await);
        }
    }

    pub async fn ended(&self) -> Error {
        self.wire.ended().await
    }

    pub fn has_ended(&self) -> bool {
        self.wire.has_ended()
    }

    pub fn explain(&self, cause: &str) -> Error {
        self.wire.explain(cause)
    }
}
