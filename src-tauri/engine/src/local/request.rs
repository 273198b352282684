//! Which requests may reach the model server. It has a network of its own, and can be asked to
//! use that: for a cloud model, a web search, an MCP server, a download or an image's address.

use serde_json::Value;

const READING: [&str; 6] = ["/", "/api/tags", "/api/version", "/health", "/props", "/v1/models"];
const CHATTING: [&str; 9] = [
    "/api/chat",
    "/api/generate",
    "/api/show",
    "/v1/chat/completions",
    "/v1/completions",
    "/v1/embeddings",
    "/v1/messages",
    "/v1/messages/count_tokens",
    "/v1/responses",
];
/// The agent runs these. The server would run any other.
const OWN_TOOLS: [&str; 5] = ["custom", "function", "local_shell", "namespace", "tool_search"];
const SERVICES: [&str; 4] = ["integrations", "mcp_servers", "plugins", "web_search_options"];
const MEDIA: [&str; 6] = ["audio", "document", "file", "image", "url", "video"];

/// Returns the path and the body to send, or else what is refused. The body is written anew, so
/// that the server can't read it otherwise than we did.
pub fn admit(
    method: &str,
    target: &str,
    body: &[u8],
    model: &str,
) -> Result<(&'static str, String), String> {
    let asked = target.split('?').next().unwrap_or_default();
    let among = |paths: &[&'static str]| paths.iter().copied().find(|path| *path == asked);
    match (method, among(&READING), among(&CHATTING)) {
        ("GET" | "HEAD", Some(path), _) => Ok((path, String::new())),
        ("POST", _, Some(path)) => {
            let body = serde_json::from_slice(body).map_err(|_| "a request that is not JSON")?;
            check(&body, model).map(|()| (path, body.to_string()))
        }
        _ => Err(format!("{method} {asked}")),
    }
}

fn check(body: &Value, model: &str) -> Result<(), String> {
    let usual = model.trim_end_matches(":latest");
    let is_chosen = |name: &Value| *name == usual || *name == format!("{usual}:latest");
    if !is_chosen(&body["model"]) || !field(body, "model").all(is_chosen) {
        return Err(format!("any model but {model}"));
    }
    let tools = field(body, "tools").filter_map(Value::as_array).flatten();
    let mut kinds = tools.flat_map(|tool| field(tool, "type")).filter_map(Value::as_str);
    if let Some(kind) = kinds.find(|kind| !OWN_TOOLS.contains(kind)) {
        return Err(format!("the server's own tool {kind}"));
    }
    if let Some(key) = SERVICES.iter().find(|key| field(body, key).next().is_some()) {
        return Err(format!("the server's {key}"));
    }
    let mut said = field(body, "messages").chain(field(body, "input"));
    if said.any(|said| names_an_address(said, false)) {
        return Err("a file or an image by its address".to_owned());
    }
    Ok(())
}

/// Ollama ignores the letter case of a key.
fn field<'a>(object: &'a Value, name: &'a str) -> impl Iterator<Item = &'a Value> {
    let fields = object.as_object().into_iter().flatten();
    fields.filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

fn names_an_address(value: &Value, is_media: bool) -> bool {
    match value {
        Value::String(text) => {
            is_media && text.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"))
        }
        Value::Array(items) => items.iter().any(|item| names_an_address(item, is_media)),
        // A tool call's arguments are the agent's to act on.
        Value::Object(_) if value["type"] == "tool_use" => false,
        Value::Object(fields) => {
            let mut kinds = field(value, "type").filter_map(Value::as_str);
            let is_media = is_media || kinds.any(|kind| MEDIA.iter().any(|it| kind.contains(it)));
            fields.values().any(|inner| names_an_address(inner, is_media))
        }
        _ => false,
    }
}
