//! Passes on what an agent says and asks, and carries our answers back.

use std::sync::Arc;

use model::Answer;
use serde_json::{Value, json};

use crate::quirks::Quirks;
use crate::updates::{self, Ask, Asked, Update, string};
use crate::wire::{Incoming, Reply};

/// Both are called on the task that reads the agent, in order, and must not wait.
pub trait Listener: Send + Sync + 'static {
    fn update(self: &Arc<Self>, update: Update);
    fn ask(self: &Arc<Self>, ask: Ask, responder: Responder);
}

/// Answers one of the agent's requests. Dropped unused, it answers "cancelled".
pub struct Responder {
    reply: Option<Reply>,
    permission: bool,
    names: Vec<Asked>,
}

impl Responder {
    pub fn answers(&self, request: &Asked) -> bool {
        self.names.contains(request)
    }

    pub fn answer(mut self, answer: Answer) {
        let result = match answer {
            Answer::Option { option } => {
                json!({"outcome": {"outcome": "selected", "optionId": option}})
            }
            Answer::Form { values } => json!({"action": "accept", "content": values}),
            Answer::Accept => json!({"action": "accept"}),
            Answer::Decline if self.permission => return,
            Answer::Decline => json!({"action": "decline"}),
        };
        if let Some(reply) = self.reply.take() {
            reply.send(result);
        }
    }
}

impl Drop for Responder {
    fn drop(&mut self) {
        match self.reply.take() {
            Some(reply) if self.permission => {
                reply.send(json!({"outcome": {"outcome": "cancelled"}}))
            }
            Some(reply) => reply.send(json!({"action": "cancel"})),
            None => {}
        }
    }
}

pub fn pass_on(incoming: Incoming, quirks: &Quirks, listener: &Arc<impl Listener>) {
    match incoming {
        Incoming::Notification { method, params } => {
            let update = match method.as_str() {
                "session/update" => updates::update(params).map(|said| meaning(said, quirks)),
                "$/cancel_request" => {
                    Some(Update::Withdrawn(Asked::Request(params["requestId"].clone())))
                }
                "elicitation/complete" => elicitation(&params).map(Update::Withdrawn),
                _ => None,
            };
            update.into_iter().for_each(|update| listener.update(update));
        }
        Incoming::Noise(text) => listener.update(Update::Noise(text)),
        Incoming::Request { method, params, reply } => {
            let names = elicitation(&params).into_iter().chain([Asked::Request(reply.id.clone())]);
            let ask = match method.as_str() {
                "session/request_permission" => updates::permission(params),
                "elicitation/create" => crate::elicitation::ask(&params),
                _ => return reply.refuse(false),
            };
            let Some(ask) = ask else { return reply.refuse(true) };
            let permission = matches!(ask, Ask::Permission { .. });
            listener.ask(ask, Responder { reply: Some(reply), permission, names: names.collect() });
        }
    }
}

fn elicitation(params: &Value) -> Option<Asked> {
    string(&params["elicitationId"]).map(Asked::Elicitation)
}

fn meaning(said: Update, quirks: &Quirks) -> Update {
    if let (Update::Text { text, thought: false, .. }, Some(prefix)) = (&said, quirks.mode_prefix)
        && let Some(mode) = text.strip_prefix(prefix)
        && !mode.is_empty()
        && !mode.contains(char::is_whitespace)
    {
        return Update::Mode(mode.to_owned());
    }
    said
}
