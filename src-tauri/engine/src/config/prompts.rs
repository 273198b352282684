//! The launcher's saved prompts.

use std::collections::BTreeMap;

use model::SavedPrompt;

const BUILT_IN: [(&str, &str); 3] = [
    ("Explain", "Explain this briefly and plainly."),
    (
        "Fix the grammar",
        "Fix the spelling and grammar of this. Reply with the corrected text alone.",
    ),
    ("Summarise", "Summarise this in a few sentences."),
];

/// The built-in ones come first. The user's replace those of the same name, and an empty one removes it.
pub fn all(mut own: BTreeMap<String, String>) -> Vec<SavedPrompt> {
    let built_in = BUILT_IN
        .map(|(name, text)| (name.to_owned(), own.remove(name).unwrap_or_else(|| text.to_owned())));
    let prompts = built_in.into_iter().chain(own).filter(|(_, text)| !text.trim().is_empty());
    prompts.map(|(name, text)| SavedPrompt { name, text }).collect()
}
