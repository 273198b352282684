//! What differs between window systems. Both sides offer the same functions.

#[cfg(target_os = "macos")]
pub mod dock;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod other;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(not(target_os = "linux"))]
pub use other::*;

type WindowBuilder<'a> = tauri::WebviewWindowBuilder<'a, tauri::Wry, tauri::AppHandle>;

/// A plugin's Rust side alone: pages get neither its commands nor its script.
pub struct WithoutPageApi<P>(pub P);

impl<P: tauri::plugin::Plugin<tauri::Wry>> tauri::plugin::Plugin<tauri::Wry> for WithoutPageApi<P> {
    fn name(&self) -> &'static str {
        self.0.name()
    }

    fn initialize(
        &mut self,
        app: &tauri::AppHandle,
        config: serde_json::Value,
    ) -> Result<(), Box<dyn std::error::Error>> {
        self.0.initialize(app, config)
    }
}

/// In logical pixels: the frame's corner, and the size inside the frame.
#[derive(Debug, Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Geometry {
    pub position: (i32, i32),
    pub size: (u16, u16),
}
