use std::path::Path;

use interprocess::local_socket::tokio::Stream;
use interprocess::local_socket::tokio::prelude::*;
use model::{Code, Error, Request, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};

/// The command line's end of the socket.
pub struct Connection {
    lines: Lines<BufReader<Stream>>,
    last_id: u64,
}

#[derive(Deserialize)]
struct Response {
    id: Option<u64>,
    #[serde(default)]
    result: Value,
    error: Option<Value>,
}

impl Connection {
    pub async fn open(path: &Path) -> std::io::Result<Self> {
        let stream = Stream::connect(super::name(path)?).await?;
        // Under /dev/shm another user could be listening in our place.
        #[cfg(unix)]
        if stream.peer_creds()?.euid() != Some(rustix::process::geteuid().as_raw()) {
            return Err(std::io::Error::new(
                std::io::ErrorKind::PermissionDenied,
                "it is another user's",
            ));
        }
        Ok(Self { lines: BufReader::new(stream).lines(), last_id: 0 })
    }

    /// `None` if no engine is there, or the one that is has begun to quit.
    pub async fn open_if_serving(path: &Path) -> Option<Self> {
        let mut connection = Self::open(path).await.ok()?;
        let status: model::EngineStatus = connection.call(Request::Status {}).await.ok()?;
        (!status.quitting).then_some(connection)
    }

    /// A call may be dropped while it waits; its answer is then skipped.
    pub async fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        let sent = self.send(request).await?;
        loop {
            let (id, answer) = self.receive().await?;
            if id.is_none_or(|id| id == sent) {
                return Ok(T::deserialize(answer?)?);
            }
        }
    }

    /// Returns the id that its answer will have.
    pub async fn send(&mut self, request: Request) -> Result<u64> {
        self.last_id += 1;
        let mut message = serde_json::to_value(request)?;
        message["jsonrpc"] = "2.0".into();
        message["id"] = self.last_id.into();
        let line = format!("{message}\n");
        self.lines.get_mut().write_all(line.as_bytes()).await.map_err(|_| gone())?;
        Ok(self.last_id)
    }

    /// The next answer, with its id unless the request could not be read. It is safe to drop.
    pub async fn receive(&mut self) -> Result<(Option<u64>, Result<Value>)> {
        let line = self.lines.next_line().await.ok().flatten().ok_or_else(gone)?;
        let Response { id, result, error } = serde_json::from_str(&line)?;
        let Some(error) = error else { return Ok((id, Ok(result))) };
        let code = Code::deserialize(&error["data"]["code"]).unwrap_or(Code::Failed);
        Ok((id, Err(Error::new(code, error["message"].as_str().unwrap_or_default()))))
    }

    /// Resolves when the engine's process has gone.
    pub async fn closed(mut self) {
        while let Ok(Some(_)) = self.lines.next_line().await {}
    }
}

fn gone() -> Error {
    Error::failed("Sennight's engine stopped before it answered.")
}
