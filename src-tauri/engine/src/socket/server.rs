use std::path::Path;
use std::sync::Arc;

use futures::StreamExt;
use interprocess::local_socket::ListenerOptions;
use interprocess::local_socket::tokio::prelude::*;
use interprocess::local_socket::tokio::{Listener, Stream};
use model::limits::{MB, MESSAGE_BYTES, shorten};
use model::{Code, Context, Request, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, Semaphore};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, FramedRead};

use crate::api::{Client, Engine};

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const FAILED: i32 = -32000;
/// A client that sends more than this without reading is no longer read from.
const IN_FLIGHT: usize = 64;

/// The caller holds the lock that makes any socket already at `path` a stale one.
pub fn listen(path: &Path) -> Result<Listener> {
    let listen = || -> Result<Listener> {
        let options = ListenerOptions::new().name(super::name(path)?).try_overwrite(true);
        #[cfg(windows)]
        let options = {
            use interprocess::os::windows::local_socket::ListenerOptionsExt;
            use interprocess::os::windows::security_descriptor::SecurityDescriptor;
            let owner_only = widestring::u16cstr!("D:P(A;;GA;;;OW)");
            options.security_descriptor(SecurityDescriptor::deserialize(owner_only)?)
        };
        let listener = options.create_tokio()?;
        // Its folder is already closed to others.
        #[cfg(unix)]
        os::change::OwnFolder::open(os::files::parent(path))?.close_to_others(path)?;
        Ok(listener)
    };
    listen().context(format!("Could not listen on {}", path.display()))
}

pub async fn serve(engine: Engine, listener: Listener) {
    while let Some(accepted) = engine.done.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok(stream) => drop(tokio::spawn(converse(engine.clone(), stream))),
            Err(error) => {
                tracing::warn!(%error, "could not accept a connection");
                // Out of descriptors, most likely: let some close.
                tokio::time::sleep(std::time::Duration::from_millis(200)).await;
            }
        }
    }
}

async fn converse(engine: Engine, stream: Stream) {
    #[cfg_attr(windows, expect(clippy::useless_conversion, reason = "an id is signed elsewhere"))]
    let process = stream.peer_creds().ok().and_then(|peer| u32::try_from(peer.pid()?).ok());
    let (input, output) = tokio::io::split(stream);
    let output = Arc::new(Mutex::new(output));
    let client = Arc::new(Client::of_process(engine.clone(), process));
    let slots = Arc::new(Semaphore::new(IN_FLIGHT));
    let codec = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MESSAGE_BYTES);
    let mut lines = FramedRead::new(input, codec);
    while let Some(line) = lines.next().await {
        let line = match line {
            Ok(line) if line.trim_ascii().is_empty() => continue,
            Err(AnyDelimiterCodecError::Io(_)) => break,
            line => line.ok(),
        };
        let Ok(slot) = slots.clone().acquire_owned().await else { break };
        let (client, output) = (client.clone(), output.clone());
        engine.replies.spawn(async move {
            let response = match line {
                Some(line) => respond(&client, &line).await,
                None => {
                    let message =
                        format!("The message is past the limit of {} MB.", MESSAGE_BYTES / MB);
                    Some(failure(&Value::Null, INVALID_REQUEST, &message, Code::Invalid))
                }
            };
            if let Some(response) = response {
                // A client that has gone needs no answer.
                drop(output.lock().await.write_all((response + "\n").as_bytes()).await);
            }
            drop(slot);
        });
    }
    // What it has asked for is still done and answered, but nothing waits on its behalf.
    client.stop_waiting();
}

async fn respond(client: &Client, line: &[u8]) -> Option<String> {
    let mut message = match serde_json::from_slice::<Value>(line) {
        Ok(message) => message,
        Err(error) => {
            return Some(failure(
                &Value::Null,
                PARSE_ERROR,
                &format!("Not JSON: {error}"),
                Code::Invalid,
            ));
        }
    };
    let id = message.get("id").cloned();
    let Some(method) = message["method"].as_str().map(str::to_owned) else {
        let said = "A request is one object with a \"method\".";
        return Some(failure(&id.unwrap_or_default(), INVALID_REQUEST, said, Code::Invalid));
    };
    let mut call = json!({"method": method, "params": {}});
    if !message["params"].is_null() {
        call["params"] = message["params"].take();
    }
    let outcome = match Request::deserialize(call) {
        Ok(request) => client.call(request).await,
        Err(error) if error.to_string().starts_with(&format!("unknown variant `{method}`")) => {
            let said = format!("There is no method named {}.", shorten(&method, 100));
            return Some(failure(&id?, METHOD_NOT_FOUND, &said, Code::NotFound));
        }
        Err(error) => Err(model::Error::invalid(format!(
            "Bad parameters: {}",
            shorten(&error.to_string(), 300)
        ))),
    };
    let id = id?;
    Some(match outcome.and_then(|reply| Ok(serde_json::to_string(&reply)?)) {
        Ok(result) => format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#),
        Err(error) if error.code == Code::Invalid => {
            failure(&id, INVALID_PARAMS, &error.message, error.code)
        }
        Err(error) => failure(&id, FAILED, &error.message, error.code),
    })
}

fn failure(id: &Value, number: i32, message: &str, code: Code) -> String {
    let error = json!({"code": number, "message": message, "data": {"code": code}});
    json!({"jsonrpc": "2.0", "id": id, "error": error}).to_string()
}
