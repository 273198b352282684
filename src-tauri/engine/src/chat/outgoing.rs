//! The check that every message passes before an agent gets it, with its attached text files.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use detector::{Class, Detail, Secret};
use model::limits::{MB, PROMPT_BYTES};
use model::{Attachment, Error, KeyChoice, KeyOffer, Maskable, Result};

use super::{Conversation, Prompt, keys, prompt};

/// A preview lists no more than this many values.
const MOST_LISTED: usize = 500;
/// These stay on a masked name. `jo@shop.example.pdf` would otherwise be one address.
const ENDINGS: [&str; 14] = [
    ".txt", ".log", ".csv", ".json", ".xml", ".html", ".eml", ".pdf", ".docx", ".xlsx", ".png",
    ".jpg", ".jpeg", ".webp",
];

#[derive(Default)]
pub struct Check {
    /// With none, each key is masked or else passed as a file, and the chat says so.
    pub choice: Option<KeyChoice>,
    /// The ids of what the user unticked in the preview.
    pub unmasked: Vec<String>,
    /// Set if the message is to be masked.
    pub terms: Option<Terms>,
}

/// The user's own words to mask in a chat.
#[derive(Default)]
pub struct Terms {
    pub words: Vec<String>,
    /// The caller's folder, if some of them are its own.
    pub near: Option<PathBuf>,
}

/// A message's text, then that of each attached text file, then each attachment's name.
struct Parts {
    texts: Vec<String>,
    /// For each text file, the index of its attachment.
    files: Vec<usize>,
    too_large: Vec<String>,
}

impl Parts {
    fn of(text: String, attachments: &[Attachment]) -> Self {
        let mut parts = Self { texts: vec![text], files: Vec::new(), too_large: Vec::new() };
        for (index, attachment) in attachments.iter().enumerate() {
            // One that can't be read here can't be sent either.
            let bytes = match attachment {
                Attachment::Data { data, .. } => BASE64_STANDARD.decode(data).ok(),
                Attachment::Path { path } => match fs_err::metadata(path) {
                    Ok(file) if file.len() > PROMPT_BYTES as u64 => {
                        parts.too_large.push(prompt::name(attachment));
                        None
                    }
                    Ok(file) if file.is_file() => fs_err::read(path).ok(),
                    _ => None,
                },
            };
            if let Some(bytes) = bytes.filter(|it| !it.contains(&0) && !it.starts_with(b"%PDF")) {
                parts.texts.push(String::from_utf8_lossy(&bytes).into_owned());
                parts.files.push(index);
            }
        }
        let names = attachments.iter().map(prompt::name);
        parts.texts.extend(names.map(|name| without_ending(&name).to_owned()));
        parts
    }

    /// Where in `texts` the names begin.
    fn first_name(&self) -> usize {
        1 + self.files.len()
    }

    fn texts(&self) -> Vec<&str> {
        self.texts.iter().map(String::as_str).collect()
    }
}

impl Conversation {
    /// What sending this would find. It changes nothing, and it blocks.
    pub fn key_offer(
        &self,
        text: String,
        attachments: &[Attachment],
        terms: &[String],
    ) -> KeyOffer {
        let parts = Parts::of(text, attachments);
        let (texts, mut masks) = (parts.texts(), self.state.lock().masks.clone());
        // A key that was masked before is masked again, and so needs no choice.
        let is_new = |text: &str, key: &detector::Found| !masks.knows(&text[key.span.clone()]);
        let keys = keys::listed(texts[..parts.first_name()].iter().flat_map(|text| {
            let found = detector::find(text.as_bytes()).filter(move |key| is_new(text, key));
            found.map(move |key| key.secret(text.as_bytes()))
        }));
        let found = masks.find_all(&texts, terms);
        let values = distinct(&texts, &found);
        texts.iter().for_each(|text| masks.reserve(text));
        let listed = values.iter().take(MOST_LISTED).map(|(class, value)| Maskable {
            id: id_of(value),
            placeholder: masks.name(*class, value).to_string(),
            shown: if class.is_secret() { hidden(value) } else { (*value).to_owned() },
        });
        KeyOffer {
            keys,
            in_ram: self.keys_are_in_ram(),
            maskable: listed.collect(),
            unlisted: values.len().saturating_sub(MOST_LISTED),
            summary: counted(&values),
        }
    }

    /// It blocks.
    pub(super) fn checked(
        &self,
        text: String,
        mut attachments: Vec<Attachment>,
        &Check { choice, ref unmasked, ref terms }: &Check,
    ) -> Result<Prompt> {
        if choice == Some(KeyChoice::Typed) {
            return Prompt::new(text, attachments);
        }
        model::limits::check_prompt_size(text.len())?;
        self.check_secrets_known()?;
        let parts = Parts::of(text, &attachments);
        let (texts, masks) = (parts.texts(), self.state.lock().masks.clone());
        let mut found = match terms {
            Some(terms) => masks.find_all(&texts, &terms.words),
            None => masks.find_known(&texts),
        };
        let files_keys = terms.is_none() || choice == Some(KeyChoice::File);
        for (text, found) in
            texts[..parts.first_name()].iter().zip(&mut found).filter(|_| files_keys)
        {
            let keys: HashSet<_> = detector::find(text.as_bytes()).map(|key| key.span).collect();
            found.retain(|it| !keys.contains(&it.span) || masks.knows(&text[it.span.clone()]));
        }
        let unmasked: HashSet<_> = unmasked.iter().collect();
        for (text, found) in texts.iter().zip(&mut found).filter(|_| !unmasked.is_empty()) {
            found.retain(|detail| !unmasked.contains(&id_of(&text[detail.span.clone()])));
        }
        let (mut new, mut remarks) = (self.mask(&texts, &found)?, Vec::new());
        let names = new.split_off(parts.first_name());
        if let Some(terms) = terms {
            self.note_masking(terms.near.as_deref())?;
        }
        if found.iter().any(|found| !found.is_empty()) {
            remarks.push(format!("Masked {}.", counted(&distinct(&texts, &found))));
        } else if choice == Some(KeyChoice::Mask) {
            remarks.push("Nothing was masked.".to_owned());
        }
        let mut filed = Vec::new();
        for text in new.iter_mut().filter(|_| files_keys) {
            filed.extend(self.put_keys_in_files(text)?);
        }
        let has_key_files = !filed.is_empty();
        if has_key_files && choice.is_none() {
            let keys = keys::listed(filed.into_iter());
            let keys: Vec<_> = keys.iter().map(|it| format!("{} {}", it.kind, it.masked)).collect();
            remarks
                .push(format!("Kept from the model, and passed as a file: {}.", keys.join(", ")));
        }
        let notes = Prompt::notes_for(new.iter().chain(&names).map(String::as_str));
        for (attachment, new) in attachments.iter_mut().zip(names) {
            let old = prompt::name(attachment);
            let new = new + &old[without_ending(&old).len()..];
            if new != old {
                match prompt::renamed(attachment, new.clone())? {
                    Some(copy) => *attachment = copy,
                    None => {
                        return Err(Error::invalid(format!(
                            "Not sent: the name of a folder or a very large file can't be masked \
                             as {new}. Rename it, or send the message as typed."
                        )));
                    }
                }
            }
        }
        for ((index, new), old) in parts.files.iter().zip(&new[1..]).zip(&texts[1..]) {
            if new != old {
                let name = prompt::name(&attachments[*index]);
                remarks.push(format!("The agent got a changed copy of {name}."));
                let (mime, data) = ("text/plain".to_owned(), BASE64_STANDARD.encode(new));
                attachments[*index] = Attachment::Data { name, mime, data };
            }
        }
        let limit = PROMPT_BYTES / MB;
        let unchecked = |name| format!("{name} is over {limit} MB, and was not checked.");
        remarks.extend(parts.too_large.iter().map(unchecked));
        let remark = (!remarks.is_empty()).then(|| Arc::from(remarks.join(" ")));
        Ok(Prompt { remark, notes, ..Prompt::new(new.swap_remove(0), attachments)? })
    }
}

fn without_ending(name: &str) -> &str {
    ENDINGS.iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

/// Each value once, the secrets first.
fn distinct<'a>(texts: &[&'a str], found: &[Vec<Detail>]) -> Vec<(Class, &'a str)> {
    let mut seen = HashSet::new();
    let all = texts.iter().zip(found).flat_map(|(text, found)| {
        found.iter().map(|detail| (detail.class, &text[detail.span.clone()]))
    });
    let mut values: Vec<_> = all.filter(|(_, value)| seen.insert(*value)).collect();
    values.sort_by_key(|(class, _)| *class);
    values
}

/// Such as "1 secret, 2 emails".
fn counted(values: &[(Class, &str)]) -> String {
    let counts = values.chunk_by(|a, b| a.0 == b.0).map(|same| {
        format!("{} {}{}", same.len(), same[0].0.noun(), if same.len() > 1 { "s" } else { "" })
    });
    counts.collect::<Vec<_>>().join(", ")
}

/// Names a value in a preview, even if an attached file changes before it is sent.
fn id_of(value: &str) -> String {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    format!("{:x}", HASHER.hash_one(value))
}

fn hidden(value: &str) -> String {
    let found = detector::find(value.as_bytes()).next();
    found.map_or_else(|| Secret::told(value), |key| key.secret(value.as_bytes())).masked()
}
