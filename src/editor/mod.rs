//! The window. Views draw the open map and emit requests; the app applies them.

mod app;
mod checking;
pub mod commands;
pub mod databases;
mod dialogs;
mod files;
mod forms;
mod job;
mod keyboard;
pub mod map_tests;
mod preview;
mod schemas;
pub mod state;
pub mod theme;
mod tracer;
pub mod views;
pub mod widgets;
pub mod wizards;

use std::path::PathBuf;

pub use app::{Editor, Options};

const NAME: &str = "Fieldloom";
/// What `Modifiers::COMMAND` is called on the keyboard.
const COMMAND_KEY: &str = if cfg!(target_os = "macos") { "Cmd" } else { "Ctrl" };

/// Opens the window, on a map or a data file if one is given, and returns when it closes.
pub fn launch(path: Option<PathBuf>) -> Result<(), String> {
    let viewport = egui::ViewportBuilder::default()
        .with_title(NAME)
        // A desktop finds the entry, and with it the icon, by this name.
        .with_app_id(env!("CARGO_PKG_NAME"))
        .with_icon(eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default())
        .with_inner_size(theme::size::WINDOW)
        .with_min_inner_size(theme::size::WINDOW_MIN);
    let native = eframe::NativeOptions { viewport, renderer: eframe::Renderer::Glow, ..Default::default() };
    let options = Options { open: path, home: eframe::storage_dir(NAME) };
    eframe::run_native(NAME, native, Box::new(|creation| Ok(Box::new(Editor::new(creation, options)))))
        .map_err(|error| format!("the window cannot be opened: {error}"))
}
