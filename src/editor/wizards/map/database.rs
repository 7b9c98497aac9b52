//! The source page for a database: the connection, its tables or a query, and the rows as they are read.

use std::path::{Path, PathBuf};

use egui::{Align, ScrollArea, Ui};

use super::{Draft, two_columns};
use crate::edit::port_name;
use crate::editor::databases::{Logins, Surroundings, TablePicker};
use crate::editor::files::paths;
use crate::editor::theme::size;
use crate::editor::widgets::{boxed, empty_state, section};
use crate::map::{Database, Format, Map, NodePath, Port, Side};

pub struct DatabasePage {
    /// A SQLite file's path is absolute here.
    pub settings: Database,
    picker: TablePicker,
    folder: PathBuf,
    /// The map that the source joins, for its parameters.
    base: Map,
    /// A map of just this source.
    draft: Draft,
}

impl DatabasePage {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            settings: Database::default(),
            picker: TablePicker::default(),
            folder,
            base: Map::default(),
            draft: Draft::default(),
        }
    }

    pub fn join(&mut self, base: &Map, logins: &Logins) {
        (self.base, self.draft.work.logins) = (base.clone(), logins.clone());
    }

    pub fn logins(&self) -> &Logins {
        &self.draft.work.logins
    }

    /// The source, as the map at `map_file` would hold it.
    pub fn port(&self, map_file: Option<&Path>) -> Port {
        let settings = match self.settings.file().filter(|file| !file.contains("$(")) {
            Some(file) => Database::of_file(&paths::as_port_file(&paths::absolute(file.as_ref()), map_file)),
            None => self.settings.clone(),
        };
        let name = self.picker.address().map_or_else(String::new, |address| port_name(address.to_string().as_ref()));
        Port {
            name,
            format: Format::Database(settings),
            records: self.picker.records().unwrap_or_default(),
            ..Port::default()
        }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Result<(), String> {
        self.draft.deliver(ui.ctx());
        two_columns(ui, |ui, column| match column {
            Align::Min => _ = ScrollArea::vertical().auto_shrink(false).show(ui, |ui| self.choices(ui)),
            _ => self.rows(ui),
        });
        self.picker.records().map(drop)
    }

    fn choices(&mut self, ui: &mut Ui) {
        let around = Surroundings { map: &self.base, map_file: None, folder: &self.folder, side: Side::Source };
        ui.spacing_mut().item_spacing.y = size::GAP_SMALL;
        section(ui, "Connection", |_| ());
        self.picker.connection(ui, &mut self.settings, &mut self.draft.work.logins, around);
        ui.add_space(size::GAP);
        section(ui, "What to read", |_| ());
        if self.picker.choose(ui, &self.draft.work.logins, around) && self.picker.records().is_ok() {
            let map =
                Map { sources: vec![self.port(None)], parameters: self.base.parameters.clone(), ..Map::default() };
            self.draft.set(ui.ctx(), map);
        }
    }

    fn rows(&mut self, ui: &mut Ui) {
        section(ui, "The rows as they are read", |_| ());
        let (has_records, Draft { table, work, .. }) = (self.picker.records().is_ok(), &mut self.draft);
        boxed(ui, ui.available_height(), |ui| match has_records {
            true => _ = table.show(ui, work, &NodePath::port(Side::Source, 0)),
            false => _ = empty_state(ui, "Nothing to show yet", "Connect, then choose tables or write a query.", None),
        });
    }
}
