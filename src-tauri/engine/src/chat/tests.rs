//! A conversation's life, against a stub agent in this process.

use std::sync::Arc;

use acp::{Peer, Streams};
use futures::future::BoxFuture;
use home::Profile;
use model::{AgentRequest, Answer, ChatId, Entry, Phase, Result};
use os::paths::Paths;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};
use tokio::sync::{mpsc, oneshot};

use super::pool::AgentSource;
use super::{Conversation, Life, Pool};
use crate::clock::SystemClock;
use crate::context::Context;
use crate::running::Running;
use crate::seat::Seat;
use crate::space::Space;
use crate::store::{Memory, Record, Records};

/// The agent's end of the wire. Dropping it is the agent's death.
struct Stub {
    heard: Lines<BufReader<DuplexStream>>,
    says: DuplexStream,
    _alive: oneshot::Sender<std::io::Result<std::process::ExitStatus>>,
}

impl AgentSource for mpsc::UnboundedSender<Stub> {
    fn start<'a>(
        &'a self,
        chat: &'a Arc<Conversation>,
        _: &'a Profile,
        _: Seat,
    ) -> BoxFuture<'a, Result<Option<Running>>> {
        let ((input, heard), (output, says)) =
            (tokio::io::duplex(1 << 16), tokio::io::duplex(1 << 16));
        let (_alive, exit) = oneshot::channel();
        drop(self.send(Stub { heard: BufReader::new(heard).lines(), says, _alive }));
        let errors = Box::new(tokio::io::empty());
        let streams = Streams { input: Box::new(input), output: Box::new(output), errors, exit };
        let peer = Arc::new(Peer::new("Stub", streams, agents::quirks_of, chat.clone()));
        Box::pin(async { Ok(Some(Running { peer, seated: None })) })
    }
}

impl Stub {
    async fn hear(&mut self) -> Value {
        serde_json::from_str(&self.heard.next_line().await.unwrap().unwrap()).unwrap()
    }

    async fn expect(&mut self, method: &str) -> Value {
        let message = self.hear().await;
        assert_eq!(message["method"], method);
        message
    }

    async fn send(&mut self, message: Value) {
        self.says.write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn answer(&mut self, call: Value, result: Value) {
        self.send(json!({"id": call["id"], "result": result})).await;
    }

    async fn say(&mut self, text: &str) {
        let content = json!({"type": "text", "text": text});
        let update = json!({"sessionUpdate": "agent_message_chunk", "content": content});
        self.send(
            json!({"method": "session/update", "params": {"sessionId": "s", "update": update}}),
        )
        .await;
    }

    async fn greet(mut self) -> Self {
        let call = self.expect("initialize").await;
        self.answer(call, json!({"protocolVersion": 1})).await;
        let call = self.expect("session/new").await;
        self.answer(call, json!({"sessionId": "s"})).await;
        self
    }

    /// Returns the prompt.
    async fn reply(&mut self, text: &str) -> String {
        let call = self.expect("session/prompt").await;
        let prompt = call["params"]["prompt"].to_string();
        self.say(text).await;
        self.answer(call, json!({"stopReason": "end_turn"})).await;
        prompt
    }
}

struct Bench {
    chat: Arc<Conversation>,
    started: mpsc::UnboundedReceiver<Stub>,
    _root: tempfile::TempDir,
}

impl Bench {
    fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = || root.path().to_owned();
        let paths = Paths { config: folder(), data: folder(), runtime: folder() };
        let (id, records) = (ChatId::new_v4(), Arc::new(Memory::default()));
        let record = Record::new(id, agents::ALL[0].name(), jiff::Timestamp::now());
        records.insert(&record, &mut std::iter::empty()).unwrap();
        let space = Space::saved(&paths, id);
        space.create_folders().unwrap();
        let (source, started) = mpsc::unbounded_channel();
        let pool = Pool::new(Context::new(paths, Arc::new(SystemClock)), Arc::new(source));
        let chat = Conversation::load(&pool, space, records, id, Default::default(), None).unwrap();
        Self { chat, started, _root: root }
    }

    fn send(&self, text: &str) -> u64 {
        self.chat.send(text.to_owned(), Vec::new(), &Default::default()).unwrap()
    }

    async fn agent(&mut self) -> Stub {
        self.started.recv().await.unwrap().greet().await
    }

    async fn reaches(&self, is_it: fn(&Life) -> bool) {
        self.chat.wait_for(|state| is_it(&state.life).then_some(())).await;
    }

    async fn outcome(&self, turn: u64) -> Result<String> {
        self.chat.wait_for(|state| Some(state.outcomes.get(&turn)?.result.clone())).await
    }

    fn said(&self) -> Vec<String> {
        let entries = self.chat.entries(0..99).unwrap();
        entries.iter().filter_map(Entry::message).map(|message| message.text).collect()
    }
}

#[tokio::test(start_paused = true)]
async fn what_an_agent_says_before_its_first_prompt_is_a_replay_and_is_not_shown() {
    let mut bench = Bench::new();
    bench.chat.wake().unwrap();
    assert_eq!(bench.chat.open().unwrap().session.phase, Phase::Starting);
    let mut agent = bench.agent().await;
    bench.reaches(|life| matches!(life, Life::Ready(_))).await;
    agent.say("replayed").await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;

    let turn = bench.send("hello");
    agent.reply("hi").await;
    assert_eq!(bench.outcome(turn).await.unwrap(), "end_turn");
    assert_eq!(bench.said(), ["hello", "hi"]);
}

#[tokio::test(start_paused = true)]
async fn an_idle_agent_is_stopped_and_the_next_one_gets_the_history() {
    let mut bench = Bench::new();
    bench.send("first");
    let mut idle = bench.agent().await;
    idle.reply("one").await;
    bench.reaches(|life| matches!(life, Life::Asleep)).await;
    assert!(bench.chat.is_at_rest());

    bench.send("second");
    let prompt = bench.agent().await.reply("two").await;
    assert!(["first", "one", "second"].iter().all(|text| prompt.contains(text)), "{prompt}");
}

#[tokio::test(start_paused = true)]
async fn an_agent_that_ignores_stop_is_ended_and_the_queued_message_goes_to_another() {
    let mut bench = Bench::new();
    let (stopped, queued) = (bench.send("long"), bench.send("next"));
    let mut deaf = bench.agent().await;
    deaf.expect("session/prompt").await;
    bench.chat.stop(None);
    assert_eq!(bench.chat.open().unwrap().session.phase, Phase::Stopping);
    deaf.expect("session/cancel").await;

    bench.agent().await.reply("done").await;
    assert_eq!(bench.outcome(stopped).await.unwrap(), "cancelled");
    assert_eq!(bench.outcome(queued).await.unwrap(), "end_turn");
}

#[tokio::test(start_paused = true)]
async fn a_turn_fails_with_its_agent_and_retry_sends_it_again_without_repeating_it() {
    let mut bench = Bench::new();
    let turn = bench.send("hello");
    bench.agent().await.expect("session/prompt").await;
    assert!(bench.outcome(turn).await.unwrap_err().message.contains("closed its output"));

    bench.chat.retry().unwrap();
    let mut agent = bench.agent().await;
    agent.reply("hi").await;
    bench.outcome(turn + 1).await.unwrap();
    assert_eq!(bench.said(), ["hello", "hi"]);
}

#[tokio::test(start_paused = true)]
async fn closing_refuses_an_open_request_and_no_answer_or_message_gets_in_afterwards() {
    let mut bench = Bench::new();
    let turn = bench.send("hello");
    let mut agent = bench.agent().await;
    agent.expect("session/prompt").await;
    let options = json!([{"optionId": "yes", "name": "Yes", "kind": "allow_once"}]);
    let params = json!({"sessionId": "s", "toolCall": {"toolCallId": "t"}, "options": options});
    agent.send(json!({"id": 7, "method": "session/request_permission", "params": params})).await;
    let request =
        bench.chat.wait_for(|state| state.session.requests.first().map(AgentRequest::id)).await;

    let (_, answer) = tokio::join!(bench.chat.close(), async {
        agent.expect("session/cancel").await;
        agent.hear().await
    });
    assert_eq!(answer["result"]["outcome"]["outcome"], "cancelled");
    assert_eq!(bench.outcome(turn).await.unwrap(), "cancelled");
    assert!(bench.chat.answer(request, Answer::Option { option: "yes".into() }).is_err());
    assert!(bench.chat.send("more".into(), Vec::new(), &Default::default()).is_err());
}

#[tokio::test(start_paused = true)]
async fn whatever_happens_in_whatever_order_every_turn_ends_and_closing_finishes() {
    for seed in 0..200 {
        let (mut random, mut bench) = (fastrand::Rng::with_seed(seed), Bench::new());
        let (mut turns, mut agents) = (Vec::new(), Vec::new());
        for _ in 0..random.usize(..12) {
            match random.u8(..7) {
                0 | 1 => turns.push(bench.send("hello")),
                2 => bench.chat.stop(None),
                3 => bench.chat.retire(&mut bench.chat.state.lock()),
                4 => agents.clear(),
                5 => tokio::time::sleep(std::time::Duration::from_secs(random.u64(..700))).await,
                _ => {
                    tokio::time::sleep(std::time::Duration::from_millis(1)).await;
                    let latest = std::iter::from_fn(|| bench.started.try_recv().ok()).last();
                    let is_starting = matches!(bench.chat.state.lock().life, Life::Starting);
                    if let Some(agent) = latest.filter(|_| is_starting) {
                        agents.push(agent.greet().await);
                    }
                }
            }
        }
        bench.chat.close().await;
        let state = bench.chat.state.lock();
        assert!(matches!(state.life, Life::Closed), "seed {seed}");
        assert!(turns.iter().all(|turn| state.outcomes.contains_key(turn)), "seed {seed}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_tool_makes_a_chat_busy_only_until_its_agent_is_being_ended() {
    use os::processes::{self, Grace, Mark};

    let mut bench = Bench::new();
    bench.chat.wake().unwrap();
    let _agent = bench.agent().await;
    bench.reaches(|life| matches!(life, Life::Ready(_))).await;
    let mark = Mark::of_space(&bench.chat.space.root);
    let mut command = std::process::Command::new("/bin/sh");
    command.args(["-c", "/bin/sleep 60 </dev/null; :"]);
    let mut shell = processes::spawn(&mut command, mark).unwrap();
    bench.chat.state.lock().mark = Some(mark);
    let mut reasons = (0..20_000).filter_map(|_| bench.chat.why_busy());
    assert!(reasons.any(|why| why.contains("running sleep")));

    bench.chat.retire(&mut bench.chat.state.lock());
    let why = bench.chat.why_busy();

    assert!(processes::end(mark, Grace::Full).tools.contains("sleep"));
    shell.wait().unwrap();
    assert_eq!(why, None);
}
