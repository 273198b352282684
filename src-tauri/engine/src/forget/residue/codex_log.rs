//! Codex's terminal interface logs each reply as it streams, with no thread. Those rows are the
//! chat's if its own terminal wrote them while the chat ran.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::earlier::sqlite;
use crate::forget::target::Target;

/// Each such row from the chat's time, and whether its process ran this chat, or any.
const DURING: &str = "
    WITH ran AS (SELECT process_uuid, min(ts) AS began, max(ts) + 2 AS ended FROM logs
                 WHERE thread_id = ?1 GROUP BY process_uuid)
    SELECT id, ifnull(process_uuid, ''), ifnull(feedback_log_body, ''),
        (process_uuid IN (SELECT process_uuid FROM ran)) IS TRUE,
        (process_uuid IN (SELECT process_uuid FROM logs WHERE thread_id IS NOT NULL)) IS TRUE
    FROM logs
    WHERE thread_id IS NULL AND target GLOB 'codex_tui*'
        AND EXISTS (SELECT 1 FROM ran WHERE ts BETWEEN began AND ended)
    ORDER BY id";
/// The log keeps only a process's latest rows, so a reply is known by its end.
const ENDING_BYTES: usize = 64;
/// A shorter reply could well be another chat's too.
const DISTINCTIVE_BYTES: usize = 16;

#[derive(Default)]
pub struct Streamed {
    pub rows: Vec<i64>,
    /// No terminal is known to be the chat's, but one that could be logged a reply.
    pub in_doubt: bool,
}

#[derive(Default)]
struct Terminal {
    rows: Vec<i64>,
    /// The text that it showed, escaped as it was logged.
    shown: String,
    ran_this_chat: bool,
    /// Otherwise Codex's server ran its chats, and only their text tells which they were.
    ran_chats: bool,
}

pub fn streamed(log: &Path, target: &Target) -> Result<Streamed> {
    let terminals = terminals(log, target)?;
    let endings = if terminals.is_empty() { Vec::new() } else { endings(target.replies()) };
    let (own, others): (Vec<_>, Vec<_>) = terminals.into_values().partition(|terminal| {
        terminal.ran_this_chat
            || !terminal.ran_chats && endings.iter().any(|end| terminal.shown.contains(end))
    });
    let could_be = |terminal: &Terminal| !terminal.ran_chats && !terminal.shown.is_empty();
    let in_doubt = own.is_empty() && others.iter().any(could_be);
    Ok(Streamed { rows: own.into_iter().flat_map(|terminal| terminal.rows).collect(), in_doubt })
}

fn terminals(log: &Path, target: &Target) -> Result<BTreeMap<String, Terminal>> {
    let database = sqlite::open_to_read(log)?;
    let mut query = database.prepare(DURING)?;
    let mut terminals = BTreeMap::<String, Terminal>::new();
    for id in target.ids.all() {
        let mut rows = query.query([id])?;
        while let Some(row) = rows.next()? {
            let terminal = terminals.entry(row.get(1)?).or_default();
            terminal.rows.push(row.get(0)?);
            let body: String = row.get(2)?;
            let delta = body.split_once("push_delta: \"").and_then(|(_, d)| d.strip_suffix('"'));
            terminal.shown.extend(delta);
            terminal.ran_this_chat |= row.get::<_, bool>(3)?;
            terminal.ran_chats = row.get(4)?;
        }
    }
    Ok(terminals)
}

fn endings(mut replies: Vec<String>) -> Vec<String> {
    if replies.iter().any(|reply| reply.len() >= DISTINCTIVE_BYTES) {
        replies.retain(|reply| reply.len() >= DISTINCTIVE_BYTES);
    }
    let ending = |reply: &String| {
        let start = reply.ceil_char_boundary(reply.len().saturating_sub(ENDING_BYTES));
        let quoted = format!("{:?}", &reply[start..]);
        quoted[1..quoted.len() - 1].to_owned()
    };
    replies.iter().map(ending).collect()
}
