//! `show` and `export`: a whole chat, one of ours or an Earlier one, a piece at a time.

use futures::future::OptionFuture;
use model::text::one_line;
use model::{Code, Entry, ExportCursor, Exported, Result, Role, Shown};
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use super::Client;
use crate::manager::{Piece, Source};
use crate::store::no_such_chat;

impl Client {
    /// One of our chats if `id` names one in reach, and otherwise an Earlier one.
    pub(super) async fn source(&self, id: String) -> Result<Source> {
        match id.parse().map(|id| self.chat(id)) {
            Ok(Ok(chat)) => Ok(Source::Chat(chat)),
            Ok(Err(error)) if error.code != Code::NotFound => Err(error),
            _ => {
                let earlier = self.spaces().earlier.of(self.variables()).await;
                let find = move || Ok(Source::Earlier(earlier.clone(), earlier.chat(&id)?.into()));
                spawn_blocking(find).await?
            }
        }
    }

    pub(super) async fn source_if(&self, id: Option<String>) -> Result<Option<Source>> {
        OptionFuture::from(id.map(|id| self.source(id))).await.transpose()
    }

    pub(super) async fn show(&self, id: String, start: usize) -> Result<Shown> {
        let (fields, Piece { entries, next }) = self.read_piece(id, start).await?;
        let messages = entries.iter().filter_map(Entry::message).collect();
        let notices = entries.iter().filter_map(Entry::notice).map(str::to_owned).collect();
        Ok(Shown { chat: serde_json::from_value(fields)?, messages, notices, next })
    }

    pub(super) async fn export(&self, id: String, cursor: ExportCursor) -> Result<Exported> {
        let ExportCursor { entry: start, mut by_user } = cursor;
        let (fields, Piece { entries, next }) = self.read_piece(id, start).await?;
        let field = |name| fields[name].as_str().unwrap_or_default();
        let agent = self.spaces().context.config.title_of(field("agent"));
        let title = (start == 0).then(|| format!("# {}\n", one_line(field("name"))));
        let rest = entries.iter().map(|entry| markdown(entry, &agent, &mut by_user));
        let markdown = title.into_iter().chain(rest).collect();
        Ok(Exported { markdown, next: next.map(|entry| ExportCursor { entry, by_user }) })
    }

    /// With `Chat`'s fields. Only its own window may read out an incognito chat.
    async fn read_piece(&self, id: String, start: usize) -> Result<(Value, Piece)> {
        let source = self.source(id).await?;
        let fields = match &source {
            Source::Chat(chat) if chat.incognito() == self.window_space() => {
                let chat = chat.summary()?;
                let profile = self.spaces().context.config.profile(&chat.agent).ok();
                let mut fields = serde_json::to_value(chat)?;
                fields["account"] = json!(profile.and_then(|it| it.account.and(Some(it.name))));
                fields
            }
            Source::Chat(chat) => return Err(no_such_chat(chat.id)),
            Source::Earlier(_, chat) => json!({
                "id": chat.id, "name": chat.title, "kind": "earlier", "archived": false,
                "agent": chat.agent, "account": chat.account, "folder": chat.folder, "running": false,
                "last_activity": chat.last_activity, "expires_at": null,
            }),
        };
        Ok((fields, spawn_blocking(move || source.piece_to_show(start)).await??))
    }
}

/// `by_user` says who spoke last, so that a heading comes only with a change of speaker.
fn markdown(entry: &Entry, agent: &str, by_user: &mut Option<bool>) -> String {
    let mut out = String::new();
    if let Some(notice) = entry.notice() {
        out += &format!("\n> {}\n", notice.trim().replace('\n', "\n> "));
    }
    let Some(message) = entry.message() else { return out };
    let is_user = message.role == Role::User;
    if by_user.replace(is_user) != Some(is_user) {
        out += &format!("\n## {}\n", if is_user { "You" } else { agent });
    }
    let text = message.text.trim_end();
    if message.role == Role::Tool {
        let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest.max(2) + 1);
        out += &format!("\n{fence}\n{text}\n{fence}\n");
    } else {
        out += &format!("\n{text}\n");
    }
    if let Entry::User { attachments, .. } = entry
        && !attachments.is_empty()
    {
        out += &format!("\nAttached: {}\n", attachments.join(", "));
    }
    out
}
