//! `receipts`: what Sennight has removed, saved and left since it started.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use engine::socket::Connection;
use model::{PastReceipt, Receipt, ReceiptOf, Request, Result};
use os::paths::Paths;

use super::output::{Output, failures, local_time, paths_on};

const PATIENCE: Duration = Duration::from_millis(500);

/// It starts no engine, which would have none.
pub async fn list(paths: &Paths, out: Output) -> Result<ExitCode> {
    let all: Vec<PastReceipt> = match Connection::open_if_serving(&paths.socket()).await {
        Some(mut engine) => engine.call(Request::ReceiptList {}).await?,
        None => Vec::new(),
    };
    out.result(&all, || match all.is_empty() {
        true => "No receipts. They are kept only while Sennight runs.\n".to_owned(),
        false => all.iter().rev().map(text).collect(),
    })
}

fn text(PastReceipt { of, at, receipt }: &PastReceipt) -> String {
    let what = match of {
        ReceiptOf::Window => "Incognito window",
        ReceiptOf::Command => "Private command",
        ReceiptOf::Chat => "Deleted chat",
        ReceiptOf::Review => "Review",
    };
    let time = local_time(*at, "%F %R");
    let lines = paths_on(receipt).into_iter().chain(failures(receipt));
    let lines: String = lines.map(|line| format!("  {line}\n")).collect();
    format!("{time}  {what}: {}\n{lines}", receipt.summary())
}

/// `run` has an engine of its own, which ends with it.
pub fn hand_in(socket: &Path, receipts: &[Receipt]) {
    let hand_in = async {
        let mut engine = Connection::open(socket).await.ok()?;
        for receipt in receipts.iter().cloned() {
            engine.call::<()>(Request::ReceiptAdd { receipt }).await.ok()?;
        }
        Some(())
    };
    // Whatever came of it, the terminal has the receipt.
    if let Ok(runtime) = crate::host::command_runtime() {
        runtime.block_on(async { drop(tokio::time::timeout(PATIENCE, hand_in).await) });
    }
}
