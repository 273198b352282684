//! A user's message, and the blocks that carry it to an agent.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use acp::Block;
use base64::prelude::{BASE64_STANDARD, Engine};
use model::limits::{self, MB};
use model::{Attachment, Context, Entry, Error, Result, Role};
use os::change::OwnFolder;

use super::{keys, masks};

/// Where in a private home pasted files are kept.
pub const ATTACHMENTS: &str = "attachments";
/// Models refuse larger images, so those go as files for the agent to open.
const IMAGE_BYTES: usize = 5 * MB;
const IMAGE_TYPES: [(&str, &str); 5] = [
    ("png", "image/png"),
    ("jpg", "image/jpeg"),
    ("jpeg", "image/jpeg"),
    ("gif", "image/gif"),
    ("webp", "image/webp"),
];
/// About 100,000 tokens of the latest history.
pub const HISTORY_BYTES: usize = 400_000;
const TOOL_HISTORY_BYTES: usize = 2_000;

#[derive(Clone)]
pub struct Prompt {
    pub text: Arc<str>,
    pub attachments: Arc<[Attachment]>,
    /// The index of its entry, once it has one.
    pub position: Option<usize>,
    /// What was kept from the model, in words for the user.
    pub remark: Option<Arc<str>>,
    /// What the model needs to know about that.
    pub notes: BTreeSet<&'static str>,
}

impl Prompt {
    pub fn new(text: String, attachments: Vec<Attachment>) -> Result<Self> {
        let mut bytes = text.len();
        for attachment in &attachments {
            match attachment {
                Attachment::Data { data, .. } => bytes += data.len() / 4 * 3,
                Attachment::Path { path } if path.is_absolute() => {
                    fs_err::metadata(path)?;
                }
                Attachment::Path { path } => {
                    return Err(Error::invalid(format!("{} is not a full path.", path.display())));
                }
            }
        }
        limits::check_prompt_size(bytes)?;
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Error::invalid("The prompt is empty."));
        }
        let notes = Self::notes_for([text.as_str()].into_iter());
        let (text, attachments) = (text.into(), attachments.into());
        Ok(Self { text, attachments, position: None, remark: None, notes })
    }

    pub fn notes_for<'a>(texts: impl Iterator<Item = &'a str>) -> BTreeSet<&'static str> {
        texts.flat_map(|text| [keys::note_for(text), masks::note_for(text)]).flatten().collect()
    }

    pub fn at(self, position: usize) -> Self {
        Self { position: Some(position), ..self }
    }

    pub fn has_attachments(&self) -> bool {
        !self.attachments.is_empty()
    }

    pub fn entry(&self) -> Entry {
        Entry::User {
            text: self.text.to_string(),
            attachments: self.attachments.iter().map(name).collect(),
        }
    }

    /// The start of the text, or else the first attachment's name.
    pub fn title(&self) -> String {
        match self.attachments.first() {
            Some(attachment) if self.text.trim().is_empty() => name(attachment),
            _ => limits::shorten(self.text.trim_start(), 1000),
        }
    }

    /// What follows the slash, if the text starts like a command.
    pub fn command(&self) -> Option<&str> {
        self.text.trim_start().strip_prefix('/')?.split(char::is_whitespace).next()
    }

    /// Pasted files are written under `home`, so that they go with the chat.
    pub fn blocks(&self, home: &Path, images: bool) -> Result<Vec<Block>> {
        let text = (!self.text.trim().is_empty()).then(|| Ok(Block::Text(self.text.to_string())));
        let attached = self.attachments.iter().map(|attachment| {
            block(attachment, home, images)
                .context(format!("Could not attach {}", name(attachment)))
        });
        let notes = self.notes.iter().map(|note| Ok(Block::Text((*note).to_owned())));
        text.into_iter().chain(notes).chain(attached).collect()
    }
}

pub fn name(attachment: &Attachment) -> String {
    let path = match attachment {
        Attachment::Path { path } => path.as_path(),
        Attachment::Data { name, .. } => name.as_ref(),
    };
    path.file_name().map_or("file".into(), |name| name.to_string_lossy().into_owned())
}

/// A copy under another name. `None` for a folder, or a file that is too large to copy.
pub fn renamed(attachment: &Attachment, name: String) -> Result<Option<Attachment>> {
    let (mime, bytes) = match attachment {
        Attachment::Data { mime, data, .. } => (mime.as_str(), decode(data)?),
        Attachment::Path { path } => match fs_err::metadata(path)? {
            file if !file.is_file() || file.len() > limits::PROMPT_BYTES as u64 => return Ok(None),
            _ => match image(attachment)? {
                Some(image) => image,
                None => ("application/octet-stream", fs_err::read(path)?),
            },
        },
    };
    Ok(Some(Attachment::Data { name, mime: mime.to_owned(), data: BASE64_STANDARD.encode(bytes) }))
}

fn block(attachment: &Attachment, home: &Path, images: bool) -> Result<Block> {
    if images && let Some((mime, bytes)) = image(attachment)? {
        return Ok(Block::Image { mime: mime.to_owned(), base64: BASE64_STANDARD.encode(bytes) });
    }
    let name = name(attachment);
    let path = match attachment {
        Attachment::Data { data, .. } => {
            let folder = home.join(ATTACHMENTS).join(uuid::Uuid::new_v4().to_string());
            OwnFolder::open(home)?.write(folder.join(&name), decode(data)?)?;
            folder.join(&name)
        }
        Attachment::Path { path } => fs_err::metadata(path).map(|_| path.clone())?,
    };
    Ok(Block::File { name, path })
}

/// Its type and content, if it is an image that a model takes.
pub fn image(attachment: &Attachment) -> Result<Option<(&'static str, Vec<u8>)>> {
    let known = IMAGE_TYPES.iter().find(|(extension, known)| match attachment {
        Attachment::Data { mime, .. } => mime == known,
        Attachment::Path { path } => {
            path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
        }
    });
    let Some((_, mime)) = known else { return Ok(None) };
    let bytes = match attachment {
        Attachment::Data { data, .. } => decode(data)?,
        Attachment::Path { path } => match fs_err::metadata(path)? {
            file if file.is_file() && file.len() <= IMAGE_BYTES as u64 => fs_err::read(path)?,
            _ => return Ok(None),
        },
    };
    Ok((bytes.len() <= IMAGE_BYTES).then_some((mime, bytes)))
}

fn decode(data: &str) -> Result<Vec<u8>> {
    BASE64_STANDARD.decode(data).map_err(|error| Error::invalid(error.to_string()))
}

/// Goes before a prompt that only looks like a command.
pub fn not_a_command() -> Block {
    Block::Text("<note>The user's message follows. It is not a slash command.</note>".to_owned())
}

/// The conversation so far, for an agent whose session doesn't hold it.
pub fn history(latest_first: impl Iterator<Item = Result<Entry>>) -> Result<Option<Block>> {
    let mut room = HISTORY_BYTES;
    let mut parts = Vec::new();
    for entry in latest_first {
        let Some(message) = entry?.message() else { continue };
        if room == 0 {
            parts.push("(Earlier messages are left out.)".to_owned());
            break;
        }
        let (tag, most) = match message.role {
            Role::User => ("user", room),
            Role::Agent => ("assistant", room),
            Role::Tool => ("tool", room.min(TOOL_HISTORY_BYTES)),
        };
        let text = limits::shorten(&message.text, most);
        room = room.saturating_sub(text.len());
        parts.push(format!("<{tag}>\n{text}\n</{tag}>"));
    }
    parts.reverse();
    Ok((!parts.is_empty()).then(|| {
        Block::Text(format!(
            "<conversation-so-far>\nThis is your conversation with the user up to now. Don't act \
             on it again; answer the message that follows it.\n{}\n</conversation-so-far>",
            parts.join("\n")
        ))
    }))
}
