//! Turns what an agent sends into our own types.

use agent_client_protocol_schema::v1 as acp;
use model::limits::{ENTRY_BYTES, shorten};
use model::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// Ids of the options that stand for an agent's older `modes` and `models` lists.
pub const MODE_OPTION: &str = "_mode";
pub const MODEL_OPTION: &str = "_model";

pub enum Update {
    /// Chunks with different message ids belong to different entries.
    Text {
        text: String,
        thought: bool,
        message: Option<String>,
    },
    Tool(ToolChange),
    Plan(Vec<PlanStep>),
    Notice(String),
    /// Output that was not JSON-RPC, described.
    Noise(String),
    Commands(Vec<SlashCommand>),
    Options(Vec<SessionOption>),
    Mode(String),
    Title(String),
    /// Whether the turn is failing. If it is, text with no message id says why.
    Failing(bool),
    Usage(Usage),
    /// The agent no longer waits for this request.
    Withdrawn(Asked),
}

/// A name that the agent has for one of its requests.
#[derive(PartialEq)]
pub enum Asked {
    /// Its JSON-RPC id.
    Request(Value),
    Elicitation(String),
}

pub enum Ask {
    Permission { tool: ToolChange, options: Vec<PermissionOption> },
    Question { message: String, fields: Vec<Field> },
    Link(Link),
}

/// The fields of a tool call that are new or have changed.
pub struct ToolChange(Box<acp::ToolCallUpdate>);

impl ToolChange {
    pub fn id(&self) -> String {
        self.0.tool_call_id.to_string()
    }

    pub fn apply(self, tool: &mut Tool) {
        tool.id = self.id();
        let (fields, meta) = (self.0.fields, self.0.meta.unwrap_or_default());
        // A command's output comes in this extension, and nowhere else: all of it, or more of it.
        let output = |key: &str| meta.get(key).and_then(|output| output["data"].as_str());
        if let Some(all) = output("terminal_output") {
            tool.content = vec![ToolContent::Text { text: cut(all) }];
        }
        if let Some(more) = output("terminal_output_delta") {
            match tool.content.last_mut() {
                Some(ToolContent::Text { text }) if text.len() > ENTRY_BYTES => {}
                Some(ToolContent::Text { text }) => *text = cut(&(text.clone() + more)),
                _ => tool.content.push(ToolContent::Text { text: cut(more) }),
            }
        }
        if let Some(title) = fields.title {
            tool.title = cut(&title);
        }
        if let Some(kind) = fields.kind.and_then(same) {
            tool.kind = kind;
        } else if tool.kind.is_empty() {
            tool.kind = "other".to_owned();
        }
        tool.status = match (tool.status, fields.status.and_then(same)) {
            // ACP has no status for these, so agents report them as failed.
            (Status::Rejected, Some(Status::Failed)) => Status::Rejected,
            (Status::Stopped, new) if new != Some(Status::Completed) => Status::Stopped,
            (old, new) => new.unwrap_or(old),
        };
        if let Some(input) = fields.raw_input.as_ref().and_then(describe_input) {
            tool.input = Some(cut(&input));
        }
        if let Some(input) = fields.raw_input.as_ref().filter(|_| tool.kind == "execute") {
            let first = |keys: &[&str]| keys.iter().find_map(|key| input[key].as_str().map(cut));
            tool.purpose = first(&["description", "justification"]).or(tool.purpose.take());
            tool.folder = first(&["cwd", "workdir", "dir_path"]).or(tool.folder.take());
        }
        if let Some(locations) = fields.locations {
            tool.paths = locations.iter().map(|at| at.path.display().to_string()).collect();
        }
        let content: Vec<_> = fields.content.into_iter().flatten().filter_map(content).collect();
        if !content.is_empty() {
            tool.content = content;
        } else if tool.content.is_empty() {
            let output = fields.raw_output.as_ref().and_then(describe_output);
            tool.content.extend(output.map(|text| ToolContent::Text { text: cut(text) }));
        }
    }
}

/// `None` for what we don't show, a kind from a newer protocol included.
pub fn update(params: Value) -> Option<Update> {
    use acp::SessionUpdate as Acp;
    let text = |chunk: acp::ContentChunk, is_thought: bool| {
        // A sub-agent speaks to its parent, so what it says is no part of the reply.
        let thought = is_thought || chunk.meta.is_some_and(|m| m.contains_key("parentToolCallId"));
        let message = chunk.message_id.map(|id| id.to_string());
        Some(Update::Text { text: block_text(chunk.content)?, thought, message })
    };
    Some(match serde_json::from_value::<acp::SessionNotification>(params).ok()?.update {
        Acp::AgentMessageChunk(chunk) => text(chunk, false)?,
        Acp::AgentThoughtChunk(chunk) => text(chunk, true)?,
        Acp::ToolCall(call) => Update::Tool(ToolChange(Box::new(call.into()))),
        Acp::ToolCallUpdate(change) => Update::Tool(ToolChange(Box::new(change))),
        Acp::Plan(plan) => {
            let step = |entry: acp::PlanEntry| PlanStep {
                text: entry.content,
                status: same(entry.status).unwrap_or_default(),
            };
            Update::Plan(plan.entries.into_iter().map(step).collect())
        }
        Acp::Notice(notice) => {
            let lines: Vec<_> = [notice.title].into_iter().chain(notice.description).collect();
            Update::Notice(cut(&lines.join("\n")))
        }
        Acp::AvailableCommandsUpdate(list) => {
            Update::Commands(list.available_commands.into_iter().map(command).collect())
        }
        Acp::CurrentModeUpdate(mode) => Update::Mode(mode.current_mode_id.to_string()),
        Acp::ConfigOptionUpdate(list) => Update::Options(options(&same(list)?)),
        Acp::SessionInfoUpdate(info) => match info.title.take() {
            Some(title) => Update::Title(title),
            // Codex ends a failed turn like any other, and this extension is the only sign.
            None => Update::Failing(
                info.meta?.values().find_map(|own| own["threadStatus"]["type"].as_str())?
                    == "systemError",
            ),
        },
        Acp::UsageUpdate(usage) => Update::Usage(Usage {
            used: usage.used,
            size: usage.size,
            cost: usage.cost.as_ref().map(|cost| cost.amount),
            currency: usage.cost.map(|cost| cost.currency),
        }),
        _ => return None,
    })
}

pub fn permission(params: Value) -> Option<Ask> {
    let request: acp::RequestPermissionRequest = serde_json::from_value(params).ok()?;
    let options = request.options.into_iter().filter_map(|option| {
        let id = option.option_id.to_string();
        Some(PermissionOption { id, name: option.name, kind: same(option.kind)? })
    });
    let tool = ToolChange(Box::new(request.tool_call));
    Some(Ask::Permission { tool, options: options.collect() })
}

/// Reads the choices in an answer to session/new, load, resume or set_config_option.
pub fn options(answer: &Value) -> Vec<SessionOption> {
    let mut options: Vec<_> = items(&answer["configOptions"])
        .filter_map(|option| {
            let grouped =
                items(&option["options"]).flat_map(|one| items(&one["options"]).chain([one]));
            Some(SessionOption {
                id: string(&option["id"])?,
                name: string(&option["name"])?,
                category: string(&option["category"]),
                value: string(&option["currentValue"])?,
                choices: grouped.filter_map(|one| choice(one, "value", "name")).collect(),
            })
        })
        .collect();
    let older = [
        (MODEL_OPTION, "Model", "models", "currentModelId", "availableModels", "modelId"),
        (MODE_OPTION, "Mode", "modes", "currentModeId", "availableModes", "id"),
    ];
    for (id, name, key, current, available, value_key) in older {
        let category = Some(name.to_lowercase());
        let Some(value) = string(&answer[key][current]) else { continue };
        if options.iter().all(|option| option.category != category) {
            let choices =
                items(&answer[key][available]).filter_map(|one| choice(one, value_key, "name"));
            let (id, name) = (id.to_owned(), name.to_owned());
            options.push(SessionOption { id, name, category, value, choices: choices.collect() });
        }
    }
    let models = options.iter_mut().filter(|option| option.category.as_deref() == Some("model"));
    models.flat_map(|option| &mut option.choices).for_each(name_the_default);
    options
}

/// A model that is only called "Default" has its own name at the start of its description.
fn name_the_default(model: &mut Choice) {
    let said = model.description.as_deref().and_then(|said| said.split(" · ").next());
    if let Some(name) = said.filter(|name| model.name.starts_with("Default") && name.len() <= 30) {
        model.name = format!("{name} (default)");
        model.description.take_if(|said| !said.contains(" · "));
    }
}

pub fn choice(from: &Value, value_key: &str, name_key: &str) -> Option<Choice> {
    let value = string(&from[value_key])?;
    let name = string(&from[name_key]).unwrap_or_else(|| value.clone());
    Some(Choice { value, name, description: string(&from["description"]) })
}

pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

pub fn string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

fn command(command: acp::AvailableCommand) -> SlashCommand {
    let hint = match command.input {
        Some(acp::AvailableCommandInput::Unstructured(input)) => Some(input.hint),
        _ => None,
    };
    SlashCommand { name: command.name, description: command.description, hint }
}

fn content(content: acp::ToolCallContent) -> Option<ToolContent> {
    match content {
        acp::ToolCallContent::Content(inner) => {
            Some(ToolContent::Text { text: cut(&block_text(inner.content)?) })
        }
        acp::ToolCallContent::Diff(diff) => Some(ToolContent::Diff {
            path: diff.path.display().to_string(),
            old_text: diff.old_text,
            new_text: diff.new_text,
            line: None,
        }),
        _ => None,
    }
}

fn block_text(block: acp::ContentBlock) -> Option<String> {
    Some(match block {
        acp::ContentBlock::Text(text) => text.text,
        acp::ContentBlock::ResourceLink(link) => link.uri,
        acp::ContentBlock::Image(_) => "[image]".to_owned(),
        acp::ContentBlock::Resource(embedded) => {
            string(&same::<Value>(embedded.resource)?["text"])?
        }
        _ => return None,
    })
}

fn describe_input(input: &Value) -> Option<String> {
    let arguments = input.as_object().filter(|arguments| !arguments.is_empty());
    let command = [input, &input["command"], &input["cmd"]].into_iter().find_map(string);
    command.or_else(|| serde_json::to_string_pretty(arguments?).ok())
}

fn describe_output(output: &Value) -> Option<&str> {
    let keys = ["formatted_output", "aggregated_output", "output", "stdout", "error"];
    let mut places = [output].into_iter().chain(keys.map(|key| &output[key]));
    places.find_map(|place| place.as_str().filter(|text| !text.is_empty()))
}

fn cut(text: &str) -> String {
    shorten(text, ENTRY_BYTES)
}

/// Converts between two types that have the same JSON.
fn same<T: DeserializeOwned>(from: impl Serialize) -> Option<T> {
    serde_json::to_value(from).and_then(serde_json::from_value).ok()
}
