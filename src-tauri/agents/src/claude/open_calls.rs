//! The tool calls in Claude Code's transcripts, which show whose request a rule answers.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use os::files;
use serde_json::Value;

/// The tool doesn't wait for its rule to be saved, so a quick one can finish first.
const SAVING: Duration = Duration::from_secs(5);
/// Files are stamped from a clock that can be one tick behind.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// A transcript that has been still for longer is not read.
const LONGEST_WAIT: Duration = Duration::from_hours(24);

pub struct ToolCall {
    tool: String,
    /// Each text of its input, reduced to its words.
    input: String,
}

impl ToolCall {
    /// Rules look like `Bash(npm test *)`, `WebFetch(domain:a.org)`, `Read(//etc/**)`, `mcp__a__b`
    /// or a folder's path. Quoting and wildcards differ from the call's, so only words count.
    pub fn explains(&self, rule: &str) -> bool {
        match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, content)) => {
                let content = words(content.strip_prefix("domain:").unwrap_or(content));
                let about_files = ["Read", "Edit"].contains(&tool);
                (tool == self.tool || about_files) && self.input.contains(&content)
            }
            None if Path::new(rule).is_absolute() => self.input.contains(&words(rule)),
            None => self.tool == rule || self.tool.starts_with(&format!("{rule}__")),
        }
    }
}

fn words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(String::from(" "), |joined, word| joined + word + " ")
}

/// The calls that had been made and had no result yet at `time`, in the agent's folder.
/// An approval falls between a call and its result.
pub fn at(folder: &Path, time: SystemTime) -> Vec<ToolCall> {
    let transcripts = walkdir::WalkDir::new(folder.join("projects"));
    let lines = (transcripts.into_iter().flatten())
        .filter(|entry| entry.path().extension().is_some_and(|ending| ending == "jsonl"))
        .filter(|entry| files::modified(entry.path()).is_some_and(|at| at + LONGEST_WAIT > time))
        .filter_map(|entry| std::fs::File::open(entry.path()).ok())
        .flat_map(|file| BufReader::new(file).lines().map_while(std::io::Result::ok));
    let mut calls = BTreeMap::new();
    for line in lines.filter(|line| line.contains("\"tool_use")) {
        let record: Value = serde_json::from_str(&line).unwrap_or_default();
        let written = record["timestamp"].as_str().and_then(|at| at.parse::<Timestamp>().ok());
        let written = written.and_then(|at| Duration::try_from(at.as_duration()).ok());
        let Some(written) = written.map(|at| SystemTime::UNIX_EPOCH + at) else { continue };
        for block in record["message"]["content"].as_array().into_iter().flatten() {
            if let (Some(tool), Some(input)) = (block["name"].as_str(), block["input"].as_object())
            {
                if written <= time + CLOCK_TICK {
                    let input = input.values().filter_map(Value::as_str).map(words).collect();
                    calls.insert(block["id"].to_string(), ToolCall { tool: tool.into(), input });
                }
            } else if written + SAVING < time {
                calls.remove(&block["tool_use_id"].to_string());
            }
        }
    }
    calls.into_values().collect()
}
