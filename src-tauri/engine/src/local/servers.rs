//! Asks a model server what it is and what it has. Only 127.0.0.1 is dialled, with no proxy.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use model::{Error, LocalModel, LocalServer, Result, ServedModel, ServerKind};
use os::environment::Environment;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(5);
const LOADING_TIME: Duration = Duration::from_secs(120);
const MAX_REPLY_BYTES: u64 = 8 << 20;

/// Ollama's, llama.cpp's and LM Studio's.
pub fn usual_ports(user: &Environment) -> Vec<u16> {
    let moved = user
        .get("OLLAMA_HOST")
        .and_then(|host| host.to_str()?.trim_end_matches('/').rsplit_once(':')?.1.parse().ok());
    let others = [8080, 1234].into_iter().filter(|port| Some(*port) != moved);
    [moved.unwrap_or(11434)].into_iter().chain(others).collect()
}

/// A server that merely speaks their protocol may be a gateway to a provider, and is not one.
pub fn at(port: u16) -> Option<LocalServer> {
    let get = |path| ask(port, path, None, PATIENCE).unwrap_or_default();
    let server = |kind, title: &str, list: &Value, key: &str| {
        let models = list.as_array()?.iter().filter_map(|model| served(model, key)).collect();
        Some(LocalServer { kind, title: title.to_owned(), port, models })
    };
    // The others imitate some of Ollama's paths, so it comes last.
    if get("/props")["default_generation_settings"].is_object() {
        return server(ServerKind::LlamaCpp, "llama.cpp", &get("/v1/models")["data"], "id");
    }
    server(ServerKind::LmStudio, "LM Studio", &get("/api/v0/models")["data"], "id").or_else(|| {
        get("/api/version")["version"].as_str()?;
        server(ServerKind::Ollama, "Ollama", &get("/api/tags")["models"], "name")
    })
}

fn served(model: &Value, key: &str) -> Option<ServedModel> {
    let name = model[key].as_str()?.to_owned();
    let tag = name.rsplit_once(':').map(|(_, tag)| tag.to_lowercase()).unwrap_or_default();
    let has_host = model["remote_host"].as_str().is_some_and(|host| !host.is_empty());
    let is_remote = has_host || tag == "cloud" || tag.ends_with("-cloud");
    Some(ServedModel { name, refusal: is_remote.then(|| "it runs in the cloud".to_owned()) })
}

/// What the model is run with, which may be far less than it was trained for.
pub fn context_tokens(kind: ServerKind, LocalModel { port, name }: &LocalModel) -> Result<u64> {
    let get = |path: &str| ask(*port, path, None, LOADING_TIME).unwrap_or_default();
    let of_model = |list: &Value, key: &str, field: &str| {
        list.as_array()?.iter().find(|model| model[key] == **name)?[field].as_u64()
    };
    let mut said = Value::Null;
    let tokens = match kind {
        ServerKind::Ollama => {
            // It settles the context as it loads the model, which a request with no prompt does.
            let load = json!({"model": name, "stream": false});
            said = ask(*port, "/api/generate", Some(&load), LOADING_TIME).unwrap_or_default();
            of_model(&get("/api/ps")["models"], "name", "context_length")
        }
        ServerKind::LlamaCpp => {
            let name: String = url::form_urlencoded::byte_serialize(name.as_bytes()).collect();
            get(&format!("/props?model={name}"))["default_generation_settings"]["n_ctx"].as_u64()
        }
        ServerKind::LmStudio => {
            of_model(&get("/api/v0/models")["data"], "id", "loaded_context_length")
        }
    };
    tokens.ok_or_else(|| {
        let why = said["error"].as_str().unwrap_or("Load it there, and try again.");
        Error::failed(format!("The server on port {port} has not loaded {name}. {why}"))
    })
}

/// In HTTP/1.0, whose reply comes in one piece.
fn ask(port: u16, path: &str, body: Option<&Value>, patience: Duration) -> Option<Value> {
    let mut server =
        TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, port).into(), PATIENCE).ok()?;
    server.set_read_timeout(Some(patience)).ok()?;
    let (method, body) = body.map_or(("GET", String::new()), |body| ("POST", body.to_string()));
    let request = format!(
        "{method} {path} HTTP/1.0\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    server.write_all(request.as_bytes()).ok()?;
    let mut reply = String::new();
    server.take(MAX_REPLY_BYTES).read_to_string(&mut reply).ok()?;
    serde_json::from_str(reply.split_once("\r\n\r\n")?.1).ok()
}
