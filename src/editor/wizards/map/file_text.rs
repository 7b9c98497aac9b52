//! The start of a source's file as it stands, which shows why it is read as it is, or why it cannot be.

use std::path::{Path, PathBuf};

use egui::Ui;

use crate::editor::job::Lookup;
use crate::editor::views::TextView;
use crate::editor::widgets::empty_state;
use crate::formats::text::TextInput;
use crate::map::Format;

#[derive(Default)]
pub struct FileText {
    text: Lookup<(PathBuf, String), String>,
    version: u64,
    view: TextView,
}

fn encoding_of(format: &Format) -> &str {
    match format {
        Format::Delimited(settings) => &settings.encoding,
        Format::FixedWidth(settings) => &settings.encoding,
        Format::Json(settings) => &settings.encoding,
        Format::JsonLines(settings) => &settings.encoding,
        _ => "",
    }
}

fn start_of((path, encoding): (PathBuf, String)) -> Result<String, String> {
    let input = TextInput::open(&path, &encoding).map_err(|error| error.to_string())?;
    if input.text().contains('\0') { Err("The file is not text.".into()) } else { Ok(input.text().to_string()) }
}

impl FileText {
    pub fn show(&mut self, ui: &mut Ui, path: &Path, format: &Format) {
        self.version += u64::from(self.text.ask(ui.ctx(), (path.into(), encoding_of(format).into()), start_of));
        match self.text.answer() {
            Some(Ok(text)) => self.view.show(ui, (self.version, 0), text, format, false),
            Some(Err(cause)) => _ = empty_state(ui, "No text to show", cause, None),
            None => {}
        }
    }
}
