//! A schema file and the root to take from it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::Ui;

use super::{PathInput, Purpose};
use crate::editor::job::Lookup;
use crate::editor::schemas::{Wanted, read};
use crate::editor::theme::colors;
use crate::editor::widgets::{dropdown, form_row, hint, notice};
use crate::formats::schemas::Outline;
use crate::map::Side;

pub struct SchemaInput {
    input: PathInput,
    side: Side,
    file: PathBuf,
    /// Empty until the user chooses one.
    root: String,
    /// They stay on offer while one of them cannot be read.
    roots: Vec<String>,
    outline: Lookup<Wanted, Arc<Outline>>,
}

pub fn root_choice(ui: &mut Ui, roots: &[String], root: &mut String) {
    if roots.len() > 1 {
        let mut chosen = roots.iter().position(|own| own == root).unwrap_or(0);
        if form_row(ui, "Starts with", |ui| dropdown(ui, "Root", f32::INFINITY, &mut chosen, roots.iter().enumerate()))
        {
            root.clone_from(&roots[chosen]);
        }
    }
}

impl SchemaInput {
    pub fn new(side: Side) -> Self {
        let input = PathInput::new("Schema file", Purpose::Read, String::new());
        Self { input, side, file: PathBuf::new(), root: String::new(), roots: Vec::new(), outline: Lookup::default() }
    }

    pub fn focus(&mut self) {
        self.input.focus();
    }

    pub fn is_empty(&self) -> bool {
        self.input.text.trim().is_empty()
    }

    /// The file and what it holds, once that is read.
    pub fn outline(&self) -> Option<(&Path, &Arc<Outline>)> {
        Some((&self.file, self.outline.answer()?.ok().filter(|_| !self.is_empty())?))
    }

    /// Returns whether [`Self::outline`] has changed. `advice` shows while there is no file.
    pub fn show(&mut self, ui: &mut Ui, folder: &Path, advice: &str) -> bool {
        let had_outline = self.outline().is_some();
        self.input.show(ui, folder);
        let file = self.input.path(folder);
        if file != self.file {
            (self.file, self.root, self.roots) = (file, String::new(), Vec::new());
        }
        if self.is_empty() {
            hint(ui, advice);
            self.outline = Lookup::default();
            return had_outline;
        }
        root_choice(ui, &self.roots, &mut self.root);
        let is_new = self.outline.ask(ui.ctx(), (self.file.clone(), self.side, self.root.clone()), read);
        match self.outline.answer() {
            Some(Ok(outline)) if is_new => self.roots.clone_from(&outline.roots),
            Some(Err(error)) => notice(ui, error, colors(ui).red),
            _ => {}
        }
        is_new
    }
}
