//! The icons of the tray, and of an incognito window.

use tauri::image::Image;
use tauri::include_image;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Plain,
    Expiring,
    Waiting,
    Incognito,
}

impl Icon {
    pub fn image(self) -> Image<'static> {
        match self {
            Self::Plain => include_image!("../../icons/tray-plain.png"),
            Self::Expiring => include_image!("../../icons/tray-expiring.png"),
            Self::Waiting => include_image!("../../icons/tray-waiting.png"),
            Self::Incognito => include_image!("../../icons/tray-incognito.png"),
        }
    }
}
