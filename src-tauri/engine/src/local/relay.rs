//! Answers a local layer's one port. Each connection carries one request, which is read whole,
//! judged and written anew. None of its headers goes on, so no token does. The reply streams back.

use std::io;
use std::net::Ipv4Addr;
use std::time::Duration;

use model::LocalModel;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Handle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::request;

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_BODY_BYTES: usize = 64 << 20;
/// Agents try again after most other failures, for minutes, before they show the cause.
const REFUSED: &str = "400 Bad Request";

/// It stops when it is dropped.
pub struct Relay {
    pub model: LocalModel,
    _running: DropGuard,
}

struct Head {
    method: String,
    target: String,
    bytes: usize,
    body_bytes: usize,
    awaits_leave: bool,
}

impl Relay {
    pub fn start(door: std::net::TcpListener, model: LocalModel, on: &Handle) -> io::Result<Self> {
        door.set_nonblocking(true)?;
        let _entered = on.enter();
        let (door, stop, chosen) =
            (TcpListener::from_std(door)?, CancellationToken::new(), model.clone());
        let _running = stop.clone().drop_guard();
        on.spawn(async move {
            while let Some(accepted) = stop.run_until_cancelled(door.accept()).await {
                match accepted {
                    Ok((agent, _)) => {
                        let served = serve(agent, chosen.clone());
                        tokio::spawn(stop.clone().run_until_cancelled_owned(served));
                    }
                    // Out of descriptors, most likely: let some close.
                    Err(_) => tokio::time::sleep(Duration::from_millis(200)).await,
                }
            }
        });
        Ok(Self { model, _running })
    }
}

async fn serve(mut agent: TcpStream, LocalModel { port, name }: LocalModel) -> io::Result<()> {
    agent.set_nodelay(true)?;
    let (Head { method, target, .. }, body) = read(&mut agent).await?;
    let (path, body) = match request::admit(&method, &target, &body, &name) {
        Ok(admitted) => admitted,
        Err(what) => return refuse(agent, &format!("Local only: Sennight refuses {what}.")).await,
    };
    let Ok(mut server) = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await else {
        let why = format!("The model server on port {port} has stopped. Start it, and try again.");
        return refuse(agent, &why).await;
    };
    server.set_nodelay(true)?;
    let request = format!(
        "{method} {path} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nConnection: close\r\n\
         Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    );
    server.write_all(request.as_bytes()).await?;
    let ((mut from_agent, mut to_agent), mut nowhere) = (agent.split(), tokio::io::sink());
    tokio::select! {
        copied = tokio::io::copy(&mut server, &mut to_agent) => copied.map(drop),
        // An agent hangs up to stop the model.
        _ = tokio::io::copy(&mut from_agent, &mut nowhere) => Ok(()),
    }
}

async fn read(agent: &mut TcpStream) -> io::Result<(Head, Vec<u8>)> {
    let mut bytes = Vec::with_capacity(MAX_HEAD_BYTES);
    let head = loop {
        if bytes.len() >= MAX_HEAD_BYTES || agent.read_buf(&mut bytes).await? == 0 {
            return Err(io::ErrorKind::InvalidData.into());
        }
        if let Some(head) = Head::parse(&bytes)? {
            break head;
        }
    };
    if head.awaits_leave {
        agent.write_all(b"HTTP/1.1 100 Continue\r\n\r\n").await?;
    }
    let mut body = bytes.split_off(head.bytes);
    body.truncate(head.body_bytes);
    let rest = head.body_bytes - body.len();
    agent.take(rest as u64).read_to_end(&mut body).await?;
    Ok((head, body))
}

impl Head {
    /// A body of no stated length, or past the limit, is not read. Its request is then refused.
    fn parse(bytes: &[u8]) -> io::Result<Option<Self>> {
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut head = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(bytes) = head.parse(bytes).map_err(io::Error::other)? else {
            return Ok(None);
        };
        let header = |name: &str| {
            let found = head.headers.iter().find(|it| it.name.eq_ignore_ascii_case(name))?;
            str::from_utf8(found.value).ok()
        };
        let length = header("content-length").and_then(|length| length.parse().ok());
        Ok(Some(Self {
            method: head.method.unwrap_or_default().to_owned(),
            target: head.path.unwrap_or_default().to_owned(),
            bytes,
            body_bytes: length.filter(|length| *length <= MAX_BODY_BYTES).unwrap_or(0),
            awaits_leave: header("expect").is_some(),
        }))
    }
}

/// In the shape that both Anthropic's and OpenAI's clients show.
async fn refuse(mut agent: TcpStream, message: &str) -> io::Result<()> {
    let error = json!({"type": "invalid_request_error", "message": message});
    let body = json!({"type": "error", "error": error}).to_string();
    let reply = format!(
        "HTTP/1.1 {REFUSED}\r\nConnection: close\r\nContent-Type: application/json\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    agent.write_all(reply.as_bytes()).await
}
