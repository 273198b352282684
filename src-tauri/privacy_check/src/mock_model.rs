//! A loopback model. It asks for one command and then fails the request,
//! since long output and a failure each leave files of their own.

use std::sync::Arc;
use std::thread::JoinHandle;

use agents::Rehearsal;
use model::{Error, Result};
use serde_json::{Value, json};
use tiny_http::{Header, Request, Response, Server};

/// Stops when dropped.
pub struct MockModel {
    server: Arc<Server>,
    thread: Option<JoinHandle<()>>,
}

impl MockModel {
    /// `at_end` runs once the agent has sent the command's result, while it waits for the answer.
    pub fn start(
        canary: &str,
        agent: &'static Rehearsal,
        mut at_end: impl FnMut() + Send + 'static,
    ) -> Result<Self> {
        let server =
            Server::http("127.0.0.1:0").map_err(|error| Error::failed(error.to_string()))?;
        let server = Arc::new(server);
        let (requests, canary) = (server.clone(), canary.to_owned());
        let thread = std::thread::Builder::new().name("model".into()).spawn(move || {
            for request in requests.incoming_requests() {
                answer(request, &canary, agent, &mut at_end);
            }
        })?;
        Ok(Self { server, thread: Some(thread) })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }
}

impl Drop for MockModel {
    fn drop(&mut self) {
        self.server.unblock();
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

fn answer(mut request: Request, canary: &str, agent: &Rehearsal, at_end: &mut impl FnMut()) {
    let mut body = String::new();
    let _ = request.as_reader().read_to_string(&mut body);
    let command = format!("seq -f {canary}-%g 6000");
    let (is_chat, has_run) = (body.contains(canary), body.contains(&command));
    let events = (is_chat && !has_run).then(|| tool_call(agent, request.url(), &body, &command));
    let events = events.flatten();
    // On Windows, an agent that finds no shell offers only its other tools.
    if has_run || is_chat && events.is_none() && body.contains(r#""tools":[{"#) && cfg!(windows) {
        at_end();
    }
    // As a proxy it refuses too, so an agent's other traffic ends here.
    let refusal =
        json!({"error": {"type": "invalid_request_error", "message": "end of the check"}});
    let (status, kind, text) = match events {
        Some(events) => (200, "text/event-stream", events.iter().map(event).collect()),
        None => (400, "application/json", refusal.to_string()),
    };
    let mut response = Response::from_string(text).with_status_code(status);
    if let Ok(header) = Header::from_bytes("Content-Type", kind) {
        response.add_header(header);
    }
    let _ = request.respond(response);
}

fn event(data: &Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {data}\n\n", name.unwrap_or_default())
}

/// `None` for a side request, such as for a title, which offers no shell tool.
fn tool_call(agent: &Rehearsal, url: &str, body: &str, command: &str) -> Option<Vec<Value>> {
    let name =
        Some(agent.shell_tool).filter(|name| body.contains(&format!("\"name\":\"{name}\"")))?;
    let input = (agent.shell_input)(command);
    let arguments = input.to_string();
    let usage = json!({"input_tokens": 1, "output_tokens": 1, "total_tokens": 2});
    Some(match url.split('?').next()?.rsplit(['/', ':']).next()? {
        "messages" => vec![
            json!({"type": "message_start", "message": {
                "id": "msg_1", "type": "message", "role": "assistant", "model": "check",
                "content": [], "usage": usage}}),
            json!({"type": "content_block_start", "index": 0, "content_block": {
                "type": "tool_use", "id": "toolu_1", "name": name, "input": {}}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {
                "type": "input_json_delta", "partial_json": arguments}}),
            json!({"type": "content_block_stop", "index": 0}),
            json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage}),
            json!({"type": "message_stop"}),
        ],
        "responses" => vec![
            json!({"type": "response.created", "response": {"id": "resp_1"}}),
            json!({"type": "response.output_item.done", "output_index": 0, "item": {
                "type": "function_call", "call_id": "call_1", "name": name,
                "arguments": arguments}}),
            json!({"type": "response.completed", "response": {"id": "resp_1", "usage": usage}}),
        ],
        "completions" => vec![json!({"id": "chat_1", "choices": [{
            "index": 0, "finish_reason": "tool_calls", "delta": {"role": "assistant", "tool_calls": [{
                "index": 0, "id": "call_1", "type": "function",
                "function": {"name": name, "arguments": arguments}}]}}]})],
        "streamGenerateContent" => vec![json!({"candidates": [{
            "index": 0, "finishReason": "STOP",
            "content": {"role": "model", "parts": [{"functionCall": {"name": name, "args": input}}]}}]})],
        _ => return None,
    })
}
