//! The calls that we make to an agent, in protocol version 1.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use agent_client_protocol_schema::{ProtocolVersion, v1};
use model::{Code, Error, Result, SessionOption};
use os::environment::Environment;
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::incoming::{Listener, pass_on};
use crate::quirks::Quirks;
use crate::sign_in::{self, SignInMethod};
use crate::updates::{self, MODE_OPTION, MODEL_OPTION, items, string};
use crate::wire::{Refusal, Streams, Wire};

const RENEWAL: Duration = Duration::from_secs(10);
const HANDSHAKE: Duration = Duration::from_secs(45);
/// Opening a session also starts the user's MCP servers.
const SESSION: Duration = Duration::from_secs(90);
const SIGN_IN: Duration = Duration::from_secs(600);
const DELETE: Duration = Duration::from_secs(3);
const CLOSE: Duration = Duration::from_millis(500);

/// With the second, a command's output arrives as it is written.
const EXTENSIONS: [&str; 2] = ["terminal-auth", "terminal_output_delta"];

/// A part of a prompt.
pub enum Block {
    Text(String),
    Image { mime: String, base64: String },
    File { name: String, path: PathBuf },
}

/// An agent at the other end of a pair of streams.
pub struct Peer {
    title: String,
    wire: Wire,
    greeting: Arc<Greeting>,
    session: OnceLock<String>,
    /// A new session's first options.
    options: OnceCell<Vec<SessionOption>>,
    /// When it was started or given a prompt, unless it has finished a turn since.
    called_on: Mutex<Option<Instant>>,
}

impl Peer {
    /// `quirks_of` knows an agent by the name in its greeting, whatever its profile is called.
    pub fn new(
        title: &str,
        streams: Streams,
        quirks_of: fn(&str) -> &'static Quirks,
        listener: Arc<impl Listener>,
    ) -> Self {
        let greeting = Arc::new(Greeting { said: OnceCell::new(), quirks_of });
        let greeted = greeting.clone();
        let wire = Wire::new(title, streams, move |incoming| {
            pass_on(incoming, greeted.quirks(), &listener)
        });
        let called_on = Mutex::new(Some(Instant::now()));
        let (session, options) = Default::default();
        Self { title: title.to_owned(), wire, greeting, session, options, called_on }
    }

    pub fn quirks(&self) -> &'static Quirks {
        self.greeting.quirks()
    }

    async fn call(&self, method: &str, params: impl Serialize) -> Result<Value> {
        self.wire.call(method, serde_json::to_value(params)?).await?.map_err(
            |Refusal { said, wants_sign_in }| {
                let (title, words) = (&self.title, self.quirks().signed_out_words);
                if wants_sign_in && words.is_none_or(|words| words.iter().any(|w| said.contains(w)))
                {
                    let message = format!("{title} needs you to sign in. It said: {said}");
                    return Error::new(Code::NeedsSignIn, message);
                }
                self.reported(&said)
            },
        )
    }

    async fn call_within(
        &self,
        limit: Duration,
        method: &str,
        params: impl Serialize,
    ) -> Result<Value> {
        tokio::time::timeout(limit, self.call(method, params)).await.unwrap_or_else(|_| {
            let seconds = limit.as_secs();
            Err(self
                .explain(&format!("did not answer {method} within {seconds} seconds (timed out)")))
        })
    }

    /// A second call waits for the first.
    pub async fn initialize(&self) -> Result<()> {
        self.greeting.said.get_or_try_init(|| self.greet()).await.map(drop)
    }

    /// We offer no file or terminal service: the agent does that itself, inside the space.
    async fn greet(&self) -> Result<Value> {
        let forms_and_links = v1::ElicitationCapabilities::new()
            .form(v1::ElicitationFormCapabilities::new())
            .url(v1::ElicitationUrlCapabilities::new());
        let capabilities = v1::ClientCapabilities::new()
            .auth(v1::AuthCapabilities::new().terminal(true))
            .elicitation(forms_and_links)
            .session(v1::ClientSessionCapabilities::new().notices(v1::NoticeCapabilities::new()))
            .meta(
                EXTENSIONS
                    .map(|name| (name.to_owned(), true.into()))
                    .into_iter()
                    .collect::<v1::Meta>(),
            );
        let params = v1::InitializeRequest::new(ProtocolVersion::V1)
            .client_info(
                v1::Implementation::new("sennight", env!("CARGO_PKG_VERSION")).title("Sennight"),
            )
            .client_capabilities(capabilities);
        let greeting = self.call_within(HANDSHAKE, "initialize", params).await?;
        let version = &greeting["protocolVersion"];
        if version != 1 {
            return Err(self.explain(&format!("speaks version {version} of ACP, and we speak 1")));
        }
        Ok(greeting)
    }

    fn can(&self, capability: &str) -> bool {
        let path = format!("/agentCapabilities/{capability}");
        let found = self.greeting.said.get().and_then(|greeting| greeting.pointer(&path));
        found.is_some_and(|value| value.is_object() || value == true)
    }

    pub fn accepts_images(&self) -> bool {
        self.can("promptCapabilities/image")
    }

    /// `user` is the environment in which it would sign in.
    pub fn sign_in_methods(&self, user: &Environment) -> Vec<SignInMethod> {
        let listed =
            self.greeting.said.get().into_iter().flat_map(|all| items(&all["authMethods"]));
        let can_sign_in = self.quirks().can_sign_in;
        let methods = listed.filter_map(sign_in::method);
        methods.filter(|method| can_sign_in(&method.choice.value, user)).collect()
    }

    /// Claude Code opens a session whether or not anyone is signed in, but says so if asked.
    pub async fn is_signed_out(&self) -> bool {
        self.can("auth/status")
            && self
                .call_within(HANDSHAKE, "auth/status", json!({}))
                .await
                .is_ok_and(|status| status["state"] == "unauthenticated")
    }

    pub async fn sign_in(&self, method: &str) -> Result<()> {
        self.call_within(SIGN_IN, "authenticate", v1::AuthenticateRequest::new(method.to_owned()))
            .await
            .map(drop)
    }

    pub fn session(&self) -> Option<&str> {
        self.session.get().map(String::as_str)
    }

    fn session_id(&self) -> v1::SessionId {
        self.session().unwrap_or_default().to_owned().into()
    }

    fn session_meta(&self) -> Option<v1::Meta> {
        serde_json::from_str(self.quirks().session_meta?).ok()
    }

    /// It has one session, so a second call waits for the first.
    pub async fn new_session(&self, folder: &Path) -> Result<Vec<SessionOption>> {
        self.options.get_or_try_init(|| self.begin_session(folder)).await.cloned()
    }

    async fn begin_session(&self, folder: &Path) -> Result<Vec<SessionOption>> {
        let params = v1::NewSessionRequest::new(folder).meta(self.session_meta());
        let answer = self.call_within(SESSION, "session/new", params).await?;
        let id = string(&answer["sessionId"]).ok_or_else(|| self.explain("gave no session id"))?;
        self.session.get_or_init(|| id);
        Ok(updates::options(&answer))
    }

    /// A load replays the conversation to the listener, which should ignore it.
    pub async fn reopen_session(&self, id: &str, folder: &Path) -> Result<Vec<SessionOption>> {
        let answer = if self.can("sessionCapabilities/resume") {
            self.call_within(
                SESSION,
                "session/resume",
                v1::ResumeSessionRequest::new(id.to_owned(), folder).meta(self.session_meta()),
            )
            .await?
        } else if self.can("loadSession") {
            let answer = self
                .call_within(
                    SESSION,
                    "session/load",
                    v1::LoadSessionRequest::new(id.to_owned(), folder).meta(self.session_meta()),
                )
                .await?;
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

    fn request(&self, blocks: Vec<Block>) -> v1::PromptRequest {
        let block = |block| match block {
            Block::Text(text) => v1::ContentBlock::Text(v1::TextContent::new(text)),
            Block::Image { mime, base64 } => {
                v1::ContentBlock::Image(v1::ImageContent::new(base64, mime))
            }
            Block::File { name, path } => {
                v1::ContentBlock::ResourceLink(v1::ResourceLink::new(name, self.link_to(&path)))
            }
        };
        v1::PromptRequest::new(self.session_id(), blocks.into_iter().map(block).collect())
    }

    pub fn can_steer(&self) -> bool {
        self.greeting.said.get().is_some_and(|said| said["_meta"]["steering"]["supported"] == true)
    }

    /// Returns whether the running turn took the message. If not, the agent has not kept it.
    pub async fn steer(&self, blocks: Vec<Block>) -> Result<bool> {
        let mut params = json!(self.request(blocks));
        // Otherwise an idle agent starts a turn whose end we would never hear of.
        params["_meta"] = json!({"steering": {"idleBehavior": "promptRequired"}});
        let answer = self.call_within(HANDSHAKE, "_session/steering", params).await?;
        Ok(answer["outcome"] == "injected" || answer["outcome"] == "startedNewTurn")
    }

    /// Returns the stop reason.
    pub async fn prompt(&self, blocks: Vec<Block>) -> Result<String> {
        *self.called_on.lock() = Some(Instant::now());
        let answer = self.call("session/prompt", self.request(blocks)).await?;
        let reason = string(&answer["stopReason"]).unwrap_or_else(|| "end_turn".to_owned());
        self.called_on.lock().take_if(|_| reason != "cancelled");
        Ok(reason)
    }

    fn link_to(&self, path: &Path) -> String {
        match url::Url::from_file_path(path) {
            Ok(url) if !self.quirks().raw_file_links => url.into(),
            _ => format!("file://{}", path.display()),
        }
    }

    /// An agent renews an expired sign-in as it starts, or as it takes a prompt.
    pub fn may_be_renewing(&self) -> bool {
        !self.has_ended() && self.called_on.lock().is_some_and(|time| time.elapsed() < RENEWAL)
    }

    pub fn cancel(&self) {
        self.wire.notify("session/cancel", json!(v1::CancelNotification::new(self.session_id())));
    }

    /// Returns the options as they now are, where the agent says.
    pub async fn set_option(&self, option: &str, value: &str) -> Result<Vec<SessionOption>> {
        let (session, value) = (self.session_id(), value.to_owned());
        let (method, params) = match option {
            MODE_OPTION => {
                ("session/set_mode", json!(v1::SetSessionModeRequest::new(session, value)))
            }
            // The schema has dropped this one, which agents still offer.
            MODEL_OPTION => ("session/set_model", json!({"sessionId": session, "modelId": value})),
            _ => {
                let request = v1::SetSessionConfigOptionRequest::new(
                    session,
                    option.to_owned(),
                    value.as_str(),
                );
                ("session/set_config_option", json!(request))
            }
        };
        Ok(updates::options(&self.call_within(HANDSHAKE, method, params).await?))
    }

    /// Gives the agent a moment to put its session away. It is ended whatever it answers.
    pub async fn close_session(&self) {
        if let Some(id) = self.session().filter(|_| self.can("sessionCapabilities/close")) {
            drop(
                self.call_within(
                    CLOSE,
                    "session/close",
                    v1::CloseSessionRequest::new(id.to_owned()),
                )
                .await,
            );
        }
    }

    /// Asks the agent to delete its own record of the session, if it offers to.
    pub async fn delete_session(&self) -> Result<()> {
        let Some(id) = self.session().filter(|_| self.can("sessionCapabilities/delete")) else {
            return Ok(());
        };
        let request = v1::DeleteSessionRequest::new(id.to_owned());
        self.call_within(DELETE, "session/delete", request).await.map(drop)
    }

    pub async fn ended(&self) -> Error {
        self.wire.ended().await
    }

    pub fn has_ended(&self) -> bool {
        self.wire.has_ended()
    }

    pub fn reported(&self, said: &str) -> Error {
        // It may be the body of the service's reply.
        let body: Value = serde_json::from_str(said).unwrap_or_default();
        let said = body["error"]["message"].as_str().unwrap_or(said);
        Error::failed(format!("{} reported an error: {said}", self.title))
    }

    pub fn explain(&self, cause: &str) -> Error {
        self.wire.explain(cause)
    }
}

struct Greeting {
    said: OnceCell<Value>,
    quirks_of: fn(&str) -> &'static Quirks,
}

impl Greeting {
    fn quirks(&self) -> &'static Quirks {
        let name = self.said.get().and_then(|said| said["agentInfo"]["name"].as_str());
        (self.quirks_of)(name.unwrap_or_default())
    }
}
