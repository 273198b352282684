//! Ids as people type them: whole, or any start that only one has.

use std::str::FromStr;

use engine::socket::Connection;
use model::{Chat, ChatId, Code, EarlierView, Error, Request, Result, SpaceId};
use os::paths::{Paths, spaces_in};
use uuid::Uuid;

#[derive(Clone)]
pub struct Prefix(String);

impl FromStr for Prefix {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fits = text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
        match text.parse::<Uuid>() {
            Ok(whole) => Ok(Self(whole.to_string())),
            Err(_) if fits && !text.is_empty() => Ok(Self(text.to_lowercase())),
            Err(_) => Err("give an id, such as one from `sennight list`, or the start of one"),
        }
    }
}

impl Prefix {
    fn among(&self, ids: impl IntoIterator<Item = Uuid>, what: &str) -> Result<Uuid> {
        let found: Vec<_> =
            ids.into_iter().filter(|id| id.to_string().starts_with(&self.0)).collect();
        match found[..] {
            [id] => Ok(id),
            [] => {
                Err(Error::not_found(format!("No {what} has an id that starts with {}.", self.0)))
            }
            _ => Err(self.is_ambiguous()),
        }
    }

    pub fn starts_any(&self, ids: &[Uuid]) -> bool {
        ids.iter().any(|id| id.to_string().starts_with(&self.0))
    }

    fn is_ambiguous(&self) -> Error {
        Error::invalid(format!("More than one id starts with {}. Give more of it.", self.0))
    }

    pub async fn chat(&self, engine: &mut Connection) -> Result<ChatId> {
        match self.0.parse() {
            Ok(whole) => Ok(whole),
            Err(_) => self.among(saved(engine).await?, "chat"),
        }
    }

    /// For a command that found nothing of Sennight's to delete.
    pub async fn refuse_if_earlier(&self, engine: &mut Connection) -> Result<()> {
        let Ok(id) = earlier(engine, self.0.clone()).await else { return Ok(()) };
        let why =
            format!("That chat is in its agent's own files. `sennight forget {id}` erases it.");
        Err(Error::invalid(why))
    }

    /// An incognito space, or a saved chat's own.
    pub fn space(&self, paths: &Paths) -> Result<SpaceId> {
        self.0.parse().or_else(|_| self.among(spaces(paths), "window, run or saved chat"))
    }
}

pub fn spaces(paths: &Paths) -> Vec<SpaceId> {
    [paths.spaces(), paths.chats()].map(|folder| spaces_in(&folder)).concat()
}

/// Each is found before any is acted on, so that one mistake changes nothing.
pub async fn chats(engine: &mut Connection, prefixes: &[Prefix]) -> Result<Vec<ChatId>> {
    if let [only] = prefixes {
        return Ok(vec![only.chat(engine).await?]);
    }
    let (all, mut ids) = (saved(engine).await?, Vec::new());
    for prefix in prefixes {
        let id = prefix.among(all.iter().copied(), "chat")?;
        if !ids.contains(&id) {
            ids.push(id);
        }
    }
    Ok(ids)
}

/// For a command that takes an Earlier chat too, whose ids the engine completes.
pub async fn saved_or_earlier(engine: &mut Connection, id: String) -> Result<String> {
    let Ok(prefix) = id.parse::<Prefix>() else { return Ok(id) };
    let chat = match prefix.chat(engine).await {
        Ok(chat) if id.parse::<Uuid>().is_err() => chat,
        Err(error) if error.code == Code::Invalid => return Err(error),
        _ => return Ok(id),
    };
    match earlier(engine, id).await {
        Ok(_) => Err(prefix.is_ambiguous()),
        Err(error) if error.code == Code::Invalid => Err(error),
        Err(_) => Ok(chat.to_string()),
    }
}

/// The whole id of the Earlier chat that starts so.
pub async fn earlier(engine: &mut Connection, id: String) -> Result<String> {
    let request = Request::EarlierRead { id, start: Some(0), end: Some(0) };
    engine.call::<EarlierView>(request).await.map(|view| view.chat.id)
}

/// The listed chat in which something was last said.
pub async fn latest(engine: &mut Connection) -> Result<ChatId> {
    let tabs: Vec<Chat> = engine.call(Request::ChatList { all: None, expiring: None }).await?;
    let latest = tabs.iter().find(|chat| !chat.empty).map(|chat| chat.id);
    latest.ok_or_else(|| Error::not_found("There is no chat to continue."))
}

pub async fn saved(engine: &mut Connection) -> Result<Vec<ChatId>> {
    let all: Vec<Chat> = engine.call(Request::ChatList { all: Some(true), expiring: None }).await?;
    Ok(all.into_iter().map(|chat| chat.id).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_start_names_an_id_only_if_no_other_shares_it() {
        let ids = [0xab1 << 116, 0xab2 << 116].map(Uuid::from_u128);
        let find = |text: &str| text.parse::<Prefix>().unwrap().among(ids, "chat");
        assert_eq!(find("AB2"), Ok(ids[1]));
        assert_eq!(find("ab").unwrap_err().code, Code::Invalid);
        assert_eq!(find("b2").unwrap_err().code, Code::NotFound);
        assert!("".parse::<Prefix>().is_err());
    }
}
