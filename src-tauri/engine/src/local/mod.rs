//! Local only: finds the model servers on this machine, and carries a local layer's requests to one.

mod relay;
mod request;
mod servers;

use home::Local;
use model::{Error, LocalModel, LocalServer, Result, ServerKind};
use os::environment::Environment;

pub use self::relay::Relay;
use crate::config::ConfigFile;

/// An agent's first request alone can take 13,000, and a server may cut it short without a word.
const LEAST_CONTEXT_TOKENS: u64 = 16_384;

/// Asks the usual ports, and the one in the settings. It blocks.
pub fn list(config: &ConfigFile, user: &Environment) -> Vec<LocalServer> {
    let mut ports = servers::usual_ports(user);
    ports.extend(config.load().config.local.port().filter(|port| !ports.contains(port)));
    ports.into_iter().filter_map(servers::at).collect()
}

/// The model of this name or, with an empty one, the one in the settings. It blocks.
pub fn choose(name: &str, config: &ConfigFile, user: &Environment) -> Result<LocalModel> {
    if !cfg!(target_os = "linux") {
        return Err(not_started(Error::failed("only Linux can cut a program off the network")));
    }
    let settings = config.load_if_known()?.local;
    // Such a chat is made even if its server has stopped, so that what is typed has a local place.
    if let ("", Some(port), Some(name)) = (name, settings.port(), &settings.model) {
        return Ok(LocalModel { port, name: name.clone() });
    }
    let ports = settings.port().map_or_else(|| servers::usual_ports(user), |port| vec![port]);
    let found: Vec<_> = ports.iter().copied().filter_map(servers::at).collect();
    if found.is_empty() {
        return Err(no_server(&ports));
    }
    pick(&found, Some(name).filter(|name| !name.is_empty()).or(settings.model.as_deref()))
}

/// Whether the model can be used now. It has its server load it, and so blocks.
pub fn check(model: &LocalModel) -> Result<Local> {
    let server = servers::at(model.port).ok_or_else(|| no_server(&[model.port]))?;
    let model = pick(std::slice::from_ref(&server), Some(&model.name))?;
    let tokens = servers::context_tokens(server.kind, &model)?;
    if tokens < LEAST_CONTEXT_TOKENS {
        let remedy = match server.kind {
            ServerKind::Ollama => "Start Ollama with OLLAMA_CONTEXT_LENGTH=65536",
            ServerKind::LlamaCpp => "Start llama-server with --ctx-size 65536",
            ServerKind::LmStudio => "Load it in LM Studio with a longer one",
        };
        return Err(Error::failed(format!(
            "{} has a context of {tokens} tokens, and an agent needs {LEAST_CONTEXT_TOKENS} or \
             more. {remedy}, or choose another model.",
            model.name
        )));
    }
    let notice = (server.kind == ServerKind::LmStudio).then(|| {
        "Sennight can't tell whether LM Link runs this model on another device.".to_owned()
    });
    Ok(Local { model, tokens, notice })
}

pub fn not_started(why: Error) -> Error {
    why.while_trying("Nothing was started, since it could not be kept local")
}

fn no_server(ports: &[u16]) -> Error {
    let ports: Vec<_> = ports.iter().map(u16::to_string).collect();
    Error::failed(format!(
        "No Ollama, llama.cpp or LM Studio answers on this machine's port {}. Start it, and try again.",
        ports.join(" or ")
    ))
}

/// With no name, the only one that can be used.
fn pick(found: &[LocalServer], name: Option<&str>) -> Result<LocalModel> {
    let all = || found.iter().flat_map(|server| server.models.iter().map(|it| (server.port, it)));
    let usable: Vec<_> = all().filter(|(_, it)| it.refusal.is_none()).collect();
    let chosen = match name {
        Some(name) => all().find(|(_, it)| [name, &format!("{name}:latest")].contains(&&*it.name)),
        None => usable.first().copied().filter(|_| usable.len() == 1),
    };
    let Some((port, model)) = chosen else {
        let names: Vec<_> = usable.iter().map(|(_, it)| it.name.as_str()).collect();
        let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let problem = name
            .map_or("Choose a local model in Settings, or with --local=MODEL".to_owned(), |name| {
                format!("\"{name}\" is no model on this machine")
            });
        return Err(Error::invalid(format!("{problem}. The local models are: {names}.")));
    };
    match &model.refusal {
        Some(why) => Err(Error::invalid(format!("{} is not local: {why}.", model.name))),
        None => Ok(LocalModel { port, name: model.name.clone() }),
    }
}
