//! The map's script: the variables and functions that every expression can use.

use egui::{ScrollArea, Ui};

use crate::edit::Edit;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, ExpressionInput, pane_header};
use crate::editor::wizards::script::ScriptEditor;
use crate::map::{Key, Owner};

const EXAMPLE: &str = "Private seen = 0\n\nFunction Net(gross)\n    Return gross / 1.2\nEnd Function";

pub fn show(ui: &mut Ui, work: &Workspace, out: &mut Outbox) {
    let button = Button::new("Open in script editor").icon(icons::ICON_FUNCTION);
    if pane_header(ui, "Map Script", "variables and functions that every expression can use", |ui| button.clicked(ui)) {
        open_editor(work, out);
    }
    let checked = crate::engine::check(work.map());
    let (place, mut text) = (Owner::Map.at(Key::Script), work.map().script.clone());
    let margin = egui::Margin { top: 0, bottom: size::GAP as i8, ..egui::Margin::same(size::PAD as i8) };
    egui::Frame::new().inner_margin(margin).show(ui, |ui| {
        let height = ui.available_height();
        ScrollArea::vertical().auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            let input = ExpressionInput::new("Script of the map", &checked, &place).hint(EXAMPLE);
            let response = input.multiline(height).with_problem_tip().show(ui, &mut text);
            if response.changed() {
                out.edit(Edit::SetText { place: place.clone(), text });
            } else if response.lost_focus() {
                out.end_typing();
            }
        });
    });
}

pub fn open_editor(work: &Workspace, out: &mut Outbox) {
    out.open(ScriptEditor::new(Owner::Map.at(Key::Script), work));
}
