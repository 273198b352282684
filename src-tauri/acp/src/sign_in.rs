//! The ways of signing in that an agent's greeting lists, and that we can complete.

use model::Choice;
use serde_json::Value;

use crate::updates::{choice, items, string};

/// A method with one of these wants a key or an address from us, and we handle neither.
const NEEDS_INPUT: [&str; 2] = ["api-key", "gateway"];

pub struct SignInMethod {
    pub choice: Choice,
    /// Without it, the agent signs in by itself when asked to.
    pub terminal: Option<TerminalSignIn>,
}

pub struct TerminalSignIn {
    /// Without it, `arguments` follow the agent's own command.
    pub program: Option<String>,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, String)>,
}

pub fn method(listed: &Value) -> Option<SignInMethod> {
    let meta = &listed["_meta"];
    // The extension that came before the terminal type. OpenCode has nothing else.
    let older = &meta["terminal-auth"];
    let terminal = match listed["type"].as_str().unwrap_or("agent") {
        "terminal" => Some(terminal(None, listed)),
        "agent" if older.is_object() => Some(terminal(Some(string(&older["command"])?), older)),
        "agent" if NEEDS_INPUT.iter().all(|key| meta[key].is_null()) => None,
        _ => return None,
    };
    Some(SignInMethod { choice: choice(listed, "id", "name")?, terminal })
}

fn terminal(program: Option<String>, how: &Value) -> TerminalSignIn {
    let env = how["env"].as_object().into_iter().flatten();
    TerminalSignIn {
        program,
        arguments: items(&how["args"]).filter_map(string).collect(),
        variables: env.filter_map(|(name, value)| Some((name.clone(), string(value)?))).collect(),
    }
}
