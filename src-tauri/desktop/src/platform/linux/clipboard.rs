//! Reading the selection, and copies that clipboard managers leave out of their history.

use gtk::{TargetEntry, TargetFlags, gdk};
use model::{Error, Result};

const HINT: &str = "x-kde-passwordManagerHint";
const TEXT: [&str; 5] = ["UTF8_STRING", "text/plain;charset=utf-8", "text/plain", "TEXT", "STRING"];

/// Gives `done` the selected text, or the clipboard's. Main thread only.
pub fn read_text(selection: bool, done: impl FnOnce(Option<String>) + 'static) {
    let source = if selection { gdk::SELECTION_PRIMARY } else { gdk::SELECTION_CLIPBOARD };
    gtk::Clipboard::get(&source).request_text(|_, text| done(text.map(str::to_owned)));
}

/// Main thread only.
pub fn copy_privately(text: String) -> Result<()> {
    let names = TEXT.into_iter().chain([HINT]);
    let targets: Vec<_> =
        names.map(|name| TargetEntry::new(name, TargetFlags::empty(), 0)).collect();
    let clipboard = gtk::Clipboard::get(&gdk::SELECTION_CLIPBOARD);
    let owned = clipboard.set_with_data(&targets, move |_, wanted, _| {
        if wanted.target().name() == HINT {
            wanted.set(&wanted.target(), 8, b"secret");
        } else {
            wanted.set_text(&text);
        }
    });
    owned.then_some(()).ok_or_else(|| Error::failed("Could not take the clipboard."))
}
