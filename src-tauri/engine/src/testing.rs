//! A real engine on throwaway folders, with a clock that the test moves.

use std::sync::Arc;
use std::time::Duration;

use futures::future::BoxFuture;
use jiff::{SignedDuration, Timestamp};
use model::{Chat, ChatId, Event, Result};
use os::environment::Environment;
use os::paths::Paths;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::api::{Client, Engine, Scope, Setup};
use crate::clock::{Clock, Uptime};

/// `absent` fails at once, so a message is only stored. `silent` never answers, so its turn runs.
const CONFIG: &str = r#"
default_agent = "absent"
[agents.absent]
command = ["/nonexistent/agent"]
home_env = "ABSENT_HOME"
[agents.silent]
home_env = "SILENT_HOME"
command = "#;
const SILENT: &str = if cfg!(windows) {
    r#"["findstr", "nothing-has-this"]"#
} else {
    r#"["/bin/sh", "-c", "while read -r line; do :; done"]"#
};

pub struct TestClock {
    now: watch::Sender<Timestamp>,
    /// The boot's id, and when it began by the clock as it is now.
    boot: Mutex<(ChatId, Timestamp)>,
    /// How many times the sweep has gone to sleep, and until when it last did.
    sleeps: watch::Sender<(u64, Timestamp)>,
}

impl Clock for TestClock {
    fn now(&self) -> Timestamp {
        *self.now.borrow()
    }

    fn uptime(&self) -> Option<Uptime> {
        let boot = self.boot.lock().0.to_string();
        Some(Uptime { boot, elapsed: self.running_time() })
    }

    fn running_time(&self) -> Duration {
        self.now().duration_since(self.boot.lock().1).unsigned_abs()
    }

    /// Like the real one, it wakes whenever the clock is set.
    fn sleep_until(&self, deadline: Timestamp) -> BoxFuture<'_, ()> {
        let mut now = self.now.subscribe();
        self.sleeps.send_modify(|(count, until)| (*count, *until) = (*count + 1, deadline));
        Box::pin(async move { now.changed().await.unwrap() })
    }
}

pub struct App {
    pub engine: Engine,
    pub client: Client,
    pub paths: Paths,
    pub root: Arc<tempfile::TempDir>,
    clock: Arc<TestClock>,
}

pub fn hours(hours: i64) -> SignedDuration {
    SignedDuration::from_hours(hours)
}

pub fn days(days: i64) -> SignedDuration {
    hours(days * 24)
}

impl App {
    pub async fn new() -> Self {
        // In RAM where there is some, since a thousand commits wait for a thousand syncs.
        let in_ram = cfg!(target_os = "linux").then(|| tempfile::tempdir_in("/dev/shm").ok());
        let root = in_ram.flatten().unwrap_or_else(|| tempfile::tempdir().unwrap());
        std::fs::create_dir(root.path().join("config")).unwrap();
        std::fs::write(root.path().join("config/config.toml"), [CONFIG, SILENT].concat()).unwrap();
        // Later than any real file's time, so that only a file that a test dates can count.
        Self::start(Arc::new(root), "2100-01-01T00:00:00Z".parse().unwrap()).await
    }

    async fn start(root: Arc<tempfile::TempDir>, now: Timestamp) -> Self {
        let folder = |name| root.path().join(name);
        let paths =
            Paths { config: folder("config"), data: folder("data"), runtime: folder("run") };
        let clock = Arc::new(TestClock {
            now: watch::Sender::new(now),
            boot: Mutex::new((ChatId::new_v4(), now)),
            sleeps: watch::Sender::new((0, now)),
        });
        let mut user = Environment::of_this_process().only(&["PATH", "PATHEXT", "SYSTEMROOT"]);
        ["HOME", "USERPROFILE"].iter().for_each(|name| user.set(name, folder("home")));
        // A process that another test is starting holds our old lock until it execs.
        let (engine, _) = loop {
            let setup = Setup {
                paths: paths.clone(),
                user: user.clone(),
                clock: clock.clone(),
                program: None,
            };
            match Engine::start(setup).await.unwrap() {
                Some(started) if !is_locked_out(&started.0) => break started,
                Some((engine, _)) => drop(tokio::join!(engine.shut_down(), engine.stopped())),
                None => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        };
        let app = Self { client: engine.client(Scope::Socket), engine, paths, root, clock };
        app.call::<()>("subscribe", json!({})).await;
        app.swept_after(0).await;
        app
    }

    /// Quits, lets `meanwhile` act, and starts again `later`, after a reboot.
    pub async fn restart(self, later: SignedDuration, meanwhile: impl FnOnce(&Paths)) -> Self {
        let (root, paths, now) = (self.root.clone(), self.paths.clone(), self.now() + later);
        self.quit().await;
        meanwhile(&paths);
        Self::start(root, now).await
    }

    pub async fn quit(self) {
        self.engine.shut_down().await;
        self.engine.stopped().await;
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub fn next_sweep(&self) -> Timestamp {
        self.clock.sleeps.borrow().1
    }

    /// Lets time pass, and waits for the timed sweep that this wakes.
    pub async fn advance(&self, by: SignedDuration) {
        self.sweep_after(|| self.clock.now.send_modify(|now| *now += by)).await;
    }

    /// Sets the clock, with no time passing.
    pub async fn jump(&self, by: SignedDuration) {
        self.clock.boot.lock().1 += by;
        self.advance(by).await;
    }

    /// Gives the engine a desktop, which shows nothing yet.
    pub async fn add_desktop(&self) {
        let sleeps = self.clock.sleeps.borrow().0;
        call::<()>(&self.engine.client(Scope::Shell), "subscribe", json!({})).await.unwrap();
        self.swept_after(sleeps).await;
    }

    /// `on_show` must be a change.
    pub async fn set_on_show(&self, on_show: bool) {
        self.sweep_after(|| self.engine.retention.set_on_show(on_show)).await;
    }

    async fn sweep_after(&self, change: impl FnOnce()) {
        let sleeps = self.clock.sleeps.borrow().0;
        change();
        self.swept_after(sleeps).await;
    }

    /// Lets time pass without waking the sweep.
    pub fn drift(&self, by: SignedDuration) {
        self.clock.now.send_if_modified(|now| {
            *now += by;
            false
        });
    }

    async fn swept_after(&self, sleeps: u64) {
        self.clock.sleeps.subscribe().wait_for(|(count, _)| *count > sleeps).await.unwrap();
    }

    pub async fn try_call<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T> {
        call(&self.client, method, params).await
    }

    pub async fn call<T: DeserializeOwned>(&self, method: &str, params: Value) -> T {
        self.try_call(method, params).await.unwrap()
    }

    /// A quick chat with one message.
    pub async fn chat(&self, text: &str) -> ChatId {
        let chat: Chat = self.call("chat_create", json!({})).await;
        self.say(chat.id, text).await;
        chat.id
    }

    pub async fn say(&self, chat: ChatId, text: &str) {
        let turn: u64 = self.call("chat_send", json!({"chat": chat, "text": text})).await;
        let mut cursor = Value::Null;
        while let Ok(mut news) = self
            .try_call::<Value>(
                "chat_progress",
                json!({"chat": chat, "turn": turn, "cursor": cursor}),
            )
            .await
        {
            cursor = news["cursor"].take();
        }
    }

    pub async fn all(&self) -> Vec<Chat> {
        self.call("chat_list", json!({"all": true})).await
    }

    pub async fn find(&self, id: ChatId) -> Option<Chat> {
        self.all().await.into_iter().find(|chat| chat.id == id)
    }

    /// The events since the last call.
    pub async fn events(&self) -> Vec<Event> {
        self.engine.spaces.context.bus.publish(crate::bus::Topic::App, Event::StatusChanged);
        self.call("events", json!({})).await
    }

    /// Whether any file of ours holds the text.
    pub fn holds(&self, text: &str) -> bool {
        let files = walkdir::WalkDir::new(self.root.path()).into_iter().flatten();
        let mut contents = files
            .filter(|file| file.file_type().is_file())
            .flat_map(|file| std::fs::read(file.path()));
        contents.any(|bytes| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
    }
}

pub async fn call<T: DeserializeOwned>(client: &Client, method: &str, params: Value) -> Result<T> {
    let request = serde_json::from_value(json!({"method": method, "params": params}))?;
    Ok(serde_json::from_value(serde_json::to_value(client.call(request).await?)?)?)
}

pub async fn eventually(mut holds: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("it never came to hold");
}

fn is_locked_out(engine: &Engine) -> bool {
    engine.spaces.store().is_err_and(|error| error.message.contains("another Sennight"))
}
