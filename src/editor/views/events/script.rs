//! The selected script: the map's own, or one of a target record or field.

use egui::{Id, ScrollArea, Ui};

use crate::edit::Edit;
use crate::editor::state::{Outbox, Workspace};
use crate::editor::theme::{icons, size};
use crate::editor::widgets::{Button, ExpressionInput, pane_header};
use crate::editor::wizards::script::{ScriptEditor, stored_text, text_or_skeleton};
use crate::map::{Key, Owner, Place};

const EXAMPLE: &str = "Private seen = 0\n\nFunction Net(gross)\n    Return gross / 1.2\nEnd Function";

pub fn show(ui: &mut Ui, title: &str, place: &Place, work: &Workspace, out: &mut Outbox) {
    let (map, button) = (work.map(), Button::new("Open in script editor").icon(icons::ICON_FUNCTION));
    let (name, about, hint) = match place.owner {
        Owner::Map => ("Script of the map", "variables and functions that every expression can use".into(), EXAMPLE),
        _ => ("Selected script", map.describe(&place.owner.at(Key::Whole)), ""),
    };
    if pane_header(ui, title, &about, |ui| button.clicked(ui)) {
        out.open(ScriptEditor::new(place.clone(), work));
    }
    // A skeleton that was just deleted must not come back under the cursor.
    let emptied = Id::unique(("emptied script", place));
    let is_emptied = ui.data(|data| data.get_temp(emptied)).unwrap_or(false);
    let mut text = if is_emptied { map.text(place).unwrap_or_default().into() } else { text_or_skeleton(map, place) };
    let margin = egui::Margin { top: 0, bottom: size::GAP as i8, ..egui::Margin::same(size::PAD as i8) };
    egui::Frame::new().inner_margin(margin).show(ui, |ui| {
        let height = ui.available_height();
        ScrollArea::vertical().id_salt(place).auto_shrink(false).min_scrolled_height(0.0).show(ui, |ui| {
            let input = ExpressionInput::new(name, &work.checked, place).hint(hint);
            let response = input.multiline(height).with_problem_tip().show(ui, &mut text);
            let is_emptied = response.has_focus() && if response.changed() { text.is_empty() } else { is_emptied };
            ui.data_mut(|data| data.insert_temp(emptied, is_emptied));
            if response.changed() {
                out.typed(Edit::SetText { place: place.clone(), text: stored_text(map, place, &text) }, place);
            } else if response.lost_focus() {
                out.end_typing();
            }
        });
    });
}
