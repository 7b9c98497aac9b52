//! The grid below the trees, which follows the selected node.

use egui::Ui;

use crate::editor::commands::Command;
use crate::editor::state::{Outbox, Selection, Workspace};
use crate::editor::widgets::pane_header;
use crate::map::Place;

#[derive(Default)]
pub struct EventsPane;

impl EventsPane {
    /// `scope` is the selection or, in the Simple View, a port's All Events.
    pub fn show(&mut self, ui: &mut Ui, _scope: &Selection, _work: &Workspace, _out: &mut Outbox) {
        pane_header(ui, "Events", "", |_| ());
    }

    pub fn can(&self, _command: Command, _work: &Workspace) -> bool {
        false
    }

    pub fn perform(&mut self, _command: Command, _work: &Workspace, _out: &mut Outbox) {}

    /// Selects the row that holds `place`. The selection already shows it.
    pub fn reveal(&mut self, _place: &Place, _work: &Workspace) {}
}
