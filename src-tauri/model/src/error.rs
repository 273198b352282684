//! The one error type: a message for people, and a code for callers that branch on it.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    /// The request itself is wrong or past a limit.
    Invalid,
    /// No such thing, or none that this caller may reach.
    NotFound,
    /// The agent's program, its adapter or a new enough Node is missing.
    NeedsSetup,
    NeedsSignIn,
    Failed,
}

/// The message can quote an agent's stderr, so an agent's error is shown but never logged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(rename = "EngineError")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { code, message }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(Code::Invalid, message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(Code::NotFound, message)
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(Code::Failed, message)
    }

    pub fn while_trying(self, attempt: impl std::fmt::Display) -> Self {
        Self::new(self.code, format!("{attempt}: {}", self.message))
    }
}

/// Puts what was being attempted in front of the cause.
pub trait Context<T> {
    fn context(self, attempt: impl std::fmt::Display) -> Result<T>;
}

impl<T, E: Into<Error>> Context<T> for Result<T, E> {
    fn context(self, attempt: impl std::fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().while_trying(attempt))
    }
}

/// This is why `Error` is no `std::error::Error` itself.
impl<E: std::error::Error> From<E> for Error {
    fn from(source: E) -> Self {
        Self::failed(source.to_string())
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}
