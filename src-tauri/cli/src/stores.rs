//! Says where a search looked, and what it could not read.

use model::text::counted;
use model::{ChatStore, PathNote};

use super::output::{note, table};

/// Such as " in the chats of A, B (work)", or nothing if there are none.
pub fn among(stores: &[ChatStore]) -> String {
    let mut titles = Vec::from_iter(stores.iter().filter(|it| it.chats + it.files > 0).map(title));
    titles.dedup();
    if titles.is_empty() {
        String::new()
    } else {
        format!(" in the chats of {}", titles.join(", "))
    }
}

pub fn note_unreadable(files: &[PathNote]) {
    for file in files {
        note(&format!("Could not read {}: {}", file.path.display(), file.reason));
    }
}

pub fn not_read(notes: &[PathNote]) -> String {
    notes.iter().map(|it| format!("Not read: {}: {}\n", it.path.display(), it.reason)).collect()
}

pub fn rows(stores: &[ChatStore]) -> String {
    let row = |store: &ChatStore| {
        let mark = if store.read_only { " (read-only)" } else { "" };
        [
            title(store),
            counted(store.chats, "chat", "chats"),
            counted(store.files, "file", "files"),
            format!("{}{mark}", store.path.display()),
        ]
    };
    table(stores.iter().map(row))
}

fn title(ChatStore { title, account, .. }: &ChatStore) -> String {
    account.as_ref().map_or_else(|| title.clone(), |account| format!("{title} ({account})"))
}
