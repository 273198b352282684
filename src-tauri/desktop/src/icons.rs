//! The icons of the tray, and of an incognito window.

use tauri::image::Image;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Plain,
    Expiring,
    Waiting,
    Incognito,
}

impl Icon {
    pub fn image(self) -> tauri::Result<Image<'static>> {
        Image::from_bytes(match self {
            Self::Plain => include_bytes!("../../../icons/tray-plain.png"),
            Self::Expiring => include_bytes!("../../../icons/tray-expiring.png"),
            Self::Waiting => include_bytes!("../../../icons/tray-waiting.png"),
            Self::Incognito => include_bytes!("../../../icons/tray-incognito.png"),
        })
    }
}
