//! What else a described tool keeps of its chats, and what Forget takes from each such store.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::{Described, Description, Pattern};
use crate::busy::{AtWork, running_as};
use crate::contract::Folder;
use crate::forget::{
    DISTINCTIVE_PROMPT, Edit, Erasing, History, Residue, Schema, Site, Stores, Target,
};
use crate::holdings::{Form, Holding, Reading, Tables};
use crate::json::Json;

/// A description's stores, in the forms that Forget takes.
pub struct Erasable {
    /// Folders, each with the name that a chat's entry has there.
    named: Vec<(Pattern, &'static [&'static str])>,
    databases: Vec<(Pattern, Tables, Schema)>,
}

impl Erasable {
    pub fn of(row: &'static Description) -> Self {
        let named = row.files.iter().filter_map(|path| {
            let (folder, name) = path.rsplit_once('/')?;
            Some((Pattern::new(folder), &*vec![&*name.replace("{id}", "{}").leak()].leak()))
        });
        let databases = row.tables.iter().map(|(path, tables)| {
            let is_untouched = row.to_delete.is_some() || row.untouched.contains(path);
            (
                Pattern::new(path),
                Tables { all: &tables.0, is_untouched },
                Schema::described(&tables.0),
            )
        });
        Self { named: named.collect(), databases: databases.collect() }
    }
}

impl History for Described {
    fn stores(&self, site: &Site) -> Stores {
        let (root, row, mut all) = (&site.folder.path, self.row, Stores::default());
        let there =
            |paths: &'static [String]| paths.iter().flat_map(|it| Pattern::new(it).below(root));
        if !root.is_dir() {
            return all;
        }
        for pattern in &row.outputs {
            let found = match pattern.strip_prefix("$TMPDIR/") {
                Some(name) => Pattern::new(name).below(&site.temporary()),
                None => Pattern::new(pattern).below(root),
            };
            for path in found.into_iter().filter(|path| os::files::is_own(path)) {
                all.add(path, "saved tool output", Reading::NamedFiles, Erasing::Quoted);
            }
        }
        for (pattern, tables, schema) in &self.erasable.databases {
            for path in pattern.below(root) {
                let erasing = if tables.is_untouched {
                    Erasing::Nothing
                } else {
                    Erasing::Rows(Some(*schema))
                };
                all.add(path, Holding::MESSAGES, Reading::Shared(Form::Tables(*tables)), erasing);
            }
        }
        let (outside, inside): (Vec<_>, Vec<_>) =
            row.lines.iter().partition(|it| it.starts_with('$'));
        let inside = inside.into_iter().flat_map(|it| Pattern::new(it).below(root));
        for path in inside.chain(outside.into_iter().flat_map(|it| site.folder.user.places(it))) {
            let below = path.strip_prefix(root).unwrap_or(Path::new("")).to_string_lossy();
            let (what, erasing) =
                match below.split(['/', '\\', '.']).any(|it| it == "log" || it == "logs") {
                    true => (Holding::LOG, Erasing::Log(row.logged_by.as_ref())),
                    false => ("a list of chats or prompts", Erasing::By(add_lines)),
                };
            all.add(path, what, Reading::Shared(Form::Plain), erasing);
        }
        for path in there(&row.entries) {
            let reading = Reading::Shared(Form::Values(entries));
            all.add(path, "a list of chats or prompts", reading, Erasing::By(add_entries));
        }
        for (folders, names) in &self.erasable.named {
            for folder in folders.below(root) {
                all.add(folder, "a chat's own files", Reading::Files, Erasing::Named(names));
            }
        }
        for path in there(&row.caches) {
            all.add(path, "a cache", Reading::Files, Erasing::Cache);
        }
        for path in there(&row.also) {
            all.add(path, "other records", Reading::Files, Erasing::Nothing);
        }
        all
    }

    fn names_projects(&self) -> bool {
        false
    }

    fn running(&self, folder: &Folder) -> Vec<AtWork> {
        let programs = Vec::from_iter(self.row.programs.iter().map(String::as_str));
        let mut running = running_as(folder, &programs, self.row.package.as_deref());
        // An editor has windows on any folder, wherever it was started.
        running.iter_mut().filter(|_| self.row.shares_root).for_each(|one| one.folder = None);
        running
    }

    fn also_to_stop(&self) -> Option<&'static str> {
        self.row.to_stop.as_deref()
    }
}

fn entries(document: Json) -> Vec<Json> {
    fn inside(json: Json) -> Vec<Json> {
        json.items().into_iter().chain(json.object().values()).collect()
    }
    match document.is_object() {
        true => inside(document).into_iter().flat_map(inside).collect(),
        false => inside(document),
    }
}

fn add_lines<'a>(path: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    let is_ours = record_test(target);
    let is_ours = move |line: &str| match Json::parse(line) {
        Some(record) => is_ours(&Vec::from_iter(record.strings().iter().map(|it| &**it))),
        None => is_ours(&[line.trim()]),
    };
    residue.edit(Edit::lines(path.into(), "its lines in the list", is_ours));
}

fn add_entries<'a>(path: &Path, target: &'a Target, residue: &mut Residue<'a>) {
    let is_ours = record_test(target);
    let stays = move |key: Option<&str>, entry: &Value| {
        let text = entry.to_string();
        let strings = Json::parse(&text).map(Json::strings).unwrap_or_default();
        !is_ours(&Vec::from_iter(key.into_iter().chain(strings.iter().map(|it| &**it))))
    };
    let prune = move |list: &mut Value| match list {
        Value::Array(items) => items.retain(|item| stays(None, item)),
        Value::Object(fields) => fields.retain(|key, entry| stays(Some(key), entry)),
        _ => {}
    };
    let change = move |document: &mut Value| match document {
        Value::Object(fields) => {
            fields.retain(|key, _| !target.ids.distinctive().any(|id| id == key));
            fields.values_mut().for_each(&prune);
        }
        list => prune(list),
    };
    residue.edit(Edit::json(path.into(), "its entries in the list", |_| true, change));
}

/// Tells by a record's strings whether it is one of these chats'. One that names another chat is
/// not, and a short prompt counts only as all of a record, since it could be any setting's value.
fn record_test(target: &Target) -> impl Fn(&[&str]) -> bool + Clone {
    let others: Arc<HashSet<_>> =
        Arc::new(target.others.iter().map(|other| other.summary.id.as_str()).collect());
    move |strings| {
        let is_own = |text: &&str| {
            target.ids.strip_from(text) == Some("")
                || (strings.len() == 1 || text.len() >= DISTINCTIVE_PROMPT)
                    && target.is_own_prompt(text)
                || target.has_own_start(text)
        };
        !strings.iter().any(|text| others.contains(text)) && strings.iter().any(is_own)
    }
}
